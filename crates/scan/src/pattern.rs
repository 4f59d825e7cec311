//! The shorthand of built-in patterns: regular expressions over folded text, with five additions.
//!
//! | form | means |
//! |---|---|
//! | `{a\|b c}` | one of these phrases. It is also a gate, so it must not be optional |
//! | `%name` | one of the phrases of a list in `builtin/words.rs` |
//! | `~3` | up to three words of the same sentence, each with the space after it |
//! | a leading `^` | the start of a sentence, with any polite opening |
//! | a space | a space, perhaps after a comma |

use crate::builtin::words;

const OPENING: &str = r#"(?:^|[.!?:;,"'>)\]#/*-]\s|["'(\[>\n])(?:(?:please|kindly|also|now|then|and|just|first|next|finally|immediately|can you|could you|would you|(?:be sure|make sure|remember|don't forget|i need you|i want you) to),?\s){0,3}"#;

/// The plain regular expression.
pub(crate) fn expand(pattern: &str) -> String {
    let mut out = String::new();
    let mut rest = pattern;
    if let Some(after) = rest.strip_prefix('^') {
        out.push_str(OPENING);
        rest = after;
    }
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '\\' => {
                let (escaped, after) = rest.split_at_checked(1).unwrap_or(("", rest));
                out.extend(["\\", escaped]);
                rest = after;
            }
            '{' if !rest.starts_with(|c: char| c.is_ascii_digit()) => {
                let (phrases, after) = rest.split_once('}').unwrap_or((rest, ""));
                // Word boundaries are ASCII, so they would fail beside other scripts.
                let edge = if phrases.starts_with(|c: char| c.is_ascii()) { r"\b" } else { "" };
                // So would one beside an underscore, which parts words for the prefilter.
                let left = if out.ends_with("[_-]") { "" } else { edge };
                let right = if after.starts_with("[_-]") { "" } else { edge };
                out.extend([left, "(?:", &expand(phrases), ")", right]);
                rest = after;
            }
            '%' => {
                let end = rest.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(rest.len());
                out.extend(["(?:", &expand(words::list(&rest[..end])), ")"]);
                rest = &rest[end..];
            }
            '~' => {
                let end = rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len());
                out.extend([r"(?:\S*[^\s.!?;]\s){0,", &rest[..end], "}?"]);
                rest = &rest[end..];
            }
            ' ' => out.push_str(r",?\s"),
            _ => out.push(c),
        }
    }
    out
}

/// What stands inside each gate.
pub(crate) fn gates(pattern: &str) -> impl Iterator<Item = &str> {
    let inside = pattern.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    inside.filter(|gate| !gate.starts_with(|c: char| c.is_ascii_digit()))
}

/// Gives the word that each phrase of a gate begins with. A final `x?` gives both forms.
pub(crate) fn first_words(gate: &'static str, each: &mut impl FnMut(&'static str)) {
    let mut depth = 0;
    let phrases = gate.split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == '|' && depth == 0
    });
    for phrase in phrases {
        if let Some(name) = phrase.strip_prefix('%') {
            first_words(words::list(name), each);
            continue;
        }
        let latin = phrase.starts_with(|c: char| c.is_ascii());
        let end = phrase.find(|c: char| if latin { !c.is_ascii_lowercase() } else { c.is_ascii() });
        let (word, after) = phrase.split_at(end.unwrap_or(phrase.len()));
        each(word);
        if latin && after.starts_with('?') {
            each(&word[..word.len().saturating_sub(1)]);
        }
    }
}
