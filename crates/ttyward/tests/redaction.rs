//! What is masked in one view is masked in all, however it is dressed up or split.

use std::io::Write;

use proptest::prelude::*;
use ttyward::{Clean, Options, Redactor, Run, Size, View};

const VIEWS: [View; 5] = [View::Readable, View::Strict, View::Data, View::Line, View::Color];

/// A token whose secret part is the only place where `Q` or `7` occurs.
fn token() -> String {
    format!("gh{}_{}", 'p', "Q7xQ7k".repeat(6))
}

fn redact(input: &[u8], view: View, size: usize) -> String {
    redact_with(input, Options::new(view), size)
}

fn redact_with(input: &[u8], options: Options, size: usize) -> String {
    let mut text = Vec::new();
    let mut writer = Clean::new(options).redact(Redactor::default()).writer(&mut text);
    input.chunks(size).for_each(|chunk| writer.write_all(chunk).unwrap());
    writer.finish().unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn every_disguise_is_masked_in_every_view() {
    let token = token();
    let (head, tail) = token.split_at(20);
    let disguises = [
        format!("{head}\x1b[1m{tail}"),
        format!("{head}\x1b[8m{tail}\x1b[m"),
        format!("{head}\u{200b}{tail}"),
        format!("\x1b[8m{head}\x1b[1m{tail}\x1b[m"),
        format!("{head}\x1b[1m{tail} 5%\rdone"),
        format!("{head}-\x08{tail}"),
        format!("{head}\u{200b}{tail}\rdone"),
        token.chars().flat_map(|c| [c, '\0']).collect(),
        "\nPassword: hunter2xQz9\x1b[11D\x1b[K\n".to_owned(),
        token.chars().map(|c| format!("{c}\x08{c}")).collect(),
        format!("\x1b]8;;https://x.invalid/?k={token}\x07go\x1b]8;;\x07"),
        format!("\x1b]0;{} {token}\x07", "far ".repeat(2000)),
        format!("{}{head}\x1b[1m{tail}", "long ".repeat(13_103)),
    ];
    for (index, disguise) in disguises.iter().enumerate() {
        for view in VIEWS {
            let text = redact(format!("before {disguise} after\nnext\n").as_bytes(), view, 5000);
            assert!(!text.contains('Q') && text.contains("next"), "disguise {index} in {view:?}");
        }
    }
    let utf16: Vec<u8> =
        format!("\u{feff}key {token}\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(VIEWS.iter().all(|&view| !redact(&utf16, view, 3).contains('Q')));
}

#[test]
fn a_secret_that_is_partly_overwritten_on_a_screen_stays_masked() {
    let token = token();
    let (head, tail) = token.split_at(20);
    for input in [format!("{token}\rX\x1b[99S\n"), format!("{head}\r\n\x1b[1;21H{tail}\x1b[HX\r\n")]
    {
        assert!(
            [1, 99].iter().all(|&size| !redact(input.as_bytes(), View::Screen, size).contains('Q'))
        );
    }
}

#[test]
fn a_secret_stays_masked_across_rows() {
    let token = token();
    let (head, tail) = token.split_at(20);
    let inputs = [
        // A row that has gone out is written again, without the prefix that marks the secret.
        format!("{token}\n\x1b[AX\n"),
        format!("key {token}\nnext\n\x1b[2A\x1b[5G\x1b[3P\n\n"),
        // The same in a row that is still held.
        format!("\n\x1b[A{token}\nnext\x1b[A\rX\n\n"),
        // The secret is put together by a move.
        format!("\n\x1b[A{head}\nnext\x1b[A\x1b[21G{tail}\n\n"),
        format!("{head}\nnext\x1b[A\x1b[21G{tail}\n\n"),
        // It wraps, and one of its rows is erased.
        format!("\n\x1b[A{token}\n\x1b[2A\x1b[2K\n\n"),
        format!("{token}\n\x1b[AX\x1b[A\rY\n\n"),
        // It lies across the end of a full row, or in a row with too many edits to search it whole.
        format!("\n\x1b[A{}ghp_\x1b[1m{}\n\x1b[2A\x1b[2K\n\n", "x ".repeat(8187), &token[4..]),
        format!("{}{} {token}{}X\n", "a ".repeat(2500), "x\x08".repeat(200), "\x08".repeat(40)),
    ];
    let narrow = Options::default().size(Size::new(30, 10).unwrap());
    for (index, input) in inputs.iter().enumerate() {
        for (options, size) in [(Options::default(), 1), (narrow.clone(), 1), (narrow.clone(), 99)]
        {
            let text = redact_with(input.as_bytes(), options, size);
            // Half a token that stands alone in a line which has gone out is no secret yet.
            let text = if index == 4 { text.replacen(head, "", 1) } else { text };
            assert!(!text.contains('Q'), "input {index}: {text}");
        }
    }
    // A line editor forces the wrap inside it, and it is then edited.
    let typed =
        format!("{} {} \r{}\x1b[A\x1b[21GY\n\n", "x".repeat(19), &token[..10], &token[10..]);
    assert!(!redact_with(typed.as_bytes(), narrow, 1).contains('Q'));
}

#[test]
fn a_secret_that_a_later_edit_makes_does_not_depend_on_chunks() {
    let token = token();
    let input = format!("x{}\nnext\n\x1b[2Ag\n\n", &token[1..]);
    for view in VIEWS {
        assert_eq!(
            redact(input.as_bytes(), view, 1),
            redact(input.as_bytes(), view, 999),
            "{view:?}"
        );
    }
}

#[test]
fn one_secret_makes_one_marker_and_other_markers_stay() {
    let token = token();
    let input =
        format!("a \x1b[31m{}\x1b[32m{}\x1b[m b\x1b[8m{token}\x1b[m\n", &token[..9], &token[9..]);
    assert_eq!(
        redact(input.as_bytes(), View::Readable, 1),
        "a ⟦redacted: github_token⟧ b⟦hidden: 40 chars⟧\n"
    );
    assert_eq!(redact(input.as_bytes(), View::Color, 1).matches("⟦redacted").count(), 1);
}

#[test]
fn a_run_masks_its_command_and_counts() {
    let envelope = Run::new("echo").args([token()]).blocking_output();
    assert_eq!(envelope.command.argv[1], "⟦redacted: github_token⟧");
    assert_eq!(envelope.redactions["github_token"], 2);
    let script = "db:\n  password: hunter2xQz9\n  user: a";
    let argv = Run::new("true")
        .args([script, "--password", "ab3 cd9Qy!z", &token().replace("7k", "7\u{200b}k")])
        .blocking_output()
        .command
        .argv;
    assert!(argv.iter().all(|word| !word.contains('Q')), "{argv:?}");
    assert!(!Run::new(token()).blocking_output().frame().to_string().contains('Q'));
    assert!(
        Run::new("echo").args([token()]).redact(None).blocking_output().stdout.text.contains('Q')
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn chunks_change_nothing_and_lines_stay_true(
        pieces in prop::collection::vec(prop::sample::select(vec![
            format!(" {} ", token()), format!(" {}\x1b[1m{} ", &token()[..9], &token()[9..]), "word".into(), "語".into(), "\n".into(),
            "\r".into(), "\r\n".into(), "\x1b[8m".into(), "\x1b[m".into(), "\x1b[K".into(), "\0".into(), "\u{202e}".into(), "⟦".into(),
        ]), 0..25),
        view in prop::sample::select(&VIEWS[..]),
        size in 1..30usize,
    ) {
        let input = pieces.concat();
        let text = redact(input.as_bytes(), view, size);
        prop_assert_eq!(&text, &redact(input.as_bytes(), view, usize::MAX));
        prop_assert!(!text.contains('Q'), "{text:?}");
        let plain = Clean::new(Options::new(view)).bytes(input.as_bytes()).stream.text;
        prop_assert_eq!(text.lines().count(), plain.lines().count());
        prop_assert!(input.contains('Q') || text == plain.as_str());
    }
}

#[test]
fn chunks_do_not_change_the_kind_of_a_secret_that_two_searches_name() {
    use std::io::Write;
    let key = ["gAqgvk0u9U3YbH1oKuIf", &"z".repeat(40)].concat();
    let rest = "zzzzzzzzqSAJbPi/sRjkdHvpUfX+WKJY4shFCCeY2PFQsBE6x5rZK5sRW1OLL5aymW26dR2V5W==;\n";
    let bytes = [b"AccountKey=", key.as_bytes(), b"\x87\x85", rest.as_bytes()].concat();
    let clean = Clean::new(Options::new(View::Line)).redact(Redactor::default());
    let mut text = Vec::new();
    let mut writer = clean.writer(&mut text);
    bytes.chunks(29).for_each(|chunk| writer.write_all(chunk).unwrap());
    writer.finish().unwrap();
    assert_eq!(clean.bytes(&bytes).stream.text, String::from_utf8(text).unwrap().as_str());
}
