//! `ttyward msg`.

use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use ttyward::envelope::{Delivery, Message, counted};
use ttyward::{Marker, Severity, View};

use crate::context::{Context, read_whole, repository};

#[derive(clap::Subcommand)]
pub(crate) enum MessageCommand {
    /// Append a message to this repository's log
    #[command(
        after_help = "Example:\n  ttyward msg send --from builder --to reviewer --tag release 'Please look at run 7f3a'"
    )]
    Send {
        /// The sender, which nothing verifies [default: your user name]
        #[arg(long, value_name = "NAME")]
        from: Option<String>,
        /// The recipient
        #[arg(long, value_name = "NAME")]
        to: String,
        /// What it is about
        #[arg(long, default_value = "", hide_default_value = true)]
        tag: String,
        /// Send it even if it holds a secret
        #[arg(long)]
        force: bool,
        /// Print its id as JSON
        #[arg(long)]
        json: bool,
        /// What it says, or `-` for standard input
        #[arg(allow_hyphen_values = true)]
        body: String,
    },
    /// List messages, oldest first
    Inbox {
        /// Only this recipient's, and others' messages to `all`
        #[arg(long, value_name = "NAME")]
        to: Option<String>,
        /// Only those that an earlier --new with the same --to has not listed
        #[arg(long)]
        new: bool,
        /// Print the rows alone
        #[arg(long, conflicts_with = "json")]
        plain: bool,
        /// Print an array, in the readable view
        #[arg(long)]
        json: bool,
    },
}

pub(crate) fn message(command: MessageCommand, context: &Context) -> anyhow::Result<ExitCode> {
    let (repository, redactor) = (repository()?, context.redactor(&[]));
    match command {
        MessageCommand::Send { from, to, tag, force, json, mut body } => {
            if body == "-" {
                let bytes =
                    read_whole(std::io::stdin(), Message::MAX_BODY as u64, "a message's body")?;
                body = String::from_utf8(bytes).context("the body is not UTF-8")?;
            }
            let from =
                from.or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "unknown".to_owned());
            let message = ttyward::compose(&from, &to, &tag, &body);
            ensure!(!to.trim().is_empty(), "--to is empty");
            let secrets = ttyward::secrets_in(&message, &redactor);
            ensure!(
                force || secrets.is_empty(),
                "the message holds a secret ({}), and a push cannot be taken back; remove it, or give --force",
                secrets.join(", ")
            );
            repository.send(&message)?;
            if json {
                context.output.json(&serde_json::json!({"id": message.id}))
            } else {
                context.output.text(format_args!("{}\n", message.id))
            }?;
        }
        MessageCommand::Inbox { to, new, plain, json } => {
            let log = repository.messages()?;
            let mut messages: Vec<Message> = log
                .records
                .into_iter()
                .filter(|message| to.as_ref().is_none_or(|to| message.is_for(to)))
                .collect();
            messages.sort_by(|one, other| (one.ts, &one.id).cmp(&(other.ts, &other.id)));
            let view = if json { View::Readable } else { View::Line };
            let list = |messages: &[Message]| -> anyhow::Result<()> {
                let deliveries: Vec<_> = messages
                    .iter()
                    .map(|message| {
                        ttyward::deliver(message, view, &redactor, &context.config.scanner)
                    })
                    .collect();
                let heading = if plain {
                    String::new()
                } else {
                    let count = counted(deliveries.len() as u64, "message");
                    format!(
                        "{}\n",
                        Marker::Words(&format!("{count}: {}", ttyward::MESSAGE_WARNING))
                    )
                };
                Ok(if json {
                    context.output.json(&deliveries)
                } else {
                    context.output.quoted(heading + &deliveries.iter().map(row).collect::<String>())
                }?)
            };
            if new {
                repository.deliver_new(
                    messages,
                    to.as_deref().unwrap_or_default(),
                    usize::MAX,
                    list,
                )
            } else {
                list(&messages)
            }?;
            if log.set_aside.total() > 0 {
                context.output.notice(log.set_aside.to_string());
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn row(message: &Delivery) -> String {
    let Delivery { ts, from, to, tag, body, risk, .. } = message;
    let mut rules: Vec<_> = risk
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Info)
        .map(|finding| finding.rule.as_str())
        .collect();
    rules.sort_unstable();
    rules.dedup();
    let findings = if rules.is_empty() {
        String::new()
    } else {
        format!("{} ", Marker::Words(&format!("findings: {}", rules.join(", "))))
    };
    let tag = if tag.is_empty() { String::new() } else { format!(" #{tag}") };
    format!("{ts:.0}  {findings}{from} → {to}{tag}: {body}\n")
}
