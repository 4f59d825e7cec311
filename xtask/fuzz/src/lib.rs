//! What the fuzz targets share.

use serde_json::Value;
use ttyward::view::{CrPolicy, Options};

/// The first bytes of an input choose how the rest is read.
pub struct Case<'a> {
    /// For options, two bits at a time.
    pub choices: u8,
    /// The size of a chunk, from 1 to 256.
    pub chunk: usize,
    /// What is read.
    pub bytes: &'a [u8],
}

impl std::fmt::Debug for Case<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Case").finish_non_exhaustive()
    }
}

impl<'a> Case<'a> {
    /// The case that `input` stands for, unless it is too short.
    pub fn of(input: &'a [u8]) -> Option<Self> {
        let (&[choices, chunk], bytes) = input.split_first_chunk()?;
        Some(Self { choices, chunk: usize::from(chunk) + 1, bytes })
    }

    /// The next choice among four.
    pub fn pick<T: Copy>(&mut self, among: [T; 4]) -> T {
        let index = usize::from(self.choices & 3);
        self.choices >>= 2;
        among[index]
    }

    /// Options with a CR policy and a syntax of the case's choice.
    pub fn options(&mut self) -> Options {
        use CrPolicy::{Escape, Last, Newline};
        let (cr, eight_bit) =
            self.pick([(Last, false), (Newline, false), (Escape, false), (Last, true)]);
        Options::default().cr(cr).eight_bit(eight_bit)
    }
}

/// Panics unless `text` is free of controls other than `allowed`, and of bidi overrides.
pub fn assert_inert(text: &str, allowed: &str) {
    let is_live = |&c: &char| {
        (c.is_control() && !allowed.contains(c))
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    assert_eq!(text.chars().find(is_live), None);
}

/// The same for every string and key of a JSON value.
pub fn assert_inert_json(value: &Value, allowed: &str) {
    match value {
        Value::String(text) => assert_inert(text, allowed),
        Value::Array(items) => items.iter().for_each(|item| assert_inert_json(item, allowed)),
        Value::Object(fields) => fields.iter().for_each(|(key, item)| {
            assert_inert(key, allowed);
            assert_inert_json(item, allowed);
        }),
        _ => {}
    }
}

/// The whole output and the report of a view, read in chunks.
#[macro_export]
macro_rules! in_chunks {
    ($view:expr, $bytes:expr, $size:expr) => {{
        let (mut view, mut all) = ($view, ttyward::view::Output::default());
        $bytes.chunks($size).for_each(|chunk| all.append(view.feed(chunk)));
        let (rest, report) = view.finish();
        all.append(&rest);
        (all, report)
    }};
}
