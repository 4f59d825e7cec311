//! `ttyward setup`.

use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use ttyward::one_line;
use ttyward_agents::{Change, Changes, Client, Setup, SetupError, is_in_cache};

use crate::args::choices::{clients, named_or_installed};
use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ttyward setup\n  ttyward setup claude --project --dry-run")]
pub(crate) struct SetupArgs {
    /// The clients [default: each that is installed]
    #[arg(value_parser = clients(), ignore_case = true, value_name = "CLIENT")]
    clients: Vec<Client>,
    /// Edit the settings in the working folder, in place of your own
    #[arg(long)]
    project: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what `setup` added, and put back what it replaced
    #[arg(long)]
    undo: bool,
}

pub(crate) fn setup(args: &SetupArgs, context: &Context) -> anyhow::Result<ExitCode> {
    let project = args.project.then(std::env::current_dir).transpose()?;
    let program = Setup::own_path().context("cannot find this program")?;
    // A client may have been removed since it was set up.
    let undoes_all = args.undo && args.clients.is_empty();
    let clients =
        if undoes_all { Client::ALL.to_vec() } else { named_or_installed(&args.clients)? };
    let change = |client| -> Result<Changes, SetupError> {
        let setup = Setup::new(client, project.as_deref(), &program, context.config.store.clone())?;
        let changes = if args.undo { setup.undo() } else { setup.install() }?;
        if !args.dry_run {
            changes.apply()?;
        }
        Ok(changes)
    };
    let (mut text, mut failures, mut has_changed) = (String::new(), Vec::new(), false);
    for client in clients {
        match change(client) {
            Ok(changes) if undoes_all && changes.files().next().is_none() => {}
            Ok(changes) => {
                has_changed |= changes.files().next().is_some();
                text += &describe(client, &changes, args);
            }
            Err(error) => failures.push(format!("{} was not finished: {error}", client.title())),
        }
    }
    if !args.undo && !text.is_empty() {
        text += match context.config.guard {
            None => {
                "The guard is on, in mode `ask`: a call whose target only an outsider's text supplied waits \
                     for you.\nTo change that, set `mode` under [guard] in ttyward's config.\n"
            }
            Some(_) => "The guard keeps the mode that your config gives it.\n",
        };
        if context.config.numbers_secrets.is_none() {
            text += "Equal secrets now get equal numbers in their markers. `number = false` under [redact] turns that off.\n";
        }
    }
    if has_changed && !args.dry_run {
        text += "Restart the clients that are running.";
        text += if args.undo { "\n" } else { " `ttyward doctor` tries each path.\n" };
    } else if text.is_empty() && failures.is_empty() {
        text += "Nothing is set up.\n";
    }
    context.output.text(text)?;
    if !args.undo && is_in_cache(&program) {
        context.output.notice(format!(
            "warning: the settings name {}, which lies in a cache that may be emptied; install \
             ttyward, as with `npm install --global` or `uv tool install`, and run `setup` again",
            program.display()
        ));
    }
    ensure!(failures.is_empty(), "{}", failures.join("; "));
    Ok(ExitCode::SUCCESS)
}

fn describe(client: Client, changes: &Changes, args: &SetupArgs) -> String {
    let mut text = format!("{} ({})\n", client.name(), client.title());
    for (path, change) in changes.files() {
        let (would, did) = match change {
            Change::Create => ("would create", "created"),
            Change::Remove => ("would remove", "removed"),
            _ => ("would change", "changed"),
        };
        let path = one_line(path.as_os_str().as_encoded_bytes());
        text += &format!("  {} {path}\n", if args.dry_run { would } else { did });
    }
    if changes.files().next().is_none() {
        text += if args.undo { "  nothing to undo\n" } else { "  already set up\n" };
    }
    text.extend(changes.gaps().iter().map(|gap| format!("  not covered: {gap}\n")));
    text
}
