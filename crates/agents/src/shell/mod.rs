//! Stands in for the shell of a client.

mod own;
mod receipt;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use ttyward::guard::{Call, GuardMode, SavedMemory};
use ttyward::store::Settings;
use ttyward::{Config, Rules, ShellWrapper, WrapError, Wrapped, one_line};

pub(crate) use self::own::{is_this_binary, prints_only_ours};
pub(crate) use self::receipt::ran_under_wrapper;
use crate::Client;
use crate::setup::{MISSED, Place, quote};

/// What a client wants of a shell.
pub(crate) enum ShellCall {
    /// To run this line of its agent's.
    Tool(String),
    /// The same by its look, but the line cannot be found in it.
    Unfamiliar,
    /// To run a hook, a server or something else whose output no model reads.
    Other,
}

/// The wrapper as one client needs it. It is for a program whose one job it is.
#[derive(Clone, Debug)]
pub struct AgentShell {
    client: Client,
    wrapper: ShellWrapper,
    store: Option<Settings>,
    is_guarded: bool,
}

impl AgentShell {
    /// Masks, scans and stores as `config` says. With none, it has the built-in rules and no store,
    /// which without the user's rules and retention could keep or lose too much.
    pub fn new(client: Client, config: Option<Config>) -> Self {
        let has_store = config.is_some();
        let Config { redactor, numbers_secrets, scanner, store, guard, .. } =
            config.unwrap_or_default();
        let redactor = redactor.numbered(numbers_secrets != Some(false));
        let shell = &client.dialect().shell;
        let rules = Rules::new(redactor.environment(std::env::vars_os()), scanner);
        let mut wrapper = ShellWrapper::new(rules).limits(shell.limit, shell.log_limit);
        if let Ok(path) = std::env::current_exe()
            && !is_this_binary("ttyward")
        {
            wrapper = wrapper.own_name(one_line(quote(&path.to_string_lossy())).to_string());
        }
        if has_store {
            wrapper = wrapper.store(store.clone());
        }
        Self {
            client,
            wrapper,
            store: has_store.then_some(store),
            is_guarded: guard != Some(GuardMode::Off),
        }
    }

    /// Runs `program`, whose last argument is the client's script, and writes its cleaned output.
    /// If that is no call of a tool, or cannot be wrapped, this process becomes `program`.
    pub fn run(
        &self,
        program: &OsString,
        arguments: &[OsString],
        out: impl Write,
    ) -> Result<Wrapped, WrapError> {
        let command = || {
            let mut command = Command::new(program);
            command.args(arguments);
            command
        };
        let script = arguments.last().map(|script| script.to_string_lossy()).unwrap_or_default();
        let wrapped = match (self.client.dialect().shell.recognise)(&script) {
            ShellCall::Tool(line) if prints_only_ours(&line) => {
                self.wrapper.run_own(command(), out)
            }
            ShellCall::Tool(line) => {
                let temporary = exported_temporary(&script).unwrap_or_else(std::env::temp_dir);
                receipt::leave(&line, self.store.as_ref(), &temporary);
                let mut out = Copying { out, copy: Vec::new() };
                let wrapped =
                    self.wrapper.clone().temporary(temporary).run(command(), &line, &mut out);
                self.tell_guard(&line, &out.copy);
                wrapped
            }
            ShellCall::Unfamiliar => {
                let here = std::env::current_dir().unwrap_or_default();
                note_missed(self.client, &here, "the client's script is no longer recognised");
                self.wrapper.run(command(), &script, out)
            }
            ShellCall::Other => return Err(WrapError::NotStarted(command().exec())),
        };
        match wrapped {
            Err(WrapError::NotStarted(_)) => Err(WrapError::NotStarted(command().exec())),
            ended => ended,
        }
    }

    /// Some clients call no hook for what a command printed while it ran. Only text with an address
    /// or an advice to install can matter, and most has none.
    fn tell_guard(&self, line: &str, given: &[u8]) {
        let text = String::from_utf8_lossy(given);
        let may_matter =
            ["://", "@", "install", "npx", " add "].iter().any(|sign| text.contains(sign));
        let Some(store) = self.store.as_ref().filter(|_| self.is_guarded && may_matter) else {
            return;
        };
        let call = Call::new("the shell", serde_json::json!({"command": line}));
        let saved = SavedMemory::of_shell(store, &std::env::current_dir().unwrap_or_default());
        _ = saved.and_then(|saved| saved.update(|memory| memory.note_result(&call, &text.into())));
    }

    /// Cleans what background jobs print after their shell has ended.
    pub fn clean_rest(&self, mut rest: impl io::Read, out: impl Write) -> io::Result<()> {
        let mut writer = self.wrapper.for_rest().writer(out);
        io::copy(&mut rest, &mut writer)?;
        writer.finish().map(drop)
    }
}

/// A writer that keeps the start of what it is given.
struct Copying<W> {
    out: W,
    copy: Vec<u8>,
}

impl<W: Write> Write for Copying<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const MOST: usize = 256 << 10;
        let written = self.out.write(bytes)?;
        self.copy.extend(bytes[..written].iter().take(MOST - self.copy.len()));
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A sandbox's one writable folder for temporary files may be named only in the client's script.
fn exported_temporary(script: &str) -> Option<PathBuf> {
    let (_, rest) = script.split_once(" && export TMPDIR=")?;
    Some(PathBuf::from(shlex::Shlex::new(rest).next()?)).filter(|folder| folder.is_absolute())
}

/// Tells `doctor` why the wrapper did not work as it should.
pub(crate) fn note_missed(client: Client, folder: &Path, why: &str) {
    if let Some(place) = Place::in_force(client, folder).next() {
        let day = jiff::Timestamp::now().strftime("%Y-%m-%d");
        place.leave_note(MISSED, &format!("on {day}, {why}"));
    }
}
