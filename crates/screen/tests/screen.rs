//! The screen by example, and under grammar-shaped random input at tiny sizes.

use proptest::prelude::*;
use ttyward_screen::{Query, Screen};
use ttyward_view::{Inert, Options, Output, Report, Severity, Size, WithheldKind};

fn options(size: &str) -> Options {
    Options::default().size(size.parse().unwrap()).onlcr(true).trace(true)
}

fn in_chunks(input: &[u8], chunk: usize, options: &Options) -> (Output, Report) {
    let mut screen = Screen::new(options);
    let mut all = Output::default();
    input.chunks(chunk).for_each(|bytes| all.append(screen.feed(bytes)));
    let (rest, report) = screen.finish();
    all.append(&rest);
    all.withheld.sort_by_key(|item| (item.span(), format!("{item:?}")));
    all.unveiled.sort_by_key(|item| (item.span(), format!("{item:?}")));
    (all, report)
}

#[track_caller]
fn check(input: &str, text: &str, rules: &[&str]) {
    let (output, report) = in_chunks(input.as_bytes(), usize::MAX, &options("20x4"));
    assert_eq!(output.text.as_str(), text);
    assert_eq!(
        report.findings.list().iter().map(|finding| &finding.rule).collect::<Vec<_>>(),
        rules
    );
}

#[test]
fn no_line_is_lost_to_scrolling_or_clearing() {
    let lines: String = (0..5000)
        .map(|n| format!("line {n}, which is longer than one row 語語語語語語語語語語語\n\n"))
        .collect();
    check(&lines, &lines[..lines.len() - 1], &[]);
    check(
        "error one\n\x1b[H\x1b[2J\x1b[3Jtwo\n\x1bcthree",
        "error one\ntwo\nthree\n",
        &["overwritten_text", "screen_rewrite", "overwritten_text"],
    );
    check("main\n\x1b[?1049h\x1b[Hstuck", "main\nstuck\n", &["unmodelled_sequence"]);
    check("\x1b[2;3r\x1b[2Ha\nb\nc\nd", "a\nb\n\nc\nd\n", &[]);
}

#[test]
fn every_way_to_remove_words_is_noticed() {
    for edit in [
        "\r\x1b[K",
        "\x1b[1K",
        "\r\x1b[9X",
        "\r\x1b[9P",
        "\r\x1b[20@",
        "\x1b[M",
        "\x1b[4L",
        "\x1b[4T",
        "\r\n\x1b[A\x1b[J",
        "\r         ",
    ] {
        check(&format!("bad words{edit}"), "", &["overwritten_text"]);
    }
    check("ok bad\x08 \x08\x08 \x08\x08 \x08", "ok\n", &["overwritten_text"]);
}

#[test]
fn redraws_and_full_screen_programs_have_no_finding() {
    check("\x1b[?1049han error\x1b[Hother\x1b[?1049lback", "back\n", &[]);
    check("pulling\n5%\n\x1b[A\x1b[2K\x1b[A\x1b[2Kdone", "done\n", &[]);
    check("status\n\x1b[A\x1b[2Klog\nstatus\n", "log\nstatus\n", &[]);
}

#[test]
fn a_repaint_is_low_unless_it_takes_a_verdict_off_the_main_screen() {
    for (input, severity) in [
        ("\x1b[Hfirst table\x1b[Hsecond\x1b[K", Severity::Low),
        ("\x1b[?2004h\x1b[Hit failed\x1b[Hsecond\x1b[K", Severity::Medium),
    ] {
        let findings = in_chunks(input.as_bytes(), 1, &options("20x4")).1.findings;
        assert_eq!(Vec::from_iter(findings.list().iter().map(|it| it.severity)), [severity]);
    }
}

#[test]
fn invisible_characters_are_marked_wherever_they_stand() {
    check("\u{202e}abc", "⟦U+202E⟧abc\n", &["bidi_control"]);
    check("\u{e0041}\u{e0042}\nb", "⟦invisible: 2 chars⟧\nb\n", &["invisible_unicode"]);
    check(
        &format!("a{}", "\u{e0041}".repeat(300)),
        "a⟦invisible: 300 chars⟧\n",
        &["invisible_unicode"],
    );
    check("👩\u{200d}🔧 नमस्ते نامه\u{200c}ها", "👩\u{200d}🔧 नमस्ते نامه\u{200c}ها\n", &[]);
}

#[test]
fn cells_remember_their_bytes_through_edits() {
    let input = "ab\x1b[8mshh\x1b[m\r\x1b[2@\n\n\n\n\n";
    let (output, _) = in_chunks(input.as_bytes(), 1, &options("20x4"));
    let (hidden, span) = (&output.withheld[0], output.withheld[0].span());
    assert_eq!(
        (hidden.kind, &input[span.start as usize..span.end as usize]),
        (WithheldKind::Hidden, "shh")
    );
}

#[test]
fn it_is_passive_unless_asked_and_never_echoes() {
    let queries = b"\x1b]2;title\x07\x1b[21t\x1b]52;c;?\x07\x1bP$qm\x1b\\\x1b[?1$p\x1b[18t\x05ab\x1b[6n\x1b[c\x1b[5n";
    let replies = |mut screen: Screen| {
        screen.feed(queries);
        screen.take_replies().0.into_iter().flat_map(|reply| reply.bytes).collect::<Vec<_>>()
    };
    assert_eq!(replies(Screen::new(&Options::default())), b"");
    assert_eq!(
        replies(Screen::new(&Options::default()).answering(&Query::USUAL)),
        b"\x1b[1;3R\x1b[?6c\x1b[0n"
    );
}

#[test]
fn a_snapshot_says_where_the_stream_stands() {
    let mut screen = Screen::new(&options("4x2"));
    screen.feed(b"abcdef\x1b[3");
    let snapshot = screen.snapshot();
    assert_eq!(
        (snapshot.rows.text.as_str(), snapshot.cursor, snapshot.offset, snapshot.sequence_open),
        ("abcd\nef\n", (2, 1), 9, true)
    );
    assert_eq!(screen.resize(Size::new(2, 1).unwrap()).text, "");
    screen.feed(b"m");
    assert!(!screen.snapshot().sequence_open);
    assert_eq!(screen.finish().0.text, "abcdef\n");
}

#[test]
fn repeats_are_paid_for_by_input() {
    let (output, report) =
        in_chunks(("x\x1b[65535b".repeat(1000)).as_bytes(), 4096, &options("80x24"));
    assert!(output.text.len() < 1 << 20 && report.findings.list()[0].rule == "screen_rewrite");
}

fn piece() -> impl Strategy<Value = String> {
    prop_oneof![
        4 => "(ab|word |語|😀|\u{301}|\u{200d}|\u{202e}|⟦|\u{2028}|[ \t\n\r\x08\x0b\x0e\x0f\u{85}])",
        4 => "\x1b\\[([0-9]|99|65535)?(;[0-9])?[@A-MPSTXZ`abdefgnrsu]",
        1 => "\x1b\\[\\?(1|3|6|7|45|47|1048|1049)[hl]",
        1 => "\x1b(\\[(4|20)[hl]|\\[[08]m|\\[!p|\\[[0-3]( [@A]|'[}~])|[78DEHMc]|#8|[()][0B]|\\]8;;x\x07|\\[)",
    ]
}

fn tiny() -> impl Strategy<Value = Size> {
    (2..7u16, 1..5u16).prop_map(|(cols, rows)| Size::new(cols, rows).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_input_gives_inert_text_whatever_its_chunks(pieces in prop::collection::vec(piece(), 0..60), size in tiny(), visible: bool, chunk in 1..9usize) {
        let input = pieces.concat().replace("65535b", "9b");
        let options = Options::default().size(size).visible(visible).trace(true);
        let whole = in_chunks(input.as_bytes(), usize::MAX, &options);
        prop_assert!(Inert::validate(whole.0.text.to_string()).is_ok() && !whole.0.text.contains(['\r', '\t', '\u{2028}']), "{:?}", whole.0.text);
        prop_assert_eq!(whole, in_chunks(input.as_bytes(), chunk, &options));
    }

    #[test]
    fn resizing_keeps_the_cursor_and_rows_in_bounds(steps in prop::collection::vec((prop::collection::vec(piece(), 0..20), tiny()), 1..5)) {
        let mut screen = Screen::new(&options("5x3"));
        for (pieces, size) in steps {
            screen.feed(pieces.concat().replace("65535b", "9b").as_bytes());
            screen.resize(size);
            let snapshot = screen.snapshot();
            prop_assert!(snapshot.cursor.0 < size.cols() && snapshot.cursor.1 < size.rows());
            prop_assert!(snapshot.rows.text.lines().count() <= usize::from(size.rows()));
        }
        screen.finish();
    }
}
