//! When rows are held, and what no guess may lose. Cases with a short input are in `rows.toml`.

use ttyward_view::{Cleaner, Options, Severity, Size, clean};

#[test]
fn lines_go_out_at_once_until_the_cursor_moves_up() {
    let mut cleaner = Cleaner::new(&Options::default());
    for line in ["one\n", "\x1b[2J\x1b[Htwo\n", "\x1b7three\n", "\x1b[Bfour\n"] {
        assert!(cleaner.feed(line.as_bytes()).text.ends_with(&line[line.len() - 4..]), "{line:?}");
    }
    assert_eq!(cleaner.feed(b"\x1b[Aheld\n").text, "");
}

#[test]
fn a_row_is_held_for_a_bounded_number_of_lines() {
    let sized = Options::default().size(Size::new(80, 24).unwrap());
    for (options, most) in [(Options::default(), 200), (sized, 24)] {
        let mut cleaner = Cleaner::new(&options);
        cleaner.feed(b"\n\x1b[A");
        let mut given = 0;
        for fed in 1..=500 {
            given += cleaner.feed(b"line\n").text.matches('\n').count();
            assert!(fed - given <= most && (fed <= 200 || fed == given), "{given} of {fed}");
        }
    }
}

/// A test runner on a terminal of `width`, whose status wraps. It counts that in its moves.
fn runner(width: usize, status: impl Fn(usize) -> String) -> String {
    let mut stream = String::new();
    for step in 0..300 {
        let status = status(step);
        let rows = status.lines().map(|line| line.len().div_ceil(width)).sum::<usize>();
        let erase = match step % 2 {
            0 => format!("\x1b[{rows}A\x1b[J"),
            _ => "\x1b[2K\x1b[A".repeat(rows) + "\x1b[2K",
        };
        stream += &format!("ok case {step} (3ms)\n{status}\n{erase}");
    }
    stream
}

#[test]
fn no_finished_line_is_lost_to_a_wrap_of_unknown_width() {
    for width in [40, 60, 80, 132] {
        let stream =
            runner(width, |step| format!("{step}/300\nrunning {}", "x".repeat(100 + step % 90)));
        let (text, report) = clean(stream.as_bytes(), &Options::default());
        let finished = Vec::from_iter(text.lines().filter(|line| line.starts_with("ok")));
        let expected = Vec::from_iter((0..300).map(|step| format!("ok case {step} (3ms)")));
        assert_eq!(finished, expected, "at {width} columns");
        assert!(report.findings.list().iter().all(|finding| finding.severity <= Severity::Low));
    }
}

#[test]
fn a_wide_display_that_does_not_wrap_leaves_no_frames() {
    let stream =
        runner(200, |step| format!("Building {step}/300\nstep {step} {}", "x".repeat(100)));
    let text = clean(stream.as_bytes(), &Options::default()).0;
    assert_eq!(text.matches("ok case").count(), 300);
    assert!(text.lines().count() <= 305, "{text}");
}

#[test]
fn no_finished_line_is_lost_to_a_guess_at_the_top_of_the_screen() {
    let lines = String::from_iter((0..60).map(|n| format!("built part{n}\n")));
    let text =
        clean(format!("\n\x1b[A{lines}\x1b[1;1H\x1b[Jstatus").as_bytes(), &Options::default()).0;
    assert!(text.contains(&lines) && text.contains("status"), "{text}");
}

#[test]
fn padded_rows_survive_a_burst_of_any_length() {
    let row = |text: String| format!("{text:100}");
    let bar = row("Running [==>    ] 1/9".into());
    let burst = String::from_iter((0..2000).map(|n| row(format!("PASS case{n}"))));
    let stream = ["", &(row("a".into()) + &row("b".into())), &burst]
        .map(|rows| format!("{rows}{bar}\r\x1b[2K"))
        .concat();
    for options in [Options::default(), Options::default().size(Size::new(100, 30).unwrap())] {
        let text = clean(stream.as_bytes(), &options).0;
        let expected = String::from_iter((0..2000).map(|n| format!("PASS case{n}\n")));
        assert!(text == format!("a\nb\n{expected}").as_str(), "{} lines", text.lines().count());
    }
}

#[test]
fn a_row_that_is_written_again_maps_to_the_bytes_that_first_printed_it() {
    let input = b"name: waiting\n\x1b[A\x1b[7Gdone\x1b[K\n";
    let mut cleaner = Cleaner::new(&Options::default().trace(true));
    assert_eq!(cleaner.feed(input).text, "name: waiting\n");
    assert_eq!((cleaner.settled(), cleaner.earliest_source()), (0, 0));
    let rest = cleaner.finish().0;
    let raw =
        rest.map.sources(0..10).flat_map(|span| &input[span.start as usize..span.end as usize]);
    assert_eq!(Vec::from_iter(raw.copied()), b"name: done");
}

#[test]
fn no_move_makes_the_window_taller_than_its_bound() {
    let stream = "a\x1b[190S\x1b[190A".repeat(20) + "\x1b[999B\x1b[L\x1b[999A";
    let mut cleaner = Cleaner::new(&Options::default());
    cleaner.feed(stream.as_bytes());
    assert!(cleaner.finish().0.text.lines().count() <= 200);
}

#[test]
fn chunks_do_not_change_how_a_full_row_is_overwritten() {
    let long = "y".repeat(17_000);
    for stream in [format!("\x1b[30A{long}\x1b[30;200rfinal line"), format!("\x1b[150;30H{long}")] {
        let mut cleaner = Cleaner::new(&Options::default());
        let mut text = String::new();
        for byte in stream.bytes() {
            text += &cleaner.feed(&[byte]).text;
        }
        text += &cleaner.finish().0.text;
        assert!(text == *clean(stream.as_bytes(), &Options::default()).0);
    }
}
