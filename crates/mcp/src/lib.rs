//! ttyward as an MCP server, and as a proxy for other servers.
//!
//! ```no_run
//! let mut policy = ttyward_mcp::Policy::default();
//! policy.allow = vec!["cargo".to_owned()];
//! ttyward_mcp::serve(policy)?;
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]

mod server;

pub use server::{Policy, serve};

pub mod proxy;
