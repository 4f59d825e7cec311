//! Feeding files, traces and transcripts to a scan.

mod database;
mod files;
mod source;
mod timed;

pub use files::{Walk, scan_path, transcript_files};
pub use source::scan_reader;
