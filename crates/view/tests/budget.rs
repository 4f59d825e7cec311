//! Retention and the budget.

mod common;

use common::{hostile, seeded};
use proptest::prelude::*;
use ttyward_view::{Budget, Excerpt, Focus, Inert, Keeper, Kept, Options, View, clean};

fn keep(text: &str, retain: usize, size: usize) -> Kept {
    let mut keeper = Keeper::new(retain);
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.chunks(size).for_each(|lines| keeper.push(&Inert::validate(lines.concat()).unwrap()));
    keeper.finish()
}

fn excerpt(text: &str, budget: usize) -> Excerpt {
    keep(text, usize::MAX, 1000).excerpt(Budget::Bytes(budget), Focus::Errors)
}

fn numbered(lines: std::ops::Range<u32>) -> String {
    lines.map(|line| format!("line {line}\n")).collect()
}

#[test]
fn markers_number_the_missing_lines() {
    let cut = excerpt(&numbered(1..1001), 200);
    let (first, last) = (cut.omitted[0].first_line as u32, cut.omitted[0].last_line as u32);
    assert_eq!(
        cut.text.as_str(),
        format!(
            "{}⟦omitted: lines {first}-{last}⟧\n{}",
            numbered(1..first),
            numbered(last + 1..1001)
        )
    );
    assert_eq!(cut.omitted[0].bytes, numbered(first..last + 1).len() as u64);
    assert!(1000 - last > first && cut.text.len() > 160);
}

#[test]
fn text_that_just_fits_is_whole() {
    let text = numbered(1..10);
    assert_eq!(excerpt(&text, text.len()).text.as_str(), text);
    assert_eq!(excerpt(&text, text.len() - 1).omitted.len(), 1);
}

#[test]
fn the_error_outranks_noise_and_repeats() {
    let noise: String = (0..3000)
        .map(|n| {
            format!(
                "test error_{n} ... ok\nCompiling thiserror\nerror: retry {n}\nprobe {n} failed\n"
            )
        })
        .collect();
    let cut = excerpt(&format!("{noise}cause\nKeyError: 'q7'\n  at main.py\n{noise}"), 2048);
    assert!(cut.text.contains("cause\nKeyError: 'q7'\n  at main.py\n"), "{}", cut.text);
}

#[test]
fn an_error_survives_retention_however_the_text_arrives() {
    let text = format!("{}fatal: q7\n{}", numbered(0..200_000), numbered(0..200_000));
    let kept = keep(&text, 8192, 7);
    assert_eq!(kept, keep(&text, 8192, 400_001));
    assert_eq!(kept.total_lines(), 400_001);
    let cut = kept.excerpt(Budget::Bytes(1024), Focus::Errors);
    assert!(cut.text.contains("fatal: q7\n") && cut.omitted.iter().all(|cut| !cut.stored));
    assert!(!kept.excerpt(Budget::Bytes(1024), Focus::Ends).text.contains("fatal"));
}

#[test]
fn cuts_fall_between_graphemes_and_markers() {
    for unit in ["👩\u{200d}🔧", "🇩🇪", "e\u{301}", "⟦U+202E⟧", "\\x1b"] {
        for budget in 100..140 {
            let text = excerpt(&unit.repeat(500), budget).text;
            let rest = text.replace(unit, "");
            assert!(rest.starts_with("⟦omitted: ") && rest.ends_with(" bytes⟧"), "{rest:?}");
        }
    }
}

#[test]
fn an_unused_share_goes_to_the_other_stream() {
    let (long, short) = (keep(&numbered(0..9000), usize::MAX, 99), keep("note\n", 99, 1));
    let (stdout, stderr) = Budget::Bytes(4000).share(&long, &short, Focus::Ends);
    assert!(stdout.text.len() > 3900 && stderr.text == "note\n");
    let (stdout, stderr) = Budget::Bytes(4000).share(&short, &long, Focus::Ends);
    assert!(stderr.text.len() > 3900 && stdout.text == "note\n");
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn an_excerpt_fits_and_accounts_for_every_byte(
        inputs in prop::collection::vec(hostile(), 0..12),
        view in prop::sample::select(&[View::Readable, View::Strict, View::Color, View::Data][..]),
        retain in prop_oneof![Just(usize::MAX), 0..2000usize],
        budget in 0..1500usize,
    ) {
        let text = clean(&inputs.concat(), &Options::new(view)).0;
        let kept = keep(&text, retain, 3);
        let (stdout, stderr) = Budget::Bytes(budget).share(&kept, &kept, Focus::Errors);
        prop_assert!(stdout.text.len() + stderr.text.len() <= budget);
        prop_assert!(Inert::validate(stdout.text.to_string()).is_ok(), "{:?}", stdout.text);
        if view == View::Readable && !stdout.text.is_empty() {
            let mut parts = stdout.text.split("⟦omitted: ");
            let mut rest = text.strip_prefix(parts.next().unwrap()).unwrap();
            for (part, cut) in parts.zip(&stdout.omitted) {
                let (gone, after) = rest.split_at(cut.bytes as usize);
                let shown = &part.split_once('⟧').unwrap().1[usize::from(gone.contains('\n'))..];
                rest = after.strip_prefix(shown).unwrap();
            }
            prop_assert_eq!(rest, "");
        }
        if retain == usize::MAX {
            let lines = ttyward_view::LiveHead::new(Budget::Bytes(budget), u64::MAX).take(&text);
            prop_assert!(stdout.text.starts_with(lines) && stderr.text.starts_with(lines));
        }
    }
}

#[test]
fn a_budget_too_small_for_a_marker_still_lists_the_cut() {
    for text in ["more than nine", "error: a\nerror: b\n", "one line\n"] {
        for budget in 0..text.len() {
            let cut = excerpt(text, budget);
            let omitted: u64 = cut.omitted.iter().map(|cut| cut.bytes).sum();
            assert_eq!((cut.text.as_str(), omitted), ("", text.len() as u64), "{budget}");
        }
    }
}
