//! The child's environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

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
    ("NO_COLOR", "1"),
];

/// The whole environment as `NAME=value` entries. `cwd` is the child's folder, if it is not ours.
pub(crate) fn entries(command: &Command, cwd: Option<&Path>) -> Result<Vec<OsString>, SpawnError> {
    if command.env.iter().any(|(name, _)| name.is_empty() || name.as_bytes().contains(&b'=')) {
        return Err(SpawnError::VariableName);
    }
    let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
    if !command.keep_env {
        variables.extend(NON_INTERACTIVE.iter().map(|&(name, value)| (name.into(), value.into())));
        variables.extend(cwd.map(|cwd| ("PWD".into(), cwd.into())));
    }
    variables.insert("TTYWARD_CHILD".into(), "1".into());
    variables.extend(command.env.iter().cloned());
    Ok(variables.into_iter().map(|(name, value)| [name, value].join("=".as_ref())).collect())
}
