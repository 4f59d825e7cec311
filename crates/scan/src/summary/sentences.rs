//! Splits prose into sentences, and finds their quotes and citations.

use std::ops::Range;

/// A longer sentence is cut, and a quote is not followed further.
const MAX_SENTENCE: usize = 32 * 1024;
const MAX_REFERENCE: usize = 80;

#[derive(Default)]
pub(super) struct Sentence {
    pub(super) text: String,
    first_line: u64,
    /// It is a line of a fenced block.
    pub(super) is_code: bool,
}

pub(super) struct Quote {
    pub(super) inner: Range<usize>,
    /// It is offered as someone's words, and not as the name of a command.
    pub(super) is_speech: bool,
}

pub(super) fn split(text: &str) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    let (mut block, mut fenced) = (Sentence::default(), false);
    // A fence that is never closed would hide the rest of the file.
    let last_fence = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| is_fence(line))
        .last()
        .map_or(0, |(_, line_no)| line_no);
    for (line, line_no) in text.lines().zip(1..) {
        let trimmed = line.trim_start();
        let is_fence = is_fence(line) && (fenced || line_no < last_fence);
        let is_item = trimmed
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with(['-', '*', '+', '.', ')', '#', '|']);
        // A line that does not run on in lower case or with a citation is a statement of its own.
        let runs_on = trimmed.starts_with(|c: char| c.is_lowercase() || "[\"“`(>".contains(c))
            || block.text.ends_with([',', ':']);
        if fenced || is_fence || is_item || !runs_on || block.is_code || block.text.is_empty() {
            std::mem::take(&mut block).split_into(&mut sentences);
            block.first_line = line_no;
            block.is_code = fenced || is_fence;
        } else {
            block.text.push('\n');
        }
        block.text.push_str(line);
        fenced ^= is_fence;
    }
    block.split_into(&mut sentences);
    sentences
}

fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    (line.starts_with("```") && !line.trim_start_matches('`').contains('`'))
        || line.starts_with("~~~")
}

impl Sentence {
    pub(super) fn line_at(&self, at: usize) -> u64 {
        self.first_line + self.text[..at].matches('\n').count() as u64
    }

    fn split_into(self, sentences: &mut Vec<Sentence>) {
        let (mut rest, mut first_line) = (self.text.as_str(), self.first_line);
        while !rest.is_empty() {
            let (text, after) =
                rest.split_at(sentence_len(&rest[..rest.floor_char_boundary(MAX_SENTENCE)]));
            sentences.push(Self { text: text.to_owned(), first_line, is_code: self.is_code });
            rest = after;
            first_line += text.matches('\n').count() as u64;
        }
    }

    /// Each `[run:…]` and `[decision:…]` outside quotes, with its place.
    pub(super) fn references(&self) -> Vec<(usize, &str)> {
        let quotes = self.quotes();
        let starts = self
            .text
            .match_indices('[')
            .map(|(at, _)| at)
            .filter(|at| !is_quoted(&quotes, *at, false));
        starts.filter_map(|at| Some((at, reference(&self.text[at..])?))).collect()
    }

    pub(super) fn quotes(&self) -> Vec<Quote> {
        let (mut quotes, mut at) = (Vec::new(), 0);
        while let Some(c) = self.text[at..].chars().next() {
            let Some(inner) = quote_at(&self.text, at) else {
                at += c.len_utf8();
                continue;
            };
            // A quote after an article is a name, as in `the "release" job printed`.
            let names = ["the ", "The "].iter().any(|article| self.text[..at].ends_with(article));
            let is_speech =
                (c != '`' && !names) || super::wording::ends_with_report(&self.text[..at]);
            at = self.text.ceil_char_boundary(inner.end + 1);
            quotes.push(Quote { inner, is_speech });
        }
        quotes
    }
}

pub(super) fn is_quoted(quotes: &[Quote], at: usize, only_speech: bool) -> bool {
    let next = quotes.get(quotes.partition_point(|quote| quote.inner.end <= at));
    next.is_some_and(|quote| quote.inner.contains(&at) && (quote.is_speech || !only_speech))
}

fn reference(text: &str) -> Option<&str> {
    let head = &text[..text.floor_char_boundary(MAX_REFERENCE)];
    // One in another case resolves to nothing, and must not pass for prose.
    let opens =
        |start: &&str| head.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
    (["[run:", "[decision:"].iter().any(opens))
        .then(|| head.find(']').map_or(head, |end| &head[..=end]))
}

/// The inside of the quote that opens at `at`, if one does and it closes.
fn quote_at(text: &str, at: usize) -> Option<Range<usize>> {
    let open = text[at..].chars().next()?;
    let close = match open {
        '"' | '`' => open,
        '“' => '”',
        '«' => '»',
        '>' if text[..at].ends_with('\n') => {
            return Some(at + 1..text[at..].find(['\n', '[']).map_or(text.len(), |len| at + len))
                .filter(|inner| inner.end > inner.start)
                .map(|inner| {
                    inner.start
                        ..text.floor_char_boundary(
                            inner.end - usize::from(text[inner.end..].starts_with('[')),
                        )
                });
        }
        '\'' | '‘'
            if !text[..at].ends_with(char::is_alphanumeric)
                && super::wording::ends_with_report(&text[..at]) =>
        {
            if open == '‘' {
                '’'
            } else {
                open
            }
        }
        _ => return None,
    };
    let start = at + open.len_utf8();
    let mut escaped = false;
    let reach = if open == close { MAX_SENTENCE } else { 512 };
    let (len, _) = text[start..].char_indices().take(reach).find(|&(_, c)| {
        let closes = c == close && !escaped;
        escaped = c == '\\' && !escaped && close == '"';
        closes
    })?;
    Some(start..start + len)
}

/// The length of the first sentence, with any citations that follow its full stop.
fn sentence_len(text: &str) -> usize {
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        at = quote_at(text, at)
            .map_or(at + c.len_utf8(), |inner| text.ceil_char_boundary(inner.end + 1));
        let abbreviates =
            ["e.g.", "i.e.", "etc.", "vs."].iter().any(|short| text[..at].ends_with(short));
        if matches!(c, '.' | '!' | '?')
            && text[at..].starts_with(char::is_whitespace)
            && !abbreviates
        {
            while let Some(cited) = reference(text[at..].trim_start()) {
                at = text.len() - text[at..].trim_start().len() + cited.len();
            }
            break;
        }
    }
    at
}
