//! A running program as text for a model.

use ttyward_envelope::{Envelope, Frame, State, counted};
use ttyward_view::{Budget, Finding, Marker, Options, Selection, Stream, View};

use super::state::News;
use super::{Terminal, lock};
use crate::{Clean, Scanner};

/// What a reader wants to be given of a terminal.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Look {
    /// Only what has come since the last look: new lines, and those that were redrawn.
    pub only_new: bool,
    /// Before a screen, the lines that have scrolled off it.
    pub history: bool,
    /// Whether routine lines are folded, if not as the run has it.
    pub brief: Option<bool>,
    /// The most text.
    pub budget: Budget,
    /// Words that follow the status.
    pub note: Option<&'static str>,
}

impl Terminal {
    /// The program as it stands, in a frame within `budget`: its screen, or its output so far if it
    /// has none. With `history`, a screen comes after the lines that have scrolled off it. `note`
    /// follows the status.
    pub fn frame(&self, history: bool, budget: Budget, note: Option<&'static str>) -> String {
        self.look(&Look { history, budget, note, ..Look::default() })
    }

    /// The same with more choices. What it gives is no longer new.
    pub fn look(&self, look: &Look) -> String {
        if look.only_new {
            let (news, run) = self.take_news();
            return news_frame(&news, &run, look, &self.selection(look), self.scanner.as_ref());
        }
        let has_screen = self.input.is_some();
        let shows_output = look.history || !has_screen;
        let mut state = lock(&self.shared);
        let snapshot = state.snapshot();
        state.note_reply(&snapshot, shows_output);
        let screen = snapshot.text_within(look.budget);
        let budget = match look.budget.bytes() {
            _ if !shows_output => Budget::Bytes(0),
            Some(bytes) => Budget::Bytes(bytes - screen.len()),
            None => look.budget,
        };
        let run =
            state.recorder.as_ref().map(|it| it.so_far(budget, &self.selection(look), !has_screen));
        drop(state);
        let run = run.unwrap_or_else(|| self.final_envelope());

        let output = if shows_output { run.frame().to_string() } else { String::new() };
        let mut facts = status(&run, look);
        let id = &self.id;
        if !has_screen {
            return output + &line(&format!("terminal {id}: {}", facts.join("; ")));
        }
        facts.push(format!("{}, {}", snapshot.size, cursor_at(snapshot.cursor)));
        facts.extend(findings(snapshot.findings.iter().chain(&run.risk.findings)));
        let opening = line(&format!("terminal {id}: untrusted screen"));
        format!("{output}{opening}{screen}{}", line(&format!("end {id}: {}", facts.join("; "))))
    }

    /// The status is taken with the text, so that no reply tells of an end and lacks its last lines.
    fn take_news(&self) -> (News, Envelope) {
        let mut state = lock(&self.shared);
        let news = state.take_news();
        let run =
            state.recorder.as_ref().map(|it| it.so_far(Budget::Bytes(0), &self.selection, false));
        drop(state);
        (news, run.unwrap_or_else(|| self.final_envelope()))
    }

    /// Where the text lies that has not been given, for a terminal whose output has ended.
    #[cfg(feature = "jobs")]
    pub(crate) fn unread_ranges(&self) -> Vec<std::ops::Range<u64>> {
        lock(&self.shared).unread_ranges()
    }

    fn selection(&self, look: &Look) -> Selection {
        self.selection.clone().brief(look.brief.unwrap_or(self.selection.is_brief()))
    }
}

/// The frame of what is new. It is sent again and again, so its own lines are short.
pub(crate) fn news_frame(
    news: &News,
    run: &Envelope,
    look: &Look,
    selection: &Selection,
    scanner: Option<&Scanner>,
) -> String {
    let mut parts = Vec::from_iter(
        Stream::BOTH
            .into_iter()
            .flat_map(|stream| {
                news.parts[stream as usize]
                    .iter()
                    .filter(|it| it.total_bytes() > 0)
                    .map(move |it| (stream, it))
            })
            .enumerate(),
    );
    // The small ones go first, so that a large one gets all that they leave.
    parts.sort_by_key(|(_, (_, part))| part.total_bytes());
    let (mut room, mut excerpts) = (look.budget.bytes(), Vec::new());
    for (done, &(place, (stream, part))) in parts.iter().enumerate() {
        let budget = room.map_or(look.budget, |room| Budget::Bytes(room / (parts.len() - done)));
        let excerpt = selection.excerpt(part, budget, &[]);
        room = room.map(|room| room - excerpt.text.len());
        excerpts.push((place, stream, excerpt));
    }
    excerpts.sort_by_key(|(place, ..)| *place);

    let (mut text, mut current, mut omitted) = (String::new(), Stream::Stdout, 0);
    for (_, stream, excerpt) in &excerpts {
        if std::mem::replace(&mut current, *stream) != *stream {
            text += &Frame::switch_to(*stream);
        }
        text.extend([excerpt.text.as_str(), if excerpt.text.ends_with('\n') { "" } else { "\n" }]);
        omitted +=
            excerpt.omitted.iter().map(|cut| cut.last_line + 1 - cut.first_line).sum::<u64>();
    }
    if text.is_empty() {
        return line(&format!("terminal: nothing new; {}", status(run, look).join("; ")));
    }
    let mut facts = status(run, look);
    facts.extend(news.cursor.map(|cursor| format!("changed rows, {}", cursor_at(cursor))));
    if omitted > 0 {
        facts.push(format!(
            "{} omitted, see `ttyward show {}`",
            counted(omitted, "line"),
            run.run_id
        ));
    }
    if run.state == State::Finished {
        facts.extend(run.frame().concerns());
    } else if let Some(scanner) = scanner {
        let scan = Clean::new(Options::new(View::Data)).scan(scanner.clone()).digest(false);
        facts.extend(findings(&scan.bytes(text.as_bytes()).risk.findings));
    }
    format!("{}{text}{}", line("terminal: untrusted"), line(&format!("end: {}", facts.join("; "))))
}

fn status(run: &Envelope, look: &Look) -> Vec<String> {
    let more = run.stop_reason().into_iter().chain(look.note);
    [run.outcome()].into_iter().chain(more.map(str::to_owned)).collect()
}

fn findings<'a>(found: impl IntoIterator<Item = &'a Finding>) -> Vec<String> {
    Finding::serious_rules(found).iter().map(|rule| format!("finding: {rule}")).collect()
}

fn cursor_at((column, row): (u16, u16)) -> String {
    format!("cursor at row {} column {}", row + 1, column + 1)
}

fn line(words: &str) -> String {
    format!("{}\n", Marker::Words(words))
}
