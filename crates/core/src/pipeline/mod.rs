//! The stages that one stream's bytes go through, and their one driver.
//!
//! ```text
//! bytes ─┬─ prepass: the readable view ─ secrets ──┐ masks
//!        └─ (wait) ─ the chosen view ─ secrets ─ mask ─ batch ─ scan ─ retain ─ sink
//! ```
//!
//! A secret is found in cleaned text, and masked by the *raw bytes* that it came from. So a view that
//! spells it another way, as the strict view does, can mask it too. Such a view runs behind a
//! readable one, the prepass. [`plan`] has the table of which view needs what.
//!
//! The scan and retention only read. Each moves to a thread once there is enough output: see [`lane`].
//!
//! # Watermarks
//!
//! Four offsets into the raw bytes say how far each stage may go.
//!
//! - **Settled.** A view has given all text that comes from before this offset, shown or withheld.
//!   The prepass lets bytes through to the chosen view only up to here, and not past text that a
//!   secret may yet turn out to cover. So every mask is known before its text is written.
//! - **The lag.** A line that never ends would keep bytes waiting for ever. So no byte waits while
//!   more than the plan's `max_lag` have come after it.
//! - **The earliest source.** No later text can come from before this offset, so the masks there are
//!   forgotten. It lies before the settled one, as a line that is edited is written again.
//! - **The resume point.** It is the last offset between sequences. It plays no part in masking:
//!   where the middle of the raw bytes is not retained, their tail is parsed from such a point.

mod any_view;
mod batch;
mod injection;
mod lane;
pub(crate) mod matches;
mod output;
mod plan;
mod prepass;
pub(crate) mod reveal;
mod secrets;

use std::fmt;

use ttyward_envelope::StreamRecord;
use ttyward_view::{CiService, Findings, Inert, Kept, Options, View};

use self::any_view::AnyView;
use self::matches::MatchSet;
use self::output::OutputStages;
use self::plan::Plan;
use self::prepass::ReadablePrepass;
use crate::{Redactions, Revealed, Rules};

/// How many raw bytes go through at once. Cursor moves can make the text far longer.
pub(crate) const STEP: usize = 16 * 1024;
const LATEST: usize = 256;

/// What a [`Pipeline`] does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PipelineConfig {
    /// The view.
    pub options: Options,
    /// What is masked and scanned for.
    pub rules: Rules,
    /// Keep up to this much of the text, for [`StreamReport::kept`].
    pub retain: Option<usize>,
    /// Give the readable view's findings even in the strict view, which has none of its own.
    pub findings_in_strict: bool,
    /// The queries that the screen view answers.
    #[cfg(feature = "screen")]
    pub replies: Vec<ttyward_screen::Query>,
    /// Collect what the view withholds. It needs a redactor.
    pub(crate) reveal: bool,
    /// Without a scanner, still scan lost words and the marks of CI services, to weigh their loss.
    pub(crate) scan_lost: bool,
    /// Break the commands of this service that the view puts together.
    pub(crate) ci_service: Option<CiService>,
    /// Keep the withheld text that has a hit. It needs a redactor.
    pub(crate) quote_withheld: bool,
}

impl PipelineConfig {
    /// A view and rules, with nothing retained.
    pub fn new(options: Options, rules: Rules) -> Self {
        Self { options, rules, ..Self::default() }
    }

    /// The view that the text will be in. Without the `screen` feature, there is no screen view.
    pub fn view(&self) -> View {
        match self.options.view {
            View::Screen if !cfg!(feature = "screen") => View::Readable,
            view => view,
        }
    }
}

/// What a [`Pipeline`] learned about a whole stream.
#[derive(Debug)]
#[non_exhaustive]
pub struct StreamReport {
    /// A record with the encoding and the counts filled in.
    pub record: StreamRecord,
    /// How many secrets of each kind were masked.
    pub redactions: Redactions,
    /// What was retained of the text.
    pub kept: Kept,
    pub(crate) looks_binary: bool,
    pub(crate) view_findings: Findings,
    pub(crate) matches: MatchSet,
    pub(crate) revealed: Revealed,
}

impl StreamReport {
    /// The view's findings and the scan's.
    pub fn findings(&self) -> Findings {
        let mut findings = self.view_findings.clone();
        for line_no in self.matches.lines_with_lost_hits() {
            findings.raise_lost_hit(line_no);
        }
        findings.merge(self.matches.findings(), None);
        findings
    }
}

/// Cleans, masks, scans and retains one stream after another.
pub struct Pipeline {
    config: PipelineConfig,
    /// They are made when a stream begins.
    stages: Option<Stages>,
}

struct Stages {
    prepass: Option<ReadablePrepass>,
    view: AnyView,
    output: OutputStages,
    observed_bytes: u64,
    /// The last raw bytes. After a cursor move, their text is not at the end.
    latest: Vec<u8>,
}

impl Pipeline {
    /// A pipeline at the start of a stream.
    pub fn new(config: PipelineConfig) -> Self {
        Self { config, stages: None }
    }

    /// Reads the next bytes, and gives `sink` the text that they made final.
    pub fn feed(&mut self, bytes: &[u8], sink: &mut impl FnMut(&Inert)) {
        let Stages { prepass, view, output, observed_bytes, latest } = self.stages();
        latest.extend(&bytes[bytes.len().saturating_sub(LATEST)..]);
        latest.drain(..latest.len().saturating_sub(LATEST));
        *observed_bytes += bytes.len() as u64;
        for mut piece in bytes.chunks(STEP) {
            match prepass {
                None => output.write_all(view, piece, sink),
                Some(prepass) => {
                    while !piece.is_empty() {
                        let ready = prepass.step(&mut piece, &mut output.masks);
                        output.write_all(view, &ready, sink);
                    }
                }
            }
            output.forget_masks(|| view.earliest_source());
        }
    }

    /// Ends the stream, and gives `sink` the rest of its text. The next bytes begin a new one.
    pub fn finish(&mut self, sink: &mut impl FnMut(&Inert)) -> StreamReport {
        let stages = self.stages.take().unwrap_or_else(|| Stages::new(&self.config));
        let Stages { prepass, mut view, mut output, observed_bytes, .. } = stages;
        let prepass = prepass.map(|prepass| prepass.finish(&mut output.masks));
        if let Some(prepass) = &prepass {
            output.write_all(&mut view, &prepass.waiting, sink);
        }
        let (rest, report) = view.finish();
        output.write(rest.into(), true, sink);

        let mut summary = output.finish(report);
        summary.record.observed_bytes = observed_bytes;
        if let Some(prepass) = prepass {
            if self.config.view() == View::Strict {
                summary.view_findings = prepass.findings;
            }
            if let Some(matches) = prepass.matches {
                summary.matches = matches;
            }
        }
        summary
    }

    /// The masked text that is not final yet, such as a prompt with no line end. Later bytes may
    /// change it. A view that runs behind the prepass has none, since its secrets are not all known yet.
    pub fn pending(&self) -> Inert {
        match &self.stages {
            Some(Stages { view, output, latest, .. })
                if Plan::of(self.config.view()).max_lag == 0 =>
            {
                without_open_token(output.preview(view.pending()), &String::from_utf8_lossy(latest))
            }
            _ => Inert::default(),
        }
    }

    /// Reads a whole stream.
    pub fn whole(&mut self, bytes: &[u8]) -> (Inert, StreamReport) {
        let mut text = Inert::default();
        let mut sink = |more: &Inert| text.push(more);
        self.feed(bytes, &mut sink);
        let summary = self.finish(&mut sink);
        (text, summary)
    }

    /// Drops the stream that was begun. The next bytes begin a new one.
    pub fn reset(&mut self) {
        self.stages = None;
    }

    /// The last raw offset that lies between sequences, and whether text there is concealed.
    pub(crate) fn resume_point(&mut self) -> (u64, bool) {
        let Stages { prepass, view, .. } = self.stages();
        prepass.as_ref().map_or(&*view, ReadablePrepass::view).resume_point()
    }

    /// What has been retained so far, with `pending` after it, within about `most` bytes.
    pub(crate) fn kept_so_far(&self, pending: &Inert, most: usize) -> Kept {
        let keeper = self.stages.as_ref().and_then(|stages| stages.output.keeper.as_ref());
        keeper.and_then(|lane| lane.with(|keeper| keeper.so_far(pending, most))).unwrap_or_default()
    }

    fn stages(&mut self) -> &mut Stages {
        self.stages.get_or_insert_with(|| Stages::new(&self.config))
    }
}

#[cfg(feature = "screen")]
impl Pipeline {
    /// The screen, in the screen view.
    pub fn screen(&mut self) -> Option<&mut ttyward_screen::Screen> {
        self.stages().view.screen()
    }

    /// Changes the screen's size. `sink` gets what that scrolls off.
    pub fn resize(&mut self, size: ttyward_view::Size, sink: &mut impl FnMut(&Inert)) {
        let Stages { view, output, .. } = self.stages();
        if let Some(screen) = view.screen() {
            output.write(screen.resize(size).clone().into(), false, sink);
        }
    }

    /// The rows of a snapshot of the screen with their secrets masked, and what the scan finds.
    pub fn masked_rows(&mut self, rows: ttyward_view::Output) -> (Inert, Findings) {
        let masks = self.stages().output.masks.clone();
        let mut config = self.config.clone();
        config.retain = None;
        let mut output = OutputStages::new(&config, &Plan::of(View::Readable));
        output.masks = masks;
        let mut text = Inert::default();
        output.write(rows.into(), true, &mut |more| text.push(more));
        (text, output.take_matches().findings())
    }
}

impl Stages {
    fn new(config: &PipelineConfig) -> Self {
        let plan = Plan::of(config.view());
        let Rules { redactor, scanner } = &config.rules;
        let needs_map = redactor.is_some() || scanner.is_some() || config.ci_service.is_some();
        let mut options = config.options.clone().trace(needs_map);
        options.list_lost = config.scan_lost && scanner.is_none();
        Self {
            prepass: ReadablePrepass::new(config, &plan, &options),
            view: AnyView::new(&options, config),
            output: OutputStages::new(config, &plan),
            observed_bytes: 0,
            latest: Vec::new(),
        }
    }
}

/// A buffered writer may pause inside a secret, whose start no rule knows until it is whole.
fn without_open_token(text: Inert, latest: &str) -> Inert {
    // In raw bytes, a token may start with the end of a sequence.
    let raw = open_token(latest)
        .into_iter()
        .flat_map(|it| (0..4).filter_map(|skip| open_token(&it[skip..])));
    let token = open_token(&text).into_iter().chain(raw).find(|token| text.contains(token));
    match token.and_then(|token| text.rsplit_once(token)) {
        Some((before, after)) => Inert::validate([before, after].concat()).unwrap_or_default(),
        None => text,
    }
}

fn open_token(text: &str) -> Option<&str> {
    const LONGEST_HARMLESS: usize = 12;
    let head = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-+/".contains(c));
    let token = &text[head.len()..];
    let is_word = token.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    (!is_word && token.len() > LONGEST_HARMLESS).then_some(token)
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("config", &self.config).finish_non_exhaustive()
    }
}
