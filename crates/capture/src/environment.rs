//! The child's environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use ttyward_envelope::Mode;

use crate::{Command, SpawnError};

/// Nobody is there to page, edit or answer, so whatever would wait for a person must not.
const NON_INTERACTIVE: &[(&str, &str)] = &[
    ("PAGER", "cat"),
    ("AWS_PAGER", "cat"),
    ("BAT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("PSQL_PAGER", "cat"),
    ("SYSTEMD_PAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    ("GIT_EDITOR", "false"),
    ("GIT_SEQUENCE_EDITOR", "false"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "never"),
];

/// The whole environment as `NAME=value` entries. `cwd` is the child's folder, if it is not ours.
pub(crate) fn entries(command: &Command, cwd: Option<&Path>) -> Result<Vec<OsString>, SpawnError> {
    if command.env.iter().any(|(name, _)| name.is_empty() || name.as_bytes().contains(&b'=')) {
        return Err(SpawnError::VariableName);
    }
    Ok(on_top_of(std::env::vars_os().collect(), command, cwd))
}

fn on_top_of(
    mut variables: BTreeMap<OsString, OsString>,
    command: &Command,
    cwd: Option<&Path>,
) -> Vec<OsString> {
    if command.mode == Mode::Pty {
        // What we inherited describes another terminal, and would win over this one's size.
        variables.remove(OsStr::new("COLUMNS"));
        variables.remove(OsStr::new("LINES"));
        variables.insert("TERM".into(), "xterm-256color".into());
    } else if !command.keep_env {
        variables.insert("NO_COLOR".into(), "1".into());
    }
    if !command.keep_env {
        variables.extend(NON_INTERACTIVE.iter().map(|&(name, value)| (name.into(), value.into())));
        variables.extend(cwd.map(|cwd| ("PWD".into(), cwd.into())));
    }
    variables.insert("TTYWARD_CHILD".into(), "1".into());
    variables.extend(command.env.iter().cloned());
    variables.into_iter().map(|(name, value)| [name, value].join("=".as_ref())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pty_inherits_nothing_about_our_terminal() {
        let ours = ["COLUMNS", "LINES", "TERM"].map(|name| (name.into(), "9".into()));
        let command = Command::new("true").mode(Mode::Pty).keep_env(true);
        let entries = on_top_of(ours.into(), &command, None);
        assert_eq!(entries, ["TERM=xterm-256color", "TTYWARD_CHILD=1"]);
    }
}
