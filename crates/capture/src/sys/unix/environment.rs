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
    ("EDITOR", NO_EDITOR),
    ("VISUAL", NO_EDITOR),
    ("GIT_EDITOR", GIT_EDITOR),
    ("GIT_SEQUENCE_EDITOR", GIT_EDITOR),
    ("TTYWARD_NO_EDITOR", NO_EDITOR_NOTE),
    ("TTYWARD_GIT_EDITOR", GIT_EDITOR_SCRIPT),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    // Python holds back what it prints to a pipe, and that is lost if it is stopped.
    ("PYTHONUNBUFFERED", "1"),
];

/// An editor that fails with a note. Programs split this value in many ways, so its script has no
/// blank: it expands a variable that is never set, which makes the shell print the note and exit.
const NO_EDITOR: &str = "sh -c ${ttyward_has_no_editor?$TTYWARD_NO_EDITOR}";
const NO_EDITOR_NOTE: &str = "this command needs an editor, and nobody is here to use one; \
    give it the text by a flag or in a file, or name an editor with ttyward's --env";

/// Git names its editor in its errors, so the script is kept apart.
const GIT_EDITOR: &str = r#"sh -c "${TTYWARD_GIT_EDITOR:-exit 1}" editor"#;
/// It accepts a message that git has ready, and a plan that `--autosquash` has made.
const GIT_EDITOR_SCRIPT: &str = concat!(
    r#"case "$1" in "#,
    r#"*MSG) sed '/ >8 /,$d' "$1" | git stripspace --strip-comments | grep -Evq '^(Signed-off-by:.*)?$' && exit;; "#,
    r#"*rebase-todo) grep -Eq '^(f|fixup|s|squash) ' "$1" && exit;; "#,
    r#"esac; echo "ttyward: $TTYWARD_NO_EDITOR" >&2; exit 1"#,
);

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
