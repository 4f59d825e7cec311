//! Values that look like secrets, and that their server wants back: sessions, cursors, signed links.
//!
//! The model gets a marker with a number. It is turned back into the value only where a handle
//! belongs, so that the model cannot have the server publish it.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ttyward::Marker;
use ttyward::guard::words_of;
use ttyward::view::Piece;

use crate::wire;

const MOST_HANDLES: usize = 4096;
const LONGEST_VALUE: usize = 8 << 10;
/// How much of the text before a value is searched for its label.
const LABEL: usize = 40;
/// The kinds of secret that have no vendor. Any other goes back only inside its link.
const KINDS: [&str; 3] = ["named_secret", "jwt", "bearer_token"];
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
    /// The whole link that it stood in, if it did.
    link: Option<String>,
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
            numbered += &self.marker_for(kind, key, original, start..start + length);
            numbered += after;
            start += length + after.len();
        }
        (numbered != cleaned).then_some(numbered)
    }

    fn marker_for(&mut self, kind: &str, key: &str, text: &str, place: Range<usize>) -> String {
        let ends_word = |c: char| c.is_whitespace() || "\"'<>()".contains(c);
        let last = |length: usize| {
            &text[text.ceil_char_boundary(place.start.saturating_sub(length))..place.start]
        };
        let before = last(LONGEST_VALUE).rsplit(ends_word).next().unwrap_or_default();
        let after = text[place.end..text.floor_char_boundary(place.end + LONGEST_VALUE)]
            .split(ends_word)
            .next()
            .unwrap_or_default();
        let label = if place.start == 0 {
            key
        } else {
            last(LABEL).rsplit('\n').next().unwrap_or_default()
        };
        let value = &text[place.clone()];
        let is_in_link = key == "uri"
            || before.split_once("://").is_some_and(|(_, rest)| rest.contains(['?', '/']));
        let is_handle = is_in_link
            || words_of(label).iter().any(|word| is_handle_word(word)) && KINDS.contains(&kind);
        if !is_handle || !(1..=LONGEST_VALUE).contains(&value.len()) {
            return Marker::Redacted(kind).to_string();
        }
        let link = is_in_link.then(|| [before, value, after].concat());
        let known =
            self.given.iter().rfind(|handle| handle.value == value).map(|it| it.name.clone());
        let name = known.unwrap_or_else(|| {
            self.next_number += 1;
            format!("{kind}#{}", self.next_number)
        });
        let marker = Marker::Redacted(&name).to_string();
        self.given.retain(|handle| handle.value != value || handle.link != link);
        self.given.drain(..self.given.len().saturating_sub(MOST_HANDLES - 1));
        self.given.push_back(Handle { name, value: value.to_owned(), link });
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

    /// The argument must be named like a handle, and be one marker or the very link that it came in.
    fn restore_in(&self, key: &str, text: &str) -> Option<String> {
        let text = with_markers_decoded(
            Some(text).filter(|_| words_of(key).last().is_some_and(|word| is_handle_word(word)))?,
        );
        let (mut restored, mut names) = (String::new(), Vec::new());
        for piece in Marker::split(&text) {
            match piece {
                Piece::Marker(Marker::Redacted(name), _) if restored.len() < 4 * LONGEST_VALUE => {
                    restored += &self.given.iter().find(|handle| handle.name == name)?.value;
                    names.push(name);
                }
                Piece::Text(text) => restored += text,
                _ => return None,
            }
        }
        let is_its_place = |handle: &Handle| {
            let has_no_vendor =
                handle.name.split('#').next().is_some_and(|kind| KINDS.contains(&kind));
            // A link at the end of a sentence is not known to end before the full stop.
            let is_link =
                |link: &str| link == restored || link.trim_end_matches(['.', ',']) == restored;
            handle.link.as_deref().is_some_and(is_link) || handle.value == restored && has_no_vendor
        };
        let is_placed =
            |name: &&str| self.given.iter().any(|it| it.name == *name && is_its_place(it));
        (!names.is_empty() && names.iter().all(is_placed)).then_some(restored)
    }
}

fn is_handle_word(word: &str) -> bool {
    WORDS.contains(&word.strip_suffix('s').unwrap_or(word))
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
