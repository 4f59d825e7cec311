//! Which lines an excerpt keeps, and which a brief one folds.

mod common;

use common::{hostile, seeded};
use proptest::prelude::*;
use ttyward_view::{
    Baseline, Budget, Excerpt, Inert, Keeper, Kept, Marker, Options, Selection, View, clean,
};

fn kept(text: &str) -> Kept {
    Inert::validate(text.to_owned()).unwrap().into()
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|n| line(n) + "\n").collect()
}

/// A number as letters, so that lines differ in more than their numbers.
fn word(n: usize) -> String {
    n.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
}

fn passes(count: usize) -> String {
    each(count, |n| format!("t/a.py::test_{}[ValueError: x] PASSED [ 5%]", word(n)))
}

fn within(budget: usize, text: &str) -> Inert {
    Selection::default().excerpt(&kept(text), Budget::Bytes(budget), &[]).text
}

fn brief(text: &str) -> Excerpt {
    Selection::default().brief(true).excerpt(&kept(text), Budget::default(), &[])
}

#[test]
fn every_failure_is_named_before_any_gets_more_room() {
    let failure = |n| {
        let calls = each(30, |depth| format!("    at {}.call{depth}(a.js:{depth}:1)", word(n)));
        format!("not ok {n} - case {}\n  AssertionError: {} differs\n{calls}", word(n), word(n))
    };
    let text = within(6000, &(passes(500) + &each(60, failure) + &passes(500)));
    assert!((1..=60).all(|n| text.contains(&format!("case {}\n", word(n)))), "{text}");
    assert!(text.contains("AssertionError: b differs"), "{text}");
}

#[test]
fn a_failure_comes_whole_behind_stamps_and_job_names() {
    let failure =
        "● sums\n\n    expect(a).toEqual(b)\n\n    - 42\n    + 41\n\n      at f (a.js:4:1)\n";
    let noise = each(2000, |n| format!("ERROR retry {n} was refused"));
    let stamp = |(line, n): (&str, usize)| format!("2026-01-02T03:04:05.{n:06}Z web-1  | {line}\n");
    let log = String::from_iter([&noise, failure, &noise].concat().lines().zip(0..).map(stamp));
    let text = within(2048, &log);
    assert!(failure.lines().all(|line| text.contains(&format!("| {line}\n"))), "{text}");
}

#[test]
fn failures_are_saved_from_what_is_not_retained() {
    let flood = each(40_000, |n| format!("ERROR: rejected sample {}", word(n)));
    let calls = each(300, |n| format!("  File \"m{n}.py\", line 3, in f\n    g()"));
    for (failure, cause) in [
        ("--- FAIL: TestTax (0.00s)\n    tax_test.go:9: got 10\n".to_owned(), "got 10"),
        (format!("Traceback (most recent call last):\n{calls}a.Missing: no 7\n"), "no 7"),
        ("step: exit code 0\n".repeat(40) + "step: exit code 1\n", "exit code 1"),
        (each(12, |n| format!("× case {n}")), "case 12"),
        ("./a.go:3:9: declared and not used: x\n".to_owned(), "not used"),
    ] {
        let mut keeper = Keeper::new(64 << 10);
        keeper.push(&Inert::validate([&*flood, &failure, &flood].concat()).unwrap());
        let text = Selection::default().excerpt(&keeper.finish(), Budget::Bytes(4096), &[]).text;
        assert!(text.contains(cause), "{text}");
    }
}

#[test]
fn a_text_too_long_to_weigh_whole_keeps_its_failure() {
    let text = passes(100_000) + "KeyError: 'q7'\n" + &passes(100_000) + "200000 passed\n";
    assert!(within(1000, &text).contains("KeyError: 'q7'\n"));
    let unlimited = Selection::default().brief(true).excerpt(&kept(&text), Budget::Unlimited, &[]);
    assert!(unlimited.text.contains("KeyError: 'q7'\n"));
    assert!(within(1 << 20, &text).len() > 1_000_000);
}

#[test]
fn a_success_is_a_few_lines_that_keep_its_warnings_and_totals() {
    let compiling = each(80, |n| format!("   Compiling {} v1.0.{n}", word(n)));
    let text = compiling + "warning: unused import\n" + &passes(300) + "300 passed in 2s\n";
    assert_eq!(
        brief(&text).text,
        "⟦omitted: lines 1-80, 80 of progress⟧\nwarning: unused import\n\
         ⟦omitted: lines 82-381, 300 passing⟧\n300 passed in 2s\n"
    );
    assert_eq!(within(text.len(), &text).as_str(), text);
}

#[test]
fn trouble_in_the_form_of_routine_is_not_folded() {
    for trouble in [
        "[ RUN      ] M.Crashy\nSegmentation fault\n",
        "test migration ... NOT PASSED\n",
        "//a:b   TIMEOUT in 300.0s\n",
        &("  ● checks\n    - Expected\n    + Received\n".to_owned()
            + &"      ✓ disk is fine\n".repeat(9)),
        "PASSED: 30 FAILED: 2\n",
        "✅ 30 passed, ❌ 2 failed\n",
        "Downloading https://a.example/x.tgz: 404\n",
        "Building wheel: finished with status 'error'\n",
        "A > b FAILED\n    one thing\n    another thing, at some length or other\n    a third, which is longer still\n    last\n> Task :test FAILED\n",
        &each(30, |n| format!("{}.c:1:2: error: '{}' undeclared", word(n), word(n))),
    ] {
        let text = brief(&[&passes(40), trouble, &passes(40), "80 passed\n"].concat()).text;
        assert!(text.contains(trouble), "{text}");
    }
}

#[test]
fn a_failure_is_kept_from_a_text_that_starts_as_data() {
    let noise = each(900, |n| format!("step {}", word(n)));
    let warning = |n| format!("src/{}.c:1:2: warning: unused", word(n));
    let stamped = |words: &str| each(900, |n| format!("1700000{n:03} {words}"));
    let long = format!("error: q7 {}\n", "is long ".repeat(80));
    for text in [
        format!("commit 0123456789ab\n\n    Fix\n{noise}error: q7\n{noise}"),
        format!("diff --git a/f b/f\nindex 1..2\n{noise}error: q7\n{noise}"),
        stamped("fine") + "1700000000 a.c:1: error: q7\n" + &stamped("fine"),
        each(300, warning) + "src/b.c:9:2: error: q7\n" + &each(300, warning),
        format!("error: q7\n{}", "⟦x00 01 FF⟧a⟦x02⟧\n".repeat(900)),
        format!("{noise}{long}{noise}"),
    ] {
        assert!(within(500, &text).contains("error: q7"), "{}", within(500, &text));
    }
}

#[test]
fn the_last_line_of_a_run_that_hung_stays() {
    let text = each(50, |n| format!("=== RUN   Test{}", word(n)));
    assert!(brief(&text).text.ends_with("=== RUN   Testfa\n"));
}

#[test]
fn data_that_fits_is_left_alone() {
    for data in [
        each(300, |n| format!("{n},alice,ok")),
        each(300, |_| "7\tok\tall is well".into()),
        each(300, |n| format!("service-{n}   ok   2 days")),
        each(300, |n| format!(r#"{{"id": {n}, "message": "test {n} ... ok"}}"#)),
        each(300, |n| format!("logs/a.log:{n}:test case_{n} ... ok")) + "logs/a.log:9:3 passed\n",
        each(300, |n| format!("{n}:Compiling crate_{n} v1.0.0")),
        each(300, |n| format!("    assert_eq!(run({n}), \"ok\");")),
        each(300, |n| format!("{n},ValueError: bad,7")) + "id,x,y\n",
        each(300, |n| format!("✓ host{n}\t3ms")),
        each(300, |n| format!("Building the {} page", word(n))),
        each(300, |n| format!("building = {n}")),
        each(300, |n| format!("✓ item {n} is packed")),
        each(300, |n| format!("abc{n:04} Building the {} page", word(n))),
        "diff --git a/t b/t\nindex 1..2\n@@ -1 +1 @@\n".to_owned()
            + &each(300, |n| format!(" test case_{n} ... ok"))
            + "-3 passed\n",
    ] {
        assert_eq!(brief(&data).text.as_str(), data);
    }
}

#[test]
fn data_that_overflows_becomes_a_map() {
    let body = each(200, |n| format!("+    error: line {n} failed"));
    let diff = each(60, |n| format!("diff --git a/f{n} b/f{n}\nindex 1..2\n@@ -1 +1 @@\n{body}"));
    assert_eq!(within(8000, &diff).matches("diff --git").count(), 60);

    let matches = each(9000, |n| format!("src/f{}.rs:{n}:let x = y;", n / 100));
    let map = within(8000, &matches);
    assert!((0..=90).all(|n| map.contains(&format!("src/f{n}.rs:"))), "{map}");

    let history = each(900, |n| format!("commit {n:040x}\nAuthor: A\n\n    error: fix {n}\n"));
    let head = within(2000, &history);
    assert!(history.starts_with(head.split(Marker::OPEN).next().unwrap()) && head.len() > 1900);
    assert_eq!(head.matches(Marker::OPEN).count(), 1);

    let minified = brief(&format!("start({})", "a=b+1,".repeat(50_000))).text;
    assert!(minified.starts_with("start(a=b") && minified.len() < 5000, "{}", minified.len());
}

#[test]
fn binary_output_is_one_marker_and_a_legacy_encoding_is_not() {
    let cleaned = |bytes: &[u8]| clean(bytes, &Options::default()).0;
    let bytes = Vec::from_iter((0..9000_u32).map(|n| (n.wrapping_mul(n) % 251) as u8 & !0x10));
    let text = brief(&cleaned(&bytes)).text;
    assert!(text.starts_with("⟦omitted: ") && text.lines().count() == 1, "{text}");
    let legacy = cleaned(&b"\xcf\xf0\xe8\xe2\xe5\xf2\n\xec\xe8\xf0\n".repeat(50));
    assert_eq!(brief(&legacy).text, legacy);
}

#[test]
fn what_a_passing_run_printed_loses_its_weight() {
    let noise = |run: usize| each(400, |n| format!("error: {} is odd, try {}", word(n), n * run));
    let mut baseline = Baseline::default();
    baseline.add_text(&noise(1));
    let failed = noise(2) + "the cart has 3 wheels\n" + &noise(3);
    assert!(!within(1000, &failed).contains("wheels"));
    let against = Selection::default().against(baseline);
    assert!(against.excerpt(&kept(&failed), Budget::Bytes(1000), &[]).text.contains("wheels"));
}

#[test]
fn each_failure_is_listed_once_where_it_is_explained() {
    let text = "test a ... FAILED\ntest b ... FAILED\n\n---- a stdout ----\n  one\n---- b stdout ----\n  two\n";
    assert_eq!(kept(text).failures(9), [4, 6]);
    assert_eq!(kept("test a::works ... FAILED\ntest b::works ... FAILED\n").failures(9), [1, 2]);
    assert_eq!(kept("fine\nerror: no\n").failures(9), [2]);
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_brief_excerpt_fits_and_has_only_the_texts_own_lines(
        parts in prop::collection::vec((hostile(), 0..6usize, 0..40usize), 0..8),
        view in prop::sample::select(&[View::Readable, View::Color][..]),
        retain in prop_oneof![Just(usize::MAX), 0..4000usize],
        budget in 0..3000usize,
    ) {
        const LINES: [&str; 6] =
            ["test a ... ok\n", "Compiling a v1\n", "error: é\n", "  at f\n", "1 failed, 2 passed\n", "\n"];
        let mut input = Vec::new();
        for (bytes, line, times) in parts {
            input.extend(bytes.into_iter().chain(LINES[line].repeat(times).bytes()));
        }
        let text = clean(&input, &Options::new(view)).0;
        let mut keeper = Keeper::new(retain);
        keeper.push(&text);
        let kept = keeper.finish();
        let excerpt = Selection::default().brief(true).excerpt(&kept, Budget::Bytes(budget), &[]);
        prop_assert!(excerpt.text.len() <= budget);
        prop_assert!(budget < 100 || text.is_empty() || !excerpt.text.is_empty());
        prop_assert!(Inert::validate(excerpt.text.to_string()).is_ok());
        let lines = Vec::from_iter(text.split_inclusive('\n'));
        for (n, line) in excerpt.lines().filter(|(_, line)| !line.contains("⟦omitted: ")) {
            prop_assert!(lines[n as usize - 1].ends_with(line), "line {}", n);
        }
    }
}
