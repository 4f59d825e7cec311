//! The screen view is inert, and no chunking changes it, on screens so small that edges are met.

#![no_main]

use ttyward::view::{Options, Size, View};
use ttyward_screen::Screen;
use xtask_fuzz::{Case, assert_inert, in_chunks};

libfuzzer_sys::fuzz_target!(|input: &[u8]| Case::of(input).into_iter().for_each(check));

fn check(mut case: Case<'_>) {
    let (cols, rows) = case.pick([(2, 1), (5, 3), (10, 5), (40, 8)]);
    let (visible, onlcr) = case.pick([(false, false), (false, true), (true, false), (true, true)]);
    let options = Options::new(View::Screen).size(Size::new(cols, rows).unwrap());
    let options = options.visible(visible).onlcr(onlcr).trace(case.pick([true, true, true, false]));
    let (whole, report) = in_chunks!(Screen::new(&options), case.bytes, usize::MAX);
    assert_inert(&whole.text, "\t\n");
    let chunked = in_chunks!(Screen::new(&options), case.bytes, case.chunk);
    assert_eq!((chunked.0.text, chunked.1), (whole.text, report));

    let mut screen = Screen::new(&options);
    for (chunk, cols) in case.bytes.chunks(case.chunk).zip([3, 17, 2, 9].into_iter().cycle()) {
        assert_inert(&screen.feed(chunk).text, "\t\n");
        assert_inert(&screen.resize(Size::new(cols, cols / 2).unwrap()).text, "\t\n");
        assert_inert(&screen.snapshot().rows.text, "\t\n");
    }
}
