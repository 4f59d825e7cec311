//! All that depends on the system.
//!
//! The supervisor needs four things of it: [`launch`] a child, [`Child::terminate`] or
//! [`Child::kill`] it, wait until it has [`Child::changed`], and read its [`Pipes`]. Another system
//! would be another folder with these names.

#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub use unix::*;
