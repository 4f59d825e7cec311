//! Which CI runner reads the output, and GitHub's way to stop reading commands.

use std::io;

use ttyward::envelope::Risk;
use ttyward::view::CiService;

use super::print;

/// The reader that `--sink` names.
#[derive(Clone, Copy)]
pub(crate) struct Sink(pub(super) Option<CiService>);

pub(crate) const SINKS: &[(&str, Sink, &str)] = &[
    ("github", Sink(Some(CiService::Github)), "GitHub Actions"),
    ("azure", Sink(Some(CiService::Azure)), "Azure Pipelines"),
    ("teamcity", Sink(Some(CiService::TeamCity)), "TeamCity"),
    ("none", Sink(None), "Print it as it is"),
];

const VARIABLES: [(&str, CiService); 3] = [
    ("GITHUB_ACTIONS", CiService::Github),
    ("TF_BUILD", CiService::Azure),
    ("TEAMCITY_VERSION", CiService::TeamCity),
];

pub(super) fn detect() -> Option<CiService> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    VARIABLES.into_iter().find(|(name, _)| is_set(name)).map(|(_, service)| service)
}

/// While it stands, GitHub's runner reads no command on stdout.
pub(super) struct Fence {
    token: String,
}

impl Fence {
    pub(super) fn open() -> io::Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let token = hex::encode(random);
        print(format_args!("::stop-commands::{token}\n"))?;
        Ok(Self { token })
    }

    /// Ends it, after text that ends its line, and annotates the findings above Low.
    pub(super) fn close(self, risk: &Risk) -> io::Result<()> {
        let serious = risk.findings.iter().filter(|finding| finding.severity.is_serious());
        let warnings = ttyward_report::github_warnings(serious);
        print(format_args!("::{}::\n{warnings}", self.token))
    }
}
