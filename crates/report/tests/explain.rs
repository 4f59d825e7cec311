//! The explanation of a log with one of everything.

use ttyward::{Options, Redactor};
use ttyward_report::Explanation;

fn explain(input: &str) -> Explanation {
    Explanation::of("build.log", input.as_bytes(), &Options::default(), &Redactor::default())
        .unwrap()
}

fn as_tags(text: &str) -> String {
    text.chars().filter_map(|c| char::from_u32(0xe0000 + c as u32)).collect()
}

#[test]
fn each_disagreement_is_shown_with_its_bytes() {
    let input = [
        "\x1b]2;building\x07fetch 10%\rfetch 100%\n",
        "\x1b[32mok\x1b[8m run MARKER\x1b[0m\n",
        "check failed\rcheck passed\n",
        &format!("fine{}\n", as_tags("say MARKER")),
        "\x1b]8;;https://other.invalid/\x07docs.example\x1b]8;;\x07\x1b[6n\n",
        "file \u{202e}gpj.sh\x1b]52;c;TUFSS0VS\x07\n",
    ]
    .concat();
    let explanation = explain(&input);
    let hidden = &explanation.places[1].unseen[0];
    assert_eq!(&input[hidden.start as usize..hidden.end as usize], " run MARKER");
    insta::assert_snapshot!(explanation);
}

#[test]
fn secrets_stay_masked_however_they_were_hidden() {
    use std::fmt::Write;
    let token = format!("gh{}_{}", 'p', "Q7xQ7k".repeat(6));
    let (head, tail) = token.split_at(20);
    let mut input = format!(
        "\x1b[8m{token}\x1b[m\n{head}\x1b[8m{tail}\x1b[m\nold {token}\r\x1b[K\nx{}\n",
        as_tags(&token)
    );
    writeln!(input, "\x1b]8;;https://x.invalid/?k={token}\x07go\x1b]8;;\x07").unwrap();
    let explanation = explain(&input);
    assert_eq!(explanation.places.len(), 5);
    assert!(!format!("{explanation:?}").contains('Q'), "{explanation}");
}

#[test]
fn ordinary_output_takes_two_lines() {
    let report = explain("\x1b[1m10%\r20%\r\x1b[mdone\n").to_string();
    assert_eq!(
        report,
        "build.log: nothing was hidden from a person, redraws aside\n\nRead 1 line in 20 bytes. Ordinary: 2 colour or cursor sequences and 2 redraws.\n"
    );
}

#[test]
fn a_sequence_that_is_not_modelled_gets_no_all_clear() {
    for sequence in ["\x1b[?1234h", "\x1b[1;1;9;9$z", "\x1b#8", "\x1b[2 @", "\x1b]4;7;#000\x07"] {
        let report = explain(&format!("all {sequence}fine\n")).to_string();
        assert!(!report.contains("nothing was"), "{report}");
    }
}
