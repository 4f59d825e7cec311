//! Made-up secrets and look-alikes, shared with `cargo xtask secrets`.
//!
//! They are built at run time, so that no token-shaped literal is committed.

const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const ALNUM: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const URL64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const HEX: &str = "0123456789abcdef";
const DIGITS: &str = "0123456789";

/// A seeded generator (SplitMix64).
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((z ^ (z >> 31)) % bound as u64) as usize
    }

    /// Expands each `<x12>` in `form` to 12 characters of the alphabet `x`.
    pub(crate) fn fill(&mut self, form: &str) -> String {
        let mut parts = form.split('<');
        let mut text = String::from(parts.next().unwrap());
        for part in parts {
            let (slot, rest) = part.split_once('>').unwrap();
            let alphabet = match &slot[..1] {
                "U" => UPPER,
                "l" => LETTERS,
                "a" => ALNUM,
                "b" => BASE64,
                "u" => URL64,
                "h" => HEX,
                "d" => DIGITS,
                "T" => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
                "B" => "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L",
                other => panic!("no alphabet {other}"),
            };
            for _ in 0..slot[1..].parse().unwrap() {
                text.push(alphabet.as_bytes()[self.below(alphabet.len())].into());
            }
            text.push_str(rest);
        }
        text
    }
}

pub(crate) fn base64(bytes: &[u8]) -> String {
    let mut text = String::new();
    for group in bytes.chunks(3) {
        let bits = (0..3).fold(0, |bits, i| bits << 8 | usize::from(*group.get(i).unwrap_or(&0)));
        let digit = |i: usize| char::from(BASE64.as_bytes()[bits >> (18 - 6 * i) & 63]);
        text.extend((0..4).map(|i| if i <= group.len() { digit(i) } else { '=' }));
    }
    text
}

/// A secret in the text that a tool would print around it.
pub(crate) struct Sample {
    pub(crate) kind: &'static str,
    pub(crate) secret: String,
    pub(crate) text: String,
}

/// `§` is the secret and `¤` a name. No name here says that the value is secret.
const UNLABELLED: [&str; 5] = [
    "SETTING=§",
    r#"{"id": 7, "value": "§", "ok": true}"#,
    "service:\n  value: §",
    "> X-Custom: §",
    "GET https://api.example/v1?v=§&page=2",
];
const LABELLED: [&str; 5] = [
    "¤=§",
    r#"{"id": 7, "¤": "§", "ok": true}"#,
    "service:\n  ¤: §",
    "> X-¤: §",
    "GET https://api.example/v1?¤=§&page=2",
];
const IN_PLACE: [&str; 5] = [
    "SETTING=¤",
    r#"{"id": 7, "value": "¤", "ok": true}"#,
    "service:\n  value: ¤",
    "> X-Custom: ¤",
    "error: cannot use '¤' here",
];
const HEADER: [&str; 5] = [
    "HTTP_AUTHORIZATION=¤ §",
    r#"{"headers": {"Authorization": "¤ §"}}"#,
    "headers:\n  authorization: ¤ §",
    "> Authorization: ¤ §",
    "curl -H 'Authorization: ¤ §' https://api.example/",
];
const DOCKER: [&str; 5] = [
    r#"DOCKER_CONFIG_JSON={"auths":{"r.example":{"auth":"§"}}}"#,
    r#"      "auth": "§""#,
    "r.example:\n  auth: §",
    r#"{"config": "{\"auths\":{\"r.example\":{\"auth\":\"§\"}}}"}"#,
    r#"{"auths": {"https://r.example/v1/": {"auth": "§", "email": "a@b.example"}}}"#,
];

/// The kind, its forms, its settings and the names for them. Forms and names take turns.
type Format = (&'static str, &'static str, &'static [&'static str; 5], &'static str);

#[rustfmt::skip]
const FORMATS: [Format; 39] = [
    ("aws_access_key_id", "AKIA<T16> ASIA<T16>", &UNLABELLED, ""),
    ("aws_secret_key", "<b40>", &LABELLED, "AWS_SECRET_ACCESS_KEY SecretAccessKey aws_secret_access_key"),
    ("aws_session_token", "IQoJ<b400> FwoG<b291>=", &LABELLED, "AWS_SESSION_TOKEN SessionToken aws_session_token Amz-Security-Token"),
    ("google_api_key", "AIza<u35>", &UNLABELLED, ""),
    ("google_oauth_token", "ya29.<u160>", &UNLABELLED, ""),
    ("azure_storage_key", "<b86>==", &IN_PLACE, "AccountName=demo;AccountKey=§;EndpointSuffix=core.example"),
    ("azure_client_secret", "<a3>8Q~<u12>~<a8>.<a12>", &UNLABELLED, ""),
    ("github_token", "ghp_<a36> gho_<a36> ghu_<a36> ghs_<a36> ghr_<a36>", &UNLABELLED, ""),
    ("github_token", "ghs_<d7>_eyJhbGci<u28>.eyJ<u380>.<u86>", &UNLABELLED, ""),
    ("github_token", "github_pat_<a22>_<a59>", &UNLABELLED, ""),
    ("gitlab_token", "glpat-<u20> gldt-<u20> glrt-<u20> glpat-<u50>.01.<h9>", &UNLABELLED, ""),
    ("npm_token", "npm_<a36>", &UNLABELLED, ""),
    ("pypi_token", "pypi-AgEIcHlwaS5vcmc<u150>", &UNLABELLED, ""),
    ("crates_io_token", "cio<a32>", &UNLABELLED, ""),
    ("rubygems_token", "rubygems_<h48>", &UNLABELLED, ""),
    ("docker_hub_token", "dckr_pat_<u27> dckr_oat_<u32>", &UNLABELLED, ""),
    ("docker_auth", "deploy:<a20>", &DOCKER, ""),
    ("anthropic_key", "sk-ant-api03-<u93>AA sk-ant-admin01-<u93>AA", &UNLABELLED, ""),
    ("openai_key", "sk-<a20>T3BlbkFJ<a20> sk-proj-<u74>T3BlbkFJ<u74> sk-admin-<u58>T3BlbkFJ<u58>", &UNLABELLED, ""),
    ("hugging_face_token", "hf_<l34>", &UNLABELLED, ""),
    ("openrouter_key", "sk-or-v1-<h64>", &UNLABELLED, ""),
    ("groq_key", "gsk_<a52>", &UNLABELLED, ""),
    ("slack_token", "xoxb-<d12>-<d13>-<a24> xoxp-<d11>-<d12>-<d13>-<h32> xapp-1-A<U10>-<d13>-<h64>", &UNLABELLED, ""),
    ("slack_webhook", "T<U8>/B<U10>/<a24>", &IN_PLACE, "https://hooks.slack.com/services/§"),
    ("stripe_key", "sk_live_<a24> rk_live_<a99> sk_test_<a99>", &UNLABELLED, ""),
    ("sendgrid_key", "SG.<u22>.<u43>", &UNLABELLED, ""),
    ("vault_token", "hvs.<u95> hvb.<u150>", &UNLABELLED, ""),
    ("terraform_token", "<a14>.atlasv1.<a67>", &UNLABELLED, ""),
    ("digitalocean_token", "dop_v1_<h64>", &UNLABELLED, ""),
    ("vercel_token", "vcp_<u56> vck_<u56> vci_<u56> vca_<u56> vcr_<u56>", &UNLABELLED, ""),
    ("supabase_key", "sbp_<h40> sb_secret_<u31>", &UNLABELLED, ""),
    ("databricks_token", "dapi<h32> dapi<h32>-2", &UNLABELLED, ""),
    ("atlassian_token", "ATATT3<u177>=<h8>", &UNLABELLED, ""),
    ("age_identity", "AGE-SECRET-KEY-1<B58>", &UNLABELLED, ""),
    ("jwt", "eyJhbGciOiJIUzI1NiJ9.eyJ<u80>.<u43>", &UNLABELLED, ""),
    ("url_password", "<a16> <a6>%40<a6>", &IN_PLACE, "postgres://app:§@db.example:5432/app https://ci:§@git.example/a.git redis://:§@cache.example"),
    ("bearer_token", "<a40> <h32> <b43>=", &HEADER, "Bearer"),
    ("basic_auth", "admin:<a14>", &HEADER, "Basic"),
    ("named_secret", "<l6>!<d2><a5> <a24> <h32>", &LABELLED, "DB_PASSWORD client_secret api_token Auth-Token access_token"),
];

/// The lines of a private key with this label.
pub(crate) fn key_lines(random: &mut Random, label: &str) -> Vec<String> {
    let mut lines = vec![format!("-----BEGIN {label} KEY-----"), random.fill("MIIE<b60>")];
    lines.extend((0..5).map(|_| random.fill("<b64>")));
    lines.extend([random.fill("<b22>=="), format!("-----END {label} KEY-----")]);
    lines
}

/// Five secrets of each of the 40 formats.
pub(crate) fn secrets(seed: u64) -> Vec<Sample> {
    let mut random = Random(seed);
    let mut samples = Vec::new();
    for (kind, forms, settings, names) in FORMATS {
        let turns = forms.split(' ').cycle().zip(names.split(' ').cycle());
        for (setting, (form, name)) in settings.iter().zip(turns) {
            let mut secret = random.fill(form);
            if matches!(kind, "docker_auth" | "basic_auth") {
                secret = base64(secret.as_bytes());
            }
            let text = setting.replace('¤', name).replace('§', &secret) + "\n";
            samples.push(Sample { kind, secret, text });
        }
    }
    for (label, joint, setting) in [
        ("RSA PRIVATE", "\n", "SETTING=§"),
        ("PRIVATE", "\\n", r#"{"id": 7, "value": "§\n"}"#),
        ("EC PRIVATE", "\n    ", "service:\n  value: |\n    §"),
        ("PRIVATE", " ", "> X-Custom: §"),
        ("OPENSSH PRIVATE", "\n", "§"),
    ] {
        let secret = key_lines(&mut random, label).join(joint);
        let text = setting.replace('§', &secret) + "\n";
        samples.push(Sample { kind: "private_key", secret, text });
    }
    samples
}

const LOOK_ALIKES: [&str; 50] = [
    "commit <h40>",
    "<h7> Fix the token refresh",
    "request_id=<h8>-<h4>-<h4>-<h4>-<h12>",
    r#"checksum = "<h64>""#,
    r#""integrity": "sha512-<b86>==","#,
    "mod.example/auth v1.2.3 h1:<b43>=",
    "    --hash=sha256:<h64>",
    "Digest: sha256:<h64>",
    "image: r.example/auth/token:<h40>",
    "ED25519 key fingerprint is SHA256:<b43>.",
    "Cache restored from key: Linux-cargo-<h64>",
    "CACHE_KEY=<h40>",
    "API_TOKEN=${API_TOKEN}",
    "password: ${{ secrets.DB_PASSWORD }}",
    "export DB_PASSWORD=$DB_PASSWORD",
    "TOKEN=$(cat /run/secrets/token)",
    r#"url = f"mysql://{who}:{word}@{host}/app""#,
    "postgres://%s:%s@%s/%s",
    "https://user:password@host.example/",
    r#"curl -H "Authorization: Bearer $TOKEN" https://api.example/"#,
    "Authorization: Bearer YOUR_ACCESS_TOKEN",
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI<b43> dev@host.example",
    "-----BEGIN PUBLIC KEY-----\n<b64>\n-----END PUBLIC KEY-----",
    "-----BEGIN CERTIFICATE-----\n<b64>\n-----END CERTIFICATE-----",
    r#"if pem.starts_with("-----BEGIN PRIVATE KEY-----") {"#,
    "STRIPE_PUBLISHABLE_KEY=pk_live_<a24>",
    "recipient: age1<h58>",
    "src=\"data:image/png;base64,iVBORw0KGgo<b200>\"",
    "traceparent: 00-<h32>-<h16>-01",
    "_ZN4core3fmt5write17h<h16>E",
    "max_tokens = 4096",
    "PWD=/home/dev/app",
    "let token = lexer.next();",
    "    password: String,",
    "self.secret_key = config.secret_key",
    "connect(user=user, password=password)",
    r#"token = os.environ["API_TOKEN"]"#,
    r#"{"token_type": "Bearer", "expires_in": 3600}"#,
    r#"{"nextPageToken": "<a40>"}"#,
    "PublicKeyToken=<h16>",
    "      --password PASSWORD   the password to use",
    "use --token to authenticate",
    "TOKEN_FILE=/run/secrets/token",
    "GITHUB_TOKEN: ***",
    "--- PASS: TestRefresh2Tokens (0.01s)",
    "docker run -u 1000:1000 app",
    "http://localhost:8080/users/dev@host.example",
    "npm_config_registry=https://r.example/",
    r#"const ACCESS_TOKEN: &str = "access_token";"#,
    "SyntaxError: Unexpected token: 'utf8'",
];

/// Fifty texts that hold no secret.
pub(crate) fn look_alikes(seed: u64) -> Vec<String> {
    let mut random = Random(seed);
    LOOK_ALIKES.iter().map(|form| random.fill(form) + "\n").collect()
}

impl Sample {
    /// The text with exactly the secret masked: one marker for each line.
    pub(crate) fn masked(&self) -> String {
        let marker = format!("⟦redacted: {}⟧", self.kind);

        self.secret.lines().fold(self.text.clone(), |text, line| text.replace(line.trim(), &marker))
    }
}
