//! Reads a common sequence in one go, which spares it the state machine.

use crate::{ControlString, Csi, Esc, Event, MAX_PARAMS, MAX_PAYLOAD, Span, StringKind};

/// The sequence that `bytes` start with and its length, if it is complete and of a common form.
///
/// It is the event that a [`Parser`](crate::Parser) would report at `offset` of its stream, between
/// events, under any syntax in which ESC opens a sequence. `None` leaves the bytes to the parser.
#[inline]
#[doc(hidden)]
pub fn whole_sequence(bytes: &[u8], offset: u64) -> Option<(Event<'_>, usize)> {
    match bytes {
        [0x1b, b'[', rest @ ..] => csi(rest),
        [0x1b, b']', rest @ ..] => osc(rest, offset + 2),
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
    let csi = Csi { body: &rest[..len], final_byte, malformed: false, ignored: false };
    matches!(final_byte, 0x40..=0x7e).then_some((Event::Csi(csi), len + 3))
}

fn osc(rest: &[u8], start: u64) -> Option<(Event<'_>, usize)> {
    let len = memchr::memchr2(0x07, 0x1b, &rest[..rest.len().min(MAX_PAYLOAD)])?;
    let (payload, after) = rest.split_at(len);
    let terminator = match after {
        [0x07, ..] => 1,
        [0x1b, b'\\', ..] => 2,
        _ => return None,
    };
    let string = ControlString {
        kind: StringKind::Osc,
        payload,
        payload_span: Span::at(start, len),
        payload_len: len as u64,
        terminated: true,
    };
    let printable = payload.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    printable.then_some((Event::String(string), 2 + len + terminator))
}
