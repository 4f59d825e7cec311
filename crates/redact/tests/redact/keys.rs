//! Private keys in the shapes that tools give them.

use ttyward_redact::Redactor;

use crate::check;
use crate::samples::{Random, key_lines};

/// Checks the lines with `prefix` before and `suffix` after each.
#[track_caller]
fn check_lines(lines: &[String], prefix: fn(usize) -> String, suffix: &str) {
    // Text after a BEGIN makes it look like code, so it is the body that gives the key away.
    let stays = |line: &str| {
        line.is_empty()
            || line.contains(':')
            || (line.contains("BEGIN") && !suffix.trim().is_empty())
    };
    let line = |(i, line): (usize, &String)| match stays(line) {
        true => format!("{}{line}{suffix}", prefix(i)),
        false => format!("{}«{line}»{suffix}", prefix(i)),
    };
    let text: String = lines.iter().enumerate().map(line).collect();
    check(&Redactor::default(), &[&format!("before\n{text}after that\n")]);
}

#[test]
fn with_a_prefix_on_each_line() {
    let prefixes: [fn(usize) -> String; 7] = [
        |_| String::new(),
        |_| "    ".into(),
        |_| "+".into(),
        |_| "-".into(),
        |i| format!("{:6}\t", i + 998),
        |i| format!("2026-01-05T10:00:{i:02}Z web-1 | "),
        |i| format!("keys/id.pem:{i}:"),
    ];
    for (seed, prefix) in (0..).zip(prefixes) {
        let plain = key_lines(&mut Random(seed), "RSA PRIVATE");
        let mut encrypted = plain.clone();
        let headers = ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,00FF", ""];
        encrypted.splice(1..1, headers.map(String::from));
        let mut pgp = key_lines(&mut Random(seed), "PGP PRIVATE");
        pgp.insert(1, String::new());
        pgp.insert(pgp.len() - 1, "=a1B2".into());
        for line in &mut pgp {
            *line = line.replace("KEY-", "KEY BLOCK-");
        }
        for lines in [&plain[..], &encrypted, &pgp, &plain[..3]] {
            check_lines(lines, prefix, "\n");
            check_lines(lines, prefix, "\r\n");
        }
    }
}

#[test]
fn on_one_line() {
    let lines = key_lines(&mut Random(1), "PRIVATE");
    for joint in ["\\n", "\\r\\n", "\\\\n", " ", ""] {
        let (whole, part) = (lines.join(joint), lines[..3].join(joint));
        let cases = [format!("\"«{whole}»\", 1\n"), format!("\"«{part}»\", 1\n")];
        check(&Redactor::default(), &[&cases[0], &cases[1], &cases[0].replace('/', "\\/")]);
    }
}

#[test]
fn cut_by_the_end_of_the_stream() {
    let lines = key_lines(&mut Random(1), "PRIVATE");
    let text = format!("«{}»\n«{}»\n«{}»", lines[0], lines[1], &lines[2][..9]);
    check(&Redactor::default(), &[&text]);
}

#[test]
fn with_a_suffix_on_each_line() {
    type Frame = (fn(usize) -> String, &'static str);
    let frames: [Frame; 6] = [
        (|i| format!("ts=10:00:{i:02} level=info msg=\""), "\" job=a\n"),
        (|i| format!("{}msg=\"", "try=1 ".repeat(i % 3)), "\" job=a\n"),
        (|_| "msg=".into(), " job=a\n"),
        (|_| "{\"log\":\"".into(), "\\n\",\"stream\":\"stdout\"}\n"),
        (|_| "│ ".into(), "   │\n"),
        (|_| "| ".into(), " |\n"),
    ];
    for (seed, (prefix, suffix)) in (0..).zip(frames) {
        for last in ["<b22>==", "<b3>=", "<b36>", "abcd"] {
            let mut lines = key_lines(&mut Random(seed), "RSA PRIVATE");
            lines[7] = Random(seed).fill(last);
            check_lines(&lines, prefix, suffix);
            lines.splice(1..1, ["Proc-Type: 4,ENCRYPTED".into(), String::new()]);
            check_lines(&lines, prefix, suffix);
        }
    }
}

#[test]
fn a_header_without_a_body_is_no_secret() {
    let lines = key_lines(&mut Random(1), "PRIVATE");
    for case in [
        "/// <\n/// ```\n",
        "It begins with < and\nPKCS8\n",
        "«<»\n...\n>\n",
        "x = \"<\"\nY1\n",
        "«<»\nYourPrivateKeyGoesHere\n>\n",
    ] {
        check(&Redactor::default(), &[&case.replace('<', &lines[0]).replace('>', &lines[8])]);
    }
}
