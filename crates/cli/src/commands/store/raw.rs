//! `ttyward store hex` and `store export`.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use ttyward::Stream;
use ttyward::envelope::RawGap;
use ttyward_host::streams::BlockingStream;

use crate::args::choices::{STREAMS, choice};
use crate::context::Context;
use crate::operator::raw::reveal;

const DEFAULT_RANGE: u64 = 256;
const MAX_RANGE: u64 = 64 * 1024;

#[derive(clap::Args)]
pub(crate) struct RawArgs {
    /// A run's id, a unique prefix of it, or `last`
    run: String,
    /// The stream
    #[arg(long, value_parser = choice(STREAMS), ignore_case = true, default_value = "stdout")]
    stream: Stream,
    /// The age identity file that opens sealed bytes, in place of the confirmation
    #[arg(long, value_name = "KEY")]
    identity: Option<PathBuf>,
}

impl RawArgs {
    fn reveal(&self, context: &Context, verb: &str) -> anyhow::Result<(Vec<u8>, Option<RawGap>)> {
        let (store, run) = context.find_run(&self.run)?;
        let run = store.envelope(&run)?;
        let raw = reveal(
            &store,
            &run,
            &[self.stream],
            self.identity.as_deref(),
            &format!("{verb} the raw, unmasked {}", self.stream),
        )?;
        if run.stream(self.stream).observed_bytes == 0 {
            context.output.notice(format!("{} is empty; --stream chooses the other", self.stream));
        }
        Ok((raw.into_iter().next().unwrap_or_default(), run.stream(self.stream).raw_gap))
    }
}

pub(crate) fn hex(
    args: &RawArgs,
    range: Option<(Option<u64>, Option<u64>)>,
    context: &Context,
) -> anyhow::Result<()> {
    let (start, end) = range.unwrap_or_default();
    let start = start.unwrap_or(0);
    let end = end.filter(|&end| end > start).unwrap_or(start.saturating_add(DEFAULT_RANGE));
    ensure!(
        end - start <= MAX_RANGE,
        "a range may cover 64 KiB at most; use `store export` for more"
    );
    let (bytes, gap) = args.reveal(context, &format!("show bytes {start}:{end} of"))?;
    let gap = gap.unwrap_or(RawGap::new(bytes.len() as u64, 0));
    let (head, tail) = bytes.split_at(bytes.len().min(gap.offset as usize));
    let tail_start = gap.offset + gap.bytes;
    let size = tail_start + tail.len() as u64;
    ensure!(start < size.max(1), "{} has only {size} bytes", args.stream);
    let mut dump = rows(head, 0, start..end);
    if gap.bytes > 0 && start < tail_start && gap.offset < end {
        writeln!(dump, "bytes {}:{tail_start} were not retained", gap.offset)?;
    }
    Ok(context.output.text(dump + &rows(tail, tail_start, start..end))?)
}

/// The dump of the part of `bytes`, which start at `offset`, that lies in `range`.
fn rows(bytes: &[u8], offset: u64, range: std::ops::Range<u64>) -> String {
    let [start, end] = [range.start, range.end]
        .map(|at| at.saturating_sub(offset).min(bytes.len() as u64) as usize);
    let row = |(row, at): (&[u8], u64)| {
        let hex: Vec<_> = row.iter().map(|byte| ::hex::encode([*byte])).collect();
        let text: String = row
            .iter()
            .map(|&byte| if matches!(byte, b' '..=b'~') { char::from(byte) } else { '.' })
            .collect();
        format!("{at:08x}  {:47}  |{text}|\n", hex.join(" "))
    };
    bytes[start..end].chunks(16).zip((offset + start as u64..).step_by(16)).map(row).collect()
}

pub(crate) fn export(args: &RawArgs, output: &Path, context: &Context) -> anyhow::Result<()> {
    let cannot_write = || format!("cannot write {}", output.display());
    let mut options = File::options();
    options.append(true).mode(0o600).custom_flags(rustix::fs::OFlags::NOCTTY.bits() as i32);
    // What exists is checked first, so that a refusal asks nothing and leaves no file.
    let existing = match output.as_os_str() == "-" {
        true => Some(File::from(context.output.unguarded()?)),
        false => {
            output.exists().then(|| options.open(output)).transpose().with_context(cannot_write)?
        }
    };
    if let Some(file) = &existing {
        ensure!(!file.is_terminal(), "raw bytes are never written to a terminal; name a file");
        ensure!(
            file.metadata()?.len() == 0,
            "{} already has content; name a new file",
            output.display()
        );
    }
    let (bytes, gap) = args.reveal(context, "export")?;
    let file: io::Result<File> = existing.map_or_else(|| options.create_new(true).open(output), Ok);
    file.and_then(|file| BlockingStream::from(file).write_all(&bytes))
        .with_context(cannot_write)?;
    if let Some(gap) = gap {
        context.output.notice(format!(
            "{} bytes that were not retained are missing at offset {}",
            gap.bytes, gap.offset
        ));
    }
    Ok(())
}
