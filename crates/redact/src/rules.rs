//! The built-in rules, as data. Each begins at a literal that the prefilter looks for.

use crate::matchers::token::{self, Token};
use crate::text::{Class, alnum, base64url, dotted, word};

pub(crate) const AWS_SECRET_KEY: &str = "aws_secret_key";
pub(crate) const AWS_SESSION_TOKEN: &str = "aws_session_token";
pub(crate) const AZURE_STORAGE_KEY: &str = "azure_storage_key";
pub(crate) const BASIC_AUTH: &str = "basic_auth";
pub(crate) const BEARER_TOKEN: &str = "bearer_token";
pub(crate) const DOCKER_AUTH: &str = "docker_auth";
pub(crate) const KNOWN_VALUE: &str = "known_value";
/// The kind of a secret that is known only by its label.
pub const NAMED_SECRET: &str = "named_secret";
pub(crate) const NPM_TOKEN: &str = "npm_token";
/// The kind of a private key, or of one line of it.
pub const PRIVATE_KEY: &str = "private_key";
pub(crate) const URL_PASSWORD: &str = "url_password";

/// The kinds that no [`Token`] row names.
const OTHER_KINDS: [&str; 10] = [
    AWS_SECRET_KEY,
    AWS_SESSION_TOKEN,
    AZURE_STORAGE_KEY,
    BASIC_AUTH,
    BEARER_TOKEN,
    DOCKER_AUTH,
    KNOWN_VALUE,
    NAMED_SECRET,
    PRIVATE_KEY,
    URL_PASSWORD,
];

/// What to check where a literal was seen.
pub(crate) enum Check {
    Token(Token),
    /// The literal is part of a name that may label a value.
    Assignment,
    Bearer,
    UrlPassword,
    UserFlag,
    PasswordFlag,
    ClientFlag,
    DsnPassword,
    Signature,
    Cookie,
    PrivateKey,
}

pub(crate) struct Rule {
    /// At least three bytes each. They match in any case only for a label.
    pub(crate) literals: &'static [&'static str],
    pub(crate) check: Check,
}

const fn rule(literals: &'static [&'static str], check: Check) -> Rule {
    Rule { literals, check }
}

const fn token(literals: &'static [&'static str], token: Token) -> Rule {
    rule(literals, Check::Token(token))
}

const fn body(kind: &'static str, class: Class, least: usize) -> Token {
    Token::new(kind, class, least)
}

fn hex(byte: u8) -> bool {
    byte.is_ascii_hexdigit()
}

fn upper(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit()
}

fn padded(byte: u8) -> bool {
    base64url(byte) || byte == b'='
}

fn path(byte: u8) -> bool {
    base64url(byte) || matches!(byte, b'/' | b'+')
}

fn azure(byte: u8) -> bool {
    dotted(byte) || byte == b'~'
}

/// A length is the least that follows the literal: issuers lengthen their tokens over time.
#[rustfmt::skip]
pub(crate) static RULES: &[Rule] = &[
    token(&["AKIA", "ASIA"], body("aws_access_key_id", upper, 16).exact()),
    token(&["AIza"], body("google_api_key", base64url, 35)),
    token(&["ya29."], body("google_oauth_token", dotted, 20).anywhere()),
    token(&["0Q~", "1Q~", "2Q~", "3Q~", "4Q~", "5Q~", "6Q~", "7Q~", "8Q~", "9Q~"],
        body("azure_client_secret", azure, 31).after(3)),
    token(&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], body("github_token", alnum, 36).anywhere()),
    token(&["ghs_"], body("github_token", dotted, 40).shaped(token::installation)),
    token(&["github_pat_"], body("github_token", word, 60).anywhere()),
    token(&["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"],
        body("gitlab_token", dotted, 20)),
    token(&["npm_"], body(NPM_TOKEN, alnum, 36).anywhere()),
    token(&["pypi-AgE"], body("pypi_token", base64url, 50).anywhere()),
    token(&["cio"], body("crates_io_token", alnum, 32).exact().shaped(token::mixed_case)),
    token(&["rubygems_"], body("rubygems_token", hex, 48).anywhere()),
    token(&["dckr_pat_", "dckr_oat_"], body("docker_hub_token", base64url, 27).anywhere()),
    token(&["sk-ant-"], body("anthropic_key", base64url, 80).anywhere()),
    token(&["sk-or-v1-"], body("openrouter_key", hex, 64).anywhere()),
    token(&["sk-proj-", "sk-svcacct-", "sk-admin-"], body("openai_key", base64url, 40)),
    token(&["sk-"], body("openai_key", base64url, 48).shaped(token::openai)),
    token(&["hf_"], body("hugging_face_token", alnum, 34).exact()),
    token(&["gsk_"], body("groq_key", alnum, 52).anywhere()),
    token(&["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-"],
        body("slack_token", base64url, 20).shaped(token::slack)),
    token(&["hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/"],
        body("slack_webhook", path, 40).labelled()),
    token(&["sk_live_", "sk_test_", "rk_live_", "rk_test_"], body("stripe_key", alnum, 10)),
    token(&["SG."], body("sendgrid_key", dotted, 66).shaped(token::sendgrid)),
    token(&["hvs.", "hvb.", "hvr."], body("vault_token", base64url, 24)),
    token(&[".atlasv1."], body("terraform_token", padded, 60).after(14)),
    token(&["dop_v1_", "doo_v1_", "dor_v1_"], body("digitalocean_token", hex, 64).anywhere()),
    token(&["vcp_", "vck_", "vci_", "vca_", "vcr_"], body("vercel_token", base64url, 56)),
    token(&["sbp_"], body("supabase_key", base64url, 40)),
    token(&["sb_secret_"], body("supabase_key", base64url, 31)),
    token(&["dapi"], body("databricks_token", hex, 32).exact().numbered()),
    token(&["ATATT3"], body("atlassian_token", padded, 100)),
    token(&["AGE-SECRET-KEY-1", "AGE-SECRET-KEY-PQ-1"], body("age_identity", upper, 58).anywhere()),
    token(&["eyJ"], body("jwt", dotted, 24).shaped(token::jwt)),
    rule(&["BEGIN "], Check::PrivateKey),
    rule(&["://"], Check::UrlPassword),
    rule(&[" -u", "--user", "--proxy-user"], Check::UserFlag),
    rule(&["mysql", "mariadb", "sshpass"], Check::PasswordFlag),
    rule(&["ogin ", "-cli ", "mongosh ", "mongodump ", "mongorestore "], Check::ClientFlag),
    rule(&["@tcp(", "@tcp6(", "@unix("], Check::DsnPassword),
    rule(&["ig=", "re="], Check::Signature),
    rule(&["okie"], Check::Cookie),
    rule(&["bearer "], Check::Bearer),
    // "ecret" and "dential" begin with rarer letters than the whole words do.
    rule(&["token", "ecret", "pass", "pwd", "key", "auth", "dential"], Check::Assignment),
];

pub(crate) fn is_built_in(kind: &str) -> bool {
    let named = |rule: &Rule| matches!(&rule.check, Check::Token(token) if token.kind == kind);
    OTHER_KINDS.contains(&kind) || RULES.iter().any(named)
}
