//! Secrets are found in order, whatever the chunking, and a planted one is masked in each view.

#![no_main]

use std::io::Write;

use ttyward::{Clean, Redactor, View};
use xtask_fuzz::Case;

libfuzzer_sys::fuzz_target!(|input: &[u8]| Case::of(input).into_iter().for_each(check));

fn check(mut case: Case<'_>) {
    let redactor = Redactor::default();
    let text = String::from_utf8_lossy(case.bytes);
    let secrets = redactor.find(&text);
    assert!(secrets.is_sorted_by(|one, next| one.range.end <= next.range.start));
    for secret in &secrets {
        assert!(!text[secret.range.start as usize..secret.range.end as usize].contains('\n'));
    }
    let (mut scanner, chars) = (redactor.scanner(), Vec::from_iter(text.chars()));
    let mut chunked: Vec<_> = chars
        .chunks(case.chunk)
        .flat_map(|chunk| scanner.feed(&String::from_iter(chunk)))
        .collect();
    chunked.extend(scanner.finish());
    assert_eq!(chunked, secrets);

    let mut options = case.options();
    options.view = case.pick([View::Readable, View::Strict, View::Data, View::Line]);
    let clean = Clean::new(options).redact(redactor.known_value(PLANTED)).digest(false);
    // CAN ends whatever sequence is open.
    let bytes = [case.bytes, b"\x18\n", PLANTED.as_bytes(), b"\n"].concat();
    let whole = clean.bytes(&bytes).stream.text;
    assert!(!whole.contains(PLANTED));
    let mut text = Vec::new();
    let mut writer = clean.writer(&mut text);
    bytes.chunks(case.chunk).for_each(|chunk| writer.write_all(chunk).unwrap());
    writer.finish().unwrap();
    assert_eq!(String::from_utf8(text).unwrap(), whole.as_str());
}

const PLANTED: &str = "MARKER-7q2Zx9Lk4Wv8";
