//! What a view gives: inert text, its markers, its source map, and findings.

pub(crate) mod ci_commands;
pub(crate) mod finding;
pub(crate) mod inert;
pub(crate) mod marker;
pub(crate) mod mask;
pub(crate) mod numbers;
pub(crate) mod output;
pub(crate) mod removed;
pub(crate) mod rule;
pub mod rule_names;
pub(crate) mod stream;
pub(crate) mod unicode;
