//! What the benchmark feeds to ttyward.

/// Scripts for `run`, each of which prints 600 MB.
pub(super) const RUNS: &[(&str, &str)] = &[
    ("stdout", "yes 'compiling unit 1234 of the project' | head -c 600000000"),
    (
        "both-streams",
        "yes 'compiling unit 1234 of the project' | head -c 300000000 &
         yes 'error: unit 1234 was rejected' | head -c 300000000 >&2; wait",
    ),
    ("short-lines", "yes | head -c 600000000"),
    ("one-line", "head -c 600000000 /dev/zero | tr '\\0' z"),
];

/// An input for `clean`: an opening, and a unit that is repeated after it.
pub(super) struct Input {
    pub(super) name: &'static str,
    pub(super) flags: &'static [&'static str],
    opening: String,
    /// `{n}` in it stands for the number of the repeat.
    unit: String,
}

impl Input {
    fn new(name: &'static str, opening: &str, unit: &str) -> Self {
        Self { name, flags: &[], opening: opening.into(), unit: unit.into() }
    }

    /// Whole units, until there are `size` bytes.
    pub(super) fn text(&self, size: usize) -> String {
        let mut text = self.opening.clone();
        let numbered = self.unit.split_once("{n}");
        let mut n = 0_usize;
        while text.len() < size {
            match numbered {
                Some((before, after)) => text.extend([before, &n.to_string(), after]),
                None => text.push_str(&self.unit),
            }
            n += 1;
        }
        text
    }
}

pub(super) fn readable() -> Vec<Input> {
    vec![
        Input::new("open-osc", "\x1b]0;", "payload "),
        Input::new("endless-csi", "\x1b[", "1;"),
        Input::new("combining-marks", "a", "\u{301}"),
        Input::new("one-line", "", "word "),
        Input::new("cr-frames", "", "step one of many\rnext part begins\r"),
        Input::new("backspaces", "", "abc\x08\x08"),
        Input::new("cursor-moves", "", "ab\x1b[900Ccd\x1b[700D\x1b[K\x1b[5G"),
        Input::new("redrawn-rows", "", "step {n} of the work\nnext words\n\x1b[2A\x1b[J"),
        Input::new("held-rows", "", &format!("{}\x1b[A\x1b[9G\x1b[B\n", "word ".repeat(3000))),
        Input::new("edits-of-long-rows", &"word ".repeat(3000), "\n\x1b[A\x1b[9Gx\x1b[@"),
        Input::new("row-jumps", "", "a\x1b[199A\x1b[9Lb\x1b[199B\x1b[99S\x1b7\n"),
        Input::new("growing-screen", "", "a\x1b[190S\x1b[190A"),
        Input::new("lost-verdicts", "", "error: {n}\r"),
        Input { flags: &["--budget", "24KiB"], ..Input::new("cut-grapheme", "", "\u{1100}") },
        Input { flags: &["--budget", "24KiB"], ..Input::new("cut-flags", "", "\u{1f1e9}") },
        Input { flags: &["--size", "2x200"], ..Input::new("wrapped-rows", "", "some words\x08") },
    ]
}

/// Near misses, each of which starts a rule again and again on one line.
pub(super) fn redaction() -> Vec<Input> {
    let begin = format!("-----BEGIN {} KEY-----", "PRIVATE");
    let units = [
        ("assignments", "token="),
        ("labels", "token:"),
        ("names", "key"),
        ("open-quotes", "token='${"),
        ("prefixes", "sk-"),
        ("jwt-starts", "-eyJ"),
        ("url-users", "://a:"),
        ("curl-users", " -u a:"),
        ("key-starts", &begin),
        ("cookies", "cookie:a="),
        ("dsn-hosts", "@tcp("),
        ("signatures", "&sig="),
        ("commands", "redis-cli "),
        ("pairs", "name:token,"),
    ];
    units.map(|(name, unit)| Input { flags: &["--redact"], ..Input::new(name, "", unit) }).into()
}

/// The first six make an unguarded emulator grow, hold output back or panic.
pub(super) fn screen() -> Vec<Input> {
    // Each push copies the title, so it is nearly as long as a string may be.
    let long_title = format!("\x1b]0;{}\x07", "t".repeat(4000));
    // As many marks as still count as ordinary text.
    let full_cell = format!("a{}", "\u{301}".repeat(32));
    vec![
        Input::new("open-osc", "\x1b]0;", "payload "),
        Input::new("combining-marks", "a", "\u{301}"),
        Input::new("rep-combining-mark", "a\u{301}", "\x1b[65535b"),
        Input::new("title-pushes", &long_title, "\x1b[22t"),
        Input::new("keyboard-pushes", "", "\x1b[>1u"),
        Input::new("open-sync-update", "\x1b[?2026h", "a line that is held back\r\n"),
        Input::new("distinct-links", "", "\x1b]8;;https://a.example/{n}\x1b\\a\x1b]8;;\x1b\\"),
        Input::new("endless-rep", "a", "\x1b[65535b"),
        Input::new("one-line", "", "word "),
        Input::new("erase-redraw", "", "\x1b[H\x1b[2Jsome words\r\nmore\x1b[A\r\x1b[Kother text"),
        Input {
            flags: &["--size", "500x200"],
            ..Input::new("marks-in-every-cell", "", &full_cell)
        },
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_whole_and_may_be_numbered() {
        assert_eq!(Input::new("", ">", "ab").text(4), ">abab");
        assert_eq!(Input::new("", ">", "({n})").text(8), ">(0)(1)(2)");
    }
}
