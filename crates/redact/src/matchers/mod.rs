//! Each way in which a secret is recognised.

pub(crate) mod assignment;
pub(crate) mod encodings;
pub(crate) mod environment;
pub(crate) mod http;
pub(crate) mod known;
pub(crate) mod names;
pub(crate) mod private_key;
pub(crate) mod token;
pub(crate) mod values;
