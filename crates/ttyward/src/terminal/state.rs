//! All that is known of a terminal's program, and of what its reader has been given.

use std::time::Instant;

use ttyward_envelope::Envelope;
use ttyward_view::{Inert, Kept, Stream};

use super::Snapshot;
use super::echo::Typed;
use super::unread::Unread;
use crate::host::lock;
use crate::run::recorder::RunRecorder;

/// How much of what scrolled off since the last input a wait can still match.
const MAX_RECENT: usize = 1 << 20;

pub(super) struct State {
    /// `None` once the output has ended.
    pub(super) recorder: Option<RunRecorder>,
    pub(super) envelope: Option<Envelope>,
    /// Lines that scrolled off since the last input.
    pub(super) recent: String,
    pub(super) typed: Typed,
    /// When there last was input or output, and when the host last made a call.
    pub(super) active: Instant,
    pub(super) used: Instant,
    pub(super) is_stopped_as_idle: bool,
    unread: [Unread; 2],
    /// The rows of a full-screen program that were last given.
    given_rows: Inert,
    last: LastOutput,
}

/// What stands in for the recorder once the output has ended.
#[derive(Default)]
struct LastOutput {
    screen: Snapshot,
    pending: [Inert; 2],
    /// The text that was not given by then, and its offset.
    text: [(Kept, u64); 2],
}

/// What a reader has not been given.
#[derive(Default)]
pub(crate) struct News {
    /// For each stream, its parts in order.
    pub(crate) parts: [Vec<Kept>; 2],
    /// A full-screen program's cursor, if the parts are the rows of its screen that have changed.
    pub(crate) cursor: Option<(u16, u16)>,
}

impl State {
    pub(super) fn new(recorder: RunRecorder) -> Self {
        Self {
            recorder: Some(recorder),
            envelope: None,
            recent: String::new(),
            typed: Typed::default(),
            active: Instant::now(),
            used: Instant::now(),
            is_stopped_as_idle: false,
            unread: Default::default(),
            given_rows: Inert::default(),
            last: LastOutput::default(),
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let live = self.recorder.as_ref().and_then(RunRecorder::snapshot);
        live.unwrap_or_else(|| self.last.screen.clone())
    }

    pub(super) fn pending(&self) -> [Inert; 2] {
        let Some(recorder) = &self.recorder else { return self.last.pending.clone() };
        let streams = lock(&recorder.streams);
        Stream::BOTH.map(|stream| streams.as_ref().map(|it| it.pending(stream)).unwrap_or_default())
    }

    /// Takes in the text that has become final.
    pub(super) fn note_activity(&mut self) {
        self.active = Instant::now();
        for next in self.recorder.iter_mut().flat_map(|recorder| recorder.ready.drain(..)) {
            self.recent.push_str(&next.text);
            self.unread[next.stream as usize].push(&next.text);
        }
        if self.recent.len() > MAX_RECENT {
            self.recent.drain(..self.recent.ceil_char_boundary(self.recent.len() - MAX_RECENT / 2));
        }
    }

    /// Ends the output, and gives up the recorder.
    pub(super) fn end_output(&mut self) -> Option<RunRecorder> {
        self.last.screen = self.snapshot();
        let mut recorder = self.recorder.take()?;
        recorder.read(None, true);
        for next in recorder.ready.drain(..) {
            self.last.pending[next.stream as usize].push(&next.text);
        }
        self.last.text = [0, 1].map(|stream| {
            let offset = self.unread[stream].earliest();
            (recorder.kept[stream].bytes(offset..u64::MAX), offset)
        });
        Some(recorder)
    }

    /// What has come since the last reply, but for the echo of what was typed.
    pub(super) fn unseen_answer(&self, snapshot: &Snapshot) -> String {
        self.typed.clone().strip_from(&self.unseen(snapshot))
    }

    #[cfg(feature = "jobs")]
    pub(super) fn unread_ranges(&self) -> Vec<std::ops::Range<u64>> {
        self.unread[0].ranges(&self.pending()[0])
    }

    /// Notes a reply that had the screen, and `with_history` all that came before it.
    pub(super) fn note_reply(&mut self, snapshot: &Snapshot, with_history: bool) {
        if self.start_reply(snapshot).is_some() {
            return;
        }
        for (pending, unread) in self.pending().iter().zip(&mut self.unread) {
            if with_history { drop(unread.take(pending)) } else { unread.take_pending(pending) }
        }
    }

    /// Takes all that is new, which from now on counts as given.
    pub(super) fn take_news(&mut self) -> News {
        let snapshot = self.snapshot();
        let kept = |text: String| Kept::from(Inert::validate(text).unwrap_or_default());
        if let Some(rows) = self.start_reply(&snapshot) {
            let numbered = rows.iter().map(|(number, row)| format!("{number}|{row}\n"));
            return News {
                parts: [vec![kept(numbered.collect())], Vec::new()],
                cursor: Some(snapshot.cursor),
            };
        }
        let live = self.recorder.as_ref().and_then(|recorder| {
            Some(lock(&recorder.streams).as_ref()?.all_so_far(usize::MAX).map(|text| (text, 0)))
        });
        let (pending, texts) = (self.pending(), live.as_ref().unwrap_or(&self.last.text));
        let parts = [0, 1].map(|stream| {
            let (new, (text, offset)) =
                (self.unread[stream].take(&pending[stream]), &texts[stream]);
            let ranges = new.ranges.iter().map(|it| text.bytes(it.start - offset..it.end - offset));
            [kept(new.changed)].into_iter().chain(ranges).collect()
        });
        News { parts, cursor: None }
    }

    /// Does what every reply does. It gives the rows that changed, if a full-screen program is up.
    fn start_reply(&mut self, snapshot: &Snapshot) -> Option<Vec<(usize, String)>> {
        self.used = Instant::now();
        self.typed.note_reply(&self.unseen(snapshot));
        let rows = self.changed_rows(snapshot);
        self.given_rows = if rows.is_some() { snapshot.text.clone() } else { Inert::default() };
        rows
    }

    fn unseen(&self, snapshot: &Snapshot) -> String {
        if let Some(rows) = self.changed_rows(snapshot) {
            return rows.iter().map(|(_, row)| format!("{row}\n")).collect();
        }
        let pending = self.pending();
        let [stdout, stderr] = [0, 1].map(|stream| self.unread[stream].unseen(&pending[stream]));
        if stderr.is_empty() { stdout } else { format!("{stdout}\n{stderr}") }
    }

    /// The lines under a full-screen program wait until it has left.
    fn changed_rows(&self, snapshot: &Snapshot) -> Option<Vec<(usize, String)>> {
        let (mut old, mut new) = (self.given_rows.lines(), snapshot.text.lines());
        let rows = (1..=usize::from(snapshot.size.rows())).filter_map(|number| {
            let row = new.next().unwrap_or_default();
            (old.next().unwrap_or_default() != row).then(|| (number, row.to_owned()))
        });
        (snapshot.alternate && self.recorder.is_some()).then(|| rows.collect())
    }
}
