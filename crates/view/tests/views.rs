//! What the library gives beyond the text, and the limits of the views. Cases that need only an
//! input and its text are fixtures, which `cargo xtask acceptance` runs.

use ttyward_grammar::StringKind;
use ttyward_view::{
    Cleaner, Inert, NotInert, Options, Output, Severity, Span, View, WithheldKind, clean,
    decode_strict,
};

fn traced(input: &[u8], options: Options) -> Output {
    let mut cleaner = Cleaner::new(&options.trace(true));
    let mut all = cleaner.feed(input).clone();
    all.append(&cleaner.finish().0);
    all
}

#[test]
fn withheld_text_comes_with_its_kind_and_bytes() {
    let input = "old words\rnew\x1b[8mshh\x1b[m\u{202e}\x1b]2;t\x07\n5%\r9%\n";
    let output = traced(input.as_bytes(), Options::default());
    let found: Vec<_> = output
        .withheld
        .iter()
        .map(|item| (item.kind, item.line_no, item.text.expose_untrusted().as_str()))
        .collect();
    let expected = [
        (WithheldKind::Payload(StringKind::Osc), 1, "2;t"),
        (WithheldKind::Overwritten, 1, "old words"),
        (WithheldKind::Hidden, 1, "shh"),
        (WithheldKind::Invisible, 1, "\u{202e}"),
        (WithheldKind::Redraw, 2, "5%"),
    ];
    assert_eq!(found, expected);
    for item in &output.withheld {
        assert_eq!(
            &input[item.span().start as usize..item.span().end as usize],
            item.text.expose_untrusted()
        );
    }
    assert!(!format!("{output:?}").contains("shh"));
}

#[test]
fn the_source_map_counts_raw_bytes_in_any_encoding() {
    let spans = |output: &Output, range| {
        output.map.sources(range).map(|Span { start, end }| (start, end)).collect::<Vec<_>>()
    };
    assert_eq!(spans(&traced(b"ab\x1b[mcd", Options::default()), 1..3), [(1, 2), (5, 6)]);
    assert_eq!(spans(&traced(b"\xff\xfeo\0k\0", Options::default()), 1..2), [(4, 6)]);
    let shift_jis =
        traced(b"\x95\x5c\x82 x", Options::default().encoding("shift_jis".parse().unwrap()));
    assert_eq!(shift_jis.text, "表⟦x82⟧ x");
    assert_eq!(spans(&shift_jis, 0..shift_jis.text.len()), [(0, 2), (2, 3), (3, 5)]);
}

#[test]
fn a_long_line_is_released_and_stays_whole() {
    for padding in 0..40 {
        let line =
            "x".repeat(padding) + &"👩\u{200d}🔧 نامه\u{200c}ها \u{200f}ก\u{200b}".repeat(4000);
        let mut cleaner = Cleaner::new(&Options::default());
        let early = cleaner.feed(line.as_bytes()).text.to_string();
        let rest = cleaner.finish().0.text;
        assert!(rest.len() <= 64 * 1024);
        assert!(early + &rest == line);
    }
}

#[test]
fn marks_past_32_are_invisible() {
    let marks = |count| format!("a{}", "\u{301}".repeat(count));
    assert_eq!(clean(marks(32).as_bytes(), &Options::default()).0.as_str(), marks(32));
    assert_eq!(
        clean(marks(40).as_bytes(), &Options::default()).0.as_str(),
        marks(32) + "⟦invisible: 8 chars⟧"
    );
}

#[test]
fn a_flood_of_findings_is_capped_and_hides_no_other() {
    let input = "\x1b[\n".repeat(1000) + "\u{200b}a\u{e0041}\n";
    let findings = clean(input.as_bytes(), &Options::default()).1.findings;
    let last = findings.list().last().unwrap();
    assert_eq!(
        (last.rule.as_str(), last.severity, last.line_no, last.count),
        ("invisible_unicode", Severity::High, 1001, 2)
    );
    assert_eq!((findings.list().len(), findings.omitted(), findings.risk_score()), (6, 995, 1.0));
}

#[test]
fn colours_that_may_vanish_fall_back() {
    let color = |input: &str| clean(input.as_bytes(), &Options::new(View::Color)).0;
    assert_eq!(color("\x1b[1;31ma\nb"), "\x1b[0;1;31ma\x1b[0m\n\x1b[0;1;31mb\x1b[0m");
    assert_eq!(color("\x1b[30ma\x1b[97mb\x1b[38;2;9;9;9mc\x1b[0;47md\x1b[0;5;7me"), "abcde");
    assert_eq!(color("\x1b[30;47ma"), "\x1b[0;30;47ma\x1b[0m");
}

#[test]
fn the_validator_and_the_decoder_refuse_what_no_view_writes() {
    for live in ["a\x1b[8m", "a\x1b[0;31;41m", "a\rb", "a\u{9b}", "a\u{202e}", "a\0"] {
        assert_eq!(Inert::validate(live.to_owned()), Err(NotInert::Control(1)));
    }
    assert!(["\\", "\\x1", "\\x1B", "\n", "é"].iter().all(|text| decode_strict(text).is_err()));
}
