//! Our own words, and writes that may meet a closed pipe.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use ttyward::envelope::Risk;
use ttyward::{Inert, Severity, one_line};

pub(crate) const BUDGET_TOO_SMALL: &str =
    "text was omitted, and the budget is too small even for the marker";

/// Tells the user something on stderr. It may quote outside text, so it goes through the line view.
pub(crate) fn notice(message: impl AsRef<str>) {
    inert_notice(&one_line(message.as_ref()));
}

/// The same for a line that a view has written, whose markers must stay.
pub(crate) fn inert_notice(message: &Inert) {
    _ = io::stderr().write_all(format!("ttyward: {message}\n").as_bytes());
}

/// Standard output without the line buffer, which would search every write for its last LF.
pub(crate) fn stdout() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

pub(crate) fn text(text: impl std::fmt::Display) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(64 * 1024, stdout()?);
    write!(out, "{text}")?;
    out.flush()
}

pub(crate) fn json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(64 * 1024, stdout()?);
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, Disarmed))?;
    writeln!(out)?;
    out.flush()
}

pub(crate) fn either(
    as_json: bool,
    value: &impl serde::Serialize,
    words: String,
) -> io::Result<()> {
    if as_json { json(value) } else { text(words) }
}

/// JSON in which no string spells `##[`, which CI runners read as a command anywhere in a line.
struct Disarmed;

impl serde_json::ser::Formatter for Disarmed {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if fragment.contains("##[") {
            out.write_all(fragment.replace("##[", r"##\u005b").as_bytes())
        } else {
            out.write_all(fragment.as_bytes())
        }
    }
}

/// A counter on stderr, for a task that turns out to be long, if a person is watching.
pub(crate) struct Progress {
    next: Option<Instant>,
    shown: bool,
}

impl Progress {
    const INTERVAL: Duration = Duration::from_millis(300);

    pub(crate) fn new() -> Self {
        Self {
            next: io::stderr().is_terminal().then(|| Instant::now() + Self::INTERVAL),
            shown: false,
        }
    }

    pub(crate) fn update(&mut self, status: std::fmt::Arguments<'_>) {
        if self.next.is_some_and(|next| next <= Instant::now()) {
            (self.next, self.shown) = (Some(Instant::now() + Self::INTERVAL), true);
            _ = write!(io::stderr(), "\r{status}\x1b[K");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            _ = io::stderr().write_all(b"\r\x1b[K");
        }
    }
}

pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Gives each finding above Low a line on stderr, and the advice on the encoding one.
pub(crate) fn findings(risk: &Risk) {
    let advice = risk.findings.iter().find(|finding| finding.rule == "invalid_encoding");
    let serious: Vec<_> =
        risk.findings.iter().filter(|finding| finding.severity > Severity::Low).collect();
    for finding in serious.iter().copied().chain(advice) {
        let stream = finding.stream.map(|stream| format!("{stream} ")).unwrap_or_default();
        notice(format!(
            "{stream}line {}: {} ({}): {}",
            finding.line_no, finding.rule, finding.severity, finding.message
        ));
    }
    if !serious.is_empty() && risk.findings_omitted > 0 {
        notice(format!("{} more findings, of any severity, are not listed", risk.findings_omitted));
    }
}
