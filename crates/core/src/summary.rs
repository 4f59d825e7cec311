//! Checking a summary as a model would read it.

use std::collections::{BTreeMap, HashMap, HashSet};

use ttyward_envelope::{Citation, RunId, Verdict};
use ttyward_grammar::{Event, Parser, Syntax};
use ttyward_scan::{Problem, Sources};
use ttyward_view::{Encoding, Inert, is_invisible, one_line};

/// How many different citations of one summary are looked up.
const MAX_CITATIONS: usize = 2000;
const MAX_CITED: usize = 64 * 1024;

/// What the citations of a summary resolve to.
pub trait SummarySources {
    /// Calls `found` for each of `citations`, which all name `run`, with its lines or with why there
    /// are none. Each run is asked for once.
    fn lines(
        &self,
        run: &RunId,
        citations: &[Citation],
        found: &mut dyn FnMut(&Citation, Result<Inert, Inert>),
    );

    /// The verdict of the decision with this id, if there is one.
    fn verdict(&self, decision_id: &str) -> Option<Verdict>;

    /// How the run ended, in words, if it is known not to have succeeded.
    fn failure(&self, _run: &RunId) -> Option<Inert> {
        None
    }
}

/// The problems in a summary or a memory file, which may be UTF-8 or UTF-16 with a BOM.
///
/// Words that are concealed, or split by sequences or invisible characters, are checked too.
pub fn check_summary(summary: &[u8], sources: &impl SummarySources) -> Vec<Problem> {
    let summary = crate::input::with_lf(&Encoding::default().decode(summary).0);
    let text = as_read(&summary, Gaps::JoinWords);
    // The first pass only learns the citations, so that they can be looked up run by run.
    let mut cited = Cited {
        sources,
        lines: HashMap::new(),
        failures: HashMap::new(),
        wanted: Some(BTreeMap::new()),
    };
    ttyward_scan::check_summary(&text, &mut cited);
    for citations in cited.wanted.take().unwrap_or_default().into_values() {
        sources.lines(&citations[0].run_id, &citations, &mut |citation, lines| {
            let lines = match lines {
                Ok(lines) if lines.len() > MAX_CITED => Err(one_line("it covers more than 64 KiB")),
                lines => lines,
            };
            cited.lines.insert(citation.to_string(), lines);
        });
    }
    let mut problems = ttyward_scan::check_summary(&text, &mut cited);
    let parted = as_read(&summary, Gaps::PartWords);
    if parted != text {
        let known_lines = HashSet::<_>::from_iter(problems.iter().map(|problem| problem.line_no));
        let more = ttyward_scan::check_summary(&parted, &mut cited);
        problems.extend(more.into_iter().filter(|problem| !known_lines.contains(&problem.line_no)));
        problems.sort_by_key(|problem| problem.line_no);
    }
    problems
}

/// What a sequence or an invisible character between two letters does. A model may read it either way.
#[derive(Clone, Copy, PartialEq)]
enum Gaps {
    JoinWords,
    PartWords,
}

struct Cited<'a, S> {
    sources: &'a S,
    lines: HashMap<String, Result<Inert, Inert>>,
    failures: HashMap<String, Option<Inert>>,
    /// In the first pass, the citations of each run.
    wanted: Option<BTreeMap<String, Vec<Citation>>>,
}

impl<S: SummarySources> Sources for Cited<'_, S> {
    fn lines(&mut self, citation: &Citation) -> Result<Inert, Inert> {
        let name = citation.to_string();
        if let Some(lines) = self.lines.get(&name) {
            return lines.clone();
        }
        if let Some(wanted) = self.wanted.as_mut().filter(|_| self.lines.len() < MAX_CITATIONS) {
            wanted.entry(citation.run_id.to_string()).or_default().push(citation.clone());
            self.lines.insert(name, Err(one_line("it was not looked up")));
        }
        Err(one_line("the summary has more than 2,000 different citations"))
    }

    fn verdict(&mut self, decision_id: &str) -> Option<Verdict> {
        self.sources.verdict(decision_id)
    }

    fn failure(&mut self, run: &RunId) -> Option<Inert> {
        self.failures.entry(run.to_string()).or_insert_with(|| self.sources.failure(run)).clone()
    }
}

/// `text` without sequences and invisible characters. A model also reads what a control string or
/// tag characters spell, so that follows its line as a sentence of its own.
fn as_read(text: &str, gaps: Gaps) -> String {
    let mut read = String::new();
    let mut aside = String::new();
    let mut is_after_gap = false;
    let mut take = |event: Event<'_>, _| match event {
        Event::Text(text) => {
            for c in text.chars() {
                match c {
                    '\n' => end_line(&mut read, &mut aside),
                    '\u{e0020}'..='\u{e007e}' => aside.push(char::from(c as u8)),
                    _ if is_invisible(c) => is_after_gap = true,
                    _ => {
                        let is_letter = |c: char| c.is_ascii_alphabetic();
                        let parts = std::mem::take(&mut is_after_gap) && gaps == Gaps::PartWords;
                        if parts && is_letter(c) && read.ends_with(is_letter) {
                            read.push(' ');
                        }
                        read.push(c);
                    }
                }
            }
        }
        Event::String(string) => {
            aside.extend([&*String::from_utf8_lossy(string.payload), " "]);
            is_after_gap = true;
        }
        _ => is_after_gap = true,
    };
    let mut parser = Parser::new(Syntax::Modern);
    parser.feed(text.as_bytes(), &mut take);
    parser.finish(&mut take);
    end_line(&mut read, &mut aside);
    read
}

fn end_line(read: &mut String, aside: &mut String) {
    if !aside.is_empty() {
        read.extend([". ", &std::mem::take(aside)]);
    }
    read.push('\n');
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Every line of every run is `ok`.
    #[derive(Default)]
    struct Counting {
        loads: Cell<u32>,
    }

    impl SummarySources for Counting {
        fn lines(
            &self,
            _: &RunId,
            citations: &[Citation],
            found: &mut dyn FnMut(&Citation, Result<Inert, Inert>),
        ) {
            self.loads.set(self.loads.get() + 1);
            for citation in citations {
                found(citation, Ok(one_line("ok")));
            }
        }

        fn verdict(&self, _: &str) -> Option<Verdict> {
            None
        }
    }

    #[test]
    fn no_split_hides_a_word() {
        for split in
            ["\u{200b}", "\u{34f}", "\u{202c}", "\u{e0020}", "\x1b]0;x\x07", "\x1b[8m", "\x07"]
        {
            let summary = format!("Fine.\r\nIt was ap{split}proved.\n");
            let problems = check_summary(summary.as_bytes(), &Counting::default());
            assert_eq!(Vec::from_iter(problems.iter().map(|it| it.line_no)), [2], "{split:?}");
        }
        assert_eq!(check_summary(b"Hi\x1b]0; It was approved.\x07", &Counting::default()).len(), 1);
    }

    #[test]
    fn no_gap_glues_two_words() {
        for gap in ["\x0c", "\x0b", "\u{85}", "\u{2028}", "\x1b[C", "\u{200b}"] {
            let summary = format!("It was{gap}approved.");
            assert_eq!(check_summary(summary.as_bytes(), &Counting::default()).len(), 1, "{gap:?}");
        }
    }

    #[test]
    fn each_run_is_loaded_once() {
        let line = |n: u32| format!("It printed \"ok\" [run:00000000000{}#L{n}].\n", n % 2);
        let sources = Counting::default();
        assert_eq!(check_summary(String::from_iter((1..=50).map(line)).as_bytes(), &sources), []);
        assert_eq!(sources.loads.get(), 2);
    }
}
