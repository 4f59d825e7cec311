//! Each way in which a secret is recognised.

pub(crate) mod assignment;
pub(crate) mod database;
pub(crate) mod encodings;
pub(crate) mod environment;
pub(crate) mod extent;
pub(crate) mod flags;
mod grams;
pub(crate) mod http;
pub(crate) mod key_body;
pub(crate) mod known;
pub(crate) mod long_words;
pub(crate) mod manifest;
pub(crate) mod names;
pub(crate) mod place;
pub(crate) mod private_key;
pub(crate) mod records;
pub(crate) mod tables;
pub(crate) mod urls;
pub(crate) mod values;
