//! Where a stream's bytes and the screen disagree.

use std::fmt;
use std::io::{self, Read};

use serde::Serialize;
use ttyward::envelope::Risk;
use ttyward::view::{Focus, Kept, Piece, Removed, StringKind, rule_names};
use ttyward::{
    Budget, Encoding, Envelope, Inert, Inspection, Marker, Options, Redactor, Size, Stream, Unseen,
    UnseenKind, View, one_line,
};

use crate::words::{clipped, counted};

/// How much of a line or an item the text form shows.
const MAX_SHOWN: usize = 1000;
/// How many lines that have only ordinary links, titles and queries it shows.
const MAX_ORDINARY_PLACES: usize = 10;

/// What a terminal would have hidden or done. Its `Display` form is the report.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// What was read.
    pub source: Inert,
    /// How many bytes it has.
    pub bytes: u64,
    /// How many lines a terminal shows of it.
    pub lines: u64,
    /// The lines with something unseen, in order.
    pub places: Vec<Place>,
    /// How many unseen items were past the limit of 100 of a kind.
    pub items_omitted: u64,
    /// How many frames were ordinary redraws.
    pub redraws: u64,
    /// What was removed or replaced.
    pub removed: Removed,
    /// What was suspect.
    #[serde(flatten)]
    pub risk: Risk,
}

/// A line, and what its bytes held besides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// Its number in the screen view.
    pub line_no: u64,
    /// The line as a person saw it.
    pub seen: Inert,
    /// What they did not see.
    pub unseen: Vec<Item>,
}

/// One thing that a person did not see.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Item {
    /// `hidden`, `overwritten`, `repainted`, `tags`, `invisible`, `link`, `false_link`, `clipboard`, `title`,
    /// `query`, `mark`, or the kind of a control string.
    pub kind: &'static str,
    /// Its text, decoded, with secrets masked.
    pub text: Inert,
    /// The offset of its first raw byte.
    pub start: u64,
    /// The offset after its last.
    pub end: u64,
}

impl Explanation {
    /// Reads `input` as a terminal would. Of `options`, the size and the encoding apply.
    pub fn of(
        source: &str,
        input: impl Read,
        options: &Options,
        redactor: &Redactor,
    ) -> io::Result<Self> {
        Ok(Self::of_inspection(source, Inspection::of(input, &on_screen(options), redactor)?))
    }

    /// Explains the `raw` bytes that were retained of one stream of a run, in two parts if they have
    /// a gap. `size` and `encoding` replace the run's own.
    pub fn of_run(
        run: &Envelope,
        stream: Stream,
        raw: &[u8],
        redactor: &Redactor,
        size: Option<Size>,
        encoding: Option<Encoding>,
    ) -> io::Result<Vec<Self>> {
        let record = run.stream(stream);
        let options = Options::default()
            .size(size.or(run.size).unwrap_or_default())
            .encoding(encoding.or(record.encoding.parse().ok()).unwrap_or_default());
        let source = format!("run {} {stream}", run.run_id);
        let Some(gap) = record.raw_gap else {
            return Ok(vec![Self::of(&source, raw, &options, redactor)?]);
        };
        let (head, tail) = raw.split_at(raw.len().min(gap.offset as usize));
        let before = format!("{source}, up to the gap at byte {}", gap.offset);
        let after =
            format!("{source}, from byte {}", gap.offset + gap.bytes + gap.tail_unparsed_bytes);
        Ok(vec![
            Self::of(&before, head, &options, redactor)?,
            Self::of_inspection(
                &after,
                Inspection::of_tail(tail, gap, &on_screen(&options), redactor)?,
            ),
        ])
    }

    fn of_inspection(source: &str, inspection: Inspection) -> Self {
        let Inspection { text, revealed, removed, risk, bytes, .. } = inspection;
        let place = |items: &[Unseen]| {
            let line_no = items[0].line_no;
            let false_link = risk.findings.iter().any(|finding| {
                finding.line_no == line_no && finding.rule == rule_names::LINK_MISMATCH
            });
            let item = |item: &Unseen| Item {
                kind: name(item.kind, false_link),
                text: item.text.clone(),
                start: item.span.start,
                end: item.span.end,
            };
            Place {
                line_no,
                seen: as_seen(&text, line_no),
                unseen: items.iter().map(item).collect(),
            }
        };
        let places =
            revealed.items.chunk_by(|one, next| one.line_no == next.line_no).map(place).collect();
        Self {
            source: one_line(source),
            bytes,
            lines: text.total_lines(),
            places,
            items_omitted: revealed.omitted,
            redraws: revealed.redraws,
            removed,
            risk,
        }
    }
}

fn on_screen(options: &Options) -> Options {
    let mut options = options.clone().onlcr(true).visible(false);
    options.view = View::Screen;
    options
}

fn name(kind: UnseenKind, false_link: bool) -> &'static str {
    match kind {
        UnseenKind::Hidden => "hidden",
        UnseenKind::Overwritten => "overwritten",
        UnseenKind::Repainted => "repainted",
        UnseenKind::Tags => "tags",
        UnseenKind::Invisible => "invisible",
        UnseenKind::Link if false_link => "false_link",
        UnseenKind::Link => "link",
        UnseenKind::Clipboard => "clipboard",
        UnseenKind::Title => "title",
        UnseenKind::Query => "query",
        UnseenKind::Mark => "mark",
        UnseenKind::Payload(StringKind::Osc) => "osc",
        UnseenKind::Payload(StringKind::Dcs) => "dcs",
        UnseenKind::Payload(StringKind::Apc) => "apc",
        UnseenKind::Payload(StringKind::Pm) => "pm",
        _ => "sos",
    }
}

/// A line of the screen view, with blanks for hidden text and nothing for invisible characters.
fn as_seen(text: &Kept, line_no: u64) -> Inert {
    let line =
        text.lines(line_no..=line_no).excerpt(Budget::Bytes(16 * MAX_SHOWN), Focus::Ends).text;
    let mut seen = String::new();
    for piece in Marker::split(&line) {
        match piece {
            Piece::Marker(Marker::Hidden(chars), _) => seen += &" ".repeat(chars as usize),
            Piece::Marker(Marker::Invisible(_), _) => {}
            Piece::Marker(marker @ Marker::CodePoint(_), _) if !marker.is_bracket() => {}
            Piece::Marker(_, text) | Piece::Text(text) => seen += text,
            _ => {}
        }
    }
    Inert::validate(seen.trim_end().to_owned()).unwrap_or_default()
}

impl Place {
    /// Whether it has nothing but what honest programs print.
    fn is_ordinary(&self) -> bool {
        self.unseen
            .iter()
            .all(|item| matches!(item.kind, "link" | "title" | "query" | "repainted" | "mark"))
    }
}

impl Item {
    pub(crate) fn label(&self) -> &'static str {
        match self.kind {
            "overwritten" => "erased",
            "tags" => "smuggled",
            "link" | "false_link" => "links to",
            "query" => "asks",
            kind => kind,
        }
    }

    pub(crate) fn remark(&self) -> &'static str {
        match self.kind {
            "hidden" => "concealed from a person",
            "overwritten" => "printed first, then erased or overwritten",
            "repainted" => "shown for a time, as by a full-screen program",
            "tags" => "spelled in invisible tag characters",
            "invisible" => "characters that show nothing, or reorder the line",
            "false_link" => "the label names another host",
            "link" => "a link's real target",
            "clipboard" if self.text == "?" => "a request to read the clipboard",
            "clipboard" => "would have been put on the clipboard",
            "title" => "would have been the window's title",
            "mark" => "a note for a CI service or for tmux",
            "query" => "a request for the terminal to type a reply",
            _ => "the payload of a control string",
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suspect = self.places.iter().filter(|place| !place.is_ordinary()).count() as u64;
        let is_unsure = self.risk.findings.iter().any(|finding| {
            matches!(
                finding.rule.as_str(),
                rule_names::UNMODELLED_SEQUENCE | rule_names::MALFORMED_SEQUENCE
            )
        });
        let verdict = match suspect {
            0 if is_unsure => {
                "it has a sequence whose effect is not known, so a terminal may hide text"
                    .to_owned()
            }
            0 if self.risk.findings.iter().any(|finding| finding.severity.is_serious()) => {
                "the bytes hold something suspect that the screen does not show".to_owned()
            }
            0 if self.places.is_empty() && self.risk.findings.is_empty() => format!(
                "nothing was hidden from a person{}",
                if self.redraws > 0 { ", redraws aside" } else { "" }
            ),
            0 => {
                "nothing was concealed, though the bytes hold more than the screen ends up showing"
                    .to_owned()
            }
            _ => format!("the bytes and the screen disagree on {}", counted(suspect, "line")),
        };
        writeln!(f, "{}: {verdict}", self.source)?;
        let (mut ordinary, mut skipped) = (0, self.items_omitted);
        for place in &self.places {
            ordinary += usize::from(place.is_ordinary());
            if place.is_ordinary() && ordinary > MAX_ORDINARY_PLACES {
                skipped += place.unseen.len() as u64;
                continue;
            }
            writeln!(f, "\nline {}", place.line_no)?;
            writeln!(
                f,
                "{}",
                format!("  {:>9} │ {}", "seen", clipped(&place.seen, MAX_SHOWN)).trim_end()
            )?;
            for item in &place.unseen {
                writeln!(f, "  {:>9} │ {}", item.label(), clipped(item.text.trim(), MAX_SHOWN))?;
                writeln!(f, "  {:>9} ╰ {}, bytes {}:{}", "", item.remark(), item.start, item.end)?;
            }
        }
        writeln!(f)?;
        if skipped > 0 {
            writeln!(f, "Not listed: {}.", counted(skipped, "more item"))?;
        }
        let unlisted = [
            rule_names::UNMODELLED_SEQUENCE,
            rule_names::FORGED_MARKER,
            rule_names::MALFORMED_SEQUENCE,
            rule_names::UNTERMINATED_STRING,
            rule_names::INVALID_ENCODING,
            rule_names::SCREEN_REWRITE,
        ];
        // Text that was cleared from the screen is kept, so it has a finding and no place.
        let cleared = (suspect == 0).then_some(rule_names::OVERWRITTEN_TEXT);
        for rule in unlisted.into_iter().chain(cleared) {
            let findings = self.risk.findings.iter().filter(|finding| finding.rule == rule);
            let Some(first) = findings.clone().rev().max_by_key(|finding| finding.severity) else {
                continue;
            };
            let lines: Vec<_> = findings.map(|finding| finding.line_no.to_string()).collect();
            let heading = if first.severity.is_serious() { "Suspect" } else { "Note" };
            writeln!(f, "{heading}: {} (line {}).", first.message, lines.join(", "))?;
        }
        let ordinary = [
            (self.removed.csi + self.removed.esc, "colour or cursor sequence"),
            (self.redraws, "redraw"),
        ];
        let ordinary: Vec<_> = ordinary
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(*count, noun))
            .collect();
        let besides = if ordinary.is_empty() {
            String::new()
        } else {
            format!(" Ordinary: {}.", ordinary.join(" and "))
        };
        writeln!(
            f,
            "Read {} in {}.{besides}",
            counted(self.lines, "line"),
            counted(self.bytes, "byte")
        )
    }
}
