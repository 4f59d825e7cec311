//! Queues the span of each run, and leaves a process behind to send it.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use ttyward::envelope::{Availability, Origin};
use ttyward::store::Settings;
use ttyward::view::Kept;
use ttyward::{Budget, Config, Envelope, Selection};
use ttyward_spans::{Detail, Outbox, SpanContext, SpanError};

const FOLDER: &str = "spans";
/// How much of a stored run's text its span gets, where output is asked for.
const OUTPUT: Budget = Budget::Bytes(8 << 10);

#[derive(Clone, Copy)]
pub(crate) struct Spans(Detail);

impl Spans {
    /// Spans, if a flag, `TTYWARD_SPANS` or the config asks for them. The first that speaks decides.
    pub(crate) fn asked_for(config: &Config, by_flag: bool) -> Option<Self> {
        let variable = std::env::var("TTYWARD_SPANS").ok().filter(|value| !value.is_empty());
        let by_variable = variable.map(|value| !["0", "false", "off"].contains(&value.as_str()));
        let mut detail = Detail::default();
        (detail.arguments, detail.output) = (config.spans.arguments, config.spans.output);
        (by_flag || by_variable.unwrap_or(config.spans.export)).then_some(Self(detail))
    }

    /// The same with no arguments and no output, unless the run `is_masked`.
    pub(crate) fn with_detail_if(self, is_masked: bool) -> Self {
        if is_masked { self } else { Self(Detail::default()) }
    }

    /// `store`, with a span for each run that ttyward supervises and keeps there.
    pub(crate) fn of_stored_runs(self, store: Settings) -> Settings {
        store.after_each_run(move |store, run, text| {
            let context =
                SpanContext::from_environment().filter(|_| run.origin == Origin::Supervisor);
            let Some(context) = context else { return };
            let mut run = run.clone();
            if self.0.output {
                give_output(&mut run, text);
            }
            // A store that has just taken the run has room for its span.
            _ = self.send(store.folder(), &context, &run);
        })
    }

    /// Sends a span by way of the outbox in the folder of `store`.
    pub(crate) fn send_from(
        self,
        store: &Settings,
        context: &SpanContext,
        run: &Envelope,
    ) -> anyhow::Result<()> {
        let mut run = run.clone();
        // Text that was printed as it came is not in the envelope.
        let lacks_output =
            self.0.output && run.stdout.text.is_empty() && run.stderr.text.is_empty();
        if lacks_output && run.evidence.text == Availability::Kept {
            let text = store.open()?.text(&run.run_id)?;
            give_output(&mut run, &text);
        }
        Ok(self.send(&store.find_folder()?, context, &run)?)
    }

    fn send(self, store: &Path, context: &SpanContext, run: &Envelope) -> Result<(), SpanError> {
        outbox(store).add(context, run, self.0)?;
        ttyward::withhold_descriptors(false);
        // In a group of its own and with no stream of ours, so that nobody waits for it.
        let mut export = Command::new(std::env::current_exe()?);
        export.args(["--config", "/dev/null", "--store"]).arg(store).args([
            "spans",
            "export",
            "--unattended",
        ]);
        export.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut export = export.spawn()?;
        std::thread::Builder::new().spawn(move || export.wait())?;
        Ok(())
    }
}

fn give_output(run: &mut Envelope, text: &[Kept; 2]) {
    run.select_text(text, OUTPUT, &Selection::default().brief(true));
}

pub(crate) fn outbox(store: &Path) -> Outbox {
    Outbox::at(store.join(FOLDER))
}
