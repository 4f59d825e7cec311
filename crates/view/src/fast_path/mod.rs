//! The fast path of the readable and color views.
//!
//! Nearly all output is text, colours, line ends and progress frames. The fast path takes a window
//! of input, finds its controls by vector, and copies the text between them with no event and no row.
//! It remembers what each sequence does, so that it parses a colour only once. At anything else it
//! falls back: it hands the open line to the interpreter, which is its scalar twin. The two give one
//! result, and a property test and a fuzzer hold them to that.

mod cache;
mod cursor;
mod draft;
mod frames;
mod kernels;
mod marks;
mod rare;
mod sieve;
mod sweep;
mod tally;
mod window;

use fearless_simd::Level;

use self::cache::SequenceCache;
use self::cursor::Cursor;
use self::draft::Draft;
use self::kernels::OVERREAD;
use self::window::Window;
use crate::encoding::Decoder;
use crate::interpret::Interpreter;

/// The most input that is indexed at once, so that all stays in the first cache.
const WINDOW: usize = 4096;
/// The fast path starts with this much, as it may have to leave again at once.
const FIRST_WINDOW: usize = 256;
/// Less input than this is not worth the fast path's tables.
const LEAST_INPUT: usize = 2 * OVERREAD;

/// Why the interpreter reads some input.
pub(crate) const DETOURS: [&str; 4] = ["rows", "edited or long line", "rare byte", "end of a read"];

/// What the fast path keeps from one entry to the next.
struct Buffers {
    level: Level,
    window: Window,
    cache: SequenceCache,
    draft: Draft,
}

impl Buffers {
    #[cold]
    fn boxed() -> Box<Self> {
        let (window, cache, draft) = (Window::new(), SequenceCache::new(), Draft::new());
        Box::new(Self { level: Level::new(), window, cache, draft })
    }
}

#[derive(Default)]
pub(crate) struct FastPath {
    buffers: Option<Box<Buffers>>,
    /// The bytes that the interpreter read, in the order of [`DETOURS`].
    pub(crate) detours: [u64; 4],
}

impl FastPath {
    /// Reads `input` in the fast path where it can, and through the interpreter where it cannot. It
    /// says how much it read, which is all unless it `pauses` before a line that may edit the output.
    pub(crate) fn feed(
        &mut self,
        input: &[u8],
        pauses: bool,
        decoder: &mut Decoder,
        interpreter: &mut Interpreter,
    ) -> usize {
        let mut bytes = input;
        let mut backoff = FIRST_WINDOW;
        while !bytes.is_empty() {
            let read = match decoder.between_utf8_events() {
                Some(offset) if bytes.len() >= LEAST_INPUT => self.run(bytes, offset, interpreter),
                _ => 0,
            };
            decoder.skip(&bytes[..read]);
            bytes = &bytes[read..];
            backoff = if read > 0 { FIRST_WINDOW } else { WINDOW.min(2 * backoff) };
            let (slow_span, rest) = split_slow_span(bytes, backoff);
            if pauses && may_edit_output(slow_span, interpreter) {
                break;
            }
            let is_in_line = read == 0 && !interpreter.rows.editor().is_empty();
            let has_room = bytes.len() >= LEAST_INPUT;
            let reasons = [!interpreter.rows.passes_through(), has_room && is_in_line, has_room];
            let reason = reasons.iter().take_while(|&&holds| !holds).count();
            self.detours[reason] += slow_span.len() as u64;
            decoder.feed(slow_span, &mut |event, span| interpreter.event(event, span));
            bytes = rest;
        }
        input.len() - bytes.len()
    }

    /// Runs the fast path for as long as it can go, and says how many bytes it read.
    fn run(&mut self, bytes: &[u8], offset: u64, interpreter: &mut Interpreter) -> usize {
        if !interpreter.can_enter_fast_path() {
            return 0;
        }
        let buffers = self.buffers.get_or_insert_with(Buffers::boxed);
        Cursor::enter(bytes, offset, buffers, interpreter).run()
    }
}

/// Whether reading `bytes` could bring the cursor to a line of this output. Each sequence starts with
/// one of these two bytes.
fn may_edit_output(bytes: &[u8], interpreter: &Interpreter) -> bool {
    !interpreter.writer.out.text.is_empty()
        && (!interpreter.rows.passes_through() || memchr::memchr2(0x1b, 0x9b, bytes).is_some())
}

/// Splits off what the interpreter reads before the fast path is tried again: up to a line end, or else
/// up to a place that is likely to lie between events.
fn split_slow_span(bytes: &[u8], most: usize) -> (&[u8], &[u8]) {
    let near = &bytes[..bytes.len().min(most)];
    let line = memchr::memchr(b'\n', near).map(|at| at + 1);
    let event = || memchr::memrchr2(0x1b, b'\r', near).filter(|&at| at > near.len() / 2);
    bytes.split_at(line.or_else(event).unwrap_or(near.len()))
}
