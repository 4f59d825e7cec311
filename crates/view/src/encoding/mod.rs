//! From bytes in some encoding to the grammar's events.

mod decoder;
pub(crate) mod guess;

use std::borrow::Cow;
use std::str::FromStr;

pub(crate) use decoder::Decoder;

use crate::Inert;

/// How bytes are decoded. It parses from a WHATWG label such as `shift_jis`, from Windows' name
/// for a code page such as `cp850`, or from `guess`.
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
    Oem(OemPage),
}

/// A code page of the DOS and Windows consoles that WHATWG does not define.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct OemPage {
    number: u16,
    name: &'static str,
}

impl OemPage {
    #[rustfmt::skip]
    const NAMES: [&str; 16] = [
        "IBM437", "IBM720", "IBM737", "IBM775", "IBM850", "IBM852", "IBM855", "IBM857", "IBM858",
        "IBM860", "IBM861", "IBM862", "IBM863", "IBM864", "IBM865", "IBM869",
    ];

    fn numbered(number: u16) -> Option<Self> {
        let name = Self::NAMES.into_iter().find(|name| code_page(name) == Some(number))?;
        Some(Self { number, name })
    }

    fn decode(self, byte: u8) -> Option<char> {
        oem_cp::code_table::DECODING_TABLE_CP_MAP.get(&self.number)?.decode_char_checked(byte)
    }
}

/// The number in a name such as `cp850`, `windows-936` or `437`, which is what `chcp` prints.
fn code_page(label: &str) -> Option<u16> {
    let label = label.trim().to_ascii_lowercase();
    let prefixes = ["cp", "ibm", "oem", "ms", "windows"];
    let number = prefixes.iter().find_map(|prefix| label.strip_prefix(prefix)).unwrap_or(&label);
    number.trim_start_matches(['-', '_']).parse().ok()
}

impl Encoding {
    /// UTF-8, whatever the input starts with.
    pub const UTF_8: Self = Self(Choice::Declared(encoding_rs::UTF_8));

    /// Whatever the first 64 KiB that are not plain ASCII look like.
    pub const GUESS: Self = Self(Choice::Guess);

    /// A whole input as text, without its BOM, and whether any of it was invalid. Each invalid
    /// stretch becomes U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> (Cow<'_, str>, bool) {
        let encoding = match self.0 {
            Choice::Unicode => encoding_rs::UTF_8,
            Choice::Guess => guess::guess(bytes, true),
            Choice::Declared(encoding) => return encoding.decode_with_bom_removal(bytes),
            Choice::Oem(page) => {
                let chars = bytes.iter().map(|&byte| page.decode(byte));
                let is_invalid = chars.clone().any(|c| c.is_none());
                return (
                    chars.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
                    is_invalid,
                );
            }
        };
        let (text, _, is_invalid) = encoding.decode(bytes);
        (text, is_invalid)
    }

    /// The label of the UTF-16 that `head` looks like, though it has no BOM.
    pub fn unmarked_utf16(head: &[u8]) -> Option<&'static str> {
        guess::utf16(head).map(encoding_rs::Encoding::name)
    }
}

/// A label names no encoding that can be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnknownEncoding {
    /// It is neither a WHATWG label nor a known code page.
    #[error(
        "unknown encoding `{0}`; give a WHATWG label such as utf-8, windows-1252 or shift_jis, a code page such as cp850, or `guess`"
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
        let by_number = || codepage::to_encoding(code_page(label)?);
        match encoding_rs::Encoding::for_label(label.as_bytes()).or_else(by_number) {
            None => match code_page(label).and_then(OemPage::numbered) {
                Some(page) => Ok(Self(Choice::Oem(page))),
                None => Err(UnknownEncoding::Label(crate::one_line(label))),
            },
            Some(encoding) if encoding == encoding_rs::REPLACEMENT => {
                Err(UnknownEncoding::Unsupported(crate::one_line(label)))
            }
            Some(encoding) => Ok(Self(Choice::Declared(encoding))),
        }
    }
}
