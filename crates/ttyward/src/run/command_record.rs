//! How much of a command goes into its record.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use ttyward_capture::Command;
use ttyward_core::Redactions;
use ttyward_core::fields::masked_words;
use ttyward_envelope::CommandRecord;

use crate::Redactor;

/// The privacy policy for commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RecordCommand {
    /// The program, its arguments and its folder.
    #[default]
    Full,
    /// The program and its folder.
    Program,
    /// Nothing.
    None,
}

impl RecordCommand {
    pub(crate) fn record(
        self,
        command: &Command,
        redactor: Option<&Redactor>,
        counts: &mut Redactions,
    ) -> CommandRecord {
        let mut record = CommandRecord::default();
        let words = match self {
            Self::Full => usize::MAX,
            Self::Program => 1,
            Self::None => return record,
        };
        let mut masked = |words: &[&OsStr]| {
            masked_words(words.iter().map(|word| word.as_encoded_bytes()), redactor, counts)
        };
        let cwd = std::path::absolute(command.get_cwd().unwrap_or(Path::new("."))).ok();
        record.argv =
            masked(&command.argv().iter().take(words).map(OsString::as_os_str).collect::<Vec<_>>());
        record.executable = command.resolve().and_then(|path| masked(&[path.as_os_str()]).pop());
        record.cwd = cwd.and_then(|path| masked(&[path.as_os_str()]).pop());
        record
    }
}
