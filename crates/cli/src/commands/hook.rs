//! `ttyward hook`.

use std::io;
use std::process::ExitCode;

use anyhow::Context as _;
use ttyward::{Inert, Scanner, one_line};
use ttyward_agents::{Client, Hook, HookSettings, Setup};

use crate::args::choices::clients;
use crate::context::Context;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum HookCommand {
    /// Add ttyward's hooks to a client's settings
    #[command(after_help = "Example:\n  ttyward hook install claude --project")]
    Install {
        #[command(flatten)]
        target: Target,
        /// Say what would be added, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Remove ttyward's hooks from a client's settings
    Uninstall(Target),
    /// Say where hooks are installed, and what they cover
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Answer one hook call on standard input; the client runs this
    Run {
        /// The client that calls
        #[arg(value_parser = clients(), ignore_case = true)]
        client: Client,
        /// Deliver the messages for this name [default: the client's]
        #[arg(long = "as", value_name = "NAME")]
        name: Option<String>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The client
    #[arg(value_parser = clients(), ignore_case = true)]
    client: Client,
    /// Edit the settings in the working folder, in place of your own
    #[arg(long)]
    project: bool,
}

pub(crate) fn hook(command: &HookCommand, context: &Context) -> anyhow::Result<ExitCode> {
    let output = context.output;
    match command {
        HookCommand::Run { client, name } => {
            let hook = match &context.config_error {
                None => Hook::configured(*client, context.config.clone()),
                // Without the user's rules and retention, the store could keep or lose too much.
                Some(error) => Hook::new(*client, context.redactor(&[]), Scanner::default())
                    .notice(format!("using built-in rules, and recording nothing: {error}")),
            };
            let hook = hook.recipient(name.clone().unwrap_or_else(|| client.name().to_owned()));
            hook.run(io::stdin().lock(), &mut output.json_stream()?)?;
        }
        HookCommand::Install { target, dry_run } => install(target, *dry_run, output)?,
        HookCommand::Uninstall(target) => {
            let (mut settings, path) = target.load()?;
            settings.uninstall();
            settings.save().with_context(|| path.clone())?;
            let did = if settings.is_changed() { "removed the hooks from" } else { "no hooks in" };
            output.text(format_args!("{did} {path}\n"))?;
        }
        HookCommand::Status { json } => status(*json, output)?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Target {
    fn load(&self) -> anyhow::Result<(HookSettings, Inert)> {
        let project = self.project.then(std::env::current_dir).transpose()?;
        let path = HookSettings::path(self.client, project.as_deref())
            .context("HOME is not set to an absolute path")?;
        let shown = one_line(path.as_os_str().as_encoded_bytes());
        Ok((HookSettings::load(self.client, &path).with_context(|| shown.clone())?, shown))
    }
}

fn install(target: &Target, dry_run: bool, output: Output) -> anyhow::Result<()> {
    let (mut settings, path) = target.load()?;
    let program = Setup::own_path().context("cannot find this program")?;
    let program = program.to_str().context("the path of this program is not UTF-8")?;
    settings.install(program).with_context(|| path.clone())?;
    if !dry_run {
        settings.save().with_context(|| path.clone())?;
    }
    let did = match (settings.is_changed(), dry_run) {
        (false, _) => "already installed",
        (true, true) => "would install",
        (true, false) => "installed",
    };
    let events: Vec<_> = settings.events().into_iter().map(|(event, _)| event).collect();
    Ok(output.text(format_args!(
        "{did} in {path}\n  runs: {} hook run {}\n  on: {}\n{}",
        one_line(program),
        target.client.name(),
        events.join(", "),
        coverage(target.client)
    ))?)
}

fn coverage(client: Client) -> String {
    format!("  covered: {}\n  not covered: {}\n", client.covered(), client.not_covered())
}

/// How the hooks stand in one settings file.
#[derive(serde::Serialize)]
struct Installation {
    client: &'static str,
    scope: &'static str,
    state: State,
    path: Option<Inert>,
    missing_events: Vec<&'static str>,
    error: Option<Inert>,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Installed,
    PartlyInstalled,
    NotInstalled,
    Unknown,
}

impl Installation {
    fn of(target: &Target) -> Self {
        let (events, path, error) = match target.load() {
            Ok((settings, path)) => (settings.events(), Some(path), None),
            Err(error) => (Vec::new(), None, Some(one_line(format!("{error:#}")))),
        };
        let missing_events: Vec<_> =
            events.iter().filter(|(_, has)| !has).map(|(event, _)| *event).collect();
        let state = match missing_events.len() {
            _ if error.is_some() => State::Unknown,
            0 => State::Installed,
            all if all == events.len() => State::NotInstalled,
            _ => State::PartlyInstalled,
        };
        let scope = if target.project { "project" } else { "user" };
        Self { client: target.client.name(), scope, state, path, missing_events, error }
    }

    fn line(&self) -> String {
        let [path, error] = [&self.path, &self.error].map(|it| it.as_deref().unwrap_or_default());
        let state = match self.state {
            State::Installed => format!("installed in {path}"),
            State::PartlyInstalled => {
                format!("partly installed in {path}, without {}", self.missing_events.join(", "))
            }
            State::NotInstalled => format!("not installed in {path}"),
            State::Unknown => format!("unknown: {error}"),
        };
        format!("  {}: {state}\n", self.scope)
    }
}

fn status(json: bool, output: Output) -> io::Result<()> {
    let of = |client| [false, true].map(|project| Installation::of(&Target { client, project }));
    if json {
        return output.json(&Vec::from_iter(Client::ALL.iter().flat_map(|&client| of(client))));
    }
    let mut text = String::new();
    for &client in Client::ALL {
        text += &format!("{} ({})\n", client.name(), client.title());
        text.extend(of(client).iter().map(Installation::line));
        text += &coverage(client);
    }
    output.text(format_args!(
        "{text}\nTo clean the output of every command, failed ones too, run `ttyward setup`, or give the \
         agent\nthe tools of `ttyward mcp serve`.\n"
    ))
}
