//! The fast path of the readable view.
//!
//! Nearly all output is text, colours, line ends and progress frames. The lane finds the controls of
//! a window by vector, and copies the text between them with no event and no row. At anything else
//! it hands the open line to the interpreter, which is its scalar twin: the two give one result.

mod draft;
mod frames;
mod kernels;
mod known;
mod lane;
mod marks;
mod sieve;
mod stop;
mod sweep;
mod tally;
mod window;

use fearless_simd::Level;

use self::draft::Draft;
use self::kernels::OVERREAD;
use self::known::Known;
use self::lane::Lane;
use self::window::Window;
use crate::encoding::Decoder;
use crate::interpret::Interpreter;

/// The most input that is indexed at once, so that all stays in the first cache.
const WINDOW: usize = 4096;
/// The lane starts with this much, as it may have to leave again at once.
const FIRST_WINDOW: usize = 256;
/// Less input than this is not worth the lane's tables.
const LEAST_INPUT: usize = 2 * OVERREAD;

/// What the lane keeps from one stint to the next.
struct Gear {
    level: Level,
    window: Window,
    known: Known,
    draft: Draft,
}

impl Gear {
    #[cold]
    fn boxed() -> Box<Self> {
        let (window, known, draft) = (Window::new(), Known::new(), Draft::new());
        Box::new(Self { level: Level::new(), window, known, draft })
    }
}

#[derive(Default)]
pub(crate) struct Express {
    gear: Option<Box<Gear>>,
}

impl Express {
    /// Reads `bytes` in the lane where it can, and through the interpreter where it cannot.
    pub(crate) fn feed(
        &mut self,
        mut bytes: &[u8],
        decoder: &mut Decoder,
        interpreter: &mut Interpreter,
    ) {
        let mut patience = FIRST_WINDOW;
        while bytes.len() >= LEAST_INPUT {
            let read = match decoder.between_utf8_events() {
                Some(offset) => self.stint(bytes, offset, interpreter),
                None => 0,
            };
            decoder.skip(&bytes[..read]);
            patience = if read > 0 { FIRST_WINDOW } else { WINDOW.min(2 * patience) };
            let (detour, rest) = split_detour(&bytes[read..], patience);
            decoder.feed(detour, &mut |event, span| interpreter.event(event, span));
            bytes = rest;
        }
        decoder.feed(bytes, &mut |event, span| interpreter.event(event, span));
    }

    /// Runs the lane for as long as it can go, and says how many bytes it read.
    fn stint(&mut self, bytes: &[u8], offset: u64, interpreter: &mut Interpreter) -> usize {
        if !interpreter.is_at_ease() {
            return 0;
        }
        let gear = self.gear.get_or_insert_with(Gear::boxed);
        Lane::enter(bytes, offset, gear, interpreter).run()
    }
}

/// Splits off what the interpreter reads before the lane is tried again: up to a line end, or else
/// up to a place that is likely to lie between events.
fn split_detour(bytes: &[u8], most: usize) -> (&[u8], &[u8]) {
    let near = &bytes[..bytes.len().min(most)];
    let line = memchr::memchr(b'\n', near).map(|at| at + 1);
    let event = || memchr::memrchr2(0x1b, b'\r', near).filter(|&at| at > near.len() / 2);
    bytes.split_at(line.or_else(event).unwrap_or(near.len()))
}
