//! Checking a summary against a store.

use std::collections::HashMap;

use ttyward_envelope::{Citation, Decision, Verdict};
use ttyward_scan::{Problem, Sources};
use ttyward_store::{Project, Store, StoreError};
use ttyward_view::{Inert, one_line};

/// How many different citations of one summary are looked up.
const MAX_CITATIONS: usize = 2000;

/// The problems in a summary or a memory file, which may be UTF-8 or UTF-16 with a BOM. With a
/// project, only its runs can be cited.
///
/// Words that are concealed or split by invisible characters are checked too, as a model that reads
/// the file would see them.
pub fn check_summary(
    summary: &[u8],
    store: &Store,
    within: Option<&Project>,
) -> Result<Vec<Problem>, StoreError> {
    let decoded = match summary {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            let pairs = summary[2..].as_chunks().0.iter().copied();
            let unit = if summary[0] == 0xff { u16::from_le_bytes } else { u16::from_be_bytes };
            String::from_utf16_lossy(&Vec::from_iter(pairs.map(unit)))
        }
        _ => String::from_utf8_lossy(summary).into_owned(),
    };
    let mut sources =
        Stored { store, within, decisions: store.decisions()?, lines: HashMap::new() };
    Ok(ttyward_scan::check_summary(&as_read(&decoded), &mut sources))
}

/// `text` without sequences and zero-width characters, and with any CR as a line end.
fn as_read(text: &str) -> String {
    let text = text
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace(|c| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'), "");
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| {
        let rest = part.trim_start_matches(|c| matches!(c, '0'..='?'));
        all + rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(rest)
    })
}

struct Stored<'a> {
    store: &'a Store,
    within: Option<&'a Project>,
    decisions: Vec<Decision>,
    lines: HashMap<String, Result<Inert, Inert>>,
}

impl Sources for Stored<'_> {
    fn lines(&mut self, citation: &Citation) -> Result<Inert, Inert> {
        const MAX_CITED: usize = 64 * 1024;
        let full = self.lines.len() >= MAX_CITATIONS;
        let in_reach = || {
            self.within
                .map(|project| self.store.resolve_within(citation.run_id.as_str(), project))
                .transpose()
        };
        let look_up = || match in_reach().and_then(|_| self.store.cited_lines(citation)) {
            Ok(lines) if lines.len() > MAX_CITED => Err(one_line("it covers more than 64 KiB")),
            found => found.map_err(|error| one_line(error.to_string())),
        };
        match self.lines.get(&citation.to_string()) {
            None if full => Err(one_line("the summary has more than 2,000 different citations")),
            _ => self.lines.entry(citation.to_string()).or_insert_with(look_up).clone(),
        }
    }

    fn verdict(&mut self, decision_id: &str) -> Option<Verdict> {
        self.decisions
            .iter()
            .find(|decision| decision.decision_id == decision_id)
            .map(|decision| decision.ruling.verdict)
    }
}
