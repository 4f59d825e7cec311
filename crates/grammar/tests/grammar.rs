//! The grammar's rules by example, and its invariants as seeded properties.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ttyward_grammar::{Event, MAX_PARAMS, MAX_PAYLOAD, Parser, Span, Syntax};

fn describe(event: Event<'_>) -> String {
    let bad = |malformed| if malformed { "!" } else { "" };
    match event {
        Event::Text(text) => format!("text {text}"),
        Event::Control(byte) => format!("control {byte:02x}"),
        Event::C1(byte) => format!("c1 {byte:02x}"),
        Event::Invalid(byte) => format!("invalid {byte:02x}"),
        Event::Esc(esc) => format!(
            "esc{} {}{}",
            bad(esc.malformed),
            esc.intermediates.escape_ascii(),
            esc.final_byte as char
        ),
        Event::Csi(csi) => format!(
            "csi{} {}{}",
            bad(csi.malformed),
            csi.body.escape_ascii(),
            csi.final_byte as char
        ),
        Event::String(string) => format!(
            "{}{} {}",
            string.kind.name(),
            bad(!string.terminated),
            string.payload.escape_ascii()
        ),
        Event::Malformed => "malformed".to_owned(),
    }
}

/// The events of `chunks`, with neighbouring text joined.
fn parse<'a>(syntax: Syntax, chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<(String, Span)> {
    let mut events: Vec<(String, Span)> = Vec::new();
    let mut sink = |event: Event<'_>, span: Span| match (event, events.last_mut()) {
        (Event::Text(text), Some((last, last_span)))
            if last.starts_with("text ") && last_span.end == span.start =>
        {
            last.push_str(text);
            last_span.end = span.end;
        }
        _ => events.push((describe(event), span)),
    };
    let mut parser = Parser::new(syntax);
    chunks.into_iter().for_each(|chunk| parser.feed(chunk, &mut sink));
    parser.finish(&mut sink);
    events
}

#[track_caller]
fn check_as(syntax: Syntax, input: &[u8], expected: &[&str]) {
    let whole = parse(syntax, [input]);
    assert_eq!(whole.iter().map(|(name, _)| name).collect::<Vec<_>>(), expected);
    assert_eq!(whole, parse(syntax, input.chunks(1)));
}

#[track_caller]
fn check(input: &[u8], expected: &[&str]) {
    check_as(Syntax::Modern, input, expected);
}

#[test]
fn broken_sequences_eat_no_text() {
    check(b"\x1b[\x1b[31m31m", &["malformed", "csi 31m", "text 31m"]);
    check(b"\x1b\nE", &["malformed", "text \nE"]);
    check("\x1b[1語".as_bytes(), &["malformed", "text 語"]);
    check(b"\x1b[3\x18b", &["malformed", "text b"]);
    check(b"\x1b(", &["malformed"]);
    check(b"\xe2\x82\x1b[m\xe2", &["invalid e2", "invalid 82", "csi m", "invalid e2"]);
}

#[test]
fn a_sequence_goes_on_past_controls_and_misplaced_parameters() {
    check(b"\x1b[\x008mx", &["csi! 8m", "text x"]);
    check(b"\x1b\r[8m", &["csi! 8m"]);
    check(b"\x1b[1?2h\x1b[ 1q", &["csi! 1?2h", "csi!  1q"]);
}

#[test]
fn parameters_are_bounded() {
    let ones = "1".repeat(MAX_PARAMS);
    check(format!("\x1b[{ones}m").as_bytes(), &[&format!("csi {ones}m")]);
    check(format!("\x1b[{ones}1m").as_bytes(), &[&format!("csi! {ones}m")]);
    check(format!("\x1b[{}8m", "0".repeat(1000)).as_bytes(), &["csi! 8m"]);
}

#[test]
fn strings_end_in_every_way() {
    check(b"\x1b]0;a\x07\x1bPb\x07c\x1b\\", &["OSC 0;a", "DCS b\\x07c"]);
    check(b"\x1b_a\x1ab\x1b^c\x1b[m", &["APC! a", "text b", "PM! c", "csi m"]);
    check(b"\x1bXa\nb\x1b", &["SOS! a\\nb", "malformed"]);
    let full = "p".repeat(MAX_PAYLOAD);
    check(format!("\x1b]{full}more\nx").as_bytes(), &[&format!("OSC! {full}"), "text \nx"]);
    check(format!("\x1b]{}\n\x07", &full[1..]).as_bytes(), &[&format!("OSC {}\\n", &full[1..])]);
}

#[test]
fn bel_ends_an_apc_only_if_it_is_a_time_stamp() {
    check(b"\x1b_bk;t=17\x07a", &["APC bk;t=17", "text a"]);
    check(b"\x1b_bk;t=17;dt=2\x07a", &["APC bk;t=17;dt=2", "text a"]);
    for payload in ["bk;t=", "bk;t=1 x", "bk;note=1", "t=1", &format!("bk;t={}", "1".repeat(44))] {
        check(format!("\x1b_{payload}\x07a").as_bytes(), &[&format!("APC! {payload}\\x07a")]);
    }
}

#[test]
fn a_window_name_is_a_string_that_takes_no_more_than_its_line() {
    check(b"\x1bkmake\x1b\\a", &["APC make", "text a"]);
    check(b"\x1bkmake\na", &["APC! make", "text \na"]);
}

#[test]
fn c1_opens_a_sequence_only_where_one_is_likely() {
    check(b"\x9b1m\x9b E", &["csi 1m", "invalid 9b", "text  E"]);
    check(b"\xc2\x9d12 \xc2\x9d;\x9d0;t\x9c", &["c1 9d", "text 12 ", "c1 9d", "text ;", "OSC 0;t"]);
    check(b"\x1b]a\x9cb\x07\x90", &["OSC a\\x9cb", "invalid 90"]);
    check_as(Syntax::EightBit, b"\x9bm\x90q\x9c\x85", &["csi m", "DCS q", "esc E"]);
    check_as(Syntax::Flat, b"\x1b[m\x9b1", &["control 1b", "text [m", "invalid 9b", "text 1"]);
}

fn hostile() -> impl Strategy<Value = Vec<u8>> {
    const PIECES: &[&[u8]] = &[
        b"\x1b",
        b"\x1b[",
        b"\x1b]",
        b"\x1bP",
        b"\x1bk",
        b"\x1b_bk;t=",
        b"\x1b\\",
        b"\x07",
        b"\x18",
        b"\n",
        b"\r",
        b"1",
        b";",
        b"?",
        b" ",
        b"m",
        b"\x9b",
        b"\x9c",
        b"\x9d",
        b"\xc2",
        b"\xa0",
        b"\xe8\xaa\x9e",
        b"\xf0\x9f",
        b"some longer plain text",
    ];
    let piece = prop_oneof![5 => prop::sample::select(PIECES).prop_map(<[u8]>::to_vec), 1 => any::<u8>().prop_map(|byte| vec![byte])];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

fn well_formed() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        "[ -~é語\u{a0}\t\n\r\x07\x08]{1,20}",
        "\x1b\\[[?>]?([0-9]{0,6}[;:]){0,6}[0-9]{0,3}[ $]?[@-~]",
        "\x1b([(#][0-~]|[78DEMc=>])",
        "\x1b\\][0-9]{1,2};[a-z/é]{0,20}(\x07|\x1b\\\\)",
    ];
    prop::collection::vec(piece, 0..20).prop_map(|pieces| pieces.concat())
}

/// Calls from vte, in a form that our events can be brought to as well.
#[derive(Default)]
struct Calls(Vec<String>);

impl Calls {
    fn csi(&mut self, params: Vec<Vec<u16>>, intermediates: &[u8], action: char) {
        self.0.push(format!("csi {params:?} {intermediates:?} {action}"));
    }
}

impl vte::Perform for Calls {
    fn print(&mut self, c: char) {
        self.0.push(c.into());
    }

    fn execute(&mut self, byte: u8) {
        self.print(byte.into());
    }

    fn csi_dispatch(&mut self, params: &vte::Params, intermediates: &[u8], _: bool, action: char) {
        self.csi(params.iter().map(<[u16]>::to_vec).collect(), intermediates, action);
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, byte: u8) {
        // vte reports the ST of a string as a sequence of its own.
        if !(intermediates.is_empty() && byte == b'\\') {
            self.0.push(format!("esc {intermediates:?} {byte}"));
        }
    }

    fn osc_dispatch(&mut self, params: &[&[u8]], _: bool) {
        self.0.push(format!("osc {:?}", params.join(&b';')));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn spans_tile_the_input_under_any_chunking(
        input in hostile(),
        size in 1..20usize,
        syntax in prop::sample::select(&[Syntax::Modern, Syntax::EightBit, Syntax::Flat][..]),
    ) {
        let events = parse(syntax, [&input[..]]);
        let mut end = 0;
        for (name, span) in &events {
            prop_assert!(span.start == end && span.end > end, "{name:?} at {span:?}");
            end = span.end;
            if let Some(text) = name.strip_prefix("text ") {
                prop_assert_eq!(text.as_bytes(), &input[span.start as usize..end as usize]);
            }
        }
        prop_assert_eq!(end, input.len() as u64);
        prop_assert_eq!(events, parse(syntax, input.chunks(size)));
    }

    #[test]
    fn agrees_with_vte_on_well_formed_input(input in well_formed()) {
        use vte::Perform as _;
        let (mut ours, mut theirs) = (Calls::default(), Calls::default());
        vte::Parser::new().advance(&mut theirs, input.as_bytes());
        Parser::default().feed(input.as_bytes(), &mut |event, _| match event {
            Event::Text(text) => text.chars().for_each(|c| ours.print(c)),
            Event::Control(byte) => ours.execute(byte),
            Event::Esc(esc) => ours.esc_dispatch(esc.intermediates, false, esc.final_byte),
            Event::String(string) => ours.osc_dispatch(&[string.payload], false),
            Event::Csi(csi) => {
                let params = csi.params().map(|param| [param.value()].into_iter().chain(param.subparams()).collect());
                let intermediates = [csi.marker().as_slice(), csi.intermediates()].concat();
                ours.csi(params.collect(), &intermediates, csi.final_byte.into());
            }
            other => ours.0.push(describe(other)),
        });
        prop_assert_eq!(ours.0, theirs.0);
    }
}
