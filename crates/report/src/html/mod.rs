//! Reviews of a run or of a range of dates. Each serialises as JSON and renders as one HTML page.
//!
//! The templates escape every value. None is marked safe but the style sheet.

mod chart;
mod commits;
mod lines;
mod range;
mod range_page;
mod run;
mod run_page;

use base64::Engine;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use ttyward::{Envelope, one_line};

pub use commits::Commits;
pub use range::RangeReport;
pub(crate) use range::day;
pub use run::RunReport;

const STYLE: &str = include_str!("../../templates/style.css");

/// The digest by which the content security policy allows our style sheet and no other.
fn style_digest() -> String {
    base64::engine::general_purpose::STANDARD.encode(Sha256::digest(STYLE))
}

fn time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// The command, quoted so that the bounds of each argument show.
fn command_line(run: &Envelope) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./=:,+@%".contains(c);
    let quoted = |word: &ttyward::Inert| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_string(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    run.command.argv.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// A field whose type does not promise that it is inert.
fn inert(text: &str) -> String {
    one_line(text).into()
}
