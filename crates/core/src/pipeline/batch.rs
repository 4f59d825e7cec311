//! What the stages that change text hand to those that only read it.

use std::sync::Arc;

use ttyward_view::{Inert, Masks, Output};

/// What a batch or an item of withheld text takes besides its text.
const OVERHEAD: usize = 256;

/// One step's text. It borrows nothing, so a later stage can read it on another thread.
pub(super) struct Batch {
    /// All that the view gave in this step. Its withheld text is read at once.
    pub(super) fresh: Arc<Output>,
    /// The text whose secrets are all known, before masking. It may lag behind `fresh`.
    pub(super) released: Arc<Output>,
    /// That text after masking, if that could have changed it.
    pub(super) masked: Option<Inert>,
    /// The masks for the withheld text, if that is to be quoted.
    pub(super) masks: Masks,
    /// About how much memory it holds.
    pub(super) size: usize,
}

impl Batch {
    /// A batch whose text is not masked yet.
    pub(super) fn new(fresh: Arc<Output>, released: Arc<Output>, masks: Option<&Masks>) -> Self {
        let masks = masks.filter(|_| !fresh.withheld.is_empty()).cloned().unwrap_or_default();
        let items = fresh.withheld.iter().chain(&fresh.unveiled);
        let withheld: usize = items.map(|item| OVERHEAD + item.text.expose_untrusted().len()).sum();
        let size = OVERHEAD + fresh.text.len().max(released.text.len()) + withheld;
        Self { fresh, released, masked: None, masks, size }
    }

    pub(super) fn text(&self) -> &Inert {
        self.masked.as_ref().unwrap_or(&self.released.text)
    }
}
