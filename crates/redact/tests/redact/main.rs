//! The redactor, through its public interface.

mod config;
mod formats;
mod keys;
mod known;
mod places;
mod samples;
mod streaming;
mod unknown;

use ttyward_redact::Redactor;

/// `text` with each secret replaced by what `marker` makes of its kind.
fn replace(redactor: &Redactor, text: &str, marker: fn(&str) -> String) -> String {
    let mut text = text.to_owned();
    for secret in redactor.find(&text).iter().rev() {
        let range = secret.range.start as usize..secret.range.end as usize;
        text.replace_range(range, &marker(&secret.kind));
    }
    text
}

fn mask(redactor: &Redactor, text: &str) -> String {
    replace(redactor, text, |_| "█".into())
}

/// Checks texts in which each secret, and nothing else, stands between `«` and `»`.
#[track_caller]
fn check(redactor: &Redactor, cases: &[&str]) {
    let mut wrong = Vec::new();
    for case in cases {
        let parts = case.split(['«', '»']).enumerate();
        let expected: String = parts.map(|(i, part)| if i % 2 == 0 { part } else { "█" }).collect();
        let actual = mask(redactor, &case.replace(['«', '»'], ""));
        if actual != expected {
            wrong.push(format!("{case:?} gave {actual:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
