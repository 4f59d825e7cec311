//! Events tile the input, and no chunking changes them.

#![no_main]

use ttyward_grammar::{Event, Parser, Span, Syntax};
use xtask_fuzz::Case;

libfuzzer_sys::fuzz_target!(|input: &[u8]| Case::of(input).into_iter().for_each(check));

fn check(mut case: Case<'_>) {
    let syntax = case.pick([Syntax::Modern, Syntax::Modern, Syntax::EightBit, Syntax::Flat]);
    let whole = events(case.bytes, usize::MAX, syntax);
    assert_eq!(whole, events(case.bytes, 1, syntax));
    assert_eq!(whole, events(case.bytes, case.chunk, syntax));
    let end = whole.iter().fold(0, |end, (_, span)| {
        assert!(span.start == end && !span.is_empty());
        span.end
    });
    assert_eq!(end, case.bytes.len() as u64);
}

/// Each event in words, with runs of text joined.
fn events(bytes: &[u8], size: usize, syntax: Syntax) -> Vec<(String, Span)> {
    let mut events: Vec<(String, Span)> = Vec::new();
    let mut note = |event: Event<'_>, span: Span| {
        let words = match event {
            Event::Text(text) => {
                assert_eq!(text.as_bytes(), &bytes[span.start as usize..span.end as usize]);
                xtask_fuzz::assert_inert(&text.replace(|c| c > '\u{9f}', ""), "\t\n");
                String::new()
            }
            Event::Esc(it) => format!("esc {:?}", (it.intermediates, it.final_byte, it.malformed)),
            Event::Csi(it) => {
                let values: Vec<_> = it.params().map(|param| param.value()).collect();
                format!("csi {:?}", (it.body, values, it.final_byte, it.malformed, it.ignored))
            }
            Event::String(it) => {
                format!("{:?}", (it.kind, it.osc(), it.payload, it.payload_span, it.terminated))
            }
            other => format!("{other:?}"),
        };
        match events.last_mut() {
            Some((last, earlier)) if last.is_empty() && words.is_empty() => earlier.end = span.end,
            _ => events.push((words, span)),
        }
    };
    let mut parser = Parser::new(syntax);
    bytes.chunks(size).for_each(|chunk| parser.feed(chunk, &mut note));
    parser.finish(&mut note);
    events
}
