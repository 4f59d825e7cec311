//! What a value looks like: generated, chosen by a person, a placeholder, or code.

use crate::text::{
    Words, alnum, begins_in_any_case, contains_in_any_case, digit, dotted, ends_in_any_case,
    run_len, word,
};

/// Words that stand where a secret would, in settings, help texts, types and prose.
static STAND_INS: Words = Words::new(
    "true false yes no on off none null nil undefined unset empty default \
    required optional enabled disabled hidden masked redacted filtered sensitive string str text \
    bytes bool boolean int value name file path prompt stdin env todo tbd test example dummy \
    placeholder password passwd pass pwd pw passphrase secret token key apikey credentials auth \
    foo bar baz xyz invalid incorrect missing expired unknown changed unchanged provided accepted \
    a an the to is and or for if in of with as are was not be can may must will flag option \
    argument parameter instead when authentication authorization scheme header here read write \
    options flags arguments has have should does it by from via so but that which only",
);

/// Whether `value` only shows where a secret goes, or is already masked.
pub(crate) fn is_placeholder(value: &[u8]) -> bool {
    let name = |name: &[u8]| {
        let cased = name.iter().any(u8::is_ascii_lowercase);
        name.iter().all(|&byte| dotted(byte) || byte == b':')
            && !(cased && name.iter().any(u8::is_ascii_uppercase) && has_digit(name))
    };
    let template = match value {
        [b'$', b'{' | b'(', ..] | [b'{', b'{' | b'%', ..] | [b'%', b'(' | b'{', ..] => true,
        [b'#', b'{', ..]
        | [b'&', b'#', ..]
        | [b'&', b'l', b't', b';', ..]
        | [b'<', b'%', ..]
        | [b'%', _]
        | [b'*', b'*', b'*', ..] => true,
        [b'<', .., b'>'] | [b'[', .., b']'] | [b'{', .., b'}'] | [b'(', .., b')'] => true,
        [b'%', inner @ .., b'%'] | [b'@', inner @ .., b'@'] => name(inner),
        [b'$' | b'<' | b'{' | b'[' | b'(', rest @ ..] => name(rest),
        _ => false,
    };
    let filler = |byte: &u8| !alnum(*byte) || byte.eq_ignore_ascii_case(&b'x');
    template
        || !value.iter().any(|&byte| alnum(byte))
        || (value.len() > 2 && value.iter().all(filler))
        || STAND_INS.has(value)
        || (0..value.len()).any(|at| begins_with_gap(&value[at..]))
        || (!has_digit(value)
            && (begins_in_any_case(value, "your") || ends_in_any_case(value, "here")))
}

/// Whether `bytes` begins with something that stands for text left out.
fn begins_with_gap(bytes: &[u8]) -> bool {
    match bytes {
        [b'$' | b'{', b'{', ..] | [b'{', b'}', ..] | [b'*', b'*', b'*', b'*', ..] => true,
        [b'x' | b'X', ..] => begins_in_any_case(bytes, "xxxxx"),
        _ => begins_with_ellipsis(bytes),
    }
}

pub(crate) fn begins_with_ellipsis(bytes: &[u8]) -> bool {
    bytes.starts_with(b"...") || bytes.starts_with("…".as_bytes())
}

/// Whether `value` speaks of a secret, as `access_token` and `Enter a password` do.
pub(crate) fn names_a_secret(value: &[u8]) -> bool {
    ["token", "secret", "passw", "key"].iter().any(|part| contains_in_any_case(value, part))
}

pub(crate) fn has_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
}

pub(crate) fn is_number(value: &[u8]) -> bool {
    value.iter().all(|&byte| digit(byte) || matches!(byte, b'.' | b'-' | b'_' | b','))
}

/// A file's place. Base64 may begin with a slash too, but has no words in it.
pub(crate) fn is_path(value: &[u8]) -> bool {
    match value {
        [b'~' | b'.', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'\\', ..] => true,
        [b'/', ..] => value.contains(&b'.') || !is_generated(value),
        _ => false,
    }
}

pub(crate) fn is_url(value: &[u8]) -> bool {
    value[run_len(value, |byte| alnum(byte) || byte == b'+')..].starts_with(b"://")
}

/// One word of letters, in lower case, upper case or with a capital.
pub(crate) fn is_plain_word(value: &[u8]) -> bool {
    let rest = value.get(1..).unwrap_or_default();
    value.len() < 20
        && value.iter().all(u8::is_ascii_alphabetic)
        && (rest.iter().all(u8::is_ascii_lowercase) || rest.iter().all(u8::is_ascii_uppercase))
}

/// A name such as `self.value` or `first_item`, which a program reads a value from.
pub(crate) fn is_reference(value: &[u8]) -> bool {
    value.first().is_some_and(|&first| !digit(first))
        && value.iter().all(|&byte| word(byte) || byte == b'.')
        && value.iter().any(|&byte| !alnum(byte))
        && !is_generated(value)
}

/// A name such as `MAX_SIZE`.
pub(crate) fn is_constant(value: &[u8]) -> bool {
    value.contains(&b'_') && value.iter().all(|&byte| word(byte) && !byte.is_ascii_lowercase())
}

/// A name such as `OAuth2Token`.
pub(crate) fn is_type(value: &[u8]) -> bool {
    matches!(value, [b'A'..=b'Z', .., b'a'..=b'z']) && value.iter().all(|&byte| alnum(byte))
}

/// A call, an index, a member, a cast or a generic type.
pub(crate) fn is_code(value: &[u8]) -> bool {
    let value = &value[run_len(value, |byte| matches!(byte, b'&' | b'*' | b'!' | b'('))..];
    let (name, rest) = value.split_at(run_len(value, |byte| word(byte) || byte == b'.'));
    let closed = |close: u8| rest.len() == 1 || rest.contains(&close) || name.len() > 3;
    let opens = match rest {
        [b'(', ..] | [b'!', b'(' | b'[', ..] => closed(b')'),
        [b'[', ..] => closed(b']'),
        [b'<', ..] => closed(b'>'),
        [b':', b':', ..] | [b'-', b'>', ..] | [b'?', b'.', ..] | [b'*', b')', ..] => true,
        _ => false,
    };
    opens && (name.len() < 4 || !has_digit(name) || is_wordy(name) || is_reference(name))
}

/// Splits `value` where its case or class changes, as an identifier splits into words.
fn pieces(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    let continues = |previous: &u8, byte: &u8| match byte {
        b'a'..=b'z' => previous.is_ascii_alphabetic(),
        b'A'..=b'Z' => previous.is_ascii_uppercase(),
        _ => digit(*byte) && digit(*previous),
    };
    value.chunk_by(continues).filter(|piece| piece.iter().all(|&byte| alnum(byte)))
}

fn is_vowel(byte: &u8) -> bool {
    b"aeiouy".contains(&byte.to_ascii_lowercase())
}

/// For each letter, those that follow it in 199 of 200 pairs in the words of programs and comments.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdefghiklmnprstuvwxyz", "abcdeijloprstuy", "acdehikloqrstuvy", "adegijlnorstuvy",
    "abcdefghijklmnopqrstuvwxy", "aefilorstuy", "aeghilmnorstu", "aeilmnorstuy",
    "abcdefgiklmnopqrstvxz", "eou", "aeilnstuw", "abcdefgiklnoprstuvwy", "abeilmnopstu",
    "abcdefghiklmnoprstuvwy", "abcdefgijklmnoprstuvwxy", "acdehiloprstuy", "u",
    "abcdefgiklmnoprstuvwy", "acdefhiklmnopqrstuwy", "acdefhilmnoprstuvwy", "abcdefgilmnoprstx",
    "aeio", "aehilnors", "acehipst", "bceilmnopstw", "aeio",
];

fn is_usual_pair(first: u8, second: u8) -> bool {
    let followers = FOLLOWERS.get(usize::from((first | 0x20).wrapping_sub(b'a')));
    followers.is_some_and(|followers| followers.bytes().any(|letter| letter == second | 0x20))
}

/// Whether most of `value` is words that could be spoken.
pub(crate) fn is_wordy(value: &[u8]) -> bool {
    let speakable = |piece: &&[u8]| {
        (3..16).contains(&piece.len())
            && piece.iter().any(is_vowel)
            && piece.split(is_vowel).all(|consonants| consonants.len() < 4)
            && piece.windows(2).filter(|pair| !is_usual_pair(pair[0], pair[1])).count() * 6
                < piece.len()
    };
    let spoken: usize = pieces(value).filter(speakable).map(<[u8]>::len).sum();
    spoken * 5 >= pieces(value).map(<[u8]>::len).sum::<usize>() * 3
}

/// Whether `value` looks like the output of a random generator.
pub(crate) fn is_generated(value: &[u8]) -> bool {
    if value.len() < 12 || value.contains(&b' ') || !value.is_ascii() {
        return false;
    }
    if value.len() >= 20 && value.iter().all(u8::is_ascii_hexdigit) {
        return true;
    }
    let count = |class: fn(&u8) -> bool| value.iter().filter(|byte| class(byte)).count();
    let letters = count(u8::is_ascii_alphabetic);
    let joints = count(|byte| matches!(byte, b'_' | b'.' | b'/' | b'-' | b':'));
    let choppy = count(u8::is_ascii_alphanumeric) * 10 < pieces(value).count() * 35;
    let unspeakable = letters >= 16 && count(is_vowel) * 10 < letters * 3;
    letters > 0 && joints * 6 < value.len() && (choppy || unspeakable) && !is_wordy(value)
}

/// Whether `value` looks generated, or is too long and mixed to be much else.
pub(crate) fn is_random(value: &[u8]) -> bool {
    let share = |class: fn(&u8) -> bool| value.iter().filter(|byte| class(byte)).count() * 4;
    let mixed = || {
        let both_cases = share(u8::is_ascii_uppercase).min(share(u8::is_ascii_lowercase));
        // In a name, a capital follows a number.
        let broken = value.windows(2).any(|two| digit(two[0]) && two[1].is_ascii_lowercase());
        (broken && both_cases > 0 && pieces(value).count() >= 5)
            || (both_cases >= value.len() && pieces(value).count() >= 4)
            || (pieces(value).count() >= 6 && !is_wordy(value))
            || pieces(value).filter(|piece| piece.len() < 3).count() >= 4
    };
    is_generated(value) || (value.len() >= 16 && value.iter().all(|&byte| alnum(byte)) && mixed())
}

/// A name such as `my-tls-cert-v2`, which a cluster keeps something under.
pub(crate) fn is_resource(value: &[u8]) -> bool {
    let part = |part: &[u8]| {
        let number = &part[run_len(part, |byte| byte.is_ascii_lowercase())..];
        part == b"k8s" || (part.len() < 16 && number.len() <= 4 && is_number(number))
    };
    let joint = |byte: &u8| matches!(byte, b'-' | b'.' | b'_' | b'/');
    value.iter().any(joint) && value.split(joint).all(part) && !is_number(value)
}

/// Words and a small number, such as `Identifier1`.
pub(crate) fn is_numbered_word(value: &[u8]) -> bool {
    let (words, number) = value.split_at(run_len(value, |byte| word(byte) && !digit(byte)));
    number.len() <= 2 && is_number(number) && is_wordy(words)
}

/// Letters with digits or symbols, as a person or a password rule would have it.
pub(crate) fn is_chosen(value: &[u8]) -> bool {
    let symbol = |byte: &u8| b"!@#$%^&*+~".contains(byte);
    value.iter().any(u8::is_ascii_alphabetic)
        && (has_digit(value) || value.iter().skip(1).any(symbol))
        && !value.iter().any(|byte| matches!(byte, b' ' | b'\\'))
}

/// Letters, digits and symbols at random, as a password manager makes them. Such a value can look
/// like a template, a call or a list by chance.
pub(crate) fn is_scrambled(value: &[u8]) -> bool {
    let symbols = value.iter().filter(|&&byte| !dotted(byte) && !matches!(byte, b'/' | b'\\'));
    let symbols = symbols.fold(0_u128, |seen, byte| seen | 1 << (byte % 128)).count_ones();
    let is_choppy = || {
        let runs = value.split(|&byte| !alnum(byte)).filter(|run| !run.is_empty()).count();
        pieces(value).count() * 4 >= value.len() && pieces(value).count() > runs
    };
    let is_pattern = |three: &[u8]| matches!(three, b"a-z" | b"A-Z" | b"0-9" | b"...");
    let is_expansion = value.starts_with(b"${") && value.ends_with(b"}");
    value.len() >= 12
        && symbols > 0
        && value.iter().all(u8::is_ascii_graphic)
        && value.iter().any(u8::is_ascii_uppercase)
        && value.iter().any(u8::is_ascii_lowercase)
        && (symbols >= 4 || is_choppy())
        && !is_expansion
        && !value.windows(3).any(is_pattern)
        && !is_wordy(value)
}

/// A version or a range of them, such as `^5.0.2-beta.1`.
pub(crate) fn is_version(value: &[u8]) -> bool {
    let value = &value[run_len(value, |byte| b"^~<>=v ".contains(&byte))..];
    let (numbers, rest) = value.split_at(run_len(value, |byte| digit(byte) || byte == b'.'));
    let parts = || numbers.split(|&byte| byte == b'.');
    let is_date = parts().map(<[u8]>::len).eq([2, 2, 4]);
    let is_label = |byte: &u8| dotted(*byte) || b"+ |<>=^~*,".contains(byte);
    (parts().count() == 3 || (parts().count() == 2 && rest.len() < 5))
        && parts().all(|part| part.len() <= 8)
        && numbers.first().copied().is_some_and(digit)
        && !rest.first().is_some_and(u8::is_ascii_uppercase)
        && !is_date
        && rest.iter().all(is_label)
        && rest.split(|&byte| !alnum(byte)).all(|part| part.len() <= 14)
}

/// Whether words are among the parts of `value`, as in a cache's key that ends with a digest.
pub(crate) fn has_words(value: &[u8]) -> bool {
    let is_word = |part: &[u8]| part.len() >= 5 && is_plain_word(part) && is_wordy(part);
    value.split(|&byte| !alnum(byte)).any(is_word)
}

/// Whether `value` is a chosen password that no variable would be called.
pub(crate) fn is_no_name(value: &[u8]) -> bool {
    let has_symbol = value.iter().any(|byte| b"!@#$%^&".contains(byte));
    let is_expression = value.iter().any(|byte| b"._([{".contains(byte));
    value.len() >= 8 && is_chosen(value) && !is_expression && (has_symbol || !is_wordy(value))
}
