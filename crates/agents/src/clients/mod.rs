//! The agent clients. Each has one file, whose [`Dialect`] says all that we know of it.

mod claude;
mod codex;
mod gemini;

use std::path::{Path, PathBuf};

use serde_json::Value;
use ttyward::envelope::RawEntry;
use ttyward_host::folders;

use crate::transcript::Seen;

/// An agent client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Client {
    /// Claude Code.
    Claude,
    /// Codex CLI.
    Codex,
    /// Gemini CLI.
    Gemini,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    Tool,
    FailedTool,
    Prompt,
    TurnEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    Shell,
    Mcp,
    /// Its result repeats the file, which the model is not shown.
    Edit,
    Other,
}

/// How a hook can give the model other output than the tool's.
#[derive(Clone, Copy)]
pub(crate) enum Replacement {
    /// As JSON in the shape of the tool's response.
    InPlace,
    /// Only as the reason for a refusal, which looks like a failure. The function gives the text for
    /// a response.
    AsRefusal(fn(String) -> String),
}

/// A folder of transcripts under the client's own, and which files in it are such.
pub(crate) type TranscriptFolder = (&'static str, fn(&Path) -> bool);

pub(crate) struct Dialect {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) covered: &'static str,
    pub(crate) not_covered: &'static str,

    /// Its folder in a home or a project, and the variable that moves the user's.
    pub(crate) folder: &'static str,
    pub(crate) folder_variable: Option<&'static str>,
    pub(crate) settings_file: &'static str,
    /// The JSON of a handler, from the JSON of its command and a timeout in seconds.
    pub(crate) handler: fn(&Value, u32) -> String,

    pub(crate) events: &'static [(&'static str, Event)],
    /// A payload with this key comes from another client, which reads the same settings.
    pub(crate) foreign_key: Option<&'static str>,
    pub(crate) tool: fn(&str) -> Tool,
    /// The member of a tool's response that the model reads, unless it reads all.
    pub(crate) model_part: Option<&'static str>,
    /// Clients give a shell's exit code as text beside the child's own, so it is no more than a claim.
    pub(crate) claimed_exit_code: fn(&str) -> Option<&str>,
    pub(crate) replacement: Replacement,
    /// The `decision` with which the client gives the model a hook's `reason`.
    pub(crate) refusal: &'static str,

    pub(crate) transcript_folders: &'static [TranscriptFolder],
    /// The entries in a record of a transcript, or `None` if it is not this client's.
    pub(crate) entries: fn(&Value, &mut Seen) -> Option<Vec<RawEntry>>,
}

impl Client {
    /// Every client.
    pub const ALL: &[Self] = &[Self::Claude, Self::Codex, Self::Gemini];

    pub(crate) fn dialect(self) -> &'static Dialect {
        match self {
            Self::Claude => &claude::DIALECT,
            Self::Codex => &codex::DIALECT,
            Self::Gemini => &gemini::DIALECT,
        }
    }

    /// Its name on the command line, and as the recipient of messages.
    pub fn name(self) -> &'static str {
        self.dialect().name
    }

    /// What its makers call it.
    pub fn title(self) -> &'static str {
        self.dialect().title
    }

    /// What its hooks can replace.
    pub fn covered(self) -> &'static str {
        self.dialect().covered
    }

    /// What reaches the model as it is.
    pub fn not_covered(self) -> &'static str {
        self.dialect().not_covered
    }
}

impl Dialect {
    pub(crate) fn user_folder(&self) -> Option<PathBuf> {
        self.folder_variable.and_then(folders::named_by).or_else(|| folders::in_home(self.folder))
    }
}

/// Whether a file is JSON Lines, which may be compressed.
fn is_json_lines(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.ends_with(b".jsonl") || name.ends_with(b".jsonl.zst")
}
