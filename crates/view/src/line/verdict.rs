//! Finds the words that say how something went: an error, a failure or a warning.

use crate::text::unicode::is_alphanumeric;

/// These are a verdict even in a progress display, in the forms that [`Form`] lists.
/// Each starts with something that the fast path looks for.
pub(crate) const CORE_WORDS: &[&str] = &[
    "err", "error", "errors", "fail", "failed", "failing", "fails", "failure", "failures", "fatal",
    "panic", "panicked", "warn", "warning", "warnings",
];

#[rustfmt::skip]
const OTHER_WORDS: &[&str] = &[
    "abort", "aborted", "aborting", "broken", "cannot", "corrupt", "corrupted", "crash", "crashed",
    "critical", "denied", "exception", "forbidden", "insecure", "invalid", "killed", "mismatch",
    "refused", "rejected", "segfault", "segmentation", "traceback", "unable", "unauthorized",
    "untrusted", "unverified", "vulnerabilities", "vulnerability", "vulnerable",
    "achtung", "advertencia", "avertissement", "aviso", "échec", "erreur", "erro", "errore", "falha",
    "fallo", "fehler", "fehlgeschlagen", "warnung", "ошибка", "предупреждение", "сбой",
];

/// Verdicts that need no blanks around them.
#[rustfmt::skip]
const SIGNS: &[&str] = &[
    "not ok", "not found", "undefined reference", "timed out", "✗", "✘", "✖", "❌", "⚠", "错误", "錯誤", "失败", "失敗", "警告",
    "エラー", "오류", "실패", "경고",
];

const LISTS: [&[&str]; 3] = [CORE_WORDS, OTHER_WORDS, SIGNS];

/// For a hash of three bytes in any case, the places in their lists of the words that start so.
static STARTS: [u64; 1 << 11] = {
    let (mut starts, mut list) = ([0; _], 0);
    while list < LISTS.len() {
        let mut place = 0;
        while place < LISTS[list].len() {
            starts[slot(LISTS[list][place].as_bytes())] |= 1 << place;
            place += 1;
        }
        list += 1;
    }
    starts
};

#[inline]
const fn slot(bytes: &[u8]) -> usize {
    let three = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) | 0x20_2020;
    (three.wrapping_mul(0x9e37_79b1) >> 21) as usize
}

/// A quick test that every text with a verdict passes: one of the words is somewhere in it.
pub(super) fn may_have_verdict(text: &str) -> bool {
    let bytes = text.as_bytes();
    // Past ASCII, a letter's other case has other bytes.
    let has_other_letters =
        || bytes.iter().fold(false, |any, byte| any | matches!(byte, 0xc3 | 0xd0));
    let is_at = |at: usize, word: &&str| {
        bytes.get(at..at + word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
    };
    for (at, three) in bytes.windows(3).enumerate() {
        let mut places = STARTS[slot(three)];
        while places != 0 {
            let mut words =
                LISTS.iter().filter_map(|list| list.get(places.trailing_zeros() as usize));
            if words.any(|word| is_at(at, word)) {
                return true;
            }
            places &= places - 1;
        }
    }
    has_other_letters()
}

/// How a verdict is worded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// `3 failed`, which a display of a test run repeats in each frame.
    Count,
    /// `error:` or `FAILED`, with the offset at which it starts.
    Label(usize),
    /// `check failed`.
    Prose,
}

/// The verdicts of one line. In a progress display, a name or a title may hold any word, so only
/// the plainest forms count there.
pub(super) fn verdicts(line: &str, in_progress: bool) -> impl Iterator<Item = Form> {
    let mut before = "";
    let mut at = 0;
    let words = line.split([' ', '\t']).filter_map(move |token| {
        let start = at;
        at += token.len() + 1;
        if token.is_empty() {
            return None;
        }
        let before = std::mem::replace(&mut before, token);
        let after = line.get(at..).and_then(|rest| rest.split(' ').next()).unwrap_or_default();
        form(before, token, start, in_progress)
            .filter(|&form| form != Form::Prose || !names_a_topic(before, after))
    });
    let signs = SIGNS.iter().filter(move |sign| !in_progress && line.contains(**sign));
    words.chain(signs.map(|_| Form::Prose))
}

/// Whether the word between these two says what something is about, and not how it went: `Checking
/// for errors`, `Retrying failed uploads`, `grep failed log`, and bash's `(failed reverse-i-search)`.
fn names_a_topic(before: &str, after: &str) -> bool {
    const LINKS: &[&str] = &[
        "after", "again", "and", "as", "at", "because", "due", "during", "for", "in", "on", "to",
        "when", "while", "with",
    ];
    let is_noun = !after.is_empty()
        && after.bytes().all(|byte| byte.is_ascii_lowercase())
        && !LINKS.contains(&after);
    matches!(before, "for" | "grep")
        || (before.ends_with("ing") && is_noun)
        || after.contains("i-search)")
}

fn form(before: &str, token: &str, start: usize, in_progress: bool) -> Option<Form> {
    let is_edge = |c: char| !is_alphanumeric(c) && !matches!(c, '_' | '/' | '-');
    let token = token.trim_start_matches(is_edge);
    let (word, rest) =
        token.split_at(token.find(|c: char| !c.is_alphabetic()).unwrap_or(token.len()));
    // `error:`, or `error[E0308]:`, but not `error::Kind`.
    let has_colon = rest.ends_with(':') && (rest == ":" || rest.starts_with('['));
    if !has_colon && !rest.chars().all(is_edge) {
        return None;
    }
    let is_core = CORE_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word));
    // `ValueError:` and `IOException:`.
    let is_type =
        has_colon && ["Error", "Exception", "Warning"].iter().any(|it| word.ends_with(it));
    let is_other = || match word.is_ascii() {
        true => OTHER_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)),
        false => OTHER_WORDS.contains(&word.to_lowercase().as_str()),
    };
    if !(is_core || (!in_progress && (is_type || is_other()))) {
        return None;
    }
    let count = before.trim_start_matches(is_edge);
    if count == "0" || ["no", "without"].iter().any(|it| it.eq_ignore_ascii_case(count)) {
        None
    } else if !count.is_empty() && count.bytes().all(|byte| byte.is_ascii_digit()) && !has_colon {
        Some(Form::Count)
    } else if has_colon || !word.contains(char::is_lowercase) {
        Some(Form::Label(start))
    } else {
        (!in_progress || word.eq_ignore_ascii_case("failed")).then_some(Form::Prose)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_is_a_word_of_its_own() {
        let found = |line, in_progress| verdicts(line, in_progress).next().is_some();
        for line in ["error[E0308]: a", "a.c:1: warning: b", "[FAIL] c", "2 failed,", "it failed."]
        {
            assert!(found(line, false) && found(line, true), "{line}");
        }
        for line in ["access denied", "KeyError: 1", "an error", "構築に失敗", "Ошибка: a"]
        {
            assert!(found(line, false) && !found(line, true), "{line}");
        }
        for line in ["0 failed", "no errors", "quick-error", "error.rs", "error::Kind", "test_fail"]
        {
            assert!(!found(line, false), "{line}");
        }
    }

    #[test]
    fn the_quick_test_passes_every_word_in_either_case() {
        for word in LISTS.concat() {
            assert!(
                may_have_verdict(&format!("a {word}")) && may_have_verdict(&word.to_uppercase())
            );
        }
        assert!(!may_have_verdict("✔ Extracting 3.4 MB ━━━ in time"));
    }

    #[test]
    fn a_topic_is_no_verdict() {
        let found = |line| verdicts(line, false).next().is_some();
        for line in ["Checking for errors", "Retrying failed uploads", "(failed i-search)`a':"] {
            assert!(!found(line), "{line}");
        }
        for line in ["Linking failed", "Building failed with code 1", "Loading error: a"] {
            assert!(found(line), "{line}");
        }
    }
}
