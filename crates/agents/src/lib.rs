//! What each coding agent speaks: its transcripts and its hooks.
