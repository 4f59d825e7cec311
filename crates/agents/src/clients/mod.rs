//! The agent clients. Each has one file, whose [`Dialect`] says all that we know of it.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use ttyward::envelope::RawEntry;
use ttyward_host::folders;

use crate::SetupError;
use crate::doctor::Check;
use crate::setup::{Part, Place, Plan};
use crate::shell::ShellCall;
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
    /// opencode.
    Opencode,
    /// GitHub Copilot CLI.
    Copilot,
    /// pi.
    Pi,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    Tool,
    FailedTool,
    Prompt,
    TurnEnd,
    BeforeTool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    /// It runs a command, or reads what the client has saved of one.
    Shell,
    Mcp,
    /// It reads files, which the model may write back.
    Read,
    /// Its result repeats the file, which the model is not shown.
    Edit,
    Other,
}

/// How a hook can give the model other output than the tool's.
#[derive(Clone, Copy)]
pub(crate) enum Replacement {
    /// As JSON in the shape of the tool's response.
    InPlace,
    /// Only as the reason for a refusal, which looks like a failure.
    AsRefusal {
        text_of: fn(&Value) -> String,
        /// How many bytes of it are given. The client's own limit does not apply to a reason.
        budget: usize,
    },
}

/// The file that makes a client call our hook.
pub(crate) enum HookFile {
    /// Settings that hold other things too. The function gives the JSON of a handler, from the JSON
    /// of its command and a timeout in seconds.
    Shared(fn(&Value, u32) -> String),
    /// A file that is all ours: its text for a command line, and the command line in such a text.
    Own { text: fn(&str) -> String, command: fn(&str) -> Option<String> },
}

/// What a hook can say of a call that is about to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Permission {
    AskOrDeny,
    /// After "ask" it would run the call, or has no way to ask.
    Deny,
    /// It would hang on "ask", and takes a denial as a `decision`.
    DenyAsDecision,
}

/// How a hook's payload and reply are laid out.
pub(crate) enum Protocol {
    /// Claude Code's, which most others follow.
    Common,
    /// With names of its own, no name of the event, and a reply that is not nested.
    Flat {
        /// Each common name, and what this client calls it.
        names: &'static [(&'static str, &'static str)],
        /// Each event, after a member that only its payload has.
        events: &'static [(&'static str, &'static str)],
    },
}

impl Protocol {
    /// What the client calls a member of the common payload.
    pub(crate) fn name_of<'a>(&self, common: &'a str) -> &'a str {
        let Self::Flat { names, .. } = self else { return common };
        names.iter().find(|(known, _)| *known == common).map_or(common, |(_, own)| own)
    }
}

/// What the wrapper needs to know of a client's shell.
pub(crate) struct Shell {
    /// How many bytes the client passes on uncut, less a margin.
    pub(crate) limit: usize,
    /// How many of those a log is given.
    pub(crate) log_limit: usize,
    /// What the script of a shell is. It may look at this process and its environment.
    pub(crate) recognise: fn(&str) -> ShellCall,
    /// A line of shell as the client would start it, with our scripts in the given folder.
    pub(crate) imitate: fn(&Path, &str) -> Command,
}

/// A folder of transcripts, and which files in it are such.
pub(crate) type TranscriptFolder = (&'static str, fn(&Path) -> bool);

pub(crate) struct Dialect {
    /// It is also the name of its program.
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    /// What the hooks alone cover.
    pub(crate) covered: &'static str,
    pub(crate) not_covered: &'static str,
    /// What stays open with the wrapper and the hooks.
    pub(crate) gaps: &'static [(Part, &'static str)],

    pub(crate) user_folder: fn() -> Option<PathBuf>,
    pub(crate) project_folder: &'static str,
    pub(crate) allows_comments: bool,
    /// The path of the hooks' file in either folder.
    pub(crate) hook_path: &'static str,
    pub(crate) hook_file: HookFile,
    /// Puts the wrapper in its path, and tells the model of it.
    pub(crate) set_up: fn(&mut Plan) -> Result<(), SetupError>,
    /// What in its settings defeats ours, for a client that is started in the given folder.
    pub(crate) obstacles: fn(&Place, &Path) -> Vec<Check>,
    pub(crate) shell: Shell,

    pub(crate) protocol: Protocol,
    /// The first is the one after a tool.
    pub(crate) events: &'static [(&'static str, Event)],
    /// The event before a tool, in which the guard runs.
    pub(crate) guard_event: &'static str,
    pub(crate) permission: Permission,
    /// A payload with this key comes from another client, which reads the same settings.
    pub(crate) foreign_key: Option<&'static str>,
    pub(crate) tool: fn(&str) -> Tool,
    /// Whether a path is where the client saves a tool's output.
    pub(crate) is_saved_output: fn(&str) -> bool,
    /// The member of a tool's response that the model reads, unless it reads all.
    pub(crate) model_part: Option<&'static str>,
    /// Clients give a shell's exit code as text beside the child's own, so it is no more than a claim.
    pub(crate) claimed_exit_code: fn(&str) -> Option<&str>,
    pub(crate) replacement: Replacement,
    /// The `decision` with which the client gives the model a hook's `reason`.
    pub(crate) refusal: &'static str,
    /// Where in a prompt the text begins that the client put there, and that the user did not type.
    pub(crate) inlined_from: fn(&str) -> Option<usize>,

    pub(crate) transcript_root: fn() -> Option<PathBuf>,
    pub(crate) transcript_folders: &'static [TranscriptFolder],
    /// The name of an SQLite file of transcripts, and a query for each session's id and records.
    pub(crate) database: Option<(&'static str, &'static str)>,
    /// The entries in a record of a transcript, or `None` if it is not this client's.
    pub(crate) entries: fn(&Value, &mut Seen) -> Option<Vec<RawEntry>>,
}

impl Client {
    /// Every client.
    pub const ALL: &[Self] =
        &[Self::Claude, Self::Codex, Self::Gemini, Self::Opencode, Self::Copilot, Self::Pi];

    pub(crate) fn dialect(self) -> &'static Dialect {
        match self {
            Self::Claude => &claude::DIALECT,
            Self::Codex => &codex::DIALECT,
            Self::Gemini => &gemini::DIALECT,
            Self::Opencode => &opencode::DIALECT,
            Self::Copilot => &copilot::DIALECT,
            Self::Pi => &pi::DIALECT,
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

    /// Whether its program is on `PATH`, or the user has its folder of settings.
    pub fn is_installed(self) -> bool {
        folders::on_path(self.name()).is_some()
            || (self.dialect().user_folder)().is_some_and(|folder| folder.is_dir())
    }
}

impl Dialect {
    /// Each event that we handle, the guard's too.
    pub(crate) fn all_events(&self) -> impl Iterator<Item = (&'static str, Event)> {
        self.events.iter().copied().chain([(self.guard_event, Event::BeforeTool)])
    }
}

/// The folder that `variable` names, or else this one in the home folder.
fn folder_or_home(variable: &str, in_home: &str) -> Option<PathBuf> {
    folders::named_by(variable).or_else(|| folders::in_home(in_home))
}

/// Whether a file is JSON Lines, which may be compressed.
fn is_json_lines(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.ends_with(b".jsonl") || name.ends_with(b".jsonl.zst")
}
