//! A running program as text for a model.

use ttyward_view::{Budget, Finding, Marker};

use super::Terminal;

impl Terminal {
    /// The program as it stands, in a frame within `budget`: its screen, or its output so far if it
    /// has none. With `history`, a screen comes after the lines that have scrolled off it. `note`
    /// follows the status.
    pub fn frame(&self, history: bool, budget: Budget, note: Option<&'static str>) -> String {
        let snapshot = self.snapshot();
        let screen = snapshot.text_within(budget);
        let has_screen = self.input.is_some();
        let shows_output = history || !has_screen;
        let run = self.output_so_far(match budget.bytes() {
            _ if !shows_output => Budget::Bytes(0),
            Some(bytes) => Budget::Bytes(bytes - screen.len()),
            None => budget,
        });
        let output = if shows_output { run.frame().to_string() } else { String::new() };
        let mut facts = vec![run.outcome()];
        facts.extend(note.map(str::to_owned));
        let line = |words: String| format!("{}\n", Marker::Words(&words));
        let id = &self.id;
        if !has_screen {
            return output + &line(format!("terminal {id}: {}", facts.join("; ")));
        }
        let (column, row) = snapshot.cursor;
        facts.push(format!("{}, cursor at row {} column {}", snapshot.size, row + 1, column + 1));
        let rules = Finding::serious_rules(snapshot.findings.iter().chain(&run.risk.findings));
        facts.extend(rules.iter().map(|rule| format!("finding: {rule}")));
        let opening = line(format!("terminal {id}: untrusted screen"));
        format!("{output}{opening}{screen}{}", line(format!("end {id}: {}", facts.join("; "))))
    }
}
