//! The client's input, with a limit on each line, which rmcp would buffer without one.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf, Stdin};

const MAX_REQUEST: usize = 16 << 20;

pub(super) struct Requests {
    stdin: Stdin,
    /// The length of the line that has not ended.
    open_line: usize,
    overflow: Overflow,
}

/// Whether the input was ended for a long line. rmcp takes any error for the client's leaving.
#[derive(Clone, Default)]
pub(super) struct Overflow(Arc<AtomicBool>);

impl Overflow {
    pub(super) fn check(&self) -> io::Result<()> {
        if self.0.load(Ordering::Relaxed) {
            return Err(io::Error::other("a request is longer than 16 MiB"));
        }
        Ok(())
    }
}

impl Requests {
    pub(super) fn new(overflow: &Overflow) -> Self {
        Self { stdin: tokio::io::stdin(), open_line: 0, overflow: overflow.clone() }
    }
}

impl AsyncRead for Requests {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.open_line > MAX_REQUEST {
            self.overflow.0.store(true, Ordering::Relaxed);
            return Poll::Ready(self.overflow.check());
        }
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stdin).poll_read(context, buffer))?;
        let read = &buffer.filled()[start..];
        self.open_line = read
            .iter()
            .rev()
            .position(|&byte| byte == b'\n')
            .unwrap_or(self.open_line + read.len());
        Poll::Ready(Ok(()))
    }
}
