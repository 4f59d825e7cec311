//! Values that look like secrets, and that their server wants back: sessions, cursors, signed links.
//!
//! The model gets a marker with a number. It is turned back into the value only where a handle
//! belongs, so that the model cannot have the server publish it.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ttyward::Marker;
use ttyward::view::Piece;

use crate::wire;

const MOST_HANDLES: usize = 4096;
const LONGEST_VALUE: usize = 8 << 10;
/// How much of the text before a value is searched for its label.
const LABEL: usize = 40;
/// The kinds of secret that have no vendor. A vendor's key is no handle, whatever it is called.
const KINDS: [&str; 4] = ["named_secret", "jwt", "bearer_token", "url_password"];
/// A name that has one of these words is a handle's.
#[rustfmt::skip]
const WORDS: [&str; 16] = [
    "after", "continuation", "cursor", "handle", "id", "link", "next", "page", "session", "sig",
    "signature", "state", "ticket", "token", "uri", "url",
];

pub(super) struct Handles {
    /// The newest is last.
    given: VecDeque<Handle>,
    next_number: u64,
}

struct Handle {
    /// The inside of its marker.
    name: String,
    value: String,
    /// The key of the string that it stood in.
    key: String,
    /// What came before it in its word, such as the start of a URL.
    before: String,
}

impl Handles {
    /// The numbers start anywhere, so that another server's marker is not taken for one of these.
    pub(super) fn new() -> Self {
        Self {
            given: VecDeque::new(),
            next_number: 10_000 + RandomState::new().hash_one(()) % 80_000,
        }
    }

    /// `cleaned`, with a number in the marker of each handle that `original` had there.
    pub(super) fn number(&mut self, original: &str, cleaned: &str) -> String {
        let mut originals = VecDeque::new();
        wire::map_strings(original, &mut |_, _, text| {
            originals.push_back(text.to_owned());
            None
        });
        wire::map_strings(cleaned, &mut |key, _, text| {
            let original = originals.pop_front().filter(|original| original != text)?;
            self.number_in(key, &original, text)
        })
    }

    /// The text around the markers shows where each value lay. It is `None` if more than secrets was
    /// changed, since the values are then not known for sure.
    fn number_in(&mut self, key: &str, original: &str, cleaned: &str) -> Option<String> {
        let mut parts = vec![String::new()];
        let mut kinds = Vec::new();
        for piece in Marker::split(cleaned) {
            match piece {
                Piece::Marker(Marker::Redacted(kind), _) => {
                    kinds.push(kind);
                    parts.push(String::new());
                }
                Piece::Text(text) | Piece::Marker(_, text) => parts.last_mut()?.push_str(text),
                _ => return None,
            }
        }
        let mut numbered = parts[0].clone();
        let mut start = original.starts_with(&numbered).then_some(numbered.len())?;
        for (index, (kind, after)) in kinds.iter().zip(&parts[1..]).enumerate() {
            let rest = &original[start..];
            let is_last = index + 1 == kinds.len();
            let length = if is_last { rest.strip_suffix(after)?.len() } else { rest.find(after)? };
            numbered += &self.marker_for(kind, key, &original[..start], &rest[..length]);
            numbered += after;
            start += length + after.len();
        }
        (numbered != cleaned).then_some(numbered)
    }

    fn marker_for(&mut self, kind: &str, key: &str, earlier: &str, value: &str) -> String {
        let earlier =
            &earlier[earlier.ceil_char_boundary(earlier.len().saturating_sub(LONGEST_VALUE))..];
        let before = earlier
            .rsplit(|c: char| c.is_whitespace() || "\"'<(".contains(c))
            .next()
            .unwrap_or_default();
        let label = &earlier[earlier.ceil_char_boundary(earlier.len().saturating_sub(LABEL))..];
        let is_link = key == "uri" || before.contains("://") && before.contains('?');
        let is_named = names_handle(if earlier.is_empty() {
            key
        } else {
            label.rsplit('\n').next().unwrap_or_default()
        });
        if !(1..=LONGEST_VALUE).contains(&value.len())
            || !(is_link || is_named && KINDS.contains(&kind))
        {
            return Marker::Redacted(kind).to_string();
        }
        let known =
            self.given.iter().rfind(|handle| handle.value == value).map(|it| it.name.clone());
        let name = known.unwrap_or_else(|| {
            self.next_number += 1;
            format!("{kind}#{}", self.next_number)
        });
        self.given.retain(|it| (&*it.value, &*it.key, &*it.before) != (value, key, before));
        self.given.drain(..self.given.len().saturating_sub(MOST_HANDLES - 1));
        let marker = Marker::Redacted(&name).to_string();
        self.given.push_back(Handle {
            name,
            value: value.to_owned(),
            key: key.chars().take(LABEL).collect(),
            before: before.to_owned(),
        });
        // Clients check a `uri`, and none may have a marker's colon and `#` before its host.
        if key == "uri" && !before.contains('?') {
            utf8_percent_encode(&marker, NON_ALPHANUMERIC).to_string()
        } else {
            marker
        }
    }

    /// A client's message with the values put back, if it has any to put back.
    pub(super) fn restore(&self, message: &str) -> Option<String> {
        if self.given.is_empty() {
            return None;
        }
        let restored = wire::map_strings(message, &mut |key, _, text| self.restore_in(key, text));
        (restored != message).then_some(restored)
    }

    /// A marker is restored if it is all of an argument that is named like a handle, or if it stands
    /// in the very link that it came in.
    fn restore_in(&self, key: &str, text: &str) -> Option<String> {
        let text = with_markers_decoded(text);
        let mut restored = String::new();
        for piece in Marker::split(&text) {
            match piece {
                Piece::Marker(Marker::Redacted(name), spelled) => {
                    let is_its_place = |handle: &&Handle| {
                        let is_own_key = handle.key == key && !matches!(key, "text" | "content");
                        let is_whole = spelled.len() == text.len()
                            && (names_handle(key) || is_own_key && handle.before.is_empty());
                        handle.name == name
                            && (is_whole || handle.before == restored && restored.contains("://"))
                    };
                    restored += &self.given.iter().find(is_its_place)?.value;
                }
                Piece::Text(text) | Piece::Marker(_, text) => restored += text,
                _ => return None,
            }
        }
        (restored != text).then_some(restored)
    }
}

/// Whether a name, in any style, has a word that handles have.
fn names_handle(name: &str) -> bool {
    let mut spaced = String::new();
    let mut was_lower = false;
    for c in name.chars().take(2 * LABEL) {
        if std::mem::replace(&mut was_lower, c.is_lowercase()) && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split(' ').any(|word| WORDS.contains(&word.strip_suffix('s').unwrap_or(word)))
}

/// A client that parses a link spells a marker in it with percent signs. Nothing else is decoded.
pub(super) fn with_markers_decoded(text: &str) -> String {
    let [open, close] = [Marker::OPEN, Marker::CLOSE]
        .map(|bracket| utf8_percent_encode(&bracket.to_string(), NON_ALPHANUMERIC).to_string());
    let mut pieces = text.split(&open);
    let mut decoded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        decoded += &match piece.split_once(&close) {
            Some((inside, after)) => {
                format!("{}{after}", Marker::Words(&percent_decode_str(inside).decode_utf8_lossy()))
            }
            None => format!("{open}{piece}"),
        };
    }
    decoded
}
