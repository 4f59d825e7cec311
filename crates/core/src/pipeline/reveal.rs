//! Brings out what a view withheld, inert and with its secrets masked.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use ttyward_redact::Redactor;
use ttyward_view::{Inert, Masks, Output, Span, StringKind, Withheld, WithheldKind, one_line};

use crate::fields::masked_inert;

/// How many items of each kind are kept, so that a flood of one hides no other.
const MAX_OF_KIND: usize = 100;

/// What a piece of unseen text was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnseenKind {
    /// Concealed text.
    Hidden,
    /// Text that was erased or overwritten, other than by a redraw.
    Overwritten,
    /// Text that a full-screen program or a line editor replaced, or output that posed as one.
    Repainted,
    /// Tag characters. The text is what they spell.
    Tags,
    /// Other invisible characters. The text names them.
    Invisible,
    /// The target of a link.
    Link,
    /// What was to be put on the clipboard, decoded, or `?` for a request to read it.
    Clipboard,
    /// A window title.
    Title,
    /// A sequence that asks the terminal for a reply.
    Query,
    /// The payload of any other control string.
    Payload(StringKind),
    /// A mark of a CI service, or the name of a window in screen or tmux.
    Mark,
}

/// Something that was in the bytes and not on the screen.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unseen {
    /// What it was.
    pub kind: UnseenKind,
    /// The line of the cleaned text that it belongs to.
    pub line_no: u64,
    /// The raw bytes that held it.
    pub span: Span,
    /// Its text, on one line.
    pub text: Inert,
}

/// The unseen text of a stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Revealed {
    /// The first 100 of each kind, in order of line.
    pub items: Vec<Unseen>,
    /// How many more there were.
    pub omitted: u64,
    /// How many redraws there were, which are not listed.
    pub redraws: u64,
}

#[derive(Default)]
pub(crate) struct Collector {
    kinds: Vec<(UnseenKind, Vec<Withheld>)>,
    counts: Revealed,
}

impl Collector {
    pub(crate) fn read(&mut self, output: &Output) {
        for item in &output.withheld {
            self.counts.redraws += u64::from(item.kind == WithheldKind::Redraw);
            let Some(kind) = classify(item) else { continue };
            match self.kinds.iter_mut().find(|(known, _)| *known == kind) {
                None => self.kinds.push((kind, vec![item.clone()])),
                Some((_, items)) if items.len() < MAX_OF_KIND => items.push(item.clone()),
                Some(_) => self.counts.omitted += 1,
            }
        }
    }

    pub(crate) fn reveal(mut self, masks: &Masks, redactor: &Redactor) -> Revealed {
        for (kind, items) in self.kinds {
            let unseen = |item: &Withheld| Unseen {
                kind,
                line_no: item.line_no,
                span: item.span(),
                text: masked_inert(&text_of(kind, item, masks), redactor),
            };
            self.counts.items.extend(items.iter().map(unseen));
        }
        self.counts.items.sort_by_key(|item| (item.line_no, item.span));
        self.counts
    }
}

fn classify(item: &Withheld) -> Option<UnseenKind> {
    let text = item.text.expose_untrusted();
    Some(match item.kind {
        WithheldKind::Hidden => UnseenKind::Hidden,
        WithheldKind::Overwritten => UnseenKind::Overwritten,
        WithheldKind::Invisible if text.contains(|c| matches!(c, '\u{e0020}'..='\u{e007e}')) => {
            UnseenKind::Tags
        }
        WithheldKind::Invisible => UnseenKind::Invisible,
        WithheldKind::Repaint => UnseenKind::Repainted,
        WithheldKind::Query => UnseenKind::Query,
        WithheldKind::Mark => UnseenKind::Mark,
        WithheldKind::Payload(StringKind::Osc) => {
            match text.split_once(';').map(|(number, rest)| (number.parse::<u32>(), rest)) {
                Some((Ok(0..=2), _)) => UnseenKind::Title,
                Some((Ok(8), ";")) => return None,
                Some((Ok(8), rest)) if rest.contains(';') => UnseenKind::Link,
                Some((Ok(52), rest)) if rest.contains(';') => UnseenKind::Clipboard,
                _ => UnseenKind::Payload(StringKind::Osc),
            }
        }
        WithheldKind::Payload(kind) => UnseenKind::Payload(kind),
        _ => return None,
    })
}

fn text_of(kind: UnseenKind, item: &Withheld, masks: &Masks) -> Inert {
    let revealed = masks.reveal(item);
    let after = |fields: usize| {
        revealed
            .splitn(fields + 1, ';')
            .last()
            .and_then(|rest| Inert::validate(rest.to_owned()).ok())
            .unwrap_or_default()
    };
    match kind {
        UnseenKind::Title => after(1),
        UnseenKind::Link => after(2),
        UnseenKind::Clipboard => {
            let encoded = after(2);
            STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).map_or(encoded, one_line)
        }
        UnseenKind::Invisible => {
            let names: Vec<_> = item
                .text
                .expose_untrusted()
                .chars()
                .map(|c| format!("U+{:04X}", c as u32))
                .collect();
            one_line(names.join(" "))
        }
        _ => revealed,
    }
}
