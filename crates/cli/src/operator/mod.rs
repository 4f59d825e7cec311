//! The gate before commands that reveal raw bytes or grant something.
//!
//! It slows an agent that runs as the same user, and cannot stop it.

pub(crate) mod raw;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};

use anyhow::{Context, bail, ensure};
use ttyward::envelope::{Channel, Decision, Ruling, RunId, Verdict};
use ttyward::one_line;
use ttyward::store::Store;

/// Something that only an operator may do, in words such as `export the raw stdout of run …`.
pub(crate) struct Request {
    action: String,
    run: Option<RunId>,
    verdict: Verdict,
}

pub(crate) fn refuse_a_child() -> anyhow::Result<()> {
    ensure!(
        std::env::var_os("TTYWARD_CHILD").is_none(),
        "this command is for the operator only, and is refused inside a command that ttyward runs"
    );
    Ok(())
}

impl Request {
    pub(crate) fn new(action: String, run: Option<&RunId>) -> anyhow::Result<Self> {
        refuse_a_child()?;
        Ok(Self { action, run: run.cloned(), verdict: Verdict::Confirm })
    }

    /// Has a yes logged as an approval or a denial of the subject. Otherwise it is logged only as the
    /// confirmation of this one command.
    pub(crate) fn ruling(self, verdict: Verdict) -> Self {
        Self { verdict, ..self }
    }

    /// Asks on the controlling terminal, and logs a yes.
    pub(crate) fn confirm(self, store: &Store) -> anyhow::Result<Decision> {
        self.ask()?;
        self.log(store, Channel::Terminal)
    }

    fn ask(&self) -> anyhow::Result<()> {
        let Ok(mut terminal) = File::options().read(true).write(true).open("/dev/tty") else {
            bail!(
                "this command is for the operator only: it asks for confirmation on the terminal, and there is none"
            );
        };
        let verb = match self.verdict {
            Verdict::Approve => "approve: ",
            Verdict::Deny => "deny: ",
            _ => "",
        };
        write!(terminal, "ttyward: {verb}{}? This will be logged. [y/N] ", one_line(&self.action))?;
        let mut answer = Vec::new();
        BufReader::new(terminal.take(256))
            .read_until(b'\n', &mut answer)
            .context("cannot read the confirmation")?;
        ensure!(
            matches!(&answer.trim_ascii().to_ascii_lowercase()[..], b"y" | b"yes"),
            "not confirmed"
        );
        Ok(())
    }

    pub(crate) fn log(self, store: &Store, channel: Channel) -> anyhow::Result<Decision> {
        let mut ruling = Ruling::new(self.verdict, one_line(&self.action), actor(), channel);
        ruling.run_id = self.run;
        store.decide(ruling).context("refused, as it cannot be logged")
    }
}

fn actor() -> ttyward::Inert {
    let user = rustix::process::getuid().as_raw();
    let name = ["USER", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    one_line(name.map_or_else(|| format!("uid {user}"), |name| format!("{name} (uid {user})")))
}
