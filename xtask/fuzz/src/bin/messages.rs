//! A pulled log gives only records that are delivered inert, and that read the same once written.

#![no_main]

use ttyward::share::read_log;
use ttyward::{Redactor, Scanner, View};
use xtask_fuzz::{Case, assert_inert_json};

libfuzzer_sys::fuzz_target!(|input: &[u8]| Case::of(input).into_iter().for_each(check));

fn check(case: Case<'_>) {
    let (messages, entries) = read_log(case.bytes);
    for message in &messages.records {
        let line = serde_json::to_vec(message).unwrap();
        assert_eq!(read_log(&line).0.records, std::slice::from_ref(message));
        let delivery =
            ttyward::deliver(message, View::Readable, &Redactor::default(), &Scanner::default());
        assert_inert_json(&serde_json::to_value(delivery).unwrap(), "\t\n");
    }
    for entry in &entries.records {
        let line = serde_json::to_vec(entry).unwrap();
        assert_eq!(read_log(&line).1.records, std::slice::from_ref(entry));
    }
}
