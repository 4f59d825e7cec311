//! Reading a bounded input, and a file as people save it.

use std::borrow::Cow;
use std::io::{self, Read};

use ttyward_view::Encoding;

/// The start of an input.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Bounded {
    /// The bytes, up to the limit.
    pub bytes: Vec<u8>,
    /// There were more.
    pub is_cut: bool,
}

impl Bounded {
    /// Reads up to `limit` bytes, and one more to learn whether that was all.
    pub fn read(input: impl Read, limit: u64) -> io::Result<Self> {
        let mut bytes = Vec::new();
        let is_cut = input.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit;
        bytes.truncate(limit as usize);
        Ok(Self { bytes, is_cut })
    }

    /// The bytes, if they are the whole input.
    pub fn whole(self) -> Option<Vec<u8>> {
        (!self.is_cut).then_some(self.bytes)
    }
}

/// The bytes are untrusted, so they are left out.
impl std::fmt::Debug for Bounded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bounded").field("is_cut", &self.is_cut).finish_non_exhaustive()
    }
}

/// Why a file could not be read as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotText {
    /// This line has a NUL.
    #[error("line {0}: it is binary, UTF-32, or UTF-16 without a BOM; save it as UTF-8")]
    Binary(usize),
    /// This line has bytes that are not valid in its encoding.
    #[error("line {0}: it is not UTF-8, nor UTF-16 with a BOM")]
    Invalid(usize),
}

/// A saved file as text with no BOM. The default encoding is UTF-8, or UTF-16 after its BOM.
pub fn saved_text(bytes: &[u8], encoding: Encoding) -> Result<Cow<'_, str>, NotText> {
    let (text, is_invalid) = encoding.decode(bytes);
    let line_of = |c: char| text.find(c).map(|at| text[..at].matches('\n').count() + 1);
    if let Some(line_no) = line_of('\0') {
        return Err(NotText::Binary(line_no));
    }
    if is_invalid {
        return Err(NotText::Invalid(line_of(char::REPLACEMENT_CHARACTER).unwrap_or(1)));
    }
    Ok(text)
}

/// `text` with LF for each CR LF and each other CR.
pub fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Calls `each` with all of `input`, a piece at a time.
pub fn each_piece(mut input: impl Read, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    let mut buffer = vec![0; 64 * 1024];
    loop {
        match input.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(len) => each(&buffer[..len]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_says_whether_it_was_cut() {
        assert_eq!(Bounded::read(&b"abc"[..], 3).unwrap().whole(), Some(b"abc".to_vec()));
        let cut = Bounded::read(&b"abcd"[..], 3).unwrap();
        assert_eq!((&cut.bytes[..], cut.is_cut), (&b"abc"[..], true));
    }

    #[test]
    fn a_bom_names_the_encoding_and_a_fault_its_line() {
        let text = |bytes: &'static [u8]| saved_text(bytes, Encoding::default());
        assert_eq!(text(b"\xef\xbb\xbfa").unwrap(), "a");
        assert_eq!(text(b"\xfe\xff\0a\0\xe9").unwrap(), "aé");
        assert_eq!(text(b"a\n\xe9"), Err(NotText::Invalid(2)));
        assert_eq!(text(b"\xff\xfe\0\0a\0\0\0"), Err(NotText::Binary(1)));
    }
}
