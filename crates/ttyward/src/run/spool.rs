//! Leaves a run's record as plain files, for a host outside the sandbox to take in.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use ttyward_envelope::Envelope;
use ttyward_view::{Inert, Stream};

/// The most of a stream that is taken in.
pub(crate) const MAX_STREAM: u64 = 4 << 20;

pub(crate) struct Spool {
    /// The path of each file, but for its extension.
    stem: PathBuf,
    streams: io::Result<[(File, u64); 2]>,
}

impl Spool {
    pub(crate) fn begin(folder: &Path, envelope: &Envelope) -> Self {
        let stem = folder.join(format!("cmd-{}", envelope.run_id));
        let open = || {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let line = shlex::try_join(envelope.command.argv.iter().map(Inert::as_str));
            writeln!(create(&stem, "cmd")?, "{}", line.map_err(io::Error::other)?)?;
            // One byte past the limit tells the reader that the stream was cut.
            Ok([(create(&stem, "out")?, MAX_STREAM + 1), (create(&stem, "err")?, MAX_STREAM + 1)])
        };
        Self { streams: open(), stem }
    }

    pub(crate) fn write(&mut self, stream: Stream, bytes: &[u8]) {
        let Ok(streams) = &mut self.streams else { return };
        let (file, room) = &mut streams[stream as usize];
        let bytes = &bytes[..bytes.len().min(*room as usize)];
        *room -= bytes.len() as u64;
        if let Err(error) = file.write_all(bytes) {
            self.streams = Err(error);
        }
    }

    pub(crate) fn finish(self, envelope: &Envelope) -> io::Result<()> {
        self.streams?;
        writeln!(create(&self.stem, "exit")?, "{}", envelope.exit_code())
    }
}

fn create(stem: &Path, extension: &str) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(stem.with_extension(extension))
}
