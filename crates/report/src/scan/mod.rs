//! A scan's result for a person, for code scanning, and for GitHub Actions.

mod github;
mod sarif;
mod text;

pub use github::{github_annotations, github_warning, github_warnings};
pub use sarif::sarif;
pub use text::scan_text;
