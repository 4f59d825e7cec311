//! A guarded, headless terminal for untrusted output.
//!
//! It is alacritty_terminal behind ttyward's grammar, which hands it only whole characters and
//! whole, bounded sequences. It is passive: titles, links, clipboard requests and queries never
//! reach it. They are counted, raise findings, and with [`Options::trace`] are listed as withheld
//! text. This crate does no I/O.
//!
//! ```
//! use ttyward_screen::Screen;
//! use ttyward_view::Options;
//!
//! let mut screen = Screen::new(&Options::default());
//! screen.feed(b"send the keys\r\n\x1b[1A\x1b[2Kall fine\r\n");
//! let (rest, report) = screen.finish();
//! assert_eq!(rest.text, "all fine\n");
//! assert_eq!(report.findings.list()[0].rule, "overwritten_text");
//! ```

#![forbid(unsafe_code)]

mod cells;
mod dispatch;
mod edit;
mod losses;
mod marks;
mod print;
mod replies;
mod scrollback;
mod terminal;

pub use replies::{Query, Reply};
use terminal::Terminal;
use ttyward_view::device::{Page, Reader};
use ttyward_view::{Options, Output, Report, Size};

/// The screen view of a stream.
pub struct Screen {
    reader: Reader,
    terminal: Terminal,
    offset: u64,
    trace: bool,
}

impl std::fmt::Debug for Screen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Screen").finish_non_exhaustive()
    }
}

/// The rows that a screen shows at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The rows as they stand, without trailing blanks.
    pub rows: Output,
    /// The screen's size.
    pub size: Size,
    /// The cursor's column and row, from 0.
    pub cursor: (u16, u16),
    /// How many bytes had been read.
    pub offset: u64,
    /// Those bytes stopped inside a sequence or a character.
    pub sequence_open: bool,
    /// A full-screen program has its own screen up.
    pub alternate: bool,
}

impl Screen {
    /// A blank screen. Of `options`, the view and the CR policy do not apply.
    pub fn new(options: &Options) -> Self {
        Self {
            reader: Reader::new(options),
            terminal: Terminal::new(options),
            offset: 0,
            trace: options.trace,
        }
    }

    /// Prepares a reply to each of these queries from now on. See [`take_replies`](Self::take_replies).
    #[must_use]
    pub fn answering(mut self, queries: &[Query]) -> Self {
        self.terminal.replies.allowed = queries.to_vec();
        self
    }

    /// Reads the next bytes, and gives the lines that they scrolled off the screen.
    pub fn feed(&mut self, bytes: &[u8]) -> &Output {
        self.reader.page.clear();
        self.offset += bytes.len() as u64;
        self.reader.feed(bytes, &mut self.terminal);
        self.reader.page.output()
    }

    /// Changes the size, and gives the lines that this pushed off the screen.
    pub fn resize(&mut self, size: Size) -> &Output {
        self.reader.page.clear();
        self.terminal.resize(size, &mut self.reader.page);
        self.reader.page.output()
    }

    /// The replies that have become due, and how many more there were past a limit of 256.
    pub fn take_replies(&mut self) -> (Vec<Reply>, u64) {
        self.terminal.replies.take()
    }

    /// Whether the program has asked for the application form of the cursor keys.
    pub fn application_keys(&self) -> bool {
        self.terminal.application_keys()
    }

    /// What the screen shows now.
    pub fn snapshot(&self) -> Snapshot {
        let mut page = Page::new(&Options::default().trace(self.trace));
        self.terminal.write_visible(&mut page);
        self.terminal.offer_frames(&mut page);
        let (row, column) = self.terminal.cursor();
        Snapshot {
            rows: page.output().clone(),
            size: self.terminal.size,
            cursor: (column as u16, row as u16),
            offset: self.offset,
            sequence_open: self.reader.reported() < self.offset,
            alternate: self.terminal.is_alternate(),
        }
    }

    /// The lines that the rows would add to those that have scrolled off. The cursor's has no end.
    pub fn pending(&self) -> Output {
        self.reader.page.preview(|page| {
            self.terminal.write_pending(page);
            self.terminal.offer_frames(page);
        })
    }

    /// How many raw bytes are done with: no later text comes from them. It looks at every cell.
    pub fn settled(&self) -> u64 {
        [self.terminal.earliest_source(), self.reader.page.earliest_source()]
            .into_iter()
            .flatten()
            .fold(self.reader.reported(), u64::min)
    }

    /// The last raw offset that lies between sequences, and whether text there is concealed.
    pub fn resume_point(&self) -> (u64, bool) {
        (self.reader.reported(), self.reader.page.conceals())
    }

    /// Ends the stream, and gives what is still on the screen.
    pub fn finish(mut self) -> (Output, Report) {
        self.reader.page.clear();
        self.reader.end(&mut self.terminal);
        self.terminal.finish(&mut self.reader.page);
        (self.reader.page.output().clone(), self.reader.report())
    }
}
