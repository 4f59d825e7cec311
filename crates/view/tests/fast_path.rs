//! The fast path against its scalar twin, which is all that a byte at a time ever reaches.

mod common;

use common::{hostile, in_chunks, seeded};
use proptest::prelude::*;
use ttyward_view::{CrPolicy, Options, View};

/// What the fast path takes by itself, and what lies just outside that.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "word ", "compiling a crate of some length, with enough words to be longer than a stride ", "x",
    " ", "\t", "\n", "\n", "\r\n", "\r\n", "\r", "\r", "50%", "5", "%", "3/4", "..", ".", "error: ",
    "FAILED ", "█", "━", "⠏", "é", "\u{a0}", "語", "…", "ه", "א", "क्", "👩", "\u{200d}", "\u{200c}",
    "\u{200f}", "\u{fe0f}", "👩\u{200d}🔧", "ه\u{200c}ه", "א 12\u{200f}", "\u{301}",
    "\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}\u{301}",
    "\x1b[m", "\x1b[0m", "\x1b[1m", "\x1b[31m", "\x1b[01;35m", "\x1b[41m", "\x1b[49m", "\x1b[39m",
    "\x1b[38;5;1m", "\x1b[38;2;1;2;3;48;2;1;2;4m", "\x1b[38;2;1;2;4m", "\x1b[48:2::1:2:3m", "\x1b(B",
    "\x1b(0q\x1b(B", "\x1b[K", "\x1b[0K", "\x1b[1K", "\x1b[2K", "\x1b[1G", "\x1b[G", "\x1b[?25l", "\x1b[6n",
    "\x1b[?2026h", "\x1b]0;title\x07", "\x1b]8;;\x1b\\",
    "\x1b]8;;https://a.example\x07", "\x1b]8;;https://a.example\x07label\x1b]8;;\x07", "b.example",
    "\x1b_bk;t=1\x07", "section_end:1:a", "warning: ", "\x1b[38;20m", "\x1b[J", "\x1b[?7l\x1b[?7h",
    "a row that is padded to its margin      ", "\x1b[?99h", "\x1bkname\x1b\\", "\ntravis_fold:end:a\r\x1b[0K",
    "\x1b]8;;file://h/a.com\x07", "\x1b[4m", "\x08\x08\x08",
];

/// These open the window of rows, which keeps the fast path out for 200 lines.
const JUMPS: &[&str] =
    &["\x1b[1A", "\x1b[9A\x1b[J", "\x1b7", "\x1b8", "\x1b[s", "\x1b[u", "\x1b[2J"];

/// Parts of characters, and what may stand between them.
const BROKEN: &[&[u8]] =
    &[b"\xc3", b"\xa9", b"\xe2\x96", b"\x88", b"\xed\xa0\x80", b"\x1b[m", b"\x1b[K", b"\r", b"5%"];

fn mostly_ordinary() -> impl Strategy<Value = Vec<u8>> {
    let ordinary = prop::collection::vec(prop::sample::select(PIECES), 0..60);
    let part = prop_oneof![
        10 => ordinary.prop_map(|pieces| (pieces.concat() + "\x1b[m\x1b]8;;\x07\n").into_bytes()),
        1 => hostile(),
        1 => (prop::sample::select(JUMPS), 0..220usize)
            .prop_map(|(jump, lines)| (jump.to_owned() + &"x\n".repeat(lines)).into_bytes()),
        1 => prop::collection::vec(prop::sample::select(BROKEN), 0..8).prop_map(|it| it.concat()),
        1 => (0..9000usize, prop::sample::select(&["a", "語", "ab\n"][..]))
            .prop_map(|(len, piece)| piece.repeat(len / piece.len()).into_bytes()),
    ];
    prop::collection::vec(part, 1..8).prop_map(|parts| parts.concat())
}

/// Progress frames with a CR between them, some of which hold something else too.
fn frames() -> impl Strategy<Value = Vec<u8>> {
    let odd = prop_oneof![
        60 => Just(&b""[..]),
        4 => prop::sample::select(PIECES).prop_map(str::as_bytes),
        1 => prop::sample::select(BROKEN),
    ];
    let proof = prop_oneof![
        30 => prop::sample::select(&["7% ", "██", "wait...", "⠏"][..]),
        1 => prop::sample::select(&["", "3/4", "words "][..]),
    ];
    let frame = (odd.clone(), 0..150usize, proof, odd).prop_map(|(before, len, proof, after)| {
        [before, &b"z".repeat(len), proof.as_bytes(), after, b"\r"].concat()
    });
    prop::collection::vec(frame, 0..120).prop_map(|frames| frames.concat())
}

fn options() -> impl Strategy<Value = Options> {
    let cr = prop_oneof![
        6 => Just(CrPolicy::Last), 1 => Just(CrPolicy::Newline), 1 => Just(CrPolicy::Escape)
    ];
    let rare = || prop::bool::weighted(0.1);
    let view = prop::sample::select(&[View::Readable, View::Readable, View::Color][..]);
    (view, cr, rare(), any::<bool>(), rare()).prop_map(
        |(view, cr, eight_bit, trace, size_known)| {
            let mut options = Options::new(view).cr(cr).eight_bit(eight_bit).trace(trace);
            options.size_known = size_known;
            options.list_lost = true;
            options
        },
    )
}

fn agrees(input: &[u8], options: &Options, size: usize) -> Result<(), TestCaseError> {
    let twin = in_chunks(input, 1, options);
    prop_assert_eq!(&in_chunks(input, usize::MAX, options), &twin, "{}", input.escape_ascii());
    prop_assert_eq!(&in_chunks(input, size, options), &twin, "{}", input.escape_ascii());
    Ok(())
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn it_agrees_with_its_twin(input in mostly_ordinary(), options in options(), size in 132..700usize) {
        agrees(&input, &options, size)?;
    }

    #[test]
    fn it_agrees_on_runs_of_frames(input in frames(), options in options(), size in 132..700usize) {
        agrees(&input, &options, size)?;
    }
}

#[test]
fn it_agrees_at_every_alignment_and_chunking() {
    let sample = PIECES.iter().flat_map(|piece| ["go 1% ", piece, "\x1b[m\r2% ", piece, "\n"]);
    let sample: String = sample.collect();
    let options = Options::default().trace(true);
    for shift in 0..260 {
        let input = format!("first\n{}{sample}", " ".repeat(shift)).into_bytes();
        let twin = in_chunks(&input, 1, &options);
        for size in [usize::MAX, 132 + shift, 392 + shift] {
            assert_eq!(in_chunks(&input, size, &options), twin, "{shift}, {size}");
        }
    }
}

#[test]
fn a_run_of_marks_is_cut_at_the_same_length_anywhere_in_a_line() {
    for (marks, before) in (30..36).flat_map(|marks| (0..140).map(move |before| (marks, before))) {
        let line = format!("{}e{}\n", "-".repeat(before), "\u{301}\x1b[m".repeat(marks));
        let input = format!("first\n{line}{}", "last\n".repeat(40));
        let (output, _) = in_chunks(input.as_bytes(), usize::MAX, &Options::default());
        assert_eq!(output.text.matches('\u{301}').count(), marks.min(32), "after {before}");
    }
}

#[test]
fn it_agrees_on_every_recording() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/recordings");
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let input = std::fs::read(&path).unwrap();
        for options in [false, true].map(|trace| Options::default().trace(trace)) {
            let twin = in_chunks(&input, 1, &options);
            for size in [usize::MAX, 1000] {
                assert!(in_chunks(&input, size, &options) == twin, "{path:?} in {size}");
            }
        }
    }
}
