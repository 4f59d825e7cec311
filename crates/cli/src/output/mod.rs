//! The one way out of the program.
//!
//! A CI runner takes commands from what a step prints. [`Output`] knows which runner reads, and
//! each of its methods keeps outside text from spelling a command.

mod escaped;
mod live;
mod progress;
mod sink;

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use ttyward::envelope::Risk;
use ttyward::view::{CiCommands, CiService, rule_names};
use ttyward::{Inert, one_line};
use ttyward_host::streams::BlockingStream;

pub(crate) use self::escaped::Escaped;
pub(crate) use self::live::Live;
pub(crate) use self::progress::Progress;
use self::sink::Fence;
pub(crate) use self::sink::{SINKS, Sink};

pub(crate) const BUDGET_TOO_SMALL: &str =
    "text was omitted, and the budget is too small even for the marker";
const BUFFER: usize = 64 * 1024;

/// Standard output and standard error.
#[derive(Clone, Copy)]
pub(crate) struct Output {
    service: Option<CiService>,
}

impl Output {
    /// For the reader that the environment names.
    pub(crate) fn detect() -> Self {
        Self { service: sink::detect() }
    }

    /// For the reader that a flag names, if it was given.
    pub(crate) fn or_sink(self, sink: Option<Sink>) -> Self {
        sink.map_or(self, |sink| Self { service: sink.0 })
    }

    pub(crate) fn ci_service(self) -> Option<CiService> {
        self.service
    }

    pub(crate) fn is_terminal(self) -> bool {
        io::stdout().is_terminal()
    }

    /// Prints our own words, with whatever they name.
    pub(crate) fn text(self, text: impl Display) -> io::Result<()> {
        match self.service {
            Some(service) => print(CiCommands::of(service).disarm(&text.to_string())),
            None => print(text),
        }
    }

    /// Prints whole lines that quote untrusted text. GitHub has a fence, which leaves them unchanged.
    pub(crate) fn quoted(self, text: impl Display) -> io::Result<()> {
        self.quoted_with_findings(text, &Risk::default())
    }

    /// The same, and then has GitHub annotate the findings.
    pub(crate) fn quoted_with_findings(self, text: impl Display, risk: &Risk) -> io::Result<()> {
        let Some(fence) = self.fence()? else { return self.text(text) };
        print(text)?;
        fence.close(risk)
    }

    /// Prints commands of ours for GitHub's runner.
    pub(crate) fn github_commands(self, commands: impl Display) -> io::Result<()> {
        Self { service: self.service.filter(|&service| service != CiService::Github) }
            .text(commands)
    }

    pub(crate) fn json(self, value: &impl serde::Serialize) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER, self.json_stream()?);
        serde_json::to_writer(&mut out, value)?;
        writeln!(out)?;
        out.flush()
    }

    pub(crate) fn either(
        self,
        as_json: bool,
        value: &impl serde::Serialize,
        words: String,
    ) -> io::Result<()> {
        if as_json { self.json(value) } else { self.text(words) }
    }

    /// Standard output for JSON, which never spells any service's command.
    pub(crate) fn json_stream(self) -> io::Result<impl Write> {
        Ok(Escaped::json(BlockingStream::stdout()?))
    }

    /// Standard output with no defence, for bytes that must stay exact or that have their own.
    pub(crate) fn unguarded(self) -> io::Result<BlockingStream> {
        BlockingStream::stdout()
    }

    /// Tells the user something on stderr. It may quote outside text, so it goes through the line view.
    pub(crate) fn notice(self, message: impl AsRef<str>) {
        self.inert_notice(&one_line(message.as_ref()));
    }

    /// The same for a line that a view has written, whose markers must stay.
    pub(crate) fn inert_notice(self, message: &Inert) {
        let mut line = format!("ttyward: {message}\n");
        if let Some(service) = self.service {
            line = CiCommands::of(service).disarm(&line);
        }
        _ = BlockingStream::stderr().and_then(|mut stderr| stderr.write_all(line.as_bytes()));
    }

    /// Gives each finding above Low a line on stderr, and the advice on the encoding one.
    pub(crate) fn findings(self, risk: &Risk) {
        let advice =
            risk.findings.iter().find(|finding| finding.rule == rule_names::INVALID_ENCODING);
        let serious: Vec<_> =
            risk.findings.iter().filter(|finding| finding.severity.is_serious()).collect();
        for finding in serious.iter().copied().chain(advice) {
            let stream = finding.stream.map(|stream| format!("{stream} ")).unwrap_or_default();
            self.notice(format!(
                "{stream}line {}: {} ({}): {}",
                finding.line_no, finding.rule, finding.severity, finding.message
            ));
        }
        if !serious.is_empty() && risk.findings_omitted > 0 {
            let count = risk.findings_omitted;
            self.notice(format!("{count} more findings, of any severity, are not listed"));
        }
    }

    fn fence(self) -> io::Result<Option<Fence>> {
        (self.service == Some(CiService::Github)).then(Fence::open).transpose()
    }
}

fn print(text: impl Display) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER, BlockingStream::stdout()?);
    write!(out, "{text}")?;
    out.flush()
}

/// The exit code of a check. A closed stdout must not turn one that failed into a pass.
pub(crate) fn verdict(has_passed: bool, printed: io::Result<()>) -> anyhow::Result<ExitCode> {
    match printed {
        Err(error) if has_passed || error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::from(u8::from(!has_passed))),
    }
}

pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
