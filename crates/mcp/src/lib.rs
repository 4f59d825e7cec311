//! ttyward as an MCP server, and as a proxy for other servers.
