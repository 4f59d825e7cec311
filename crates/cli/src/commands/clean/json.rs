//! `ttyward clean --input json`.

use std::io::{Read, Write};

use anyhow::Context as _;
use ttyward::{JsonCleaner, Options, input};

use crate::context::read_whole;
use crate::output::Output;

const MAX_INPUT: u64 = 64 << 20;

/// Cleans the strings of each JSON value in `input`. Those before an error are printed.
pub(super) fn filter(
    input: impl Read,
    cleaner: JsonCleaner,
    options: Options,
    output: Output,
) -> anyhow::Result<()> {
    let bytes = read_whole(input, MAX_INPUT, "JSON input")?;
    let text = input::saved_text(&bytes, options.encoding).context("the input is not JSON")?;
    let (cleaned, walked) = cleaner.options(options).clean_values(&text);
    output.json_stream()?.write_all(cleaned.json.as_bytes())?;
    output.findings(&(&cleaned.findings).into());
    if cleaned.withheld_keys > 0 {
        let keys = ttyward::envelope::counted(cleaned.withheld_keys, "key");
        output.notice(format!("withheld as not inert: {keys}"));
    }
    Ok(walked?)
}
