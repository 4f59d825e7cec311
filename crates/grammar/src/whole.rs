//! Reads a common sequence in one go, which spares it the state machine.

use crate::event::{MAX_TIME_STAMP, is_time_stamp};
use crate::{ControlString, Csi, Esc, Event, MAX_PARAMS, MAX_PAYLOAD, Span, StringKind};

/// The sequence that `bytes` start with and its length, if it is complete and of a common form.
///
/// It is the event that a [`Parser`](crate::Parser) would report at `offset` of its stream, between
/// events, under any syntax in which ESC opens a sequence. `None` leaves the bytes to the parser.
#[inline]
pub fn whole_sequence(bytes: &[u8], offset: u64) -> Option<(Event<'_>, usize)> {
    match bytes {
        [0x1b, b'[', rest @ ..] => csi(rest),
        [0x1b, b']', rest @ ..] => osc(rest, offset + 2),
        [0x1b, b'_', rest @ ..] => time_stamp(rest, offset + 2),
        [0x1b, 0x20..=0x2f, 0x30..=0x7e, ..] => Some(esc(&bytes[1..2], bytes[2])),
        [0x1b, last @ 0x30..=0x7e, ..] if StringKind::opened_by(*last).is_none() => {
            Some(esc(&[], *last))
        }
        _ => None,
    }
}

#[inline]
fn esc(intermediates: &[u8], final_byte: u8) -> (Event<'_>, usize) {
    (Event::Esc(Esc { intermediates, final_byte, malformed: false }), intermediates.len() + 2)
}

#[inline]
fn csi(rest: &[u8]) -> Option<(Event<'_>, usize)> {
    let marker = usize::from(matches!(rest.first(), Some(b'<'..=b'?')));
    let params = rest[marker..].iter().take(MAX_PARAMS - marker);
    let len = marker + params.take_while(|byte| matches!(byte, b'0'..=b';')).count();
    let final_byte = *rest.get(len)?;
    let csi =
        Csi { body: &rest[..len], final_byte, malformed: false, ignored: false, by_c1: false };
    matches!(final_byte, 0x40..=0x7e).then_some((Event::Csi(csi), len + 3))
}

fn osc(rest: &[u8], start: u64) -> Option<(Event<'_>, usize)> {
    let len = printable_len(&rest[..rest.len().min(MAX_PAYLOAD - 1)]);
    let (payload, after) = rest.split_at(len);
    let terminator = match after {
        [0x07, ..] => 1,
        [0x1b, b'\\', ..] => 2,
        _ => return None,
    };
    Some((string(StringKind::Osc, payload, start), 2 + len + terminator))
}

/// How many bytes come before the first that is no printable ASCII, found a word at a time.
#[inline]
fn printable_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        // The top bit is set in a byte below 0x20 by the borrow, and from 0x7f on by the carry.
        let word = u64::from_le_bytes(word);
        let others =
            (word.wrapping_sub(0x20 * ONES) | word.wrapping_add(ONES) | word) & (0x80 * ONES);
        if others != 0 {
            return 8 * index + others.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|byte| matches!(byte, b' '..=b'~')).count()
}

fn time_stamp(rest: &[u8], start: u64) -> Option<(Event<'_>, usize)> {
    let len = rest.iter().take(MAX_TIME_STAMP + 1).position(|&byte| byte == 0x07)?;
    let payload = &rest[..len];
    is_time_stamp(payload).then(|| (string(StringKind::Apc, payload, start), 2 + len + 1))
}

fn string(kind: StringKind, payload: &[u8], start: u64) -> Event<'_> {
    Event::String(ControlString {
        kind,
        payload,
        payload_span: Span::at(start, payload.len()),
        payload_len: payload.len() as u64,
        terminated: true,
        by_c1: false,
        window_name: false,
    })
}
