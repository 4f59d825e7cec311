//! What each sequence that moves the cursor or edits the screen does to the rows.

use ttyward_grammar::{Csi, Esc, Span};

use super::Interpreter;
use crate::interpret::sequences::{ALTERNATE_SCREEN, switches};
use crate::line::{Edit, Kind, Move};
use crate::rows::Jump;
use crate::text::rule;
use crate::{CrPolicy, View};

/// What a sequence asks for.
enum Function {
    Shift(Move),
    NewFrame,
    Edit(Edit),
    Jump(Jump),
    /// A jump to the first column of another row.
    NewRow(Jump),
    /// An erase of part of the row, and of the rows on that side of it.
    EraseScreen(Edit, Jump),
    Clear,
    /// Clears the screen, and sends the cursor to its top.
    NewScreen,
    ClearScrollback,
    Repeat(usize),
}

impl Interpreter {
    pub(super) fn csi(&mut self, csi: &Csi<'_>, was_alternate: bool, span: Span) {
        let function = if switches(csi, &ALTERNATE_SCREEN).is_some() {
            return self.switch_screen(csi, was_alternate, span);
        } else if let Some(saves) = switches(csi, &[1048]) {
            Some(Function::Jump(if saves { Jump::Save } else { Jump::Restore }))
        } else if switches(csi, &[3]).is_some() {
            Some(Function::NewScreen)
        } else if switches(csi, &[6]).is_some() {
            Some(Function::Jump(Jump::HOME))
        } else {
            let selective = csi.marker() == Some(b'?') && matches!(csi.final_byte, b'J' | b'K');
            function_of(csi).filter(|_| csi.is_plain() || selective)
        };
        if let Some(function) = function {
            self.apply(function, span);
        }
    }

    pub(super) fn esc(&mut self, esc: &Esc<'_>, span: Span) {
        let function = match (esc.intermediates, esc.final_byte) {
            ([], b'7') => Function::Jump(Jump::Save),
            ([], b'8') => Function::Jump(Jump::Restore),
            ([], b'D') => Function::Jump(Jump::Index),
            ([], b'E') => Function::NewRow(Jump::Index),
            ([], b'M') => Function::Jump(Jump::ReverseIndex),
            ([], b'c') => Function::NewScreen,
            ([b'$', ..], set) => return self.multibyte_set = Some(set),
            _ => return,
        };
        self.apply(function, span);
    }

    /// Each screen's text is kept, one after the other.
    fn switch_screen(&mut self, csi: &Csi<'_>, was_alternate: bool, span: Span) {
        match (was_alternate, self.pen.alternate) {
            (true, false) => {
                self.writer.raise(rule::SCREEN_REWRITE);
                self.apply(Function::NewScreen, span);
            }
            (false, true) if self.follows_rows() => self.rows.new_page(false, &mut self.writer),
            (false, false) if switches(csi, &[1049]).is_some() => {
                self.apply(Function::Jump(Jump::Restore), span);
            }
            _ => {}
        }
    }

    /// The other policies show each frame, so no row is ever written over.
    fn follows_rows(&self) -> bool {
        self.writer.view != View::Data && self.policy == CrPolicy::Last
    }

    fn apply(&mut self, function: Function, span: Span) {
        let follows_rows = self.follows_rows();
        let writer = &mut self.writer;
        match function {
            Function::Jump(Jump::Save) if !follows_rows => {}
            _ if writer.view == View::Data => writer.raise(rule::SCREEN_REWRITE),
            Function::Shift(movement) => self.rows.shift(movement, writer),
            Function::NewFrame
                if self.policy == CrPolicy::Escape && self.rows.editor().is_empty() =>
            {
                self.rows.editor().release(writer);
            }
            Function::NewFrame => self.new_frame(span),
            Function::Edit(edit) => self.rows.edit(edit, writer),
            Function::Repeat(count) => self.repeat(count, span),
            Function::ClearScrollback if writer.line_no > 1 => writer.raise(rule::SCROLLBACK_KEPT),
            Function::ClearScrollback => {}
            // This is how `clear` does it on many terminals.
            Function::EraseScreen(Edit::EraseRight, _) if self.rows.just_homed => {
                self.rows.clear(true, writer);
            }
            Function::EraseScreen(edit, jump) => {
                self.rows.edit(edit, writer);
                if follows_rows {
                    self.rows.jump(jump, writer);
                }
            }
            _ if !follows_rows => {
                writer.raise(rule::SCREEN_REWRITE);
                self.split_line(span);
            }
            Function::Jump(jump) => self.rows.jump(jump, writer),
            Function::NewRow(jump) => {
                self.rows.jump(jump, writer);
                self.rows.new_frame(writer);
            }
            Function::Clear => self.rows.clear(false, writer),
            Function::NewScreen => self.rows.clear(true, writer),
        }
    }

    fn repeat(&mut self, count: usize, span: Span) {
        let Some(c) = self.rows.editor().last_char() else { return };
        if !self.writer.affords(count) {
            return self.writer.raise(rule::EDIT_SKIPPED);
        }
        self.print(&c.encode_utf8(&mut [0; 4]).repeat(count), Kind::Text, span);
    }
}

fn function_of(csi: &Csi<'_>) -> Option<Function> {
    let count = usize::from(csi.first().max(1));
    let second = || csi.params().nth(1).map_or(0, |param| usize::from(param.value()));
    Some(match (csi.final_byte, csi.first()) {
        (b'C' | b'a', _) => Function::Shift(Move::Right(count)),
        (b'D', _) => Function::Shift(Move::Left(count)),
        (b'G' | b'`', 0 | 1) => Function::NewFrame,
        (b'G' | b'`', _) => Function::Shift(Move::To(count - 1)),
        (b'I', _) => Function::Shift(Move::Tabs(count)),
        (b'Z', _) => Function::Shift(Move::BackTabs(count)),
        (b'K', 0) => Function::Edit(Edit::EraseRight),
        (b'K', 1) => Function::Edit(Edit::EraseLeft),
        (b'K', 2) => Function::Edit(Edit::EraseAll),
        (b'X', _) => Function::Edit(Edit::EraseChars(count)),
        (b'@', _) => Function::Edit(Edit::Insert(count)),
        (b'P', _) => Function::Edit(Edit::Delete(count)),
        (b'b', _) => Function::Repeat(count),
        (b'J', 0) => Function::EraseScreen(Edit::EraseRight, Jump::EraseBelow),
        (b'J', 1) => Function::EraseScreen(Edit::EraseLeft, Jump::EraseAbove),
        (b'J', 2) => Function::Clear,
        (b'J', 3) => Function::ClearScrollback,
        (b'A', _) => Function::Jump(Jump::Up(count)),
        (b'B' | b'e', _) => Function::Jump(Jump::Down(count)),
        (b'E', _) => Function::NewRow(Jump::Down(count)),
        (b'F', _) => Function::NewRow(Jump::Up(count)),
        (b'H' | b'f', _) => {
            Function::Jump(Jump::To { row: count - 1, column: Some(second().saturating_sub(1)) })
        }
        (b'd', _) => Function::Jump(Jump::To { row: count - 1, column: None }),
        (b'L', _) => Function::Jump(Jump::InsertRows(count)),
        (b'M', _) => Function::Jump(Jump::DeleteRows(count)),
        (b'S', _) => Function::Jump(Jump::ScrollUp(count)),
        (b'T', _) => Function::Jump(Jump::ScrollDown(count)),
        (b'r', _) => Function::Jump(Jump::Region {
            start: count - 1,
            end: Some(second()).filter(|&it| it > 0),
        }),
        (b's', _) => Function::Jump(Jump::Save),
        (b'u', _) => Function::Jump(Jump::Restore),
        _ => return None,
    })
}
