//! Any trace or transcript but UTF-32 scans to the end, and its report holds no live control.

#![no_main]

use ttyward::{Redactor, Scan, Scanner};
use xtask_fuzz::{Case, assert_inert_json};

libfuzzer_sys::fuzz_target!(|input: &[u8]| Case::of(input).into_iter().for_each(check));

fn check(case: Case<'_>) {
    let mut scan = Scan::new(Scanner::default(), Redactor::default());
    let read = ttyward_agents::scan_reader(&mut scan, b"input", case.bytes);
    let is_utf32 = matches!(case.bytes, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]);
    assert_eq!(read.is_err(), is_utf32, "{read:?}");
    let report = scan.finish();
    assert!((0.0..=1.0).contains(&report.risk_score));
    assert_inert_json(&serde_json::to_value(&report).unwrap(), "\t\n");
}
