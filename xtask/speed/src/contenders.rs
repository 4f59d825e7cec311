//! What is timed. Each contender writes a chunk's result to a buffer that it uses again.

use std::hint::black_box;
use std::io::Write;

use alacritty_terminal::Term;
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::term::Config;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::vte::ansi::Processor;
use sha2::{Digest, Sha256};
use ttyward_view::{Cleaner, Options, Size, View};

pub(crate) const CHUNK: usize = 64 * 1024;

pub(crate) struct Input {
    pub(crate) raw: Vec<u8>,
    /// The readable view of it.
    pub(crate) text: String,
}

/// Reads all of an input, and says how many bytes that was.
type Contender = fn(&Input) -> usize;

pub(crate) const ALL: [(&str, Contender); 16] = [
    ("memcpy", |input| buffered(&input.raw, |chunk, out| out.extend_from_slice(chunk))),
    ("sha-256", sha256),
    ("fast-strip-ansi", fast_strip_ansi),
    ("distill-strip-ansi", distill_strip_ansi),
    ("anstream", |input| anstream(&input.raw)),
    ("strip-ansi-escapes", strip_ansi_escapes),
    ("vte", vte),
    ("readable", |input| view(input, &Options::default())),
    ("readable-traced", |input| view(input, &Options::default().trace(true))),
    ("color", |input| view(input, &Options::new(View::Color))),
    ("strict", |input| view(input, &Options::new(View::Strict))),
    ("alacritty_terminal", alacritty),
    ("screen", screen),
    ("anstream-on-text", |input| anstream(input.text.as_bytes())),
    ("redaction", redaction),
    ("scan", scan),
];

fn buffered(bytes: &[u8], mut read: impl FnMut(&[u8], &mut Vec<u8>)) -> usize {
    let mut out = Vec::with_capacity(CHUNK);
    for chunk in bytes.chunks(CHUNK) {
        out.clear();
        read(chunk, &mut out);
        black_box(&out);
    }
    bytes.len()
}

fn sha256(input: &Input) -> usize {
    black_box(input.raw.chunks(CHUNK).fold(Sha256::new(), Sha256::chain_update).finalize());
    input.raw.len()
}

fn fast_strip_ansi(input: &Input) -> usize {
    let mut stripper = fast_strip_ansi::StreamingStripper::new();
    buffered(&input.raw, |chunk, out| stripper.feed(chunk, &mut |text| out.extend_from_slice(text)))
}

fn distill_strip_ansi(input: &Input) -> usize {
    let mut stripper = strip_ansi::StripStream::new();
    buffered(&input.raw, |chunk, out| stripper.push(chunk, out))
}

fn anstream(bytes: &[u8]) -> usize {
    let mut stripper = anstream::adapter::StripBytes::new();
    buffered(bytes, |chunk, out| {
        stripper.strip_next(chunk).for_each(|text| out.extend_from_slice(text));
    })
}

fn strip_ansi_escapes(input: &Input) -> usize {
    let mut stripper = strip_ansi_escapes::Writer::new(std::io::sink());
    buffered(&input.raw, |chunk, _| stripper.write_all(chunk).expect("a sink takes all"))
}

fn vte(input: &Input) -> usize {
    struct Printed<'a>(&'a mut Vec<u8>);
    impl vte::Perform for Printed<'_> {
        fn print(&mut self, c: char) {
            self.0.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        }
        fn execute(&mut self, byte: u8) {
            self.0.push(byte);
        }
    }
    let mut parser = vte::Parser::new();
    buffered(&input.raw, |chunk, out| parser.advance(&mut Printed(out), chunk))
}

fn view(input: &Input, options: &Options) -> usize {
    let mut cleaner = Cleaner::new(options);
    input.raw.chunks(CHUNK).for_each(|chunk| _ = black_box(cleaner.feed(chunk)));
    black_box(cleaner.finish());
    input.raw.len()
}

/// Screens are so much slower that they get a quarter of the input.
fn for_a_screen(input: &Input) -> &[u8] {
    &input.raw[..input.raw.len() / 4]
}

fn alacritty(input: &Input) -> usize {
    let size = Size::default();
    let size = TermSize::new(size.cols().into(), size.rows().into());
    let mut terminal = Term::new(Config::default(), &size, VoidListener);
    let mut parser: Processor = Processor::new();
    let len = buffered(for_a_screen(input), |chunk, _| parser.advance(&mut terminal, chunk));
    black_box(terminal);
    len
}

fn screen(input: &Input) -> usize {
    let mut screen = ttyward_screen::Screen::new(&Options::new(View::Screen));
    let len = buffered(for_a_screen(input), |chunk, _| _ = black_box(screen.feed(chunk)));
    black_box(screen.finish());
    len
}

fn redaction(input: &Input) -> usize {
    let mut scanner = ttyward_redact::Redactor::default().scanner();
    text_chunks(&input.text).for_each(|chunk| _ = black_box(scanner.feed(chunk)));
    black_box(scanner.finish());
    input.text.len()
}

fn scan(input: &Input) -> usize {
    let mut pass = ttyward_scan::Scanner::default().pass();
    text_chunks(&input.text).for_each(|chunk| _ = black_box(pass.feed(chunk)));
    black_box(pass.finish());
    input.text.len()
}

fn text_chunks(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (chunk, rest) = text.split_at(text.floor_char_boundary(CHUNK));
        text = rest;
        (!chunk.is_empty()).then_some(chunk)
    })
}
