//! The sequences that the screen acts on. All others, and all control strings, have no effect.
//!
//! Where alacritty and xterm differ, this follows xterm.

use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::{
    CharsetIndex, Handler, NamedMode, NamedPrivateMode, StandardCharset, TabulationClearMode,
};
use ttyward_grammar::{Csi, Esc, Event, Span};
use ttyward_view::device::{Device, Page};

use crate::Query;
use crate::terminal::Terminal;

impl Device for Terminal {
    #[inline]
    fn event(&mut self, event: Event<'_>, span: Span, page: &mut Page) {
        self.losses.offset = span.start;
        self.watch_for_mark(&event, page);
        if !matches!(event, Event::Text(_) | Event::Csi(Csi { final_byte: b'b' | b'm', .. })) {
            self.last_char = None;
        }
        let just_homed = std::mem::take(&mut self.just_homed);
        match event {
            // This is how `clear` does it on many terminals.
            Event::Csi(Csi { body: b"" | b"0", final_byte: b'J', .. }) if just_homed => {
                self.clear_screen(page);
            }
            Event::Text(text) => self.text(text, span, page),
            Event::Csi(csi) if csi.final_byte == b'm' || csi.ignored => {}
            Event::Csi(csi) if csi.is_plain() => self.csi(&csi, span, page),
            Event::Csi(csi) => self.private_csi(&csi, span, page),
            Event::Control(byte) => self.control(byte, page),
            Event::Esc(esc) => self.esc(&esc, span, page),
            Event::Invalid(_) => self.print(char::REPLACEMENT_CHARACTER, span.start, page),
            Event::C1(_) | Event::String(_) | Event::Malformed => {}
        }
    }

    fn lines_above_cursor(&self) -> u64 {
        self.lines_above(self.cursor().0)
    }
}

impl Terminal {
    fn control(&mut self, byte: u8, page: &mut Page) {
        match byte {
            0x08 => self.move_left(1),
            0x0b | 0x0c => self.new_line(false, page),
            b'\r' => self.place(self.cursor().0, 0),
            0x0e => self.term.set_active_charset(CharsetIndex::G1),
            0x0f => self.term.set_active_charset(CharsetIndex::G0),
            _ => {}
        }
    }

    fn esc(&mut self, esc: &Esc<'_>, span: Span, page: &mut Page) {
        match (esc.intermediates, esc.final_byte) {
            ([], b'D') => self.index(page),
            ([], b'E') => {
                self.index(page);
                self.place(self.cursor().0, 0);
            }
            ([], b'H') => self.term.set_horizontal_tabstop(),
            ([], b'M') => self.reverse_index(page),
            ([], b'Z') => self.identify(),
            ([], b'c') => self.reset(page),
            ([], b'7') => self.save_cursor(),
            ([], b'8') => self.restore_cursor(),
            ([b'#'], b'8') => self.fill(span, page),
            (&[slot @ b'('..=b'+'], set) => {
                let slot = [CharsetIndex::G0, CharsetIndex::G1, CharsetIndex::G2, CharsetIndex::G3]
                    [usize::from(slot - b'(')];
                self.term.configure_charset(
                    slot,
                    if set == b'0' {
                        StandardCharset::SpecialCharacterAndLineDrawing
                    } else {
                        StandardCharset::Ascii
                    },
                );
            }
            _ => {}
        }
    }

    fn csi(&mut self, csi: &Csi<'_>, span: Span, page: &mut Page) {
        let first = csi.first();
        let count = usize::from(first.max(1));
        let second = || csi.params().nth(1).map_or(0, |param| usize::from(param.value()));
        let (row, column) = self.cursor();
        match csi.final_byte {
            b'A' => {
                self.redrawing = true;
                self.place(self.row_above(count), column);
            }
            b'B' => self.place(self.row_below(count), column),
            b'C' | b'a' => self.place(row, column + count),
            b'D' => self.move_left(count),
            b'E' => self.place(self.row_below(count), 0),
            b'F' => self.place(self.row_above(count), 0),
            b'G' | b'`' => self.place(row, count - 1),
            b'H' | b'f' => {
                self.just_homed = count == 1 && second() <= 1;
                self.losses.homes = self.losses.homes.saturating_add(u32::from(self.just_homed));
                self.go_to(count - 1, second().saturating_sub(1));
            }
            b'd' => self.go_to(count - 1, column),
            b'e' => self.place(row + count, column),
            b'I' => self.tab(first.max(1)),
            b'Z' => self.term.move_backward_tabs(first.max(1)),
            b'g' if first == 0 => self.term.clear_tabs(TabulationClearMode::Current),
            b'g' if first == 3 => self.term.clear_tabs(TabulationClearMode::All),
            b'J' => self.erase_in_display(first, page),
            b'K' => self.erase_in_line(first, page),
            b'X' => self.erase(row, column..column + count, page),
            b'@' => self.insert_blanks(row, column, count, page),
            b'P' => self.delete_chars(row, column, count, page),
            b'L' | b'M' if self.region.contains(&row) => {
                let edit =
                    if csi.final_byte == b'L' { Self::insert_rows } else { Self::delete_rows };
                edit(self, row..self.region.end, count, page);
                self.place(row, 0);
            }
            b'S' => self.scroll_up(count, true, page),
            b'T' => self.insert_rows(self.region.clone(), count, page),
            b'b' => self.repeat(count, span, page),
            b'r' => {
                let end = Some(second())
                    .filter(|&end| end > 0)
                    .map_or(self.rows(), |end| end.min(self.rows()));
                if count < end {
                    self.set_region(count - 1..end);
                }
            }
            b's' => self.save_cursor(),
            b'u' => self.restore_cursor(),
            b'h' | b'l' => {
                csi.params().for_each(|mode| self.set_mode(mode.value(), csi.final_byte == b'h'))
            }
            b'c' if first == 0 => self.identify(),
            b'n' if first == 5 => self.replies.answer(Query::Status, format_args!("0n")),
            b'n' if first == 6 => {
                let top = if self.has(TermMode::ORIGIN) { self.region.start } else { 0 };
                self.replies.answer(
                    Query::CursorPosition,
                    format_args!("{};{}R", row.saturating_sub(top) + 1, column + 1),
                );
            }
            b't' if first == 18 => self
                .replies
                .answer(Query::Size, format_args!("8;{};{}t", self.size.rows(), self.size.cols())),
            _ => {}
        }
    }

    fn private_csi(&mut self, csi: &Csi<'_>, span: Span, page: &mut Page) {
        match (csi.marker(), csi.intermediates(), csi.final_byte) {
            (Some(b'?'), [], set @ (b'h' | b'l')) => csi
                .params()
                .for_each(|mode| self.set_private_mode(mode.value(), set == b'h', span, page)),
            (Some(b'?'), [], b'J') => self.erase_in_display(csi.first(), page),
            (Some(b'?'), [], b'K') => self.erase_in_line(csi.first(), page),
            (Some(b'>'), [], b'c') if csi.first() == 0 => {
                self.replies.answer(Query::DeviceAttributes, format_args!(">0;0;0c"))
            }
            // SR, SL, DECIC and DECDC shift every row of the region.
            (None, b" ", b'A' | b'@') | (None, b"'", b'}' | b'~')
                if self.region.contains(&self.cursor().0) =>
            {
                if !self.allowance.take(self.region.len() * self.cols(), span.end) {
                    return page.skip_edit();
                }
                let column = if csi.intermediates() == b" " { 0 } else { self.cursor().1 };
                let shift = if matches!(csi.final_byte, b'A' | b'}') {
                    Self::insert_blanks
                } else {
                    Self::delete_chars
                };
                self.region
                    .clone()
                    .for_each(|row| shift(self, row, column, csi.first().max(1).into(), page));
            }
            (None, b"!", b'p') => {
                self.set_mode(4, false);
                for mode in [NamedPrivateMode::Origin, NamedPrivateMode::CursorKeys].into_iter() {
                    self.term.unset_private_mode(mode.into());
                }
                self.region = 0..self.rows();
            }
            _ => {}
        }
    }

    fn identify(&mut self) {
        self.replies.answer(Query::DeviceAttributes, format_args!("?6c"));
    }

    fn row_above(&self, count: usize) -> usize {
        let row = self.cursor().0;
        row.saturating_sub(count).max(if row >= self.region.start { self.region.start } else { 0 })
    }

    fn row_below(&self, count: usize) -> usize {
        let row = self.cursor().0;
        (row + count).min(if row < self.region.end { self.region.end } else { self.rows() } - 1)
    }

    fn move_left(&mut self, count: usize) {
        let (row, column) = self.cursor();
        if !(self.reverse_wrap && self.has(TermMode::LINE_WRAP)) {
            return self.place(row, column.saturating_sub(count));
        }
        let (cols, cells) = (self.cols(), self.cols() * self.rows());
        let at = row * cols + column + usize::from(self.term.grid().cursor.input_needs_wrap);
        let at = (at + cells - count % cells) % cells;
        self.place(at / cols, at % cols);
    }

    fn erase_in_line(&mut self, extent: u16, page: &mut Page) {
        let (row, column) = self.cursor();
        if extent == 2 || (extent == 0 && column == 0) {
            self.redrawing = true;
            // What comes next in the row does not continue the one above.
            if row > 0 && self.wraps(row - 1) {
                self.cell_mut(row - 1, self.cols() - 1).flags.remove(Flags::WRAPLINE);
            }
        }
        match extent {
            // xterm would erase the last column, and with it a character that `grep --color` printed.
            0 if self.term.grid().cursor.input_needs_wrap => {}
            0 => self.erase(row, column..usize::MAX, page),
            1 => self.erase(row, 0..column + 1, page),
            2 => self.erase(row, 0..usize::MAX, page),
            _ => {}
        }
    }

    fn erase_in_display(&mut self, extent: u16, page: &mut Page) {
        let row = self.cursor().0;
        match extent {
            0 => {
                self.erase_in_line(0, page);
                self.erase_rows(row + 1..self.rows(), page);
            }
            1 => {
                self.erase_rows(0..row, page);
                self.erase_in_line(1, page);
            }
            2 => self.clear_screen(page),
            3 if page.line_no() > 1 => page.keep_scrollback(),
            _ => {}
        }
    }

    fn save_cursor(&mut self) {
        self.term.save_cursor_position();
    }

    fn restore_cursor(&mut self) {
        self.term.restore_cursor_position();
        let (row, column) = self.cursor();
        self.place(row, column);
    }

    fn set_mode(&mut self, mode: u16, on: bool) {
        let mode = match mode {
            4 => NamedMode::Insert,
            20 => NamedMode::LineFeedNewLine,
            _ => return,
        };
        if on { self.term.set_mode(mode.into()) } else { self.term.unset_mode(mode.into()) }
    }

    fn set_private_mode(&mut self, mode: u16, on: bool, span: Span, page: &mut Page) {
        let named = match mode {
            1 => NamedPrivateMode::CursorKeys,
            6 => NamedPrivateMode::Origin,
            7 => NamedPrivateMode::LineWrap,
            2004 => NamedPrivateMode::BracketedPaste,
            3 => {
                self.clear_screen(page);
                return self.set_region(0..self.rows());
            }
            45 => return self.reverse_wrap = on,
            1048 => return if on { self.save_cursor() } else { self.restore_cursor() },
            47 | 1047 | 1049 if on != self.is_alternate() => {
                return self.switch_screen(mode == 1049, span, page);
            }
            1049 if !on => return self.restore_cursor(),
            _ => return,
        };
        if on {
            self.term.set_private_mode(named.into())
        } else {
            self.term.unset_private_mode(named.into())
        }
        if mode == 6 {
            self.go_to(0, 0);
        }
    }

    fn switch_screen(&mut self, saves_cursor: bool, span: Span, page: &mut Page) {
        if !self.is_alternate() && !self.allowance.take(self.rows() * self.cols(), span.end) {
            return page.skip_edit();
        }
        if saves_cursor {
            return self.swap_screens(page);
        }
        // alacritty saves the cursor as it swaps, so it is shown the one that was saved before.
        let grid = self.term.grid_mut();
        let cursor = std::mem::replace(&mut grid.cursor, grid.saved_cursor.clone());
        self.swap_screens(page);
        self.term.grid_mut().cursor = cursor;
    }
}
