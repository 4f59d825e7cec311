//! JSON and HTML that spell no command of a CI service.

use std::io::{self, Write};

use ttyward::view::CiCommands;

/// Writes a format that has another spelling for `[`, and uses it wherever one would open a command.
pub(crate) struct Escaped<W> {
    inner: W,
    commands: CiCommands,
    bracket: &'static [u8],
}

impl<W: Write> Escaped<W> {
    pub(crate) fn json(inner: W) -> Self {
        Self { inner, commands: CiCommands::inline(), bracket: br"\u005b" }
    }

    pub(crate) fn html(inner: W) -> Self {
        Self { inner, commands: CiCommands::inline(), bracket: b"&#91;" }
    }
}

impl<W: Write> Write for Escaped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        for at in self.commands.find(bytes) {
            self.inner.write_all(&[&bytes[written..at], self.bracket].concat())?;
            written = at + 1;
        }
        self.inner.write_all(&bytes[written..])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
