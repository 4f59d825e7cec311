//! Prints a run's text as it comes, in a frame or with each stream to its own.

use std::fs::File;
use std::io::{self, Write};

use ttyward::envelope::{Frame, RunId};
use ttyward::{Budget, Envelope, Stream};

pub(crate) struct Live {
    out: File,
    framed: bool,
    /// Both streams go to stdout, where a fence stands.
    fenced: bool,
    /// The stream that the frame is showing.
    current: Stream,
    at_line_start: bool,
    /// Under a budget, how much more of each stream may be printed before its size is known.
    allowance: Option<[usize; 2]>,
    printed: [usize; 2],
}

impl Live {
    pub(crate) fn new(out: File, framed: bool, fenced: bool, budget: Budget, retain: u64) -> Self {
        let assured = budget.assured_head().min(usize::try_from(retain / 4).unwrap_or(usize::MAX));
        let allowance = budget.bytes().map(|_| [assured; 2]);
        Self {
            out,
            framed,
            fenced,
            current: Stream::Stdout,
            at_line_start: true,
            allowance,
            printed: [0; 2],
        }
    }

    pub(crate) fn open(&mut self, run_id: &RunId) -> io::Result<()> {
        if self.framed { self.out.write_all(Frame::opening(run_id).as_bytes()) } else { Ok(()) }
    }

    pub(crate) fn text(&mut self, stream: Stream, mut text: &str) -> io::Result<()> {
        if let Some(left) = self.allowance.as_mut().map(|allowance| &mut allowance[stream as usize])
        {
            let lines = text[..text.floor_char_boundary(*left)].rfind('\n').map_or(0, |at| at + 1);
            *left = if lines == text.len() { *left - lines } else { 0 };
            text = &text[..lines];
        }
        self.printed[stream as usize] += text.len();
        self.write(stream, text)
    }

    /// Prints what the budget held back, and the end of the frame.
    pub(crate) fn close(&mut self, run: &mut Envelope) -> io::Result<()> {
        for stream in [Stream::Stdout, Stream::Stderr] {
            let record = run.stream_mut(stream);
            match self.allowance {
                Some(_) => self.write(
                    stream,
                    record.text.get(self.printed[stream as usize]..).unwrap_or_default(),
                )?,
                None => record.set_excerpt(Default::default(), false),
            }
        }
        if self.framed {
            self.own_line(&run.frame().closing())
        } else if self.fenced {
            self.own_line("")
        } else {
            Ok(())
        }
    }

    fn write(&mut self, stream: Stream, text: &str) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        if !self.framed && !self.fenced && stream == Stream::Stderr {
            return io::stderr().write_all(text.as_bytes());
        }
        if std::mem::replace(&mut self.current, stream) != stream {
            self.own_line(&if self.framed { Frame::switch_to(stream) } else { String::new() })?;
        }
        self.at_line_start = text.ends_with('\n');
        self.out.write_all(text.as_bytes())
    }

    fn own_line(&mut self, line: &str) -> io::Result<()> {
        let line_end = if self.at_line_start { "" } else { "\n" };
        self.out.write_all(format!("{line_end}{line}").as_bytes())
    }
}
