//! Prints a run's text as it comes, in a frame or with each stream to its own.

use std::borrow::Cow;
use std::io::{self, Write};

use ttyward::envelope::{Frame, RunId};
use ttyward::view::{CiCommands, LiveHead};
use ttyward::{Budget, Envelope, Stream};
use ttyward_host::streams::BlockingStream;

use super::{Fence, Output};

pub(crate) struct Live {
    out: BlockingStream,
    err: BlockingStream,
    framed: bool,
    /// While it stands both streams go to stdout, since it covers no other.
    fence: Option<Fence>,
    /// For a runner with no fence: one for each stream, and one for both, which may share a pipe.
    commands: Option<[CiCommands; 3]>,
    /// The stream that the frame is showing.
    current: Stream,
    at_line_start: bool,
    heads: [LiveHead; 2],
    has_budget: bool,
}

impl Live {
    pub(crate) fn new(
        output: Output,
        framed: bool,
        budget: Budget,
        retain: u64,
    ) -> io::Result<Self> {
        let fence = output.fence()?;
        let unfenced = output.service.filter(|_| fence.is_none());
        Ok(Self {
            out: BlockingStream::stdout()?,
            err: BlockingStream::stderr()?,
            framed,
            fence,
            commands: unfenced.map(|service| [service; 3].map(CiCommands::of)),
            current: Stream::Stdout,
            at_line_start: true,
            heads: [LiveHead::new(budget, retain); 2],
            has_budget: budget.bytes().is_some(),
        })
    }

    pub(crate) fn open(&mut self, run_id: &RunId) -> io::Result<()> {
        if self.framed { self.out.write_all(Frame::opening(run_id).as_bytes()) } else { Ok(()) }
    }

    pub(crate) fn text(&mut self, stream: Stream, text: &str) -> io::Result<()> {
        let text = self.heads[stream as usize].take(text);
        self.write(stream, text)
    }

    /// Prints what the budget held back, and the end of the frame.
    pub(crate) fn close(mut self, run: &mut Envelope) -> io::Result<()> {
        for stream in Stream::BOTH {
            let record = run.stream_mut(stream);
            if self.has_budget {
                self.write(stream, self.heads[stream as usize].rest(&record.text))?;
            } else {
                record.set_excerpt(Default::default(), false);
            }
        }
        if self.framed {
            let closing = self.disarmed(Stream::Stdout, &run.frame().closing()).into_owned();
            self.own_line(&closing)?;
        } else if self.fence.is_some() {
            self.own_line("")?;
        }
        self.fence.map_or(Ok(()), |fence| fence.close(&run.risk))
    }

    fn disarmed<'a>(&mut self, stream: Stream, text: &'a str) -> Cow<'a, str> {
        let Some(commands) = &mut self.commands else { return text.into() };
        let text = commands[stream as usize].disarm(text);
        commands[2].disarm(&text).into()
    }

    fn write(&mut self, stream: Stream, text: &str) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let text = self.disarmed(stream, text);
        if !self.framed && self.fence.is_none() && stream == Stream::Stderr {
            return self.err.write_all(text.as_bytes());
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
