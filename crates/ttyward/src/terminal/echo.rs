//! Tells the echo of what was typed from what a program answered.

const MOST_TYPED: usize = 64 << 10;
const LONGEST_PROMPT: usize = 80;

/// The lines that were typed and may still be echoed. Blanks are left out, since a line editor adds
/// its own and breaks a long line.
#[derive(Clone, Default)]
pub(super) struct Typed {
    lines: Vec<String>,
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

    /// Notes a reply. Once the program has answered, no echo that is missing will come.
    pub(super) fn note_reply(&mut self, unseen: &str) {
        let was_expected = self.lines.len();
        if !self.strip_from(unseen).trim().is_empty() && self.lines.len() == was_expected {
            self.lines.clear();
        }
        self.is_under_way &= !self.lines.is_empty();
    }

    fn takes_as_echo(&mut self, line: &str) -> bool {
        let Some(typed) = self.lines.first_mut() else { return false };
        let line = without_blanks(line);
        let is_prompt = |before: &str| {
            before.len() <= LONGEST_PROMPT
                && before.ends_with(['>', '$', '#', '%', ')', ':', '?', '.'])
        };
        if !line.is_empty() && typed.starts_with(&line) {
            typed.drain(..line.len());
        } else if self.is_under_way && line.strip_suffix(typed.as_str()).is_some_and(is_prompt) {
            typed.clear();
        } else {
            return false;
        }
        if typed.is_empty() {
            self.lines.remove(0);
        }
        self.is_under_way = true;
        true
    }
}

fn without_blanks(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn only_the_echo_goes() {
    let mut typed = Typed::default();
    typed.push("print('DONE')\nhello\n");
    let answer = typed.strip_from(" print(\n'DONE')\nDONE\n>>> hello\ngot: hello\nhello\n>>>");
    assert_eq!(answer, "DONE\ngot: hello\nhello\n>>>");
}
