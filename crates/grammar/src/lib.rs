//! A streaming parser for terminal output, with exact spans and bounded state.
