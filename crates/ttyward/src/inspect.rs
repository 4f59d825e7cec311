//! A stream's text beside all that it withheld.

use std::io::{self, Read};

use ttyward_envelope::Risk;
use ttyward_view::{Keeper, Kept, Options, Removed};

use crate::pipeline::{Pipeline, Stages};
use crate::{Redactor, Revealed};

/// How much of the text is kept.
const RETAIN: usize = 32 << 20;

/// A stream's text, and what a view withheld from it.
///
/// The withheld text is inert and masked, but it is what someone wanted a person not to see. It is
/// for an operator, or for a caller that holds the raw bytes already.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inspection {
    /// The cleaned text, up to 32 MiB.
    pub text: Kept,
    /// What was withheld.
    pub revealed: Revealed,
    /// What was removed or replaced.
    pub removed: Removed,
    /// What was suspect.
    pub risk: Risk,
    /// How many bytes were read.
    pub bytes: u64,
}

impl Inspection {
    /// Reads `input` to its end, in the readable or the screen view.
    pub fn of(mut input: impl Read, options: &Options, redactor: &Redactor) -> io::Result<Self> {
        let mut pipeline = Pipeline::new(&Stages {
            options: options.clone(),
            redactor: Some(redactor.clone()),
            reveal: true,
            ..Stages::default()
        });
        let (mut keeper, mut piece, mut bytes) = (Keeper::new(RETAIN), Vec::new(), 0);
        while input.by_ref().take(1 << 16).read_to_end(&mut piece)? > 0 {
            bytes += piece.len() as u64;
            pipeline.feed(&piece, &mut |text| keeper.push(text));
            piece.clear();
        }
        let summary = pipeline.finish(&mut |text| keeper.push(text));
        Ok(Self {
            text: keeper.finish(),
            revealed: summary.revealed,
            removed: summary.record.removed,
            risk: (&summary.view_findings).into(),
            bytes,
        })
    }
}
