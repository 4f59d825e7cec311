//! The ways in which two lines can be alike, from the strictest to the loosest.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::form::Form;
use super::prefix::regex;

/// A hash of a line's words for each. Two that collide cost a line some weight, and no more.
#[derive(Clone, Copy)]
pub(super) struct Likeness {
    /// The same words.
    pub(super) same: u64,
    /// The same words and form, numbers aside.
    pub(super) numberless: u64,
    /// The same, paths and quoted words aside too.
    pub(super) template: u64,
    /// The same first words, after any labels. For a failure it is the same rule.
    pub(super) family: u64,
    /// For a failure, the name of its test, which a run may give in several ways.
    test: Option<u64>,
}

/// The lines that a reader has been given.
#[derive(Default)]
pub(super) struct Said {
    words: FxHashSet<u64>,
    /// For each test, the rule by which it was first named.
    tests: FxHashMap<u64, u64>,
}

/// How a line says again what has been said.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Again {
    SameWords,
    SameTest,
}

impl Said {
    pub(super) fn add(&mut self, line: &Likeness) {
        self.words.insert(line.same);
        if let Some(test) = line.test {
            self.tests.entry(test).or_insert(line.family);
        }
    }

    /// Two tests of one name in different suites are named by the same rule, and so count as two.
    pub(super) fn again(&self, line: &Likeness) -> Option<Again> {
        if self.words.contains(&line.same) {
            return Some(Again::SameWords);
        }
        let first_rule = self.tests.get(&line.test?)?;
        (*first_rule != line.family).then_some(Again::SameTest)
    }
}

const FAMILY_WORDS: usize = 2;

impl Likeness {
    pub(super) fn of(words: &[u8], form: Form, rule: usize) -> Self {
        let [mut numberless, mut template, mut family] = [(); 3].map(|()| hasher(form));
        let mut family_words = 0;
        for word in words.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
            let hash = without_numbers(word);
            numberless.write_u64(hash);
            if is_variable(word) {
                continue;
            }
            template.write_u64(hash);
            if family_words < FAMILY_WORDS {
                family.write_u64(hash);
                family_words += usize::from(!matches!(word.last(), Some(b':' | b']')));
            }
        }
        let is_failure = form == Form::Failure;
        Self {
            same: hasher(words).finish(),
            test: is_failure.then(|| hasher(test_name(words)).finish()),
            numberless: numberless.finish(),
            template: template.finish(),
            family: if is_failure { rule as u64 } else { family.finish() },
        }
    }
}

fn hasher(first: impl Hash) -> FxHasher {
    let mut hasher = FxHasher::default();
    first.hash(&mut hasher);
    hasher
}

/// A hash of `text` in which any run of letters and digits that has a digit counts as any other.
fn without_numbers(text: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    for part in text.split(|byte| !byte.is_ascii_alphanumeric() && byte.is_ascii()) {
        if !part.iter().any(u8::is_ascii_digit) {
            hasher.write(part);
        }
    }
    hasher.finish()
}

/// Whether a word is a path, a place in a file, or quoted.
fn is_variable(word: &[u8]) -> bool {
    let is_quoted = matches!(word, [b'\'' | b'"' | b'`', ..]) || word.starts_with("‘".as_bytes());
    let is_place = |pair: &[u8]| matches!(pair, [b':' | b'(', b'0'..=b'9']);
    is_quoted || word.contains(&b'/') || word.windows(2).any(is_place)
}

/// The name of the test that a failure's line is about, without its file or its suite.
fn test_name(words: &[u8]) -> &[u8] {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^(--- FAIL: |FAIL\w*:? +(\[.*?\] +)?|thread '|test |_+ |not ok \d* ?-? ?|\[ +FAILED +\] |[^\w]+ )",
        )
    });
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        regex(r" (- |\(|\.\.\.|_+$|stdout -|FAILED|ERROR|\d+ ?ms$)|' (\(|panicked)")
    });
    static SUITE: LazyLock<Regex> = LazyLock::new(|| regex(r"^[^\[]*(::| > | › )|^Test\w*\."));
    let mut name = &words[BEFORE.find(words).map_or(0, |found| found.end())..];
    name = &name[..AFTER.find(name).map_or(name.len(), |found| found.start())];
    &name[SUITE.find(name).map_or(0, |found| found.end())..]
}

#[test]
fn one_test_has_one_name() {
    for line in [
        "t/a.py::TestA::test_x[1] FAILED   [ 5%]",
        "____ TestA.test_x[1] ____",
        "FAILED t/a.py::TestA::test_x[1] - assert 1 == 2",
        "test a::test_x[1] ... FAILED",
        "---- a::test_x[1] stdout ----",
        "thread 'a::test_x[1]' (7) panicked at a.rs:1:1:",
        "✕ test_x[1] (3 ms)",
        "● suite › test_x[1]",
    ] {
        assert_eq!(test_name(line.as_bytes()), b"test_x[1]", "{line}");
    }
}
