//! The proxy's walk keeps a JSON text's shape, and leaves every string in it inert.

#![no_main]

use serde_json::Value;
use ttyward::{JsonCleaner, Redactor, Scanner};
use xtask_fuzz::{Case, assert_inert_json};

libfuzzer_sys::fuzz_target!(|input: &[u8]| Case::of(input).into_iter().for_each(check));

fn check(case: Case<'_>) {
    let cleaner = JsonCleaner::default().redact(Redactor::default()).scan(Scanner::default());
    let parsed = serde_json::from_slice::<Value>(case.bytes);
    let Ok(cleaned) = cleaner.clean(case.bytes) else { return assert!(parsed.is_err()) };
    assert_eq!(cleaned.changed, cleaned.json.as_bytes() != case.bytes);
    // The walk also takes what this parser refuses, such as a number out of range.
    let Ok(before) = parsed else { return };
    let after: Value = serde_json::from_str(&cleaned.json).unwrap();
    assert_inert_json(&after, "\t\n\r");
    if cleaned.withheld_keys == 0 {
        assert_eq!(shape(after), shape(before));
    }
}

fn shape(value: Value) -> Value {
    match value {
        Value::String(_) => "".into(),
        Value::Array(items) => items.into_iter().map(shape).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, item)| (key, shape(item))).collect(),
        other => other,
    }
}
