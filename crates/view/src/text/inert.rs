//! The two types that tell checked text from unchecked.

use std::fmt;
use std::ops::Deref;

/// Text that holds no live control. It comes only from a view or from [`Inert::validate`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, schemars::JsonSchema),
    serde(transparent),
    schemars(inline)
)]
pub struct Inert(pub(crate) String);

/// Text that was offered as inert holds a control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotInert {
    /// The control starts at this byte.
    #[error("the text holds a control at byte {0}")]
    Control(usize),
}

impl Inert {
    /// Accepts text that a view could have written, such as text read back from a store.
    ///
    /// That is text whose only controls are tab, LF, the CR of CR LF and the color view's own SGR.
    pub fn validate(text: String) -> Result<Self, NotInert> {
        let is_live = |&(at, c): &(usize, char)| match c {
            '\t' | '\n' => false,
            '\r' => !text[at + 1..].starts_with('\n'),
            '\x1b' => !crate::write::color::is_own_sgr(&text[at..]),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
            _ => c.is_control(),
        };
        match text.char_indices().find(is_live) {
            Some((at, _)) => Err(NotInert::Control(at)),
            None => Ok(Self(text)),
        }
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Empties it, and keeps its capacity.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Appends more inert text.
    pub fn push(&mut self, more: &Inert) {
        self.0.push_str(more);
    }
}

impl Deref for Inert {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Inert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Inert> for String {
    fn from(text: Inert) -> Self {
        text.0
    }
}

impl PartialEq<&str> for Inert {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Inert {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::validate(String::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}

/// Content that no view has checked. It has no `Display`, and its `Debug` form shows nothing.
///
/// ```compile_fail
/// println!("{}", ttyward_view::Untrusted::new("text"));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Untrusted<T>(T);

impl<T> Untrusted<T> {
    /// Wraps unchecked content.
    pub fn new(content: T) -> Self {
        Self(content)
    }

    /// The content, for analysis or for a view. It must not be shown as it is.
    pub fn expose_untrusted(&self) -> &T {
        &self.0
    }

    /// The content, owned. It must not be shown as it is.
    pub fn into_untrusted(self) -> T {
        self.0
    }
}

impl<T> fmt::Debug for Untrusted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Untrusted(..)")
    }
}
