//! What a user has added to the built-in rules, and taken from them.

use std::sync::Arc;

use regex::Regex;

use crate::matchers::known::Known;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) known: Known,
    pub(crate) custom: Vec<(Arc<str>, Regex)>,
    pub(crate) allowed: Vec<Regex>,
    pub(crate) disabled: Vec<String>,
}
