//! Undoes the encoding that a scanned file was saved in.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use ttyward_view::Encoding;

use super::Source;

/// How much of its start decides a source's encoding.
const HEAD: u64 = 1 << 20;

impl Source<'_> {
    /// This source's `input` without its BOM, and as UTF-8 if it is UTF-16. UTF-32 is an error.
    pub fn decoded<R: Read>(&mut self, mut input: R) -> io::Result<impl Read + use<R>> {
        let mut head = Vec::new();
        let began = input.by_ref().take(HEAD).read_to_end(&mut head);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.utf8_passthru(true).strip_bom(true);
        match head[..] {
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                return Err(io::Error::other("it is UTF-32; convert it to UTF-8 with iconv"));
            }
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => self.expect_utf8(),
            _ if let Some(label) =
                Encoding::unmarked_utf16(&head).filter(|_| !has_ascii_words(&head)) =>
            {
                self.note(&format!("it looks like {label}, and was read as that"));
                self.expect_utf8();
                decoder.encoding(encoding_rs::Encoding::for_label(label.as_bytes()));
            }
            _ => {}
        }
        Ok(decoder.build(Cursor::new(head).chain(Failed(began.err())).chain(input)))
    }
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
