//! The entry points: a whole input, a stream, or one field.

use std::sync::Arc;

use crate::encoding::Decoder;
use crate::fast_path::{DETOURS, FastPath};
use crate::interpret::Interpreter;
use crate::text::unicode;
use crate::write::color::Painter;
use crate::write::strict;
use crate::{Encoding, Findings, Inert, Options, Output, Removed, View};

/// What a view learned about a whole stream.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The name of the encoding that it was read in: WHATWG's, or one such as `IBM850`.
    pub encoding: &'static str,
    /// It is more likely binary than text in any encoding.
    pub looks_binary: bool,
    /// What was removed or replaced.
    pub removed: Removed,
    /// What was suspect.
    pub findings: Findings,
}

/// Cleans a stream, piece by piece.
///
/// ```
/// use ttyward_view::{Cleaner, Options};
///
/// let mut cleaner = Cleaner::new(&Options::default());
/// assert_eq!(cleaner.feed(b"10%\r100%\n\x1b[3").text, "100%\n");
/// assert_eq!(cleaner.feed(b"2mdone").text, "");
/// let (rest, report) = cleaner.finish();
/// assert_eq!(rest.text, "done");
/// assert_eq!(report.removed.overwritten_frames, 1);
/// ```
pub struct Cleaner {
    decoder: Decoder,
    interpreter: Interpreter,
    fast_path: FastPath,
    offset: u64,
    /// For the color view, which is the readable one with its styles put back.
    painter: Option<Box<Painter>>,
    /// The last output, if the caller was given a share in it.
    shared: Option<Arc<Output>>,
}

impl std::fmt::Debug for Cleaner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cleaner").finish_non_exhaustive()
    }
}

impl Cleaner {
    /// A cleaner at the start of a stream.
    pub fn new(options: &Options) -> Self {
        Self {
            decoder: Decoder::new(options.encoding, options.syntax()),
            interpreter: Interpreter::new(options),
            fast_path: FastPath::default(),
            offset: 0,
            painter: (options.view == View::Color).then(Box::default),
            shared: None,
        }
    }

    /// Reads the next bytes, and gives the text that they made final. A line is final at its end,
    /// unless the cursor has lately moved up: then it is held for up to 200 more.
    ///
    /// Cursor moves can make the text some hundred times longer than `bytes`, so feed a large
    /// input in pieces.
    pub fn feed(&mut self, bytes: &[u8]) -> &Output {
        self.read(bytes, false);
        self.output()
    }

    /// Reads the start of `bytes`, and leaves the rest there. It stops before a line that could edit
    /// one of this output, so that what is learned from an edit never comes before its time.
    ///
    /// The output is the caller's to keep or to send to another thread, and is not copied.
    pub fn step(&mut self, bytes: &mut &[u8]) -> Arc<Output> {
        let read = self.read(bytes, self.interpreter.writer.trace && self.painter.is_none());
        *bytes = &bytes[read..];
        let output = Arc::new(std::mem::take(self.output()));
        Arc::clone(self.shared.insert(output))
    }

    fn read(&mut self, bytes: &[u8], pauses: bool) -> usize {
        self.start_output();
        let Self { decoder, interpreter, fast_path, .. } = self;
        let mut read = bytes.len();
        let writer = &mut interpreter.writer;
        match writer.view {
            View::Strict => strict::escape(bytes, self.offset, writer.trace, &mut writer.out),
            View::Readable | View::Color => {
                read = fast_path.feed(bytes, pauses, decoder, interpreter)
            }
            _ => decoder.feed(bytes, &mut |event, span| interpreter.event(event, span)),
        }
        if let Some(painter) = &mut self.painter {
            painter.paint(&mut self.interpreter.writer, false);
        }
        self.offset += read as u64;
        read
    }

    fn output(&mut self) -> &mut Output {
        match &mut self.painter {
            Some(painter) => &mut painter.out,
            None => &mut self.interpreter.writer.out,
        }
    }

    fn start_output(&mut self) {
        start_output(&mut self.interpreter, self.painter.as_deref_mut(), self.shared.take());
    }

    /// How many raw bytes are done with: all their text, shown or withheld, has been given.
    pub fn settled(&self) -> u64 {
        match self.interpreter.writer.view {
            View::Strict => self.offset,
            _ => {
                let held = self.interpreter.rows.earliest_source();
                held.unwrap_or(u64::MAX).min(self.decoder.reported())
            }
        }
    }

    /// The first raw byte that later text may come from. It lies before [`settled`](Self::settled),
    /// since a line that has gone out is written again if it is edited.
    pub fn earliest_source(&self) -> u64 {
        let Interpreter { rows, writer, .. } = &self.interpreter;
        let shared = self.shared.as_ref().and_then(|output| output.map.earliest_source());
        let recalled = [rows.earliest_recalled_source(), writer.earliest_recent_source(), shared];
        recalled.into_iter().flatten().fold(self.settled(), u64::min)
    }

    /// The last raw offset that lies between sequences and characters, and whether the text that
    /// follows it is concealed.
    pub fn resume_point(&self) -> (u64, bool) {
        (self.decoder.reported(), self.interpreter.conceals())
    }

    /// The text that is held, as it would stand if the stream ended here: an unfinished line, and
    /// rows that may yet be redrawn. An unfinished sequence or character is left out.
    pub fn pending(&self) -> Output {
        let mut interpreter = self.interpreter.clone();
        let mut painter = self.painter.clone();
        start_output(&mut interpreter, painter.as_deref_mut(), self.shared.clone());
        interpreter.finish();
        last_output(&mut interpreter, painter)
    }

    /// For the benchmark: how many bytes have left the fast path, for each reason.
    #[doc(hidden)]
    pub fn detours(&self) -> impl Iterator<Item = (&'static str, u64)> {
        DETOURS.into_iter().zip(self.fast_path.detours)
    }

    /// Ends the stream, and gives the rest of the text.
    pub fn finish(mut self) -> (Output, Report) {
        self.start_output();
        self.end()
    }

    /// Ends the stream, and gives all text since the output was last started.
    fn end(mut self) -> (Output, Report) {
        self.decoder.finish(&mut |event, span| self.interpreter.event(event, span));
        self.interpreter.finish();
        let rest = last_output(&mut self.interpreter, self.painter);
        (rest, self.interpreter.writer.report(&self.decoder, self.interpreter.multibyte_set))
    }
}

/// The writer recalls lines from its last output, so it gets that back if it was `shared`.
fn start_output(
    interpreter: &mut Interpreter,
    painter: Option<&mut Painter>,
    shared: Option<Arc<Output>>,
) {
    match (painter, shared) {
        (None, Some(shared)) => interpreter.writer.follow(shared),
        (None, None) => interpreter.writer.start_output(),
        (Some(painter), shared) => {
            painter.start_output(shared);
            interpreter.writer.start_output();
        }
    }
}

fn last_output(interpreter: &mut Interpreter, painter: Option<Box<Painter>>) -> Output {
    let Some(mut painter) = painter else { return std::mem::take(&mut interpreter.writer.out) };
    painter.paint(&mut interpreter.writer, true);
    painter.out
}

/// Cleans a whole input.
pub fn clean(bytes: &[u8], options: &Options) -> (Inert, Report) {
    let mut cleaner = Cleaner::new(options);
    cleaner.feed(bytes);
    let (output, report) = cleaner.end();
    (output.text, report)
}

/// Whether the readable and data views are sure to give `text` as it is, with nothing to report.
/// It is a quick test, and may be false for text that would pass.
pub fn passes_unchanged(text: &str) -> bool {
    let is_control = |byte: u8| byte.is_ascii_control() && !matches!(byte, b'\t' | b'\n');
    !text.bytes().any(is_control) && unicode::is_ordinary(text)
}

/// The line view of one untrusted field, such as a file name in a message.
///
/// ```
/// assert_eq!(ttyward_view::one_line("a\nb\x1b[2J"), "a b[2J");
/// ```
pub fn one_line(field: impl AsRef<[u8]>) -> Inert {
    clean(field.as_ref(), &Options::new(View::Line).encoding(Encoding::UTF_8)).0
}

/// What is wrong with a regular expression, from the regex crate's error. That is its last line: the
/// others quote the pattern, which may hold a secret.
pub fn pattern_fault(error: &impl std::error::Error) -> Inert {
    one_line(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
}
