//! Undoes the ways in which a file may have been saved: its encoding, and its line ends.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use ttyward::{Encoding, Source};

/// How much of its start decides what a source is.
pub(crate) const HEAD: u64 = 1 << 20;

/// `input` without its BOM, and as UTF-8 if it is UTF-16.
pub(crate) fn decoded<R: Read>(
    mut input: R,
    source: &mut Source<'_>,
) -> io::Result<impl Read + use<R>> {
    let mut head = Vec::new();
    let began = input.by_ref().take(HEAD).read_to_end(&mut head);
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true);
    match head[..] {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err(io::Error::other("it is UTF-32; convert it to UTF-8 with iconv"));
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => source.expect_utf8(),
        _ if let Some(label) =
            Encoding::unmarked_utf16(&head).filter(|_| !has_ascii_words(&head)) =>
        {
            source.note(&format!("it looks like {label}, and was read as that"));
            source.expect_utf8();
            decoder.encoding(encoding_rs::Encoding::for_label(label.as_bytes()));
        }
        _ => {}
    }
    Ok(decoder.build(Cursor::new(head).chain(Failed(began.err())).chain(input)))
}

/// Decoding such bytes as UTF-16 would hide what a reader of UTF-8 sees.
fn has_ascii_words(bytes: &[u8]) -> bool {
    bytes.split(|byte| !matches!(byte, b' '..=b'~')).any(|run| run.len() >= 16)
}

/// An error that is met again once all before it has been read.
struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

pub(crate) fn cr_to_lf(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
}

pub(crate) struct LineEnds<R> {
    pub(crate) inner: R,
    pub(crate) cr_ends_lines: bool,
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.inner.read(buffer)?;
        if self.cr_ends_lines {
            cr_to_lf(&mut buffer[..len]);
        }
        Ok(len)
    }
}
