//! Finds the words that say how something went: an error, a failure or a warning.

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
    let is_edge = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | '/' | '-');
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
    let is_other = || OTHER_WORDS.contains(&word.to_lowercase().as_str());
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
