//! `ttyward clean --input json`.

use std::io::{Read, Write};

use anyhow::{Context, ensure};
use ttyward::view::Findings;
use ttyward::{JsonCleaner, one_line};

use crate::output::Output;

const MAX_INPUT: u64 = 64 << 20;

/// Cleans the strings of each JSON value in `input`. Those before an error are printed.
pub(crate) fn filter(
    input: impl Read,
    cleaner: &JsonCleaner,
    output: Output,
) -> anyhow::Result<()> {
    let mut bytes = Vec::new();
    let mut decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input)
        .take(MAX_INPUT + 1);
    ensure!(
        decoded.read_to_end(&mut bytes).context("cannot read the input")? as u64 <= MAX_INPUT,
        "JSON input may be 64 MiB at most"
    );
    ensure!(!bytes.contains(&0), "the input is binary, or UTF-16 without a BOM; save it as UTF-8");
    let mut values =
        serde_json::Deserializer::from_slice(&bytes).into_iter::<serde::de::IgnoredAny>();
    let (mut text, mut findings, mut withheld_keys, mut start) =
        (String::new(), Findings::default(), 0, 0);
    let mut walk = || {
        while let Some(value) = values.next() {
            value.map_err(|error| ttyward::JsonError::Syntax(one_line(error.to_string())))?;
            let cleaned = cleaner.clean(bytes[start..values.byte_offset()].trim_ascii())?;
            // Between its strings, JSON has no control but a CR as white space.
            text.extend([cleaned.json.replace('\r', "").as_str(), "\n"]);
            if findings.list().len() < 100 {
                findings.merge(cleaned.findings, None)
            } else {
                findings.leave_out(cleaned.findings.list().len() as u64)
            }
            (withheld_keys, start) = (withheld_keys + cleaned.withheld_keys, values.byte_offset());
        }
        anyhow::Ok(())
    };
    let walked = walk();
    output.json_stream()?.write_all(text.as_bytes())?;
    output.findings(&(&findings).into());
    if withheld_keys > 0 {
        output.notice(format!("{withheld_keys} keys were not inert, and were withheld"));
    }
    walked
}
