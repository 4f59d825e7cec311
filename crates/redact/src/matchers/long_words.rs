//! Long random words that no format names: a token of an unknown vendor, a private part of a JWK,
//! and AWS's secret beside its key's id.

use crate::formats;
use crate::matchers::names::{is_identifier, label_before};
use crate::matchers::values::{has_digit, has_words, is_placeholder, is_random, is_wordy};
use crate::rules::{AWS_SECRET_KEY, AWS_SESSION_TOKEN, PRIVATE_KEY, UNKNOWN_TOKEN};
use crate::text::{
    Found, JUDGED, Line, Words, alnum, base64, base64url, dotted, first_bytes, last_bytes, quote,
    run_len,
};

/// Prefixes of ids, digests and public keys.
static NOT_TOKENS: Words = Words::new(
    "req request msg message chatcmpl cmpl toolu srvtoolu msgbatch call resp rs fc run step thread \
    asst file batch cus pi ch cs evt sub in price prod acct txn org user usr proj id uid trace span \
    session sess job task build cache tmp temp sha1 sha224 sha256 sha384 sha512 md5 blake3 h1 pk pub \
    public phc nonce dpl prj ssh ecdsa bafy urn obj img doc rec tx",
);
/// Words in a prefix that say what follows, so that its alphabet may be that of a digest.
static TELLING: Words = Words::new("sk secret token tok pat apikey live");

pub(crate) fn find(line: Line, at: usize) -> Option<Found> {
    let (before, rest) = line.bytes.split_at(at);
    let (len, kind) = (unknown_token(before, rest).map(|len| (len, UNKNOWN_TOKEN)))
        .or_else(|| jwk_part(before, rest).map(|len| (len, PRIVATE_KEY)))
        .or_else(|| aws_secret(before, rest))?;
    Some((at..at + len, kind))
}

fn has_both_cases(bytes: &[u8]) -> bool {
    bytes.iter().any(u8::is_ascii_uppercase) && bytes.iter().any(u8::is_ascii_lowercase)
}

/// The length of up to four short words in one case, each with its separator.
fn prefix_len(bytes: &[u8]) -> usize {
    let mut at = 0;
    for _ in 0..4 {
        let word = &bytes[at..][..run_len(first_bytes(&bytes[at..], 13), alnum)];
        let is_word = (1..=12).contains(&word.len()) && !has_both_cases(word);
        if !is_word || !matches!(bytes.get(at + word.len()), Some(b'_' | b'-')) {
            break;
        }
        at += word.len() + 1;
    }
    at
}

fn unknown_token(before: &[u8], bytes: &[u8]) -> Option<usize> {
    let (prefix, rest) = bytes.split_at(prefix_len(bytes));
    (run_len(prefix, alnum) >= 2 && prefix.len() <= 24 && prefix[0].is_ascii_alphabetic())
        .then_some(())?;
    let words = || prefix.split(|&byte| !alnum(byte));
    let in_body = |byte| dotted(byte) || matches!(byte, b'+' | b'/');
    let body = &rest[..run_len(first_bytes(rest, JUDGED), in_body)];
    let body = body.strip_suffix(b".").unwrap_or(body);
    let unbroken = &body[..run_len(body, alnum)];
    let is_telling = words().any(|word| TELLING.has(word));
    let is_long = if has_both_cases(body) {
        let first = &body[..run_len(body, |byte| in_body(byte) && byte != b'.')];
        first.len() >= if is_telling { 24 } else { 28 } && is_choppy(first)
    } else if unbroken.iter().all(u8::is_ascii_hexdigit) {
        // A digest or a commit's id comes after a word, or after a dash.
        let is_coined = prefix.len() <= 6
            && prefix[1].is_ascii_alphabetic()
            && prefix.ends_with(b"_")
            && !is_wordy(prefix);
        unbroken.len() >= 32 && unbroken.len() == body.len() && (is_telling || is_coined)
    } else {
        unbroken.len() >= 32 && unbroken.len() == body.len() && is_choppy(body)
    };
    let is_other = || {
        words().take(1).any(|word| NOT_TOKENS.has(word) && !is_telling)
            || words().any(|word| matches!(word, b"pk" | b"pub" | b"cache" | b"sha256" | b"sha512"))
            || is_file(body)
            || has_words(body)
            || formats::ends_with_prefix(prefix)
            || body.starts_with(b"kwD")
            || is_placeholder(body)
            || is_identifier(label_before(before))
            || matches!(before.last(), Some(b'\\' | b'@' | b'$' | b'#'))
    };
    (is_long && !is_other()).then(|| {
        let len = run_len(rest, in_body);
        let padding = run_len(first_bytes(&rest[len..], 2), |byte| byte == b'=');
        prefix.len() + len + padding - usize::from(rest[..len].ends_with(b"."))
    })
}

/// Whether case and digits change as often as they do at random, and more often than in any name.
fn is_choppy(body: &[u8]) -> bool {
    let body = first_bytes(body, 64);
    let class = |byte: u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase());
    let changes = body
        .windows(2)
        .filter(|two| alnum(two[0]) && alnum(two[1]) && class(two[0]) != class(two[1]))
        .count();
    let joints = body.iter().filter(|&&byte| !alnum(byte)).count();
    let longest = body.split(|&byte| !alnum(byte)).map(<[u8]>::len).max().unwrap_or(0);
    let often = if has_both_cases(body) { 3 } else { 5 };
    has_digit(body)
        && changes * often >= body.len()
        && joints * 8 <= body.len()
        && longest >= 14
        && is_random(body)
        && !is_wordy(body)
}

/// Whether a body ends as a file's name or a path does.
fn is_file(body: &[u8]) -> bool {
    let last = body.rsplit(|byte| b"./".contains(byte)).next().unwrap_or_default();
    let has_extension = last.len() <= 5 && body[..body.len() - last.len()].ends_with(b".");
    has_extension
        || (last.len() < body.len() && last.len() > 3 && !has_digit(last) && is_wordy(last))
}

/// The length of the private exponent, a prime, or the key of an `oct` JWK.
fn jwk_part(before: &[u8], rest: &[u8]) -> Option<usize> {
    before.last().copied().filter(|&byte| quote(byte))?;
    let least = match label_before(before) {
        b"d" | b"k" => 42,
        b"p" | b"q" | b"dp" | b"dq" | b"qi" => 84,
        _ => return None,
    };
    let value = &rest[..run_len(rest, base64url)];
    let is_closed = rest.get(value.len()).is_none_or(|&byte| quote(byte) || b"\\=".contains(&byte));
    let seen = first_bytes(value, 64);
    (value.len() >= least && is_closed && has_both_cases(seen) && is_random(seen))
        .then_some(value.len())
}

/// A secret key or a session token after a key's id, as in a CSV file or `--output text`.
fn aws_secret(before: &[u8], rest: &[u8]) -> Option<(usize, &'static str)> {
    before.last().filter(|byte| b"\t ,:\"'".contains(byte))?;
    let seen = &rest[..run_len(first_bytes(rest, JUDGED), base64)];
    let kind = match seen.len() {
        40 => AWS_SECRET_KEY,
        JUDGED => AWS_SESSION_TOKEN,
        _ => return None,
    };
    let is_id =
        |word: &[u8]| word.len() == 20 && (word.starts_with(b"AKIA") || word.starts_with(b"ASIA"));
    (has_both_cases(seen) && last_bytes(before, JUDGED).split(|&byte| !alnum(byte)).any(is_id))
        .then(|| (run_len(rest, base64), kind))
}
