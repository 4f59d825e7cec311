//! ttyward as an MCP server, and as a proxy for other servers.
//!
//! ```standalone_crate
//! let mut policy = ttyward_mcp::Policy::default();
//! policy.allow = vec!["cargo".to_owned()];
//! # let (input, _) = std::io::pipe()?;
//! # rustix::stdio::dup2_stdin(input)?;
//! ttyward_mcp::serve(policy)?; // until the client closes stdin
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]

mod provenance;
mod server;
mod wire;

pub use server::{Policy, serve};

pub mod proxy;
