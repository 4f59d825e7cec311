//! The secrets of a `.env` file, as known values.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;

use ttyward_core::input::{self, Bounded};
use ttyward_view::Encoding;

use crate::Redactor;

const MAX_SIZE: u64 = 1 << 20;
/// Stands for `$` while the file is parsed, since each line could double what a variable expands to.
const DOLLAR: &str = "\u{fdd0}";

/// `redactor`, which also knows those values of the file that it would know in the environment.
/// No error quotes the file.
pub(super) fn add_secrets(redactor: Redactor, path: &Path) -> io::Result<Redactor> {
    let file = Bounded::read(File::open(path)?, MAX_SIZE)?;
    let bytes = file.whole().ok_or_else(|| io::Error::other("it is larger than 1 MiB"))?;
    let text = input::saved_text(&bytes, Encoding::default()).map_err(io::Error::other)?;
    let text = input::with_lf(&text);
    let is_entry = |line: &str| !line.trim().is_empty() && !line.starts_with('#');
    if !text.contains('=') && text.lines().any(is_entry) {
        return Err(io::Error::other("it has no line of the form NAME=VALUE"));
    }
    // Most loaders undo quotes and escapes, and Docker takes a value as it stands. Both are known.
    let unexpanded = text.replace("\\$", DOLLAR).replace('$', DOLLAR);
    let parsed = dotenvy::from_read_iter(unexpanded.as_bytes()).flatten();
    let parsed = parsed.map(|(name, value)| (name, value.replace(DOLLAR, "$")));
    let literal = text.lines().filter_map(|line| {
        let (name, value) = line.split_once('=')?;
        let name = name.split_whitespace().next_back()?;
        let value = value.split_once(" #").map_or(value, |(value, _comment)| value);
        Some((name.to_owned(), value.trim().trim_matches(['"', '\'', '`']).to_owned()))
    });
    let variables = parsed.chain(literal).map(|(name, value)| (OsString::from(name), value.into()));
    Ok(redactor.listed_variables(variables))
}
