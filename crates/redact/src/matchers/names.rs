//! Whether a name, of a variable, field or flag, says that its value is secret.

use crate::text::{
    Words, alnum, base64url, blank, digit, ends_in_any_case, is_one_of, last_run, quote,
    run_len_back, trim_end,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Name {
    /// People choose these, so the value may be short and made of words.
    Password,
    /// A secret, a token or an API key.
    Secret,
    /// Sometimes a secret, such as `STRIPE_KEY` or `auth`: the value must look generated.
    Doubtful,
    /// The text itself says that the value is secret.
    Marked,
}

/// Last words that say which copy or form of a secret this is.
static VARIANTS: Words = Words::new(
    "value base b64 base64 hex prod production dev staging test live old new ro rw plain private",
);
static SECRET_KEYS: Words = Words::new(
    "api secret access private signing encryption master auth license account app application \
    admin deploy role subscription client hmac jwt session shared preshared",
);
static OTHER_KEYS: Words = Words::new(
    "public pub publishable cache primary foreign sort partition idempotency gpg pgp host site \
    object s3 hash row lookup index routing dedup unique map anon restore verify verifying socket",
);
/// Things that data is keyed by. In a variable's name they may also be what a secret gives access to.
static KEYED_THINGS: Words = Words::new(
    "commit project issue span trace task job build node item entry record group query evaluated",
);
/// Words that make a token a place in a listing.
static CURSORS: Words = Words::new(
    "page paging pagination next prev previous forward backward continuation continue cursor \
    marker scroll skip delta sync resume start starting after before sequence",
);
static OTHER_TOKENS: Words = Words::new(
    "cancel cancellation idempotency request eos bos pad unk sep cls mask stop end last first \
    current progress key unexpected expected invalid unknown bad lock change",
);
static NOT_PASSWORDS: Words =
    Words::new("old first second render compiler debug print run test tests");
/// Words that make a name a switch or a count.
static SWITCHES: Words = Words::new("has is no use max min num ask show hide skip require");
static PASSWORDS: Words = Words::new(
    "smtppass dbpass sshpass storepass keypass srcstorepass deststorepass requirepass masterauth rootpw bindpw psk",
);
/// Last words of the names of what identifies a thing, and gives no access to it.
static IDENTIFIERS: Words = Words::new(
    "id ids uid uuid guid sid cursor marker after before hash digest checksum integrity sha etag \
    nonce commit revision version name file path image tag fingerprint",
);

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
    while !last.is_empty() && (VARIANTS.has(last) || last.iter().all(u8::is_ascii_digit)) {
        (rest, last) = pop(rest);
    }
    let last = trim_end(last, digit);
    let (_, qualifier) = pop(rest);
    let one_of = |suffixes: &[&str]| suffixes.iter().any(|suffix| ends_in_any_case(last, suffix));
    let class = if one_of(&["password", "passwd", "passphrase", "passcode"]) || PASSWORDS.has(last)
    {
        Name::Password
    } else if is_one_of(last, "pass pwd pw") {
        // Alone, they are a test's verdict and the working directory.
        match qualifier {
            [] if matches!(last, b"Pwd" | b"pw") => Name::Password,
            [] => Name::Doubtful,
            _ if NOT_PASSWORDS.has(qualifier) => return None,
            _ => Name::Password,
        }
    } else if one_of(&["secret", "apikey", "secretkey", "accesskey", "authkey", "privatekey"])
        || (one_of(&["token"]) && !OTHER_TOKENS.has(qualifier) && !is_cursor(name))
        || (is_one_of(last, "key") && SECRET_KEYS.has(qualifier))
    {
        Name::Secret
    } else if is_one_of(last, "key") {
        let is_other = OTHER_KEYS.has(qualifier)
            || CURSORS.has(qualifier)
            || (KEYED_THINGS.has(qualifier) && !is_shouted(name));
        (!is_other && (!qualifier.is_empty() || is_shouted(name))).then_some(Name::Doubtful)?
    } else if is_one_of(last, "auth credential credentials pat secrets passwords")
        || (is_one_of(last, "keys tokens") && SECRET_KEYS.has(qualifier))
        || (is_shouted(name) && last == b"TOKEN" && is_one_of(qualifier, "delta sync"))
        || ends_in_any_case(name, "client-key-data")
    {
        Name::Doubtful
    } else {
        return None;
    };
    (!SWITCHES.has(qualifier)).then_some(class)
}

/// Whether `name` holds a place in a listing, which an agent needs in order to ask for more.
pub(crate) fn is_cursor(name: &[u8]) -> bool {
    let (rest, last) = pop(name);
    match last.len().checked_sub("token".len()).filter(|_| ends_in_any_case(last, "token")) {
        Some(0) => CURSORS.has(pop(rest).1),
        Some(len) => CURSORS.has(&last[..len]),
        None => CURSORS.has(last),
    }
}

pub(crate) fn is_identifier(name: &[u8]) -> bool {
    IDENTIFIERS.has(trim_end(pop(name).1, digit)) || is_cursor(name)
}

/// The name that labels a value which comes after `before`.
pub(crate) fn label_before(before: &[u8]) -> &[u8] {
    let is_syntax = |byte| blank(byte) || quote(byte) || b":=\\".contains(&byte);
    last_run(trim_end(before, is_syntax), base64url)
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
