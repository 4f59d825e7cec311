//! Takes apart the frame that `ttyward run` prints.

use anyhow::{Context, Result, ensure};

use crate::report::excerpt;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// All of stdout, then all of stderr.
    Sections,
    /// Lines as they came, with a switch at each change of stream.
    Interleaved,
}

#[derive(Debug, PartialEq)]
pub(super) struct Frame {
    pub(super) stdout: String,
    pub(super) stderr: String,
    /// What the last line says after the run's id.
    pub(super) ending: String,
}

pub(super) fn parse(printed: &str, layout: Layout) -> Result<Frame> {
    let mut lines = printed.split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let id = between(first, "⟦run ", ": untrusted output⟧\n")
        .filter(|id| !id.is_empty() && id.bytes().all(|b| b.is_ascii_hexdigit()))
        .with_context(|| format!("the frame opens with {}", excerpt(first)))?;
    let last = lines.next_back().unwrap_or_default();
    let ending = between(last, &format!("⟦end {id}: "), "⟧\n")
        .with_context(|| format!("the frame ends with {}", excerpt(last)))?;

    let (mut stdout, mut stderr) = (String::new(), String::new());
    let mut on_stderr = false;
    let mut just_switched = false;
    for line in lines {
        let switch = if on_stderr { "⟦stdout⟧\n" } else { "⟦stderr⟧\n" };
        if line == switch {
            ensure!(!on_stderr || layout == Layout::Interleaved, "stdout resumes after stderr");
            ensure!(!just_switched, "a stream is announced but has no text");
            on_stderr = !on_stderr;
        } else if on_stderr {
            stderr.push_str(line);
        } else {
            stdout.push_str(line);
        }
        just_switched = line == switch;
    }
    ensure!(!just_switched, "a stream is announced but has no text");
    Ok(Frame { stdout, stderr, ending: ending.into() })
}

fn between<'a>(line: &'a str, prefix: &str, suffix: &str) -> Option<&'a str> {
    line.strip_prefix(prefix)?.strip_suffix(suffix)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn framed(body: &str) -> String {
        format!("⟦run 0f: untrusted output⟧\n{body}⟦end 0f: exit 0, 1.0s⟧\n")
    }

    #[test]
    fn only_the_live_view_may_return_to_stdout() {
        let printed = framed("a\n⟦stderr⟧\nb\n⟦stdout⟧\nc\n");
        let expected =
            Frame { stdout: "a\nc\n".into(), stderr: "b\n".into(), ending: "exit 0, 1.0s".into() };
        assert_eq!(parse(&printed, Layout::Interleaved).unwrap(), expected);
        assert!(parse(&printed, Layout::Sections).is_err());
    }

    #[test]
    fn broken_frames_are_refused() {
        assert!(parse(&framed(""), Layout::Sections).is_ok());
        for printed in [
            String::new(),
            framed("no line end"),
            framed("a\n⟦stderr⟧\n"),
            framed("a\n") + "after\n",
            framed("a\n").replace("end 0f", "end 1f"),
        ] {
            assert!(parse(&printed, Layout::Sections).is_err(), "{printed}");
        }
    }
}
