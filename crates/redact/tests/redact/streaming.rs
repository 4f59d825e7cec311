//! Chunking and long lines.

use ttyward_redact::{Redactor, Secret};

use crate::mask;
use crate::samples::{self, Random, base64};

/// Feeds random chunks, and checks what `settled` promises after each.
fn chunked(
    redactor: &Redactor,
    holds_back: bool,
    text: &str,
    random: &mut Random,
    most: usize,
) -> Vec<Secret> {
    let mut scanner =
        if holds_back { redactor.scanner().holding_back() } else { redactor.scanner() };
    let (mut secrets, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let end = text.ceil_char_boundary(at + 1 + random.below(most));
        let before = scanner.settled();
        let found = scanner.feed(&text[at..end]);
        let settled = scanner.settled();
        assert!(found.iter().all(|s| before <= s.range.start && s.range.end <= settled));
        assert!(before <= settled && text.is_char_boundary(settled as usize));
        assert!(end - settled as usize <= 64 * 1024);
        assert!(
            holds_back || text[at..end].rfind('\n').is_none_or(|lf| at + lf < settled as usize)
        );
        secrets.extend(found);
        at = end;
    }
    let settled = scanner.settled();
    secrets.extend(scanner.finish().into_iter().inspect(|s| assert!(s.range.start >= settled)));
    secrets
}

#[test]
fn any_chunking_gives_the_same_secrets() {
    for seed in 0..24 {
        let mut random = Random(seed);
        let value = random.fill("é<a120>");
        let redactor = Redactor::default().known_value(&value).rule("r", "語+x|^=").unwrap();
        let mut parts: Vec<_> = samples::secrets(seed).into_iter().map(|s| s.text).collect();
        let encoded = base64(value.as_bytes());
        let wrapped = format!("{}\n{}\n{}\n", &encoded[..64], &encoded[64..128], &encoded[128..]);
        for _ in 0..8 {
            let extra = [&value, &wrapped, "語語x", "⟦x00⟧", "\r", "\\", "TOKEN=\"", "\n"];
            parts.extend(extra.map(String::from));
        }
        let places = crate::places::PLACES.iter().chain(crate::places::KEYS);
        parts.extend(
            places.map(|place| crate::places::filled(place, &mut random).replace(['«', '»'], "")),
        );
        let mut text = String::new();
        while text.len() < 300_000 {
            let part = &parts[random.below(parts.len())];
            let cut = if random.below(4) == 0 { random.below(part.len()) } else { part.len() };
            let part = &part[..part.floor_char_boundary(cut)];
            let long_line = seed % 2 == 0 && (20_000..250_000).contains(&text.len());
            text += &if long_line { part.replace('\n', " ") } else { part.into() };
        }
        let whole = redactor.find(&text);
        assert!(whole.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
        for Secret { range, .. } in &whole {
            let secret = &text[range.start as usize..range.end as usize];
            assert!(!secret.is_empty() && !secret.contains('\n'));
        }
        let prompt = chunked(&redactor, false, &text, &mut random, text.len());
        for most in [3, 200, 100_000] {
            assert!(chunked(&redactor, true, &text, &mut random, most) == whole, "seed {seed}");
            assert!(chunked(&redactor, false, &text, &mut random, most) == prompt, "seed {seed}");
        }
    }
}

#[test]
fn a_long_line_loses_no_secret() {
    let samples = samples::secrets(1).into_iter().filter(|sample| !sample.secret.contains('\n'));
    let line: String = samples.map(|sample| sample.text.replace('\n', " # ")).collect();
    let redactor = Redactor::default();
    assert!(mask(&redactor, &line.repeat(40)) == mask(&redactor, &line).repeat(40));
    let huge = mask(&redactor, &Random(1).fill("TOKEN=<a200000> end\n"));
    assert!(huge.replace('█', "") == "TOKEN= end\n");
}

#[test]
fn a_long_known_value_counts_from_its_first_256_bytes() {
    let redactor = Redactor::default().known_value(&("a".repeat(9000) + "b"));
    let line = |len: usize| format!("{} end\n", "a".repeat(len));
    assert!(redactor.find(&line(255).repeat(2000)).is_empty());
    for len in [256, 1 << 19] {
        assert_eq!(mask(&redactor, &line(len)).replace('█', ""), " end\n", "{len}");
    }
}
