//! Which environment variables hold secrets.

use serde_json::Value;

use crate::matchers::names::{self, Name};
use crate::matchers::{urls, values};
use crate::text::{Line, alnum, is_one_of};

const SHORTEST: usize = 8;
const SECRET_WORDS: &str =
    "token tokens secret secrets password passwords passwd passphrase apikey";
/// Words that make a name describe a secret and not hold it, as in `TOKEN_FILE`.
const ABOUT: &str = "file files path dir directory id ids name names url uri endpoint host type \
    kind mode ttl timeout expiry expires expiration length size limit count max min budget header \
    prefix cmd command helper provider backend store manager arn ref version user username \
    policy method source enabled region issuer audience scope format descriptor sock socket";

/// The secrets in one variable: its whole value, or the passwords of the URLs in it. Where
/// it `is_among_secrets`, a value that a person or a generator seems to have made counts by itself.
pub(crate) fn secrets<'a>(name: &str, value: &'a str, is_among_secrets: bool) -> Vec<&'a str> {
    let mut found = url_passwords(value);
    found.extend(connection_passwords(value));
    if holds_secret(name.as_bytes(), value.as_bytes())
        || (is_among_secrets && is_made(name.as_bytes(), value.as_bytes()))
    {
        found.push(value);
    }
    found.retain(|secret| is_distinctive(secret));
    found
}

/// The secrets among the fields of a value that is JSON. Where the whole `is_secret`, a field
/// that looks generated counts whatever its name.
pub(crate) fn json_fields(value: &str, is_secret: bool) -> Vec<String> {
    let is_json = value.trim_start().starts_with(['{', '[']);
    let Some(Ok(whole)) = is_json.then(|| serde_json::from_str::<Value>(value)) else {
        return Vec::new();
    };
    let (mut found, mut fields) = (Vec::new(), vec![("", &whole)]);
    while let Some((name, value)) = fields.pop() {
        match value {
            Value::Object(object) => fields.extend(object.iter().map(|(name, it)| (&**name, it))),
            Value::Array(items) => fields.extend(items.iter().map(|item| (name, item))),
            Value::String(text) => {
                found.extend(secrets(name, text, is_secret).into_iter().map(String::from))
            }
            _ => {}
        }
    }
    found
}

/// Whether `value` is random or a password, and `name` does not call it a host, an id or the like.
fn is_made(name: &[u8], value: &[u8]) -> bool {
    let is_described = name
        .rsplit(|&byte| !alnum(byte))
        .next()
        .is_some_and(|last| is_one_of(last, ABOUT) || is_one_of(last, "email bucket database db"));
    let is_address = values::is_url(value) || (value.contains(&b'.') && values::is_wordy(value));
    let is_password = value.len() >= 12 && values::is_chosen(value) && !values::is_version(value);
    !is_described
        && !is_address
        && !names::is_identifier(name)
        && !value.starts_with(b"{")
        && (values::is_random(value) || is_password)
}

fn holds_secret(name: &[u8], value: &[u8]) -> bool {
    let words = || name.split(|&byte| !alnum(byte));
    let any = |list| words().any(|word| is_one_of(word, list));
    match names::classify(name) {
        Some(Name::Password | Name::Secret | Name::Marked) => true,
        Some(Name::Doubtful) if name == b"PWD" => false,
        // `cache_key` and its kin are common in JSON and in a shell's own variables.
        Some(Name::Doubtful) if !names::is_shouted(name) => values::is_random(value),
        Some(Name::Doubtful) => {
            values::has_digit(value) || values::is_generated(value) || value.contains(&b':')
        }
        None if any("webhook") && values::is_url(value) => value.len() >= 48,
        None => {
            let inner_key = name.windows(8).any(|part| part.eq_ignore_ascii_case(b"API_KEY_"));
            (any(SECRET_WORDS) || inner_key || any("pat")) && !any(ABOUT) && !values::is_url(value)
        }
    }
}

/// Masking a word, a number or a path wherever it occurs would ruin ordinary output.
fn is_distinctive(value: &str) -> bool {
    let bytes = value.trim().as_bytes();
    let word = values::is_plain_word(bytes) && !values::is_generated(bytes);
    value.trim().chars().count() >= SHORTEST
        && !(word || values::is_number(bytes) || values::is_path(bytes))
}

fn url_passwords(value: &str) -> Vec<&str> {
    let line = Line { bytes: value.as_bytes(), start: 0, next: None, cut_short: false };
    let password = |(at, _)| value.get(urls::url_secret(line, at + 3)?);
    value.match_indices("://").filter_map(password).collect()
}

/// The passwords among the fields of a connection string.
fn connection_passwords(value: &str) -> impl Iterator<Item = &str> {
    let fields = value.split([';', '&', '?', ' ']).filter_map(|field| field.split_once('='));
    fields.filter(|(name, _)| is_one_of(name.as_bytes(), "password pwd")).map(|(_, value)| value)
}

/// `value` with its `%XX` escapes decoded, which is how a client uses a URL's password.
pub(crate) fn unescaped(value: &str) -> Option<String> {
    let plain = percent_encoding::percent_decode_str(value).decode_utf8().ok()?;
    (plain != value && is_distinctive(&plain)).then(|| plain.into_owned())
}
