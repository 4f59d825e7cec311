//! A user's rules, allow-list and disabled kinds.

use ttyward_redact::{Redactor, RuleError};

use crate::check;

#[test]
fn rules_match_within_a_line() {
    let redactor = Redactor::default().rule("pin", r"^pin\s(?<secret>\d+)$").unwrap();
    let redactor = redactor.rule("badge", r"(B-\d+)?").unwrap();
    check(&redactor, &["é\npin «12»\r\npin\n34 «B-5»"]);
}

#[test]
fn allow_needs_the_whole_secret() {
    let redactor = Redactor::default().allow("demo|demo1").unwrap();
    check(&redactor, &["PASSWORD=demo1 PASSWORD=«demo12»"]);
}

#[test]
fn disable_leaves_other_kinds() {
    let redactor = Redactor::default().disable("named_secret").unwrap();
    check(&redactor, &["PASSWORD=demo1 ftp://me:«demo1»@h.example"]);
}

#[test]
fn errors_are_one_line() {
    let new = Redactor::default;
    assert_eq!(new().rule("Bad", "a").unwrap_err(), RuleError::InvalidKind);
    assert_eq!(new().disable("typo").unwrap_err(), RuleError::UnknownKind);
    assert_eq!(new().allow("a)|(b").unwrap_err().to_string(), "invalid pattern: unopened group");
}

#[test]
fn debug_shows_no_value() {
    fn shared(value: impl std::fmt::Debug + Send + Sync) -> String {
        format!("{value:?}")
    }
    let redactor = Redactor::default().known_value("sesame");
    let mut scanner = redactor.scanner();
    scanner.feed("sesame");
    assert_eq!(shared((redactor, scanner)), "(Redactor { .. }, Scanner { settled: 0, .. })");
}
