//! Finds runs of base64 that hold text.

use std::ops::Range;

/// Shorter runs cannot hold a phrase.
pub(crate) const SHORTEST: usize = 16;
const NONE: u8 = 0xFF;

/// The value of each digit, in the standard and the URL alphabet.
const VALUES: [u8; 256] = {
    let digits = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut values = [NONE; 256];
    let mut value = 0;
    while value < 64 {
        values[digits[value] as usize] = value as u8;
        value += 1;
    }
    values[b'-' as usize] = 62;
    values[b'_' as usize] = 63;
    values
};

/// Gives each run's place, with its padding, and its text.
pub(crate) fn each_text(line: &[u8], mut each: impl FnMut(Range<usize>, &str)) {
    let other = |byte: &u8| VALUES[usize::from(*byte)] == NONE;
    let mut at = 0;
    while let Some(window) = line.get(at..at + SHORTEST) {
        // Looking from the window's end skips most bytes of ordinary text.
        if let Some(last) = window.iter().rposition(other) {
            at += last + 1;
            continue;
        }
        let end = line[at..].iter().position(other).map_or(line.len(), |len| at + len);
        // The run may begin inside a group, after a cut or the `n` of an escape.
        for start in at..at + 4 {
            if opens_as_text(&line[start..end]) {
                let padding = line[end..].iter().take(2).take_while(|&&byte| byte == b'=').count();
                let bytes: Vec<u8> = decode(&line[start..end]).collect();
                each(start..end + padding, &String::from_utf8_lossy(&bytes));
            }
        }
        at = end;
    }
}

/// A quick test that each run passes for which [`each_text`] gives any text.
#[inline]
pub(crate) fn may_be_text(run: &[u8; SHORTEST]) -> bool {
    const TOP: u64 = u64::MAX / 255 * 0x80;
    let value = |bits: u128, &digit: &u8| bits << 6 | u128::from(VALUES[usize::from(digit)] & 63);
    let bits = run.iter().fold(0, value);
    // In eight bytes of UTF-8, the continuation bytes are just those that the lead bytes call for.
    let is_utf8 = |bytes: u64| {
        let of_two = bytes & bytes << 1 & TOP;
        let of_three = of_two & bytes << 2;
        bytes & !of_two & TOP == of_two >> 8 | of_three >> 16 | (of_three & bytes << 3) >> 24
    };
    [32, 26, 20, 14].into_iter().fold(false, |any, shift| any | is_utf8((bits >> shift) as u64))
}

/// Paths and digests fail this within a few bytes.
fn opens_as_text(run: &[u8]) -> bool {
    let mut owed = 0;
    decode(run).take(12).all(|byte| {
        owed = match (owed, byte) {
            (0, b' '..=b'~' | b'\t' | b'\n' | b'\r') => 0,
            (0, 0xC2..=0xF4) => byte.leading_ones() - 1,
            (1.., 0x80..=0xBF) => owed - 1,
            _ => return false,
        };
        true
    })
}

fn decode(run: &[u8]) -> impl Iterator<Item = u8> {
    let value = |at: usize| u16::from(VALUES[usize::from(run[at])]);
    (0..run.len() * 3 / 4).map(move |byte| {
        let digit = byte * 4 / 3;
        ((value(digit) << 6 | value(digit + 1)) >> (4 - 2 * (byte % 3))) as u8
    })
}
