//! Cuts a stream into pieces, and runs the rules over each.

mod built_in;
mod follow;
pub(crate) mod prefilter;
pub(crate) mod scanner;
pub(crate) mod search;
pub(crate) mod settings;
