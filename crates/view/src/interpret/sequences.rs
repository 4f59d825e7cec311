//! The short list of sequences that pass quietly.
//!
//! A sequence is on it if the views apply it, or if it cannot hide, move or recolour text. Every
//! other is reported, so a sequence that we have never heard of is too.

use ttyward_grammar::{ControlString, Csi, Esc, StringKind};

/// What the views know of a sequence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// It leaves the text alone.
    Harmless,
    /// It moves the cursor, edits the screen or changes how text is printed, and the views follow it.
    Modelled,
    /// It could hide, move or recolour text in a way that they do not follow.
    Unmodelled,
}

use Class::{Harmless, Modelled, Unmodelled};

pub(crate) fn of_csi(csi: &Csi<'_>) -> Class {
    let modes = || csi.params().map(|mode| mode.value());
    match (csi.marker(), csi.intermediates(), csi.final_byte) {
        _ if csi.ignored || is_query(csi) => Harmless,
        (None, [], b'@'..=b'M' | b'P' | b'S' | b'T' | b'X' | b'Z') => Modelled,
        (None, [], b'`' | b'a' | b'b' | b'd' | b'e' | b'f' | b'm' | b'r' | b's' | b'u') => Modelled,
        (Some(b'?'), [], b'J' | b'K') => Modelled,
        // Insert mode, and whether LF returns to the first column.
        (None, [], b'h' | b'l') if modes().all(|mode| matches!(mode, 4 | 20)) => Modelled,
        (Some(b'?'), [], last @ (b'h' | b'l')) => {
            let classes = modes().map(|mode| of_private_mode(mode, last == b'h'));
            classes.max_by_key(|&class| class as u8).unwrap_or(Harmless)
        }
        // The stack of titles.
        (None, [], b't') if matches!(csi.first(), 22 | 23) => Harmless,
        // The keyboard's lights, the cursor's shape, and echoed keys.
        (None, [] | [b' '], b'q') | (None, [], b'~' | b'O' | b'R') => Harmless,
        // The keyboard's protocols.
        (Some(b'<' | b'=' | b'>'), [], b'm' | b'u') => Harmless,
        // A soft reset, which only reveals, and a nonsense sequence with which Vim tests a terminal.
        (None, [b'!'], b'p') | (None, [b'%'], b'm') => Harmless,
        _ => Unmodelled,
    }
}

fn of_private_mode(mode: u16, set: bool) -> Class {
    match mode {
        // Autowrap, the saved cursor, the alternate screen, and the mode that tells of a prompt.
        7 | 47 | 1047..=1049 | 2004 => Modelled,
        // Leaving 132 columns clears the screen, and leaving origin mode homes the cursor.
        3 | 6 if !set => Modelled,
        // VT52 mode, and a change of width that clears the screen.
        2 | 3 => Unmodelled,
        // Every other mode is off until it is set.
        _ if !set => Harmless,
        // Keys, smooth scrolling, the screen's flash and the cursor's look.
        1 | 4 | 5 | 8 | 12 | 25 | 66 | 67 | 1034..=1042 | 7727 | 9001 => Harmless,
        // Reports of the mouse, focus, the theme and the size.
        9 | 1000..=1007 | 1015 | 1016 | 2031 | 2048 => Harmless,
        // Synchronized output, and widths by grapheme.
        2026 | 2027 => Harmless,
        _ => Unmodelled,
    }
}

pub(crate) fn of_esc(esc: &Esc<'_>) -> Class {
    match (esc.intermediates, esc.final_byte) {
        ([], b'7' | b'8' | b'D' | b'E' | b'M' | b'c') | ([b'(' | b')'], _) => Modelled,
        // The keypad, a query, a flash, a stray terminator, and what starts an echoed key.
        ([], b'=' | b'>' | b'Z' | b'g' | b'\\' | b'O') => Harmless,
        // Character sets that are not shifted in, UTF-8 itself, and those of ISO 2022 encodings.
        ([b'*' | b'+' | b'$', ..], _) | ([b'%'], b'G') => Harmless,
        _ => Unmodelled,
    }
}

pub(crate) fn of_string(string: &ControlString<'_>) -> Class {
    let harmless = match (string.kind, string.osc()) {
        (_, Some((number, arguments))) => is_harmless_osc(number, arguments),
        (StringKind::Osc, None) => false,
        // Queries, synchronized output, and the nonsense with which Vim tests a terminal.
        (StringKind::Dcs, _) => {
            matches!(string.payload, [b'$' | b'+', b'q', ..] | b"=1s" | b"=2s" | b"zz")
        }
        // An image, which can cover text.
        (StringKind::Apc, _) => string.window_name || !string.payload.starts_with(b"G"),
        (StringKind::Pm | StringKind::Sos, _) => true,
    };
    if harmless { Harmless } else { Unmodelled }
}

fn is_harmless_osc(number: u16, arguments: &[u8]) -> bool {
    /// iTerm2's commands for shell integration, and for the clipboard, which has a finding of its own.
    const ITERM: [&str; 8] = [
        "CurrentDir=",
        "RemoteHost=",
        "SetMark",
        "SetUserVar=",
        "ShellIntegrationVersion=",
        "CursorShape=",
        "Copy",
        "EndCopy",
    ];
    let mut fields = arguments.split(|&byte| byte == b';');
    match number {
        // Titles, the folder, links, the clipboard, and the colour and shape of the pointers.
        0..=2 | 7 | 8 | 12 | 22 | 30 | 52 | 1339 | 5522 => true,
        // Notifications, progress, and the marks of shell integration.
        9 | 99 | 133 | 633 | 697 | 777 | 3008 => true,
        // Colours go back to the theme's.
        104 | 105 | 110..=119 => true,
        // Colours are asked for, and none is set.
        4 | 5 => fields.skip(1).step_by(2).all(|colour| colour == b"?"),
        10..=19 => fields.all(|colour| colour == b"?"),
        1337 => ITERM.iter().any(|command| arguments.starts_with(command.as_bytes())),
        _ => false,
    }
}

/// Whether it asks the terminal for a reply.
#[inline]
pub(crate) fn is_query(csi: &Csi<'_>) -> bool {
    match csi.final_byte {
        b'c' | b'n' | b'x' => csi.intermediates().is_empty(),
        b'p' => csi.intermediates() == b"$",
        b'q' => csi.marker() == Some(b'>'),
        b'u' | b'm' | b'S' => csi.marker() == Some(b'?'),
        b't' => csi.intermediates().is_empty() && matches!(csi.first(), 11..=21),
        b'y' => csi.intermediates() == b"*",
        _ => false,
    }
}

/// Whether it sets or resets one of these private modes, and which of the two.
#[inline(always)]
pub(crate) fn switches(csi: &Csi<'_>, modes: &[u16]) -> Option<bool> {
    let is_switch = matches!(csi.final_byte, b'h' | b'l');
    (is_switch && names_mode(csi, modes)).then_some(csi.final_byte == b'h')
}

fn names_mode(csi: &Csi<'_>, modes: &[u16]) -> bool {
    csi.marker() == Some(b'?')
        && csi.intermediates().is_empty()
        && !csi.ignored
        && csi.params().any(|mode| modes.contains(&mode.value()))
}

/// The modes that switch to the screen of a full-screen program.
pub(crate) const ALTERNATE_SCREEN: [u16; 3] = [47, 1047, 1049];
