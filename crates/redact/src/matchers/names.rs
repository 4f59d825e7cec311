//! Whether a name, of a variable, field or flag, says that its value is secret.

use crate::text::{alnum, digit, ends_in_any_case, is_one_of, run_len_back};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Name {
    /// People choose these, so the value may be short and made of words.
    Password,
    /// A secret, a token or an API key.
    Secret,
    /// Sometimes a secret, such as `STRIPE_KEY` or `auth`: the value must look generated.
    Doubtful,
}

/// Last words that say which copy or form of a secret this is.
const VARIANTS: &str =
    "value base b64 base64 hex prod production dev staging test live old new ro rw plain";
const SECRET_KEYS: &str = "api secret access private signing encryption master auth license \
    account app application admin deploy role subscription client hmac jwt session";
const OTHER_KEYS: &str = "public pub publishable cache primary foreign sort partition idempotency \
    gpg pgp host site object s3 hash row lookup index routing dedup unique map anon restore";
const OTHER_TOKENS: &str = "page next prev continuation pagination cancel cancellation sync \
    idempotency request eos bos pad unk sep cls mask start stop end last first current key \
    unexpected expected invalid unknown bad lock change resume";
const NOT_PASSWORDS: &str = "old first second render compiler debug print run test tests";
/// Words that make a name a switch or a count.
const SWITCHES: &str = "has is no use max min num ask show hide skip require";

/// Splits off the last word of `name`, in snake, kebab or camel case, without its digits.
fn pop(name: &[u8]) -> (&[u8], &[u8]) {
    let name = &name[..name.len() - run_len_back(name, |byte| !alnum(byte))];
    let digits = run_len_back(name, digit);
    let letters = &name[..name.len() - digits];
    let lower = run_len_back(letters, |byte| byte.is_ascii_lowercase());
    let upper = run_len_back(&letters[..letters.len() - lower], |byte| byte.is_ascii_uppercase());
    name.split_at(letters.len() - if lower > 0 { lower + upper.min(1) } else { upper })
}

pub(crate) fn classify(name: &[u8]) -> Option<Name> {
    let (mut rest, mut last) = pop(name);
    while !last.is_empty() && (is_one_of(last, VARIANTS) || last.iter().all(u8::is_ascii_digit)) {
        (rest, last) = pop(rest);
    }
    let last = &last[..last.len() - run_len_back(last, digit)];
    let (_, qualifier) = pop(rest);
    let one_of = |suffixes: &[&str]| suffixes.iter().any(|suffix| ends_in_any_case(last, suffix));
    let class = if one_of(&["password", "passwd", "passphrase", "passcode", "sshpass"]) {
        Name::Password
    } else if is_one_of(last, "pass pwd") {
        // Alone, they are a test's verdict and the working directory.
        match qualifier {
            [] if last == b"Pwd" => Name::Password,
            [] => Name::Doubtful,
            _ if is_one_of(qualifier, NOT_PASSWORDS) => return None,
            _ => Name::Password,
        }
    } else if one_of(&["secret", "apikey", "secretkey", "accesskey", "authkey"])
        || (ends_in_any_case(last, "token") && !is_one_of(qualifier, OTHER_TOKENS))
    {
        Name::Secret
    } else if is_one_of(last, "key") && !qualifier.is_empty() && !is_one_of(qualifier, OTHER_KEYS) {
        match is_one_of(qualifier, SECRET_KEYS) {
            true => Name::Secret,
            false if is_shouted(name) => Name::Doubtful,
            false => return None,
        }
    } else if is_one_of(last, "auth credential credentials")
        || ends_in_any_case(name, "client-key-data")
    {
        Name::Doubtful
    } else {
        return None;
    };
    (!is_one_of(qualifier, SWITCHES)).then_some(class)
}

/// Whether `name` is written as an environment variable is.
pub(crate) fn is_shouted(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

/// Whether the letters of `name` end with the lower-case `suffix`, however they are separated.
pub(crate) fn spells(name: &[u8], suffix: &str) -> bool {
    let letters = name.iter().rev().filter(|&&byte| alnum(byte)).map(u8::to_ascii_lowercase);
    letters.take(suffix.len()).eq(suffix.bytes().rev())
}

/// Whether `name` often holds what a stored secret is called, as `existingSecret` does.
pub(crate) fn may_refer(name: &[u8]) -> bool {
    let (rest, last) = pop(name);
    let (_, qualifier) = pop(rest);
    let stored = "existing tls ssl cert ca pull registry kubernetes credentials config";
    is_one_of(last, "secret") && (qualifier.is_empty() || is_one_of(qualifier, stored))
}
