//! The flags that fold routine lines.

use ttyward::Selection;

#[derive(clap::Args)]
pub(crate) struct BriefArgs {
    /// Fold passing tests, progress and repeats into counted markers. Data is left alone
    #[arg(long, overrides_with = "no_brief")]
    brief: bool,
    /// Fold nothing that fits, whatever the config says
    #[arg(long)]
    no_brief: bool,
}

impl BriefArgs {
    pub(crate) fn selection(&self) -> Selection {
        Selection::default().brief(self.brief)
    }

    /// What was asked for, if either flag was given.
    pub(crate) fn choice(&self) -> Option<bool> {
        (self.brief || self.no_brief).then_some(self.brief)
    }
}
