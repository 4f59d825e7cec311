//! How content is written down: compressed, then encoded, so that no tool shows it by accident.

use std::io::{self, BufReader, BufWriter, Read, Write};

use base64::engine::general_purpose::STANDARD;
use base64::read::DecoderReader;
use base64::write::EncoderWriter;
use ring::digest::{Context, SHA256};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn sha256<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Context::new(&SHA256);
    for part in parts {
        hasher.update(part);
    }
    hex(hasher)
}

pub(crate) fn hex(hasher: Context) -> String {
    ::hex::encode(hasher.finish())
}

/// Compresses about `size` bytes, which `fill` writes.
pub(crate) fn compress<W: Write>(
    to: W,
    size: usize,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<W> {
    let mut encoder = zstd::Encoder::new(to, 1)?;
    // A small window spares a small input the time to set up a large one.
    encoder.window_log(size.max(1).ilog2().saturating_add(1).clamp(10, 19))?;
    fill(&mut encoder)?;
    encoder.finish()
}

pub(crate) fn encode<W: Write>(
    to: W,
    size: usize,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<W> {
    compress(EncoderWriter::new(to, &STANDARD), size, fill)?.finish()
}

pub(crate) fn decode(from: impl Read) -> io::Result<impl Read> {
    zstd::Decoder::new(DecoderReader::new(from, &STANDARD))
}

/// A value as a column holds it, with the digest of that form.
pub(crate) struct Packed {
    pub(crate) text: String,
    pub(crate) sha256: String,
}

impl Packed {
    pub(crate) fn new(value: &impl Serialize, size: usize) -> io::Result<Self> {
        let bytes = encode(Vec::new(), size, |to| {
            let mut buffered = BufWriter::with_capacity(size.clamp(1024, 1 << 17), to);
            serde_json::to_writer(&mut buffered, value)?;
            buffered.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
        })?;
        Ok(Self {
            sha256: sha256([&bytes[..]]),
            text: String::from_utf8(bytes).map_err(io::Error::other)?,
        })
    }

    /// Reads the columns `packed` and `sha256`.
    pub(crate) fn from_row(row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { text: row.get("packed")?, sha256: row.get("sha256")? })
    }

    /// The value, unless it is damaged.
    pub(crate) fn unpack<T: DeserializeOwned>(&self) -> Option<T> {
        let json = (sha256([self.text.as_bytes()]) == self.sha256)
            .then(|| decode(self.text.as_bytes()).ok())??;
        serde_json::from_reader(BufReader::new(json)).ok()
    }
}

/// Passes bytes on, and takes their digest and size.
pub(crate) struct Measured<W> {
    pub(crate) inner: W,
    pub(crate) hasher: Context,
    pub(crate) bytes: u64,
}

impl<W> Measured<W> {
    pub(crate) fn new(inner: W) -> Self {
        Self { inner, hasher: Context::new(&SHA256), bytes: 0 }
    }
}

impl<W: Write> Write for Measured<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
