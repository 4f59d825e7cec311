//! Prints final text, and after it a preview of what is not final yet, such as a prompt.
//!
//! Nothing printed can be taken back. So text that goes on from the preview is only completed, and a
//! line that has changed is printed again.

use std::io::Write;
use std::time::{Duration, Instant};

use ttyward_view::Marker;

const LONGEST_PREVIEW: usize = 2048;
/// A progress bar changes all the time, and each change would cost a line.
const BETWEEN_REDRAWS: Duration = Duration::from_secs(3);

pub(super) struct Printer<W> {
    out: W,
    /// What stands printed after the final text.
    preview: String,
    last_redraw: Option<Instant>,
    redraws: u32,
    is_behind: bool,
    total: u64,
    is_broken: bool,
}

impl<W: Write> Printer<W> {
    pub(super) fn new(out: W) -> Self {
        Self {
            out,
            preview: String::new(),
            last_redraw: None,
            redraws: 0,
            is_behind: false,
            total: 0,
            is_broken: false,
        }
    }

    /// Gives the number of bytes that it printed.
    pub(super) fn print(&mut self, text: &str, pending: &str) -> usize {
        let pending = Marker::clip(pending, LONGEST_PREVIEW);
        let is_redraw = text.is_empty() && !pending.starts_with(&self.preview);
        let wait = BETWEEN_REDRAWS * self.redraws.min(20);
        self.is_behind = is_redraw && self.last_redraw.is_some_and(|last| last.elapsed() < wait);
        if self.is_behind {
            return 0;
        }
        self.redraws = if is_redraw { self.redraws + 1 } else { 0 };
        self.last_redraw = is_redraw.then(Instant::now);
        let printed = self.go_on_to(&format!("{text}{pending}"));
        self.preview = pending;
        printed
    }

    pub(super) fn print_last(&mut self, text: &str) {
        self.go_on_to(text);
    }

    /// Whether the latest preview was held back.
    pub(super) fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Whether the reader has gone.
    pub(super) fn is_broken(&self) -> bool {
        self.is_broken
    }

    pub(super) fn total(&self) -> u64 {
        self.total
    }

    fn go_on_to(&mut self, text: &str) -> usize {
        let more = match text.strip_prefix(&self.preview) {
            Some(more) => more.to_owned(),
            None => {
                let lines = text.split_inclusive('\n').zip(self.preview.split_inclusive('\n'));
                let same = lines.take_while(|(new, old)| new == old).map(|(line, _)| line.len());
                let line_end = if self.preview.ends_with('\n') { "" } else { "\n" };
                format!("{line_end}{}", &text[same.sum()..])
            }
        };
        self.is_broken |= self.out.write_all(more.as_bytes()).is_err();
        self.total += more.len() as u64;
        more.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preview_is_completed_or_printed_again() {
        let mut printer = Printer::new(Vec::new());
        printer.print("a\n", "Name? ");
        printer.print("Name? Ada\n", "pull\n10%");
        printer.print("", "pull\n20%");
        printer.print("", "pull\n30%");
        assert!(printer.is_behind());
        printer.print_last("pull\n100%\n");
        assert_eq!(printer.out, b"a\nName? Ada\npull\n10%\n20%\n100%\n");
    }
}
