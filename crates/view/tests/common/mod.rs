//! Generators and helpers that the property tests share.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ttyward_view::{Cleaner, Options, Output, Report};

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[allow(dead_code, reason = "not every test file uses it")]
pub(crate) fn in_chunks(input: &[u8], size: usize, options: &Options) -> (Output, Report) {
    let mut cleaner = Cleaner::new(options);
    let mut all = Output::default();
    input.chunks(size).for_each(|chunk| all.append(cleaner.feed(chunk)));
    let (rest, report) = cleaner.finish();
    all.append(&rest);
    (all, report)
}

#[rustfmt::skip]
const TEXT: &[&str] = &[
    "word ", "other", "50%", "_", " ", "\t", "\n", "\n", "\r", "\r\n", "\x08", "\0", "\x07", "\x18",
    "\x7f", "é", "\u{301}", "語", "ه", "א", "क्", "ก", "👩", "🔧", "✔", "🏴", "\u{200b}", "\u{200c}",
    "\u{200d}", "\u{200f}", "\u{202e}", "\u{fe0f}", "\u{feff}", "\u{e0067}", "\u{2028}", "\u{9b}",
    "\u{9d}", "⟦", "〚", "⟧", "⟦hidden: 3 chars⟧", "⟦end 0: exit 0⟧", "\\", "\x1b", "\x1b[", "\x1b]",
    "\x1bP", "\x1b\\", "31m", "1;", "\x1b[m", "\x1b[m", "\x1b[8m", "\x1b[1;32m", "\x1b[42m",
    "\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[G", "\x1b[4G", "\x1b[3C", "\x1b[2D", "\x1b[A", "\x1b7",
    "\x1b8", "\x1b]8;;https://a.example\x07", "b.example", "\x1b]8;;\x07", "error: ",
    "\x1b[2A", "\x1b[B", "\x1b[H", "\x1b[3;2H", "\x1b[J", "\x1b[1J", "\x1b[2J", "\x1b[2@", "\x1b[P",
    "\x1b[L", "\x1b[M", "\x1b[2S", "\x1b[T", "\x1bM", "\x1b[2;3r", "\x1b[r", "\x1b[3b", "\x1b[4h",
    "\x1b[?7l", "\x1b[?1049h", "\x1b[?1049l", "\x1b(0", "\x0e", "\x1b[0:0m", "\x1b[?99h", "\x1bk",
    "\x1b[999A", "\x1b[999B", "\x1b[190S", "\x1b[150;30H", "\x1b[?2004h",
    "\x1b_bk;t=1\x07", "travis_fold:end:a\r", "a row that is padded to its margin      ",
];

/// Input made of the pieces that the views treat specially, and of random bytes.
pub(crate) fn hostile() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        20 => prop::sample::select(TEXT).prop_map(|text| text.as_bytes().to_vec()),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
        1 => prop::sample::select(vec![&b"\xff\xfe"[..], b"\xe2\x9f", b"\xa6", b"\x9b", b"\x1b$B"]).prop_map(<[u8]>::to_vec),
    ];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}
