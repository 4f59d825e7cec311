//! Short fields, such as a file's name or a command's words, as one masked line each.

use std::ops::Range;

use ttyward_redact::{Redactor, Secret};
use ttyward_view::{Encoding, Inert, Options, View, one_line};

use crate::rules::add_redactions;
use crate::{Pipeline, PipelineConfig, Redactions, Rules};

/// The line view of one field, with its secrets masked.
pub fn masked_field(field: impl AsRef<[u8]>, redactor: Option<&Redactor>) -> Inert {
    masked_words([field.as_ref()], redactor, &mut Redactions::new()).pop().unwrap_or_default()
}

/// The line view of each word, with its secrets masked and counted. The words are also searched as
/// one line, since a flag may name the word after it.
pub fn masked_words<'a>(
    words: impl IntoIterator<Item = &'a [u8]>,
    redactor: Option<&Redactor>,
    counts: &mut Redactions,
) -> Vec<Inert> {
    let Some(redactor) = redactor else { return words.into_iter().map(one_line).collect() };
    let options = Options::new(View::Line).encoding(Encoding::UTF_8);
    let mut pipeline =
        Pipeline::new(PipelineConfig::new(options, Rules::masking(redactor.clone())));
    let mut cleaned = Vec::new();
    for word in words {
        if word.iter().all(|byte| matches!(byte, b' '..=b'~')) {
            cleaned.push(one_line(word));
        } else {
            let (text, summary) = pipeline.whole(word);
            add_redactions(counts, summary.redactions);
            cleaned.push(text);
        }
    }
    mask_clean_words(&mut cleaned, redactor, counts);
    cleaned
}

/// The same for words that the line view has written.
pub fn mask_clean_words(cleaned: &mut [Inert], redactor: &Redactor, counts: &mut Redactions) {
    let line = Vec::from_iter(cleaned.iter().map(Inert::as_str)).join(" ") + "\n";
    let secrets = redactor.find(&line);
    for secret in &secrets {
        *counts.entry(secret.kind.to_string()).or_default() += 1;
    }
    let mut start = 0;
    let mut after_flag = false;
    for word in cleaned {
        let end = start + word.len() as u64;
        let first = secrets.partition_point(|secret| secret.range.end <= start);
        let mut touching =
            secrets[first..].iter().take_while(|secret| secret.range.start < end).peekable();
        // A flag's value is one word, even if it has blanks.
        let whole = touching.next_if(|secret| after_flag && secret.range.start == start);
        after_flag = word.starts_with('-');
        *word = match whole {
            Some(secret) => masked(word, [(0..word.len(), secret)], redactor),
            None => masked(word, touching.map(|it| (place_in_part(it, start), it)), redactor),
        };
        start = end + 1;
    }
}

/// Text that a view has written, with its secrets masked.
pub fn masked_inert(line: &Inert, redactor: &Redactor) -> Inert {
    let secrets = redactor.find(&format!("{line}\n"));
    masked(line, secrets.iter().map(|secret| (place_in_part(secret, 0), secret)), redactor)
}

/// `text` with the marker of each secret in the place beside it.
pub(crate) fn masked<'a>(
    text: &Inert,
    secrets: impl IntoIterator<Item = (Range<usize>, &'a Secret)>,
    redactor: &Redactor,
) -> Inert {
    let number = |secret: &Secret| redactor.numbers()?.number(secret.fingerprint?);
    text.redacted_with_numbers(
        secrets.into_iter().map(|(range, secret)| (range, &*secret.kind, number(secret))),
    )
}

/// The place of a secret in the part of its text that begins at `start`.
pub(crate) fn place_in_part(secret: &Secret, start: u64) -> Range<usize> {
    let local = |offset: u64| offset.saturating_sub(start) as usize;
    local(secret.range.start)..local(secret.range.end)
}
