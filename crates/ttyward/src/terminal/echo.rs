//! Tells the echo of what was typed from what a program answered.

const MOST_TYPED: usize = 64 << 10;
const MOST_ECHOED: usize = 16;
const SHORTEST_ROW: usize = 10;
const LONGEST_PROMPT: usize = 80;

/// The lines that were typed and may still be echoed. Blanks are left out, since a line editor adds
/// its own and breaks a long line.
#[derive(Clone, Default)]
pub(super) struct Typed {
    lines: Vec<String>,
    /// Long lines that were typed ahead. A line editor shows them once more, after its prompt.
    echoed: Vec<String>,
    /// How much of the first line has been echoed.
    done: usize,
    /// A line has been echoed, so the next one may follow a new prompt.
    is_under_way: bool,
}

impl Typed {
    pub(super) fn push(&mut self, text: &str) {
        let room = MOST_TYPED.saturating_sub(self.lines.iter().map(String::len).sum());
        let lines = text[..text.floor_char_boundary(room)].split(['\r', '\n']).map(without_blanks);
        self.lines.extend(lines.filter(|line| !line.is_empty()));
    }

    /// `text` without the lines that are echoes, each of which is then no longer expected.
    pub(super) fn strip_from(&mut self, text: &str) -> String {
        text.split_inclusive('\n').filter(|line| !self.takes_as_echo(line)).collect()
    }

    /// Notes a reply. An echo that is missing will not come once the program has answered. Nor is
    /// that of a short line waited for, which is too like an answer.
    pub(super) fn note_reply(&mut self, unseen: &str) {
        let was_expected = (self.lines.len(), self.done);
        let has_answered = !self.strip_from(unseen).trim().is_empty();
        if (self.lines.len(), self.done) == was_expected {
            self.lines.retain(|line| !has_answered && line.len() >= SHORTEST_ROW);
            self.done = if self.lines.len() == was_expected.0 { self.done } else { 0 };
        }
        self.is_under_way &= !self.lines.is_empty();
    }

    fn takes_as_echo(&mut self, line: &str) -> bool {
        let is_unfinished = !line.ends_with('\n');
        let line = without_blanks(line);
        if let Some(typed) = self.lines.first().map(|typed| &typed[self.done..]) {
            // A short line that only begins like the input is an answer, such as `ok` to `ok go`.
            let may_be_part = is_unfinished || line.len() >= SHORTEST_ROW.min(typed.len());
            let is_part = !line.is_empty() && may_be_part && typed.starts_with(&line);
            if is_part || self.is_under_way && after_prompts(&line).any(|rest| rest == typed) {
                self.done += if is_part { line.len() } else { typed.len() };
                self.end_line_if_done();
                return true;
            }
        }
        let is_half_shown = |rest: &str| {
            let mut expected = self.lines.iter().chain(&self.echoed);
            is_unfinished && rest.len() > 3 && expected.any(|typed| typed.starts_with(rest))
        };
        let is_shown_again = |typed: &String| after_prompts(&line).any(|rest| rest == typed);
        match self.echoed.iter().position(is_shown_again) {
            Some(index) => !self.echoed.remove(index).is_empty(),
            None => after_prompts(&line).any(is_half_shown),
        }
    }

    fn end_line_if_done(&mut self) {
        self.is_under_way = true;
        if self.lines.first().is_some_and(|typed| typed.len() == self.done) {
            self.done = 0;
            self.echoed.extend(Some(self.lines.remove(0)).filter(|it| it.len() >= SHORTEST_ROW));
            self.echoed.drain(..self.echoed.len().saturating_sub(MOST_ECHOED));
        }
    }
}

/// What follows each start of `line` that could be a prompt.
fn after_prompts(line: &str) -> impl Iterator<Item = &str> {
    let ends = line[..line.floor_char_boundary(LONGEST_PROMPT)]
        .match_indices(['>', '$', '#', '%', ')', ':', '?', '.']);
    ends.map(|(at, _)| &line[at + 1..])
}

fn without_blanks(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn only_the_echo_goes() {
    let mut typed = Typed::default();
    typed.push("print('DONE')\nhello\n");
    let answer = typed.strip_from(" print('DONE\n')\nDONE\n>>> hello\ngot: hello\nhello\n>>>");
    assert_eq!(typed.strip_from("bash$ print('DONE')\nDONE\n"), "DONE\n");
    typed.push("ok go\n");
    assert_eq!(typed.strip_from("ok\n"), "ok\n");
    assert_eq!(answer, "DONE\ngot: hello\nhello\n>>>");
}
