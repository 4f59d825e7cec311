//! The other text views are inert and keep their own promises, in any encoding and chunking.

#![no_main]

use ttyward::view::{
    Budget, Cleaner, Inert, Keeper, Options, Selection, View, clean, decode_strict,
};
use xtask_fuzz::{Case, assert_inert, in_chunks};

libfuzzer_sys::fuzz_target!(|input: &[u8]| Case::of(input).into_iter().for_each(check));

fn check(mut case: Case<'_>) {
    let mut options = case.options().trace(true);
    options.view = case.pick([View::Strict, View::Data, View::Line, View::Color]);
    if let Some(label) = case.pick([None, Some("guess"), Some("utf-16le"), Some("iso-2022-jp")]) {
        options.encoding = label.parse().unwrap();
    }
    let whole = in_chunks!(Cleaner::new(&options), case.bytes, usize::MAX);
    assert_eq!(in_chunks!(Cleaner::new(&options), case.bytes, case.chunk), whole);
    let text = whole.0.text;
    assert!(Inert::validate(text.to_string()).is_ok());
    let mut keeper = Keeper::new(text.len() / 2);
    keeper.push(&text);
    let budget = text.len() / 3;
    for kept in [keeper.finish(), text.clone().into()] {
        let excerpt = Selection::default().brief(true).excerpt(&kept, Budget::Bytes(budget), &[]);
        assert!(excerpt.text.len() <= budget);
        assert!(Inert::validate(excerpt.text.to_string()).is_ok());
    }
    match options.view {
        View::Strict => assert_eq!(decode_strict(&text).unwrap(), case.bytes),
        View::Data => assert_eq!(clean(text.as_bytes(), &Options::new(View::Data)).0, text),
        View::Line => assert_inert(&text, ""),
        _ => assert_inert(&text, "\t\n\x1b"),
    }
}
