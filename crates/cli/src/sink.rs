//! Keeps output from giving commands to the CI runner that reads it.

use std::io;

use ttyward::{Severity, envelope::Risk};

use crate::print;

pub(crate) const SINKS: &[(&str, Sink, &str)] = &[
    ("github", Sink::Github, "Fence the output, so that it cannot issue workflow commands"),
    ("none", Sink::None, "Print it as it is"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sink {
    Github,
    None,
}

/// While it stands, GitHub's runner reads no command on stdout.
pub(crate) struct Fence(Option<String>);

impl Sink {
    pub(crate) fn detect() -> Self {
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| !value.is_empty()) {
            Self::Github
        } else {
            Self::None
        }
    }

    pub(crate) fn fence(self) -> io::Result<Fence> {
        if self == Self::None {
            return Ok(Fence(None));
        }
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let token = format!("{:032x}", u128::from_le_bytes(random));
        print::text(format_args!("::stop-commands::{token}\n"))?;
        Ok(Fence(Some(token)))
    }
}

impl Fence {
    /// Ends it, after text that ends its line, and annotates the findings above Low.
    pub(crate) fn close(self, risk: &Risk) -> io::Result<()> {
        let Some(token) = self.0 else { return Ok(()) };
        let warnings: String = risk
            .findings
            .iter()
            .filter(|finding| finding.severity > Severity::Low)
            .map(ttyward_report::github_warning)
            .collect();
        print::text(format_args!("::{token}::\n{warnings}"))
    }
}

/// Prints lines that quote untrusted text.
pub(crate) fn quoting(text: impl std::fmt::Display) -> io::Result<()> {
    let fence = Sink::detect().fence()?;
    print::text(text)?;
    fence.close(&Risk::default())
}
