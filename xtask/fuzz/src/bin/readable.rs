//! The readable view's fast path agrees with its scalar twin, which a byte at a time gets.

#![no_main]

use ttyward::view::Cleaner;
use xtask_fuzz::{Case, assert_inert, in_chunks};

libfuzzer_sys::fuzz_target!(|input: &[u8]| Case::of(input).into_iter().for_each(check));

fn check(mut case: Case<'_>) {
    let options = case.options().trace(case.pick([false, true, false, true]));
    // The fast path starts after a line, and stops short of the end.
    let bytes = [b"first\n", case.bytes, &[b'\n'; 140]].concat();
    let twin = in_chunks!(Cleaner::new(&options), bytes, 1);
    assert_inert(&twin.0.text, "\t\n");
    assert_eq!(in_chunks!(Cleaner::new(&options), bytes, usize::MAX), twin);
    assert_eq!(in_chunks!(Cleaner::new(&options), bytes, 132 + case.chunk), twin);
}
