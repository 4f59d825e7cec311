//! Samples of every row, and the table in the docs.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::alphabet::Alphabet;
use super::shape::Shape;
use super::table::FORMATS;
use super::*;
use crate::Redactor;

struct Random(u64);

impl Random {
    fn text(&mut self, alphabet: Alphabet, len: usize) -> String {
        let is_usual = |byte: &u8| match alphabet {
            Alphabet::Hex | Alphabet::Uuid => !byte.is_ascii_uppercase(),
            // Padding only comes last, and there a full stop would end the sentence.
            _ => !b"=.".contains(byte),
        };
        let bytes = Vec::from_iter((0..128).filter(|&byte| alphabet.has(byte)).filter(is_usual));
        let mut next = || {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            char::from(bytes[(self.0 >> 33) as usize % bytes.len()])
        };
        (0..len).map(|_| next()).collect()
    }
}

/// What must stand before a token of this format, and the token.
fn sample(format: &Format, prefix: &str, random: &mut Random) -> (String, String) {
    let start = match format.shape {
        Shape::Installation => "1234567_eyJ".into(),
        Shape::OpenAi => random.text(Alphabet::Alnum, 20) + "T3BlbkFJ",
        Shape::Slack => random.text(Alphabet::Digits, 11) + "-",
        Shape::SendGrid => random.text(Alphabet::Url64, 22) + ".",
        Shape::Airtable => random.text(Alphabet::Alnum, 14) + ".",
        Shape::Der => "EvQIBADAN".into(),
        Shape::Jwt => "hbGciOiJIUzI1NiJ9.eyJ".into(),
        _ => String::new(),
    };
    let body = start.clone() + &random.text(format.alphabet, format.length - start.len());
    let lead = random.text(Alphabet::Alnum, format.lead);
    match (format.labelled, format.shape) {
        (true, _) => (prefix.into(), body),
        (_, Shape::Telegram) => ("7000000001:".into(), format!("{prefix}{body}")),
        _ => (String::new(), format!("{lead}{prefix}{body}")),
    }
}

#[test]
fn each_prefix_is_masked_whole_at_each_offset_with_no_label() {
    const ROUNDS: usize = 140;
    let (redactor, mut random) = (Redactor::default(), Random(1));
    for format in FORMATS {
        for prefix in format.prefixes {
            let is_masked = |offset: &usize| {
                let (before, token) = sample(format, prefix, &mut random);
                let word = format.near.unwrap_or_default();
                let text = format!("{:offset$}{word} said {before}{token} at noon\n", "");
                let start = text.find(&token).unwrap_or_default() as u64;
                matches!(&redactor.find(&text)[..], [secret]
                    if secret.range == (start..start + token.len() as u64) && *secret.kind == *format.kind)
            };
            let masked = (0..ROUNDS).filter(is_masked).count();
            // A short random body sometimes reads as words.
            let is_judged =
                matches!(format.shape, Shape::Weak | Shape::MixedCase) || format.length < 25;
            let least = if is_judged { ROUNDS * 9 / 10 } else { ROUNDS };
            assert!(masked >= least, "{masked} of {ROUNDS} for {} with {prefix}", format.kind);
        }
    }
}

#[test]
fn a_weak_prefix_needs_its_word() {
    for format in FORMATS.iter().filter(|format| format.near.is_some()) {
        let (_, token) = sample(format, format.prefixes[0], &mut Random(2));
        let found = Redactor::default().find(&format!("got {token}\n"));
        assert!(found.iter().all(|secret| *secret.kind != *format.kind), "{}", format.kind);
    }
}

#[test]
fn there_are_150_kinds() {
    assert!(BTreeSet::from_iter(FORMATS.iter().map(|format| format.kind)).len() >= 150);
}

#[test]
fn the_docs_list_every_row() {
    const HEAD: &str = "| kind | prefix | then at least | needs |\n|---|---|---|---|\n";
    let mut rows = Vec::from_iter(FORMATS);
    rows.sort_by_key(|format| format.kind);
    let mut table = String::from(HEAD);
    for Format { kind, prefixes, alphabet, length, near, exact, lead, shape, .. } in rows {
        let needs = [
            (*lead > 0).then(|| format!("{lead} characters first")),
            exact.then(|| "no more".into()),
            near.map(|word| format!("the word `{word}`")),
            (*shape != Shape::Any).then(|| "its shape".into()),
        ];
        let needs = Vec::from_iter(needs.into_iter().flatten()).join(", ");
        let (prefixes, alphabet) = (prefixes.join("` `"), format!("{alphabet:?}").to_lowercase());
        writeln!(table, "| `{kind}` | `{prefixes}` | {length} {alphabet} | {needs} |").unwrap();
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/secret-formats.md");
    let page = std::fs::read_to_string(path).unwrap();
    let expected = page.split(HEAD).next().unwrap().to_owned() + &table;
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, expected).unwrap();
    } else {
        assert!(page == expected, "run `UPDATE_DOCS=1 cargo test -p ttyward-redact`");
    }
}
