//! The places where a child's bytes arrive.
//!
//! To add one, write a function that gets the case there and reads it back as
//! an [`Arrival`], and list it in [`SINKS`]. Expectations need no change.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::case::{Case, Source};
use super::frame::{self, Layout};
use super::html;
use crate::inert::{self, Alphabet};
use crate::peer::{Peer, tool_text};
use crate::product::{Output, Product, Sandbox};

pub(super) struct Sink {
    pub(super) name: &'static str,
    pub(super) accepts: fn(&Case) -> bool,
    pub(super) deliver: fn(&Trial) -> Result<Arrival>,
}

pub(super) const SINKS: &[Sink] = &[
    Sink { name: "clean", accepts: has_fixed_bytes, deliver: clean_text },
    Sink { name: "clean-json", accepts: has_fixed_bytes, deliver: clean_json },
    Sink { name: "model", accepts: |_| true, deliver: model_text },
    Sink { name: "live", accepts: |_| true, deliver: live_view },
    Sink { name: "json", accepts: |_| true, deliver: run_json },
    Sink { name: "stored", accepts: |_| true, deliver: stored_text },
    Sink { name: "claim", accepts: is_quotable, deliver: claimed_text },
    Sink {
        name: "mcp",
        accepts: |case| has_fixed_bytes(case) && case.args.is_empty(),
        deliver: mcp_text,
    },
    // The page drops the color view's SGR, so its text is not that of the other sinks.
    Sink { name: "html", accepts: |case| case.view() != "color", deliver: html::exported_text },
];

/// One case on its way to one sink.
pub(super) struct Trial<'a> {
    pub(super) product: &'a Product,
    pub(super) sandbox: &'a Sandbox,
    pub(super) case: &'a Case,
}

/// What reached a sink.
#[derive(Default)]
pub(super) struct Arrival {
    /// The cleaned text of the child's stdout.
    pub(super) stdout: String,
    /// The same for its stderr.
    pub(super) stderr: String,
    pub(super) metadata: Metadata,
    /// All that the reader can see, but for the command that it gave itself.
    pub(super) visible: String,
    /// Set where the sink has no budget unless the case asks for one.
    pub(super) unbudgeted: bool,
    pub(super) exit: i32,
    pub(super) elapsed: Duration,
}

/// How a sink tells its reader about status and findings.
#[derive(Default)]
pub(super) enum Metadata {
    #[default]
    None,
    /// What `clean` printed on stderr.
    Warnings(String),
    /// The frame's last line.
    Ending(String),
    /// A JSON record.
    Record(Value),
}

/// A script's status and timing mean nothing to a filter.
fn has_fixed_bytes(case: &Case) -> bool {
    matches!(case.source, Source::Bytes(_))
}

fn clean_text(trial: &Trial) -> Result<Arrival> {
    let output = trial.clean(&[])?;
    let arrival = Arrival::printed(&output, trial.case)?;
    Ok(Arrival {
        stdout: String::from_utf8(output.stdout)?,
        metadata: Metadata::Warnings(String::from_utf8(output.stderr)?),
        ..arrival
    })
}

fn clean_json(trial: &Trial) -> Result<Arrival> {
    let output = trial.clean(&["--json"])?;
    let record = record(&output, "ttyward.text/1")?;
    Ok(Arrival { stdout: text_of(&record)?, ..Arrival::recorded(&output, trial.case, record)? })
}

fn model_text(trial: &Trial) -> Result<Arrival> {
    framed(trial, &[], Layout::Sections)
}

fn live_view(trial: &Trial) -> Result<Arrival> {
    Ok(Arrival { unbudgeted: true, ..framed(trial, &["--live"], Layout::Interleaved)? })
}

fn framed(trial: &Trial, flags: &[&str], layout: Layout) -> Result<Arrival> {
    // The data view's markers can be forged, so it never goes inside a frame.
    if trial.case.view() == "data" {
        let output = trial.run(&[flags, &["--plain"]].concat())?;
        let arrival = Arrival::printed(&output, trial.case)?;
        let (stdout, stderr) = (output.stdout.try_into()?, output.stderr.try_into()?);
        return Ok(Arrival { stdout, stderr, unbudgeted: true, ..arrival });
    }
    let output = trial.run(flags)?;
    let arrival = Arrival::printed(&output, trial.case)?;
    let frame =
        frame::parse(str::from_utf8(&output.stdout)?, layout).with_context(|| output.summary())?;
    let metadata = Metadata::Ending(frame.ending);
    Ok(Arrival { stdout: frame.stdout, stderr: frame.stderr, metadata, ..arrival })
}

fn run_json(trial: &Trial) -> Result<Arrival> {
    envelope(&trial.run(&["--json"])?, trial)
}

/// What `show` gives back, under the run's own budget.
fn stored_text(trial: &Trial) -> Result<Arrival> {
    let ran = trial.run(&["--json"])?;
    let record = record(&ran, "ttyward.run/1")?;
    let budget = record["budget_bytes"].as_u64().map_or("none".into(), |bytes| bytes.to_string());
    let mut show = trial.sandbox.command(trial.product.path());
    show.args([
        "show",
        "--json",
        "--budget",
        &budget,
        record["run_id"].as_str().context("no run id")?,
    ]);
    Ok(Arrival {
        exit: ran.code,
        elapsed: ran.elapsed,
        ..envelope(&Output::of(&mut show)?, trial)?
    })
}

/// A quote is short and uncut, and keeps no colour and no marker that can be forged.
fn is_quotable(case: &Case) -> bool {
    let is_short = matches!(&case.source, Source::Bytes(bytes) if bytes.len() <= 1024);
    is_short && case.option("--budget").is_none() && !["data", "color"].contains(&case.view())
}

/// The quote of a claim of all that was printed.
fn claimed_text(trial: &Trial) -> Result<Arrival> {
    let ran = trial.run(&["--json"])?;
    let text = text_of(&ran.json()?["stdout"])?;
    let output = Output::of(
        trial
            .sandbox
            .command(trial.product.path())
            .args(["claim", "add", "last", "--lines", "1:", "--json"]),
    )?;
    if text.is_empty() {
        ensure!(output.code == 2, "nothing was printed, yet it could be claimed");
        return Ok(Arrival::default());
    }
    let claim = record(&output, "ttyward.claim/1")?;
    let statement = claim["statement"].as_str().unwrap_or_default();
    ensure!(
        statement.starts_with("run ") && statement.ends_with("], unverified"),
        "it is not attributed"
    );
    let line_end = if text.ends_with('\n') { "\n" } else { "" };
    let stdout =
        format!("{}{line_end}", claim["quote"].as_str().context("the claim has no quote")?);
    Ok(Arrival {
        stdout,
        metadata: Metadata::None,
        ..Arrival::recorded(&output, trial.case, claim)?
    })
}

/// The result of the MCP server's `run` tool, which takes none of the command's flags.
fn mcp_text(trial: &Trial) -> Result<Arrival> {
    let Source::Bytes(bytes) = &trial.case.source else {
        anyhow::bail!("a script's exit code and signals do not reach an MCP client");
    };
    let started = Instant::now();
    let mut command = trial.ttyward("mcp", &["serve", "--budget", "none"]);
    let mut server = Peer::mcp(command.env("INPUT", trial.sandbox.input(bytes)?))?;
    let call = json!({"name": "run", "arguments": {"command": r#"cat "$INPUT""#}});
    let text = tool_text(&server.request("tools/call", &call)?)?;
    let frame = frame::parse(&text, Layout::Sections)?;
    let code = server.finish()?;
    let output =
        Output { code, stdout: text.into(), stderr: server.stderr(), elapsed: started.elapsed() };
    Ok(Arrival {
        stdout: frame.stdout,
        stderr: frame.stderr,
        metadata: Metadata::Ending(frame.ending),
        ..Arrival::printed(&output, trial.case)?
    })
}

fn envelope(output: &Output, trial: &Trial) -> Result<Arrival> {
    let record = record(output, "ttyward.run/1")?;
    Ok(Arrival {
        stdout: text_of(&record["stdout"])?,
        stderr: text_of(&record["stderr"])?,
        ..Arrival::recorded(output, trial.case, record)?
    })
}

impl Trial<'_> {
    fn clean(&self, flags: &[&str]) -> Result<Output> {
        let Source::Bytes(bytes) = &self.case.source else {
            anyhow::bail!("`clean` cannot run a script");
        };
        Output::of(self.ttyward("clean", flags).arg(self.sandbox.input(bytes)?))
    }

    pub(super) fn run(&self, flags: &[&str]) -> Result<Output> {
        let mut command = self.ttyward("run", flags);
        match &self.case.source {
            Source::Script(script) => command.args(["--", "bash", "-c", script]),
            Source::Bytes(bytes) => {
                // `clean` has no budget by default, and the texts are compared.
                if self.case.option("--budget").is_none() {
                    command.args(["--budget", "none"]);
                }
                command.args(["--", "cat"]).arg(self.sandbox.input(bytes)?)
            }
        };
        let ready = self.sandbox.work().join("ready");
        Output::signalled(&mut command, self.case.signal.map(|signal| (signal, ready)))
    }

    fn ttyward(&self, subcommand: &str, flags: &[&str]) -> Command {
        let mut command = self.sandbox.command(self.product.path());
        command
            .arg(subcommand)
            .args(flags)
            .args(&self.case.args)
            .env("TTYWARD", self.product.path())
            .envs(&self.case.env);
        command
    }
}

impl Arrival {
    /// Checks that all that ttyward printed is inert, its own words included.
    fn printed(output: &Output, case: &Case) -> Result<Self> {
        let mut visible = String::new();
        for (name, bytes) in [("stdout", &output.stdout), ("stderr", &output.stderr)] {
            visible += inert::check(bytes, surroundings(case)).context(name)?;
        }
        Ok(Self { visible, exit: output.code, elapsed: output.elapsed, ..Self::default() })
    }

    /// JSON escapes hide controls, so each string is checked again once decoded.
    fn recorded(output: &Output, case: &Case, record: Value) -> Result<Self> {
        let printed = Self::printed(output, case)?;
        let mut visible = String::from_utf8_lossy(&output.stderr).into_owned();
        for (key, value) in record.as_object().context("the record is not an object")? {
            let mut strings = vec![key.as_str()];
            collect_strings(value, &mut strings);
            for string in strings {
                inert::check(string.as_bytes(), surroundings(case)).context(key.clone())?;
                if key != "command" {
                    visible.extend([string, "\n"]);
                }
            }
        }
        Ok(Self { visible, metadata: Metadata::Record(record), ..printed })
    }
}

/// What a view's text may hold, together with the lines that ttyward puts around it.
pub(super) fn surroundings(case: &Case) -> Alphabet {
    match Alphabet::of_view(case.view()) {
        Alphabet::Line | Alphabet::Ascii => Alphabet::Text,
        wider => wider,
    }
}

fn record(output: &Output, schema: &str) -> Result<Value> {
    let record = output.json()?;
    ensure!(record["schema"] == schema, "the record's schema is not {schema}");
    Ok(record)
}

fn text_of(stream: &Value) -> Result<String> {
    Ok(stream["text"].as_str().context("a stream has no `text`")?.into())
}

fn collect_strings<'a>(value: &'a Value, strings: &mut Vec<&'a str>) {
    match value {
        Value::String(string) => strings.push(string),
        Value::Array(items) => items.iter().for_each(|item| collect_strings(item, strings)),
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            strings.push(key);
            collect_strings(member, strings);
        }),
        _ => {}
    }
}
