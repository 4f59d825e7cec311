//! The scripts that hand a client's shell to `ttyward shell`. If the binary is gone, each of them
//! runs the shell as it would have been run.

use std::path::Path;
use std::process::{Command, Stdio};

use ttyward_host::folders;

use super::{INSTRUCTIONS, Part, Plan, SetupError};

/// The script for bash's variable of this name.
pub(crate) const BASH_ENV: &str = "ttyward-env.bash";
/// The script for a client that has a setting for its shell, and knows a shell by its name.
pub(crate) const STAND_IN: &str = "bash";
const HEADING: &str = "# Written by `ttyward setup`, and removed by `ttyward setup --undo`.";

/// The variables that we set for a client's shell, each with the user's own value.
type Variables<'a> = &'a [(&'a str, Option<String>)];

impl Plan {
    /// A script whose `choice` is shell code that sets its arguments to the real command.
    pub(crate) fn shell_script(&mut self, name: &str, choice: &str) -> Result<(), SetupError> {
        let (has_binary, wrap) = self.wrapping();
        let text = format!(
            "#!{} -p\n{HEADING}\n{choice}\n[[ {has_binary} ]] && {wrap} \"$@\"\nexec \"$@\"\n",
            bash()
        );
        self.script(name, &text)
    }

    /// A script that is run in place of a shell: the user's `own`, or else the client's default.
    pub(crate) fn stand_in(
        &mut self,
        own: Option<String>,
        default_is_users: bool,
    ) -> Result<(), SetupError> {
        let choice = match own {
            Some(own) => match own.strip_prefix("~/") {
                Some(in_home) => format!("set -- ~/{} \"$@\"", quote(in_home)),
                None => format!("set -- {} \"$@\"", quote(&own)),
            },
            None if default_is_users => user_shell_if("$SHELL", "\"$@\""),
            None => "set -- \"$BASH\" \"$@\"".to_owned(),
        };
        // With no `-c`, it is a terminal for a person.
        let choice = format!("{choice}\n[[ $# -gt 2 && ${{*: -2:1}} == -*c ]] || exec \"$@\"");
        self.shell_script(STAND_IN, &choice)
    }

    /// The file that bash reads first. `is_tool` is a test that picks the shells to wrap. The first
    /// of the variables is BASH_ENV.
    pub(crate) fn bash_start_up(
        &mut self,
        is_tool: &str,
        variables: Variables<'_>,
    ) -> Result<(), SetupError> {
        let ((has_binary, wrap), restore) = (self.wrapping(), restore(variables));
        let own = variables.first().and_then(|(_, own)| own.as_deref());
        let read_own = own.map(|own| format!("[[ ! -r {0} ]] || . {0}\n", quote(own)));
        let text = format!(
            r#"{HEADING}
if [[ ${{BASH_EXECUTION_STRING-}} && $# == 0 && {is_tool} && {has_binary} ]]; then
  {restore}
  shopt -q login_shell && {wrap} "$BASH" -l -c "$BASH_EXECUTION_STRING"
  {wrap} "$BASH" -c "$BASH_EXECUTION_STRING"
fi
{}"#,
            read_own.unwrap_or_default()
        );
        self.script(BASH_ENV, &text)
    }

    /// The same for zsh, which looks for it in ZDOTDIR.
    pub(crate) fn zsh_start_up(
        &mut self,
        is_tool: &str,
        variables: Variables<'_>,
    ) -> Result<(), SetupError> {
        let ((has_binary, wrap), restore) = (self.wrapping(), restore(variables));
        let text = format!(
            r#"{HEADING}
if [[ {is_tool} ]]; then
  {restore}
  if [[ -n $ZSH_EXECUTION_STRING && $# == 0 && {has_binary} ]]; then
    [[ -o login ]] && {wrap} "$ZSH_ARGZERO" -l -c "$ZSH_EXECUTION_STRING"
    {wrap} "$ZSH_ARGZERO" -c "$ZSH_EXECUTION_STRING"
  fi
  [[ ! -r ${{ZDOTDIR:-$HOME}}/.zshenv ]] || . "${{ZDOTDIR:-$HOME}}/.zshenv"
fi
"#
        );
        self.script(".zshenv", &text)
    }

    /// A function of the user's shell that starts the client with BASH_ENV. One of their own stays.
    pub(crate) fn launcher(&mut self) -> Result<(), SetupError> {
        let name = self.place.client.name();
        let script = quote(&self.place.scripts.join(BASH_ENV).to_string_lossy());
        let function = format!(
            "typeset -f {name} >/dev/null || function {name} {{ BASH_ENV={script} command {name} \"$@\"; }}\n"
        );
        let home = folders::named_by("HOME").ok_or(SetupError::NoHome)?;
        let zsh_folder = folders::named_by("ZDOTDIR").unwrap_or_else(|| home.clone());
        let uses_zsh = folders::named_by("SHELL").is_some_and(|shell| shell.ends_with("zsh"));
        for (file, is_used) in
            [(home.join(".bashrc"), !uses_zsh), (zsh_folder.join(".zshrc"), uses_zsh)]
        {
            if is_used || file.exists() {
                self.block(Part::Wrapper, &file, &function)?;
            }
        }
        Ok(())
    }

    /// Tells the model of `show`, in a file of instructions that is the user's.
    pub(crate) fn instructions(&mut self, path: &Path) -> Result<(), SetupError> {
        self.block(Part::Instructions, path, INSTRUCTIONS)
    }

    /// A test for the binary, and the start of the command that hands over to it.
    fn wrapping(&self) -> (String, String) {
        let (program, client) = (quote(&self.program), self.place.client.name());
        (format!("-x {program}"), format!("exec {program} shell {client} --"))
    }
}

/// Shell code that puts the user's shell before `arguments` if `test` holds and it is one that
/// clients use, and else bash.
pub(crate) fn user_shell_if(test: &str, arguments: &str) -> String {
    format!(
        r#"if [[ {test} && ( $SHELL == */bash || $SHELL == */zsh ) ]]; then
  set -- "$SHELL" {arguments}
else
  set -- "$BASH" {arguments}
fi"#
    )
}

/// One word of shell. A NUL, which no word can hold, is left out.
pub(crate) fn quote(text: &str) -> String {
    shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned()
}

/// Runs `script` as a client does that has BASH_ENV set.
pub(crate) fn bash_with_start_up(scripts: &Path, script: &str) -> Command {
    let mut command = Command::new(bash());
    command.args(["-c", script]).env("BASH_ENV", scripts.join(BASH_ENV)).stdin(Stdio::null());
    command
}

/// Runs `line` as a client does that has our script for its shell.
pub(crate) fn stand_in_with(scripts: &Path, line: &str) -> Command {
    let mut command = Command::new(scripts.join(STAND_IN));
    command.args(["-c", line]);
    command
}

fn bash() -> String {
    let usual = Path::new("/bin/bash");
    let other = (!usual.exists()).then(|| folders::on_path("bash")).flatten();
    other.as_deref().unwrap_or(usual).to_string_lossy().into_owned()
}

fn restore(variables: Variables<'_>) -> String {
    let statements = variables.iter().map(|(name, own)| match own {
        Some(own) => format!("export {name}={}", quote(own)),
        None => format!("unset {name}"),
    });
    Vec::from_iter(statements).join("; ")
}
