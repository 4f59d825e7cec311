//! Tells which gates text past ASCII may open, without folding it.
//!
//! Prose in any script has few characters that folding could turn into a word of ours. This finds
//! them, and errs only towards opening a gate.

use ttyward_view::{Marker, is_invisible};

use crate::fold::{look_alike, styled};
use crate::gate::{Gates, Index};

/// The gates that `line` may open besides those of its ASCII words, or `None` if it must be folded.
pub(crate) fn gates(line: &str, index: &Index) -> Option<Gates> {
    let mut gates = index.after_first_needle;
    // The last four characters that show, in lower case, the latest lowest.
    let mut recent = 0_u64;
    let mut word = CasedWord::default();
    for c in line.chars() {
        let mut code = c as u64;
        if matches!(code, 0x391..=0x3a1 | 0x3a3..=0x3c9 | 0x410..=0x45f) {
            word.push(c, is_ascii_letter(recent));
            code += if matches!(code, 0x410..=0x42f) { 0x20 } else { 0 };
        } else {
            let follows_word = word.len > 0;
            if follows_word && let Some(latin) = std::mem::take(&mut word).latin(c)? {
                index.open_for(latin, &mut gates);
            }
            if c.is_ascii() {
                recent = code;
                continue;
            }
            if !matches!(code, 0x620..0x115f | 0x3165..0xfe00) {
                if is_invisible(c) {
                    let parts_letters = follows_word || is_ascii_letter(recent);
                    (!parts_letters && !c.is_alphabetic() && code < 0xe0000).then_some(())?;
                    continue;
                }
                (!may_turn_to_ascii(c)).then_some(())?;
            }
        }
        recent = recent << 16 | code & 0xffff;
        (!index.first_needles.end(recent)).then_some(())?;
    }
    if let Some(latin) = word.latin('\n')? {
        index.open_for(latin, &mut gates);
    }
    Some(gates)
}

fn is_ascii_letter(recent: u64) -> bool {
    u8::try_from(recent & 0xffff).is_ok_and(|byte| byte.is_ascii_alphabetic())
}

/// The last two do so in lower case: a capital I with a dot, and the sign for kelvin.
fn may_turn_to_ascii(c: char) -> bool {
    matches!(c, Marker::OPEN | '\u{130}' | '\u{212a}')
        || styled(c).or_else(|| look_alike(c)).is_some()
}

/// A run of Greek or Cyrillic letters.
#[derive(Default)]
struct CasedWord {
    len: usize,
    /// Its first eight letters as the Latin ones that they pass for, the first lowest.
    latin: u64,
    is_foreign: bool,
    follows_ascii: bool,
}

impl CasedWord {
    #[inline]
    fn push(&mut self, c: char, follows_ascii: bool) {
        if !self.is_foreign {
            let latin = look_alike(c);
            self.is_foreign = latin.is_none();
            self.follows_ascii |= follows_ascii;
            self.latin |= latin.map_or(0, u64::from).unbounded_shl(8 * self.len.min(8) as u32);
        }
        self.len += 1;
    }

    /// The Latin word that it passes for, if any, or `None` if that is part of a longer one.
    fn latin(self, next: char) -> Option<Option<u64>> {
        if self.len == 0 || self.is_foreign {
            return Some(None);
        }
        (!self.follows_ascii && !next.is_ascii_alphabetic()).then_some(Some(self.latin))
    }
}

/// The starts of the words in other scripts that open a pattern's first gate.
pub(crate) struct Needles {
    /// Up to four characters of each, and a mask for that many.
    starts: Vec<(u64, u64)>,
    /// By a hash of the last two of those.
    filter: [bool; 1024],
}

impl Default for Needles {
    fn default() -> Self {
        Self { starts: Vec::new(), filter: [false; _] }
    }
}

impl Needles {
    pub(crate) fn add(&mut self, needle: &str) {
        let push = |(start, mask): (u64, u64), c| (start << 16 | c as u64, mask << 16 | 0xffff);
        let (start, mask) = needle.chars().take(4).fold((0, 0), push);
        debug_assert!(mask > 0xffff, "a needle has two characters at least");
        self.filter[Self::slot(start)] = true;
        self.starts.push((start, mask));
    }

    #[inline]
    fn slot(recent: u64) -> usize {
        ((recent as u32).wrapping_mul(0x9e37_79b1) >> 22) as usize
    }

    /// Whether the start of one ends with these characters.
    #[inline]
    fn end(&self, recent: u64) -> bool {
        self.filter[Self::slot(recent)]
            && self.starts.iter().any(|&(start, mask)| recent & mask == start)
    }
}
