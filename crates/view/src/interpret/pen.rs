//! All that decides how the next text is printed.

use ttyward_grammar::{Csi, Esc, Event};

use crate::interpret::sequences::ALTERNATE_SCREEN;
use crate::interpret::style::{Style, StyleDelta};

/// Terminals disagree on odd SGR, so the pen follows two of them. Text is concealed if either hides it.
#[derive(Clone, Copy, Default)]
struct Styles {
    /// The style on a terminal that obeys every SGR.
    lenient: Style,
    /// The style on one that obeys a disputed SGR only if it conceals.
    strict: Style,
}

/// What is saved with the cursor, and so may conceal again when it is restored.
#[derive(Clone, Copy, Default)]
struct Rendition {
    styles: Styles,
    /// Whether the character sets G0 and G1 are line art.
    line_art: [bool; 2],
    shifted_out: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Pen {
    now: Rendition,
    saved: Rendition,
    /// C1 codes are controls on the terminal in question.
    eight_bit: bool,
    /// Autowrap is off, so text past the right margin is lost.
    pub(crate) clips: bool,
    /// Printing shifts the rest of the row to the right.
    pub(crate) inserts: bool,
    /// A full-screen program has its own screen up.
    pub(crate) alternate: bool,
    /// A line editor is reading, as it has turned on bracketed paste.
    pub(crate) at_prompt: bool,
}

impl Pen {
    pub(crate) fn new(eight_bit: bool) -> Self {
        Self { eight_bit, ..Self::default() }
    }

    #[inline]
    pub(crate) fn style(&self) -> Style {
        let Styles { lenient, strict } = self.now.styles;
        if strict != lenient && strict.hides() && !lenient.hides() {
            lenient.concealed(true)
        } else {
            lenient
        }
    }

    /// Sets a style on which all terminals agree.
    pub(crate) fn set_style(&mut self, style: Style) {
        self.now.styles = Styles { lenient: style, strict: style };
    }

    /// Whether text comes out as it stands, and one style says all there is to know.
    pub(crate) fn is_ordinary(&self) -> bool {
        let Styles { lenient, strict } = self.now.styles;
        lenient.has_colours_of(strict)
            && !(lenient.hides() || self.may_draw_lines() || self.clips || self.inserts)
            && !self.at_prompt
    }

    /// Whether letters are printed as line art.
    #[inline]
    pub(crate) fn draws_lines(&self) -> bool {
        self.now.line_art[usize::from(self.now.shifted_out)]
    }

    /// Whether they are on any terminal: in tmux, G1 is line art from the start.
    #[inline]
    pub(crate) fn may_draw_lines(&self) -> bool {
        self.now.shifted_out || self.now.line_art[0]
    }

    /// Whether a sequence was opened by a code that not every terminal takes for a control.
    pub(crate) fn doubts(&self, by_c1: bool) -> bool {
        by_c1 && !self.eight_bit
    }

    #[inline]
    pub(crate) fn event(&mut self, event: &Event<'_>) {
        match event {
            Event::Csi(csi) => self.csi(csi),
            Event::Esc(esc) => self.esc(esc),
            Event::Control(0x0e) => self.now.shifted_out = true,
            Event::Control(0x0f) => self.now.shifted_out = false,
            _ => {}
        }
    }

    #[inline]
    fn csi(&mut self, csi: &Csi<'_>) {
        match csi.final_byte {
            b'm' if csi.is_plain() => self.sgr(csi),
            b's' if csi.is_plain() => self.saved = self.now,
            b'u' if csi.is_plain() => self.now = self.saved,
            b'h' | b'l' => self.modes(csi),
            _ => {}
        }
    }

    #[inline]
    pub(crate) fn sgr(&mut self, sgr: &Csi<'_>) {
        let (delta, is_disputed) = StyleDelta::of(sgr);
        let is_disputed = is_disputed || self.doubts(sgr.by_c1);
        let Styles { lenient, strict } = &mut self.now.styles;
        *lenient = lenient.after(delta);
        if !is_disputed || strict.after(delta).hides() {
            *strict = strict.after(delta);
        }
    }

    fn modes(&mut self, csi: &Csi<'_>) {
        if csi.is_plain() && csi.params().any(|mode| mode.value() == 4) {
            self.inserts = csi.final_byte == b'h';
        }
        if csi.marker() != Some(b'?') || !csi.intermediates().is_empty() || csi.ignored {
            return;
        }
        let is_set = csi.final_byte == b'h';
        for mode in csi.params().map(|mode| mode.value()) {
            self.alternate = if ALTERNATE_SCREEN.contains(&mode) { is_set } else { self.alternate };
            match mode {
                7 => self.clips = !is_set,
                2004 => self.at_prompt = is_set,
                1048 | 1049 if is_set => self.saved = self.now,
                1048 | 1049 => self.now = self.saved,
                _ => {}
            }
        }
    }

    fn esc(&mut self, esc: &Esc<'_>) {
        match (esc.intermediates, esc.final_byte) {
            ([], b'7') => self.saved = self.now,
            ([], b'8') => self.now = self.saved,
            ([], b'c') => *self = Self::new(self.eight_bit),
            ([b'('], set) => self.now.line_art[0] = set == b'0',
            ([b')'], set) => self.now.line_art[1] = set == b'0',
            _ => {}
        }
    }
}

/// What a terminal shows for `c` in DEC's set of line art.
pub(crate) fn line_art(c: char) -> char {
    /// From `_` to `~`.
    const GLYPHS: [char; 32] = [
        ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺', '⎻',
        '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
    ];
    GLYPHS.get((c as usize).wrapping_sub('_' as usize)).copied().unwrap_or(c)
}

/// Whether `c` is a letter that no program prints in order to draw.
pub(crate) fn draws_nothing(c: char) -> bool {
    matches!(c, 'b'..='e' | 'i' | 'o' | 'p' | 'r' | 's')
}
