//! How much of a command goes into its record.

use std::ffi::OsStr;
use std::path::Path;

use ttyward_capture::Command;
use ttyward_envelope::CommandRecord;
use ttyward_view::one_line;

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
    pub(crate) fn record(self, command: &Command) -> CommandRecord {
        let mut record = CommandRecord::default();
        let words = match self {
            Self::Full => usize::MAX,
            Self::Program => 1,
            Self::None => return record,
        };
        let field = |word: &OsStr| one_line(word.as_encoded_bytes());
        let cwd = std::path::absolute(command.get_cwd().unwrap_or(Path::new("."))).ok();
        record.argv = command.argv().iter().take(words).map(|word| field(word)).collect();
        record.executable = command.resolve().map(|path| field(path.as_os_str()));
        record.cwd = cwd.map(|path| field(path.as_os_str()));
        record
    }
}
