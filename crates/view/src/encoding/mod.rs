//! From bytes in some encoding to the grammar's events.

mod decoder;
pub(crate) mod guess;

use std::str::FromStr;

pub(crate) use decoder::Decoder;

use crate::Inert;

/// How bytes are decoded. It parses from a WHATWG label, such as `shift_jis`, or from `guess`.
///
/// The default is UTF-8, or UTF-16 after its BOM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoding(Choice);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Choice {
    #[default]
    Unicode,
    Guess,
    Declared(&'static encoding_rs::Encoding),
}

impl Encoding {
    /// UTF-8, whatever the input starts with.
    pub const UTF_8: Self = Self(Choice::Declared(encoding_rs::UTF_8));

    /// Whatever the first 64 KiB that are not plain ASCII look like.
    pub const GUESS: Self = Self(Choice::Guess);

    /// The label of the UTF-16 that `head` looks like, though it has no BOM.
    #[doc(hidden)]
    pub fn unmarked_utf16(head: &[u8]) -> Option<&'static str> {
        guess::utf16(head).map(encoding_rs::Encoding::name)
    }
}

/// A label names no encoding that can be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnknownEncoding {
    /// WHATWG does not define the label.
    #[error(
        "unknown encoding `{0}`; give a WHATWG label such as utf-8, windows-1252 or shift_jis, or `guess`"
    )]
    Label(Inert),
    /// WHATWG knows the label and defines no decoder for it.
    #[error(
        "the encoding `{0}` is not supported; convert the input to UTF-8 first, for example with iconv"
    )]
    Unsupported(Inert),
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(label: &str) -> Result<Self, UnknownEncoding> {
        if label.eq_ignore_ascii_case("guess") {
            return Ok(Self::GUESS);
        }
        match encoding_rs::Encoding::for_label(label.as_bytes()) {
            None => Err(UnknownEncoding::Label(crate::one_line(label))),
            Some(encoding) if encoding == encoding_rs::REPLACEMENT => {
                Err(UnknownEncoding::Unsupported(crate::one_line(label)))
            }
            Some(encoding) => Ok(Self(Choice::Declared(encoding))),
        }
    }
}
