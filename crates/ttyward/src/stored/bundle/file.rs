//! The file: a line that names its format, and then one zstd frame of records with a checksum.
//!
//! A record is a line with its kind, a blank, and JSON. A run's text, raw bytes and claims
//! follow its record, in that order.

use std::io::{self, BufRead, BufReader, Read, Write};

use serde::{Deserialize, Serialize};
use ttyward_envelope::Stream;
use ttyward_view::one_line;

use super::BundleError;

const FORMAT: &str = "ttyward.bundle/";
const MAX_BYTES: u64 = 4 << 30;
const MAX_RECORDS: u64 = 2_000_000;
/// The most memory that the decompressor may ask for is two to this power.
const WINDOW_LOG: u32 = 23;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Source,
    Run,
    Text,
    Raw,
    Claim,
    Entry,
    Decision,
}

const KINDS: [(Kind, &str, u64); 7] = [
    (Kind::Source, "source", 1 << 10),
    (Kind::Run, "run", 4 << 20),
    (Kind::Text, "text", 128 << 20),
    (Kind::Raw, "raw", 128 << 20),
    (Kind::Claim, "claim", 1 << 20),
    (Kind::Entry, "entry", 1 << 20),
    (Kind::Decision, "decision", 1 << 20),
];

/// The raw bytes of a stream: in base64, or if they are sealed in age's armor.
#[derive(Serialize, Deserialize)]
pub(super) struct RawRecord {
    pub(super) stream: Stream,
    pub(super) sealed: bool,
    pub(super) bytes: String,
}

/// Counts what has passed, against the limits of a bundle.
#[derive(Default)]
struct Size {
    bytes: u64,
    records: u64,
}

impl Size {
    fn add(&mut self, json: &[u8]) -> Result<(), BundleError> {
        self.bytes += json.len() as u64;
        self.records += 1;
        (self.bytes <= MAX_BYTES && self.records <= MAX_RECORDS)
            .then_some(())
            .ok_or(BundleError::Full)
    }
}

pub(super) struct Writer<W: Write> {
    records: zstd::Encoder<'static, W>,
    size: Size,
}

impl<W: Write> Writer<W> {
    pub(super) fn new(mut out: W) -> io::Result<Self> {
        writeln!(out, "{FORMAT}1")?;
        let mut records = zstd::Encoder::new(out, 1)?;
        records.include_checksum(true)?;
        Ok(Self { records, size: Size::default() })
    }

    /// Adds a record, unless it is too large for its kind, and says whether it did.
    pub(super) fn add(&mut self, kind: Kind, record: &impl Serialize) -> Result<bool, BundleError> {
        let (json, (_, name, most)) =
            (serde_json::to_vec(record).map_err(io::Error::from)?, KINDS[kind as usize]);
        if json.len() as u64 >= most {
            return Ok(false);
        }
        self.size.add(&json)?;
        for part in [name.as_bytes(), b" ", &json, b"\n"] {
            self.records.write_all(part)?;
        }
        Ok(true)
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.records.finish()?.flush()
    }
}

pub(super) struct Reader<R: Read> {
    records: BufReader<zstd::Decoder<'static, BufReader<R>>>,
    size: Size,
}

impl<R: Read> Reader<R> {
    pub(super) fn new(input: R) -> Result<Self, BundleError> {
        let (mut input, mut first) = (BufReader::new(input), Vec::new());
        input.by_ref().take(32).read_until(b'\n', &mut first)?;
        let version =
            str::from_utf8(&first).ok().and_then(|it| it.strip_prefix(FORMAT)?.strip_suffix('\n'));
        match version.and_then(|version| version.parse().ok()) {
            Some(1) => {}
            Some(later @ 2..) => return Err(BundleError::Newer(later)),
            _ => return Err(BundleError::NotABundle),
        }
        let mut records = zstd::Decoder::with_buffer(input)?;
        records.window_log_max(WINDOW_LOG)?;
        Ok(Self { records: BufReader::new(records), size: Size::default() })
    }

    /// The kind and the JSON of the next record.
    pub(super) fn next(&mut self) -> Result<Option<(Kind, Vec<u8>)>, BundleError> {
        let name = self.read_through(b' ', 16)?;
        if name.is_empty() {
            return Ok(None);
        }
        let known =
            KINDS.iter().find(|(_, known, _)| name.strip_suffix(b" ") == Some(known.as_bytes()));
        let &(kind, _, most) =
            known.ok_or_else(|| damaged("it has a record of an unknown kind"))?;
        let mut json = self.read_through(b'\n', most)?;
        json.pop_if(|last| *last == b'\n').ok_or_else(|| damaged("a record is too large"))?;
        self.size.add(&json)?;
        Ok(Some((kind, json)))
    }

    fn read_through(&mut self, end: u8, most: u64) -> Result<Vec<u8>, BundleError> {
        let mut bytes = Vec::new();
        let read = self.records.by_ref().take(most).read_until(end, &mut bytes);
        read.map(|_| bytes).map_err(|error| damaged(&error.to_string()))
    }
}

pub(super) fn damaged(why: &str) -> BundleError {
    BundleError::Damaged(one_line(why))
}
