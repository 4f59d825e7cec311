//! What comes from the machine: its clock, its randomness and the config file.

#[cfg(feature = "config")]
pub(crate) mod config;
pub(crate) mod ids;
