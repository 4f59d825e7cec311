//! Text that a server sends in base64, which a client may decode for its model.

use base64::prelude::{BASE64_STANDARD, Engine};
use ttyward::{Clean, Encoding, Options, Rules, TextRecord, View, json};

use crate::wire;

/// `message` with its blobs of text cleaned, and the record of each.
pub(super) fn clean(message: &str, rules: &Rules) -> (String, Vec<TextRecord>) {
    let mut records = Vec::new();
    let cleaned = wire::map_strings(message, &mut |key, resource, blob| {
        let blob = Some(blob).filter(|_| key == "blob")?.replace(['\r', '\n'], "");
        let bytes = BASE64_STANDARD.decode(blob).ok()?;
        let kind = json::get(resource, &["mimeType"]).and_then(json::string).unwrap_or_default();
        let charset = kind
            .split_once("charset=")
            .and_then(|(_, label)| label.trim_matches('"').parse::<Encoding>().ok());
        let options = Options::new(View::Data).encoding(charset.unwrap_or_default());
        let cleaner = Clean::new(options).rules(rules.clone()).digest(false);
        let record = is_text(&kind.to_lowercase(), &bytes).then(|| cleaner.bytes(&bytes))?;
        let text = record.stream.text.as_bytes();
        // Text in another encoding stays as it is, unless something in it must go.
        let must_change = !record.redactions.is_empty()
            || record.stream.removed.controls() > 0
            || str::from_utf8(&bytes).is_ok();
        let changed = (must_change && text != bytes).then(|| BASE64_STANDARD.encode(text));
        records.push(record);
        changed
    });
    (cleaned, records)
}

fn is_text(kind: &str, bytes: &[u8]) -> bool {
    let kind = kind.split(';').next().unwrap_or_default().trim();
    let is_unnamed = kind.is_empty() || kind == "application/octet-stream";
    let endings =
        ["/json", "+json", "ndjson", "/xml", "+xml", "yaml", "toml", "script", "/x-sh", "/sql"];
    kind.starts_with("text/")
        || endings.iter().any(|ending| kind.ends_with(ending))
        || is_unnamed && !bytes.iter().any(|byte| matches!(byte, 0..7 | 0x10..0x1a))
}
