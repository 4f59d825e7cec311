//! Short streams of words, moves, erases and SGR.

use crate::secrets::samples::Random;

/// The screen is small, so that its edges are met all the time.
pub(super) const COLS: usize = 24;
pub(super) const ROWS: usize = 5;

const LINE_ENDS: &[&str] = &["\r\n", "\r\n", "\r\n", "\r", "\r\0", "\x1bE", "\x1bD"];
/// `#` stands for a small number.
#[rustfmt::skip]
const MOVES: &[&str] = &[
    "\x1b[A", "\x1b[#A", "\x1b[#A\r", "\x1b[#B", "\x1b[#C", "\x1b[#D", "\x1b[#E", "\x1b[#F", "\x1b[#G",
    "\x1b[H", "\x1b[#;#H", "\x1b[#d", "\x08\x08", "\t", "\x1bM", "\x1b7", "\x1b8", "\x1b[#;5r",
];
#[rustfmt::skip]
const EDITS: &[&str] = &[
    "\x1b[K", "\r\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[1J", "\x1b[2J", "\x1b[#X", "\x1b[#@",
    "\x1b[#P", "\r\x1b[#L", "\r\x1b[#M", "\x1b[#S", "\x1b[#T", "\x1b[A\x1b[2K",
];
#[rustfmt::skip]
const STYLES: &[&str] = &[
    "\x1b[m", "\x1b[0m", "\x1b[0m", "\x1b[8m", "\x1b[28m", "\x1b[31m", "\x1b[41m", "\x1b[1;32m",
    "\x1b[38;5;1m", "\x1b[38;2;1;2;3;48;2;1;2;3m", "\x1b[0:0m", "\x1b[38;2;8m", "\u{9b}0m", "\x1b[\n8m",
];
#[rustfmt::skip]
const MODES: &[&str] = &[
    "\x1b[?7l", "\x1b[?7h", "\x1b[4h", "\x1b[4l", "\x1b[?1049h", "\x1b[?1049l", "\x1bc", "\x1b(0", "\x1b(B",
    "\x0e", "\x0f", "\x1b[?6h", "\x1b[?3h", "\x1b[?25l", "\x1b]0;title\x07", "\x1bkname\x1b\\",
];

pub(super) struct Stream {
    pub(super) seed: u64,
    pub(super) bytes: String,
    /// No two are alike, and none is part of another.
    pub(super) words: Vec<String>,
}

impl Stream {
    pub(super) fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        let mut stream = Self { seed, bytes: String::new(), words: Vec::new() };
        // One finding answers for a whole stream, so most are short.
        let longest = if seed.is_multiple_of(4) { 40 } else { 12 };
        for _ in 0..3 + random.below(longest) {
            let choices = match random.below(20) {
                0..8 => {
                    stream.add_word(&mut random);
                    continue;
                }
                8..12 => LINE_ENDS,
                12..16 => MOVES,
                16..18 => EDITS,
                18 => STYLES,
                _ => MODES,
            };
            for c in choices[random.below(choices.len())].chars() {
                stream.bytes.push(if c == '#' {
                    char::from(b'1' + random.below(6) as u8)
                } else {
                    c
                });
            }
        }
        stream
    }

    fn add_word(&mut self, random: &mut Random) {
        let number = self.words.len() as u8;
        let letters = [b'a' + number / 26, b'a' + number % 26].map(char::from);
        let middle = ["oo", "ee", "ooeeoo", "語", "é"][random.below(5)];
        let word = format!("Z{}{middle}{}Q", letters[0], letters[1]);
        self.bytes.extend([&word, " "]);
        self.words.push(word);
    }
}
