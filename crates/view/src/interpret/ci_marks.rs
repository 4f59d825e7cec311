//! The marks that CI services leave in a log for their own viewers.
//!
//! Each is known by its exact shape and has a bound on its size, so that none is a place to hide
//! words. Buildkite's time stamps and the window names of screen and tmux are control strings, which
//! the grammar knows.

use memchr::memmem;

/// The most bytes in a mark of GitLab's or Travis's, or in a window's name.
pub const MAX_MARK: usize = 256;
/// The most bytes in one of Jenkins's notes.
const MAX_NOTE: usize = 8192;

/// Whether `byte` can stand in a mark of GitLab's or Travis's.
#[inline]
pub fn is_mark_byte(byte: u8) -> bool {
    is_name_byte(byte) || matches!(byte, b':' | b'=' | b',' | b'[' | b']')
}

/// Where the mark starts that `line` ends with. A CR follows each such mark, to take it off a terminal.
#[inline]
pub fn mark_at_end(line: &[u8]) -> Option<usize> {
    const SHORTEST: usize = "section_end:1:a".len();
    line.last_chunk::<SHORTEST>().filter(|end| !end.contains(&b' '))?;
    let len = line.iter().rev().take(MAX_MARK).take_while(|&&byte| is_mark_byte(byte)).count();
    let from = line.len() - len;
    let tail = &line[from..];
    // The first colon of a mark stands after one of these words.
    let words = ["travis_fold", "travis_time", "section_start", "section_end"];
    memchr::memchr_iter(b':', tail).find_map(|colon| {
        let word = words.iter().find(|word| tail[..colon].ends_with(word.as_bytes()))?;
        let start = colon - word.len();
        is_mark(str::from_utf8(&tail[start..]).ok()?).then_some(from + start)
    })
}

fn is_mark(text: &str) -> bool {
    match Vec::from_iter(text.split(':'))[..] {
        ["travis_fold", "start" | "end", name] | ["travis_time", "start", name] => is_name(name),
        ["travis_time", "end", name, fields] => is_name(name) && is_field_list(fields),
        ["section_start" | "section_end", time, section] => {
            let (name, options) = section.split_once('[').unwrap_or((section, ""));
            let has_options = options.strip_suffix(']').is_some_and(is_field_list);
            is_number(time) && is_name(name) && (name == section || has_options)
        }
        _ => false,
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-')
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(is_name_byte)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// As in `start=1,finish=2`. A value may be missing.
fn is_field_list(text: &str) -> bool {
    text.split(',').all(|field| {
        field
            .split_once('=')
            .is_some_and(|(key, value)| is_name(key) && value.bytes().all(is_name_byte))
    })
}

/// How many of Jenkins's console notes a concealed text is made of, if it holds nothing else.
pub(crate) fn console_notes(text: &str) -> Option<usize> {
    let mut count = 0;
    for note in text.strip_prefix("ha:")?.split("ha:") {
        if !is_console_note(note.as_bytes()) {
            return None;
        }
        count += 1;
    }
    Some(count)
}

/// A note is base64 of a length and a gzip stream. All but very old ones have a signature of 32
/// bytes in front, announced by its negated length.
fn is_console_note(note: &[u8]) -> bool {
    // Base64 of the gzip header's first bytes, where they lie after 4 bytes or after 40.
    const GZIP: &[u8] = b"+LCAAAAA";
    let header_at = if note.starts_with(b"////4") { 54 } else { 6 };
    let digits = note.strip_suffix(b"==").or_else(|| note.strip_suffix(b"=")).unwrap_or(note);
    note.len() <= MAX_NOTE
        && note.len().is_multiple_of(4)
        && memmem::find(note, GZIP) == Some(header_at)
        && digits.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_has_its_exact_shape() {
        let found = |line: &str| mark_at_end(line.as_bytes());
        assert_eq!(found("failedtravis_fold:end:install.1"), Some(6));
        assert_eq!(found("travis_time:end:0a:start=1,finish=2,duration=1,event=script"), Some(0));
        assert_eq!(found("a: section_start:17:deps[collapsed=true]"), Some(3));
        let long = format!("travis_fold:end:{}", "a".repeat(MAX_MARK));
        for other in ["travis_fold:end:two words", "section_end:soon:a", "section_end:1:a[b", &long]
        {
            assert_eq!(found(other), None, "{other}");
        }
    }

    #[test]
    fn a_note_is_a_gzip_stream_in_base64() {
        let old = "ha:AAAAHB+LCAAAAAAAAgNb85aBtbQ4tQgAWGyAnggAAAA=";
        assert_eq!(console_notes(&old.repeat(2)), Some(2));
        for other in ["ha:////4MARKERxxxxx", &format!("{old} MARKER"), &old.replace("gNb", "g b")] {
            assert_eq!(console_notes(other), None, "{other}");
        }
    }
}
