//! The choices that shape a view.

use ttyward_grammar::Syntax;

use crate::{Encoding, Size};

/// How bytes are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum View {
    /// Printable ASCII stays, and every other byte becomes `\xNN`. It is reversible.
    Strict,
    /// Text stays, sequences go, and the rest becomes markers that output cannot forge.
    #[default]
    Readable,
    /// For contents that may be written back. Its markers can be forged.
    Data,
    /// For one field in a row or a log.
    Line,
    /// The readable view with colours, for a person.
    Color,
    /// What a terminal ends up showing. It needs `ttyward-screen`: [`Cleaner`](crate::Cleaner)
    /// gives the readable view in its place.
    Screen,
}

/// What a CR that ends no line does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CrPolicy {
    /// The last frame of the line is kept.
    #[default]
    Last,
    /// Each frame that is not empty becomes a line.
    Newline,
    /// It becomes `⟦x0D⟧`.
    Escape,
}

/// How to clean a stream.
///
/// ```
/// use ttyward_view::{CrPolicy, Options, View};
///
/// let options = Options::new(View::Color).cr(CrPolicy::Newline);
/// assert_eq!(options.view, View::Color);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The view to give.
    pub view: View,
    /// What a lone CR does in the readable and color views.
    pub cr: CrPolicy,
    /// How the bytes are decoded.
    pub encoding: Encoding,
    /// Read every C1 code as an 8-bit terminal does.
    pub eight_bit: bool,
    /// Also give the source map and the withheld text.
    pub trace: bool,
    /// Without `trace`, still list lost words and the marks of CI services as withheld text, with no
    /// map. It costs next to nothing.
    pub list_lost: bool,
    /// The size of the screen view's terminal.
    pub size: Size,
    /// The bytes were written to a terminal of that size, so the readable view can follow its wraps.
    pub size_known: bool,
    /// The screen view gives the final rows only, as they stand.
    pub visible: bool,
    /// The screen view treats LF as CR LF.
    pub onlcr: bool,
    view_is_named: Unequated,
}

/// A fact that makes no difference to whether two options are equal.
#[derive(Clone, Copy, Debug, Default, Eq)]
struct Unequated(bool);

impl PartialEq for Unequated {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Options {
    /// The defaults for `view`.
    pub fn new(view: View) -> Self {
        Self { view, view_is_named: Unequated(true), ..Self::default() }
    }

    /// The view, unless it was left to the default.
    pub fn named_view(&self) -> Option<View> {
        (self.view_is_named.0 || self.view != View::default()).then_some(self.view)
    }

    /// Sets what a lone CR does.
    #[must_use]
    pub fn cr(self, cr: CrPolicy) -> Self {
        Self { cr, ..self }
    }

    /// Sets how the bytes are decoded.
    #[must_use]
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Sets whether every C1 code is a control.
    #[must_use]
    pub fn eight_bit(self, eight_bit: bool) -> Self {
        Self { eight_bit, ..self }
    }

    /// Sets whether the source map and the withheld text are given.
    #[must_use]
    pub fn trace(self, trace: bool) -> Self {
        Self { trace, ..self }
    }

    /// Sets the size of the terminal that the bytes were written to.
    #[must_use]
    pub fn size(self, size: Size) -> Self {
        Self { size, size_known: true, ..self }
    }

    /// Sets whether the screen view gives the final rows only.
    #[must_use]
    pub fn visible(self, visible: bool) -> Self {
        Self { visible, ..self }
    }

    /// Sets whether the screen view treats LF as CR LF.
    #[must_use]
    pub fn onlcr(self, onlcr: bool) -> Self {
        Self { onlcr, ..self }
    }

    pub(crate) fn syntax(&self) -> Syntax {
        match self.view {
            View::Line => Syntax::Flat,
            _ if self.eight_bit => Syntax::EightBit,
            _ => Syntax::Modern,
        }
    }
}
