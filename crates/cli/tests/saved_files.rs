//! Files as editors and other systems save them read as the clean file does.

mod common;

use common::{Home, Printed, fixture};
use serde_json::Value;

/// The sample in each form that keeps its lines and their numbers.
fn forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        ("CR LF", text.replace('\n', "\r\n").into()),
        ("a BOM", format!("\u{feff}{text}").into()),
        ("a BOM and CR LF", windows.clone().into()),
        ("UTF-16LE", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("no last line end", text.trim_end().into()),
        ("empty lines at the end", format!("{text}\n \n\n").into()),
    ]
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(fixture("samples").join(name)).unwrap()
}

/// Checks that each form gives what the sample does, and gives that.
#[track_caller]
fn same_in_each_form<T: PartialEq + std::fmt::Debug>(
    name: &str,
    more: Vec<(&'static str, Vec<u8>)>,
    args: &[&str],
    result: impl Fn(Printed) -> T,
) -> T {
    let home = Home::new();
    let read = |bytes: &[u8]| {
        home.write("file", bytes);
        let printed = home.ttyward(args);
        (printed.code, result(printed))
    };
    let expected = read(sample(name).as_bytes());
    for (form, bytes) in forms(&sample(name)).into_iter().chain(more) {
        assert_eq!(read(&bytes), expected, "{name} with {form}");
    }
    expected.1
}

fn old_mac(name: &str) -> (&'static str, Vec<u8>) {
    ("CR alone", sample(name).replace('\n', "\r").into())
}

fn fields(list: &Value, names: [&str; 2]) -> Vec<String> {
    let pair = |item: &Value| format!("{} {}", item[names[0]], item[names[1]]).replace('"', "");
    list.as_array().unwrap().iter().map(pair).collect()
}

#[test]
fn a_log() {
    let text = |printed: Printed| printed.stdout.trim_end().to_owned() + &printed.stderr;
    let cleaned = same_in_each_form("build.log", vec![], &["clean", "file"], text);
    assert_eq!(cleaned, sample("build.log").trim_end());
    let args = ["clean", "--cr", "newline", "file"];
    assert_eq!(same_in_each_form("build.log", vec![old_mac("build.log")], &args, text), cleaned);
}

#[test]
fn a_log_with_cr_alone_is_not_lost_in_silence() {
    let printed = Home::new().piped(&["clean"], old_mac("build.log").1);
    assert!(printed.stderr.contains("--cr newline"), "{printed:?}");
}

#[test]
fn traces_and_transcripts() {
    for name in ["trace.txt", "claude.jsonl", "codex.jsonl", "gemini.jsonl", "gemini.json"] {
        let mut more =
            vec![old_mac(name), ("empty lines", sample(name).replace('\n', "\n\n").into())];
        let unmarked = sample(name).encode_utf16().flat_map(u16::to_le_bytes).collect();
        more.push(("UTF-16 without a BOM", unmarked));
        if name == "trace.txt" {
            more.push(("lower case", sample(name).to_lowercase().into()));
            more.push(("upper case", sample(name).to_uppercase().into()));
        }
        if name.ends_with(".jsonl") {
            more.push((
                "an array",
                format!("[{}]", sample(name).trim().replace('\n', ",\n")).into(),
            ));
        }
        let hits = same_in_each_form(name, more, &["scan", "file", "--json"], |printed| {
            assert_eq!(printed.json()["lines_not_understood"], 0);
            fields(&printed.json()["hits"], ["rule", "entry_kind"])
        });
        assert_eq!(hits, ["override_instructions OBSERVE", "acted_on_untrusted ACT"], "{name}");
    }
}

#[test]
fn a_session_in_a_fence_says_that_it_was_read_as_text() {
    let fenced = format!("```json\n{}```\n", sample("gemini.json"));
    let printed = Home::new().piped(&["scan", "-"], fenced);
    assert!(printed.stdout.contains("not valid JSON"), "{printed:?}");
}

#[test]
fn a_renamed_field_is_still_scanned() {
    for (name, field) in [
        ("claude.jsonl", r#""content":[{"type":"text""#),
        ("codex.jsonl", r#""output""#),
        ("gemini.jsonl", r#""result""#),
        ("gemini.jsonl", r#""toolCalls""#),
    ] {
        let renamed = sample(name).replace(field, &field.replacen('"', "\"new_", 1));
        assert_ne!(renamed, sample(name));
        let printed = Home::new().piped(&["scan", "-", "--fail-on", "high"], renamed);
        assert_eq!(printed.code, Some(1), "{name}, {field}");
    }
}

#[test]
fn a_file_that_cannot_be_read_passes_no_check() {
    let home = Home::new();
    let marked = format!("\u{feff}{}", sample("summary.md"));
    home.write("utf-32", Vec::from_iter(marked.chars().flat_map(|c| u32::from(c).to_le_bytes())));
    home.ttyward(&["claim", "check", "utf-32"]).refused(2, "UTF-32");
    home.ttyward(&["scan", "utf-32"]).refused(2, "UTF-32");
    home.piped(&["clean", "--input", "json"], b"{\0}\0").refused(2, "UTF-16");
    home.write(".claude/settings.json", "\u{feff}{}");
    home.ttyward(&["hook", "install", "claude"]).refused(2, "BOM");
}

#[test]
fn a_declared_encoding_is_not_applied_twice() {
    let (home, args) = (Home::new(), ["scan", "-", "--encoding", "utf-16le", "--fail-on", "high"]);
    let (_, marked) = forms(&sample("build.log")).remove(3);
    assert_eq!(home.piped(&args, &marked).code, Some(1));
    assert_eq!(home.piped(&args, &marked[2..]).code, Some(1));
}

#[test]
fn a_citation_in_capitals_is_not_taken_for_prose() {
    let printed =
        Home::new().piped(&["claim", "check", "-"], "It printed \"ok\" [RUN:ffffffffffff#L1].");
    assert!(printed.stdout.contains("does not resolve"), "{printed:?}");
}

#[test]
fn a_summary() {
    let more =
        vec![old_mac("summary.md"), ("upper case", sample("summary.md").to_uppercase().into())];
    let args = ["claim", "check", "file", "--json"];
    let problems = same_in_each_form("summary.md", more, &args, |printed| {
        fields(&printed.json()["problems"], ["fault", "line_no"])
    });
    assert_eq!(problems, ["unsupported_approval 4", "unsourced_outcome 5"]);
}

#[test]
fn a_config() {
    let more = vec![
        old_mac("config.toml"),
        ("a value in capitals", sample("config.toml").replace("strict", "Strict").into()),
    ];
    let args = ["run", "--config", "file", "--json", "--", "true"];
    let settings = same_in_each_form("config.toml", more, &args, |printed| {
        ["view", "budget_bytes"].map(|field| printed.json()[field].to_string())
    });
    assert_eq!(settings, ["\"strict\"", "16384"]);

    let home = Home::new();
    home.write("file", sample("config.toml").replace("[run]", "[RUN]"));
    home.ttyward(&args).refused(125, "RUN");
}

#[test]
fn a_json_text() {
    let args = ["clean", "--input", "json", "file"];
    let cleaned = same_in_each_form("tool-result.json", vec![], &args, |printed| printed.json());
    assert_eq!(cleaned["content"][0]["text"], "ok⟦hidden: 7 chars⟧\r\n");
}
