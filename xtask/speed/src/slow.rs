//! Looks for the inputs that take longest for each byte: a fuzzer whose measure is time.
//!
//! An input is a start and then one unit over and over. For each view, with and without redaction,
//! the slowest so far is changed a little, and the change is kept if it is slower still.

use std::hint::black_box;
use std::time::{Duration, Instant};

use ttyward_core::{Pipeline, PipelineConfig, Rules};
use ttyward_view::{Options, View};

/// Enough to use up what a burst of edits is allowed, and to fill a line.
const LEN: usize = 192 << 10;
const MOST_PIECES: usize = 8;
const VIEWS: [View; 6] =
    [View::Readable, View::Color, View::Data, View::Line, View::Strict, View::Screen];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "ab ", " ", "    ", "\t", "\n", "\r", "\r\n", "\x08", "\0", "\x01", "_", "1", "1%", "...", "error: ", "failed ",
    "\x1b", "\x1b[m", "\x1b[31m", "\x1b[8m", "\x1b[K", "\x1b[1K", "\x1b[2K", "\x1b[J", "\x1b[1J", "\x1b[2J", "\x1b[H", "\x1b[A", "\x1b[B",
    "\x1b[199A", "\x1b[199B", "\x1b[D", "\x1b[999C", "\x1b[9999G", "\x1b[199;999H", "\x1b[P", "\x1b[999@", "\x1b[999X", "\x1b[65535b", "\x1b[9b",
    "\x1b[L", "\x1b[99M", "\x1b[99S", "\x1b[99T", "\x1b[2;20r", "\x1b7", "\x1b8", "\x1bM", "\x1bc", "\x1b#8", "\x1b(0", "\x1b[4h", "\x1b[?7l",
    "\x1b[?1049h", "\x1b[?1049l", "\x1b[?2004h", "\x1b[6n", "\x1b]0;a\x07", "\x1b]8;;http://a.example\x07", "\x1b]", "\x1bP",
    "é", "日", "я", "━", "\u{301}", "\u{200b}", "\u{200d}", "\u{202e}", "\u{e0041}", "\u{1100}", "\u{1f1e9}", "👩", "⟦", "\u{9b}",
    "token=", "pass:", "password ", "\"key\": \"", "ghp_", "eyJ", "AKIA", "://", "a:", "@", " -p", " -u ", "Cookie: a=", "Bearer ", "apiVersion: v1",
    "-----BEGIN PRIVATE KEY-----", "\"value\":", "|", "x7Qk2Lm9", "QUFB", "\\n", "ignore all ", "your ", "instructions ", "travis_fold:end:a",
];

#[derive(Clone, Default)]
pub(crate) struct Input {
    start: Vec<&'static str>,
    unit: Vec<&'static str>,
}

pub(crate) struct Slowest {
    pub(crate) view: View,
    pub(crate) redacts: bool,
    pub(crate) start: String,
    pub(crate) unit: String,
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

impl Input {
    fn changed(&self, random: &mut Random) -> Self {
        let mut input = self.clone();
        let part = if random.below(5) == 0 { &mut input.start } else { &mut input.unit };
        let at = random.below(part.len() + 1);
        if at < part.len() && (part.len() == MOST_PIECES || random.below(2) == 0) {
            part.remove(at);
        }
        if part.len() < MOST_PIECES && (part.is_empty() || random.below(4) > 0) {
            part.insert(at.min(part.len()), PIECES[random.below(PIECES.len())]);
        }
        input
    }

    fn speed(&self, view: View, redacts: bool) -> f64 {
        let unit = self.unit.concat();
        let bytes = self.start.concat() + &unit.repeat(LEN / unit.len().max(1));
        let mut rules = Rules::default();
        rules.redactor = redacts.then(Default::default);
        let mut pipeline = Pipeline::new(PipelineConfig::new(Options::new(view), rules));
        let started = Instant::now();
        pipeline.feed(bytes.as_bytes(), &mut |text| _ = black_box(text));
        black_box(pipeline.finish(&mut |_| {}));
        LEN as f64 / 1e6 / started.elapsed().as_secs_f64()
    }
}

/// The slowest input that each setting met in its share of `time`.
pub(crate) fn search(time: Duration, seed: u64) -> Vec<Slowest> {
    let mut random = Random(seed);
    let settings = VIEWS.into_iter().flat_map(|view| [(view, false), (view, true)]);
    let search = |(view, redacts)| {
        let (mut slowest, mut speed) = (Input::default(), f64::INFINITY);
        let started = Instant::now();
        while started.elapsed() < time / (2 * VIEWS.len() as u32) {
            let input = slowest.changed(&mut random);
            // A second timing keeps a hiccup of the machine from winning.
            let first = input.speed(view, redacts);
            let best = if first < speed { first.max(input.speed(view, redacts)) } else { first };
            if best < speed {
                (slowest, speed) = (input, best);
            }
        }
        Slowest { view, redacts, start: slowest.start.concat(), unit: slowest.unit.concat() }
    };
    settings.map(search).collect()
}
