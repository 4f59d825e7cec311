//! The kinds that are known by their place, and the literals at which the search for them begins.

use crate::formats;

pub(crate) const AWS_SECRET_KEY: &str = "aws_secret_key";
pub(crate) const AWS_SESSION_TOKEN: &str = "aws_session_token";
pub(crate) const AZURE_STORAGE_KEY: &str = "azure_storage_key";
pub(crate) const BASIC_AUTH: &str = "basic_auth";
pub(crate) const BEARER_TOKEN: &str = "bearer_token";
pub(crate) const DOCKER_AUTH: &str = "docker_auth";
pub(crate) const KNOWN_VALUE: &str = "known_value";
pub(crate) const KUBERNETES_SECRET: &str = "kubernetes_secret";
/// The kind of a secret that is known only by its label.
pub const NAMED_SECRET: &str = "named_secret";
pub(crate) const NPM_TOKEN: &str = "npm_token";
/// The kind of a private key, or of one line of it.
pub const PRIVATE_KEY: &str = "private_key";
pub(crate) const UNKNOWN_TOKEN: &str = "token";
pub(crate) const URL_PASSWORD: &str = "url_password";
pub(crate) const WEBHOOK: &str = "webhook";

/// The kinds that no format names.
const OTHER_KINDS: [&str; 11] = [
    AWS_SECRET_KEY,
    AWS_SESSION_TOKEN,
    AZURE_STORAGE_KEY,
    BASIC_AUTH,
    BEARER_TOKEN,
    KNOWN_VALUE,
    KUBERNETES_SECRET,
    NAMED_SECRET,
    UNKNOWN_TOKEN,
    URL_PASSWORD,
    WEBHOOK,
];

/// What to check where a literal was seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Check {
    /// The literal is part of a name that may label a value.
    Name,
    Bearer,
    Cookie,
    Url,
    DsnPassword,
    OracleLogin,
    Signature,
    Webhook,
    UserFlag,
    ToolFlag,
    Identified,
    PgPass,
    AddMask,
    /// The text says that a value in this record is secret.
    Marked,
    Manifest,
    PrivateKey,
    KeyEnd,
    PuttyKey,
}

impl Check {
    pub(crate) const COUNT: usize = Self::PuttyKey as usize + 1;
}

/// In a literal, any digit.
pub(crate) const DIGIT: u8 = b'#';
/// In a literal, the blank or quote that an argument follows.
pub(crate) const OPENING: u8 = b'^';
/// In a literal, anything but a letter. It may only be the fifth byte or later.
pub(crate) const NO_LETTER: u8 = b'$';

/// Literals of three bytes or more, which match in any case. The prefilter cannot tell those of one
/// bucket apart, and also stops at their mixes: `pass` beside `auth` would stop at every `path`.
#[rustfmt::skip]
pub(crate) static BUCKETS: [&[(&str, Check)]; 16] = {
    use Check::*;
    [
        &[("token", Name), ("ecret", Name)],
        &[("pass", Name), ("-Lines: ", PuttyKey)],
        &[("auth", Name), ("okie", Cookie)],
        &[("key", Name)],
        &[("pwd", Name), ("psk", Name)],
        &[("_pw", Name), ("-pw", Name), (".pw", Name), ("\"pw", Name)],
        &[("_pat$", Name), ("-mask::", AddMask), ("--END ", KeyEnd)],
        &[("://", Url), (":\\/\\/", Url), (":*:", PgPass)],
        &[("^-p", ToolFlag), ("^-a", ToolFlag), ("^-k", ToolFlag), ("^-w", ToolFlag), ("^-u", UserFlag)],
        &[("ig=", Signature), ("re=", Signature)],
        &[("bearer ", Bearer), ("BEGIN ", PrivateKey)],
        &[("###:", PgPass)],
        &[("@tcp(", DsnPassword), ("@tcp6(", DsnPassword), ("@unix(", DsnPassword), ("--user", UserFlag), ("--proxy-user", UserFlag)],
        &[("dential", Name), ("dentified ", Identified), ("r.login", Name)],
        &[("piVersion", Manifest), ("hook", Webhook), ("qlplus ", OracleLogin)],
        &[("nsitive", Marked), ("cureString", Marked), (":thin:", OracleLogin)],
    ]
};

/// Whether `byte` is what `wanted` of a literal stands for.
pub(crate) const fn stands_for(wanted: u8, byte: u8) -> bool {
    match wanted {
        DIGIT => byte.is_ascii_digit(),
        OPENING => matches!(byte, b' ' | b'"' | b'\''),
        NO_LETTER => !byte.is_ascii_alphabetic(),
        _ => wanted.eq_ignore_ascii_case(&byte),
    }
}

pub(crate) fn is_built_in(kind: &str) -> bool {
    OTHER_KINDS.contains(&kind) || formats::is_kind(kind)
}
