//! The spans that wait to be sent: a private folder with a file for each.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use prost::Message;
use serde::Serialize;
use ttyward_envelope::Envelope;

use crate::{Collector, Detail, SpanContext, SpanError, span, variables};

const EXTENSION: &str = "span";
/// Past this many, the oldest are dropped.
const MAX_WAITING: usize = 10_000;
/// A request ends at either of these.
const BATCH_SPANS: usize = 256;
const BATCH_BYTES: u64 = 512 << 10;
/// It is locked while spans are sent. It holds the number of those that were lost and not yet reported.
const LOST: &str = "lost";

/// A folder of spans.
#[derive(Clone, Debug)]
pub struct Outbox {
    folder: PathBuf,
}

/// What an export did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// How many spans the collector took.
    pub sent: u64,
    /// How many it refused for good, or a full outbox dropped, since this was last reported.
    pub lost: u64,
}

impl Outbox {
    /// The outbox in `folder`, which is made when a span is first added.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Adds the span of a run that has ended.
    pub fn add(
        &self,
        context: &SpanContext,
        run: &Envelope,
        detail: Detail,
    ) -> Result<(), SpanError> {
        self.make_folder()?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&span::of_run(context, run, detail).encode_to_vec())?;
        let (start, id) = (run.started_at.as_millisecond(), &run.run_id);
        let name = format!("{start:020}-{id}{}", ending_for_collector());
        file.persist(self.folder.join(name)).map_err(|failure| failure.error)?;
        Ok(())
    }

    /// How many spans wait.
    pub fn waiting(&self) -> Result<u64, SpanError> {
        Ok(self.files()?.len() as u64)
    }

    /// Sends all that wait, once any other export has ended. After an error, the rest still wait.
    pub fn export(&self, collector: &Collector) -> Result<Exported, SpanError> {
        let turn = self.open_turn()?;
        turn.lock()?;
        self.drop_excess()?;
        let sent = self.send(&self.files()?, collector)?;
        Ok(Exported { sent, lost: self.count_lost(|_| 0)? })
    }

    /// The same for a process that nobody waits for, and for the spans that were meant for the
    /// environment's collector. It leaves the work to any export that is under way, and what is lost
    /// to the next [`export`](Self::export) to report.
    pub fn export_unattended(&self) -> Result<(), SpanError> {
        let (turn, ending) = (self.open_turn()?, ending_for_collector());
        let ours = || {
            let mut files = self.files()?;
            files.retain(|path| path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()));
            io::Result::Ok(files)
        };
        // A span may have come, and its own process given up, just before the turn was given back.
        while !ours()?.is_empty() && turn.try_lock().is_ok() {
            self.drop_excess()?;
            self.send(&ours()?, &Collector::from_environment()?)?;
            turn.unlock()?;
        }
        Ok(())
    }

    fn make_folder(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)
    }

    fn open_turn(&self) -> io::Result<File> {
        self.make_folder()?;
        File::options().create(true).append(true).open(self.folder.join(LOST))
    }

    /// Oldest first.
    fn files(&self) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|path| path.extension().is_some_and(|it| it == EXTENSION));
        files.sort_unstable();
        Ok(files)
    }

    fn drop_excess(&self) -> io::Result<()> {
        let files = self.files()?;
        let excess = &files[..files.len().saturating_sub(MAX_WAITING)];
        self.remove(excess, excess.len() as u64)
    }

    fn send(&self, files: &[PathBuf], collector: &Collector) -> Result<u64, SpanError> {
        let (mut rest, mut sent) = (files, 0);
        while !rest.is_empty() {
            let (mut spans, mut count, mut size) = (Vec::new(), 0, 0);
            while let Some(path) =
                rest.get(count).filter(|_| count < BATCH_SPANS && size < BATCH_BYTES)
            {
                let mut bytes = Vec::new();
                size += File::open(path)?.take(BATCH_BYTES).read_to_end(&mut bytes)? as u64;
                // A power cut may have left one empty.
                spans.extend(
                    ResourceSpans::decode(&bytes[..]).ok().filter(|it| it.resource.is_some()),
                );
                count += 1;
            }
            let taken =
                spans.len() as u64 - if spans.is_empty() { 0 } else { collector.send(spans)? };
            self.remove(&rest[..count], count as u64 - taken)?;
            (rest, sent) = (&rest[count..], sent + taken);
        }
        Ok(sent)
    }

    fn remove(&self, files: &[PathBuf], lost: u64) -> io::Result<()> {
        if lost > 0 {
            self.count_lost(|earlier| earlier.saturating_add(lost))?;
        }
        files.iter().try_for_each(fs::remove_file)
    }

    /// Changes the number of lost spans, and gives the old one.
    fn count_lost(&self, change: impl FnOnce(u64) -> u64) -> io::Result<u64> {
        let path = self.folder.join(LOST);
        let earlier = fs::read_to_string(&path)?.parse().unwrap_or(0);
        fs::write(path, change(earlier).to_string()).map(|()| earlier)
    }
}

/// How the file of a span ends that is meant for the environment's collector. Projects that share a
/// store may have different ones.
fn ending_for_collector() -> String {
    let endpoint = variables::of_exporter("ENDPOINT").unwrap_or_default().1;
    let digest = ring::digest::digest(&ring::digest::SHA256, endpoint.as_bytes());
    format!("-{}.{EXTENSION}", hex::encode(&digest.as_ref()[..4]))
}
