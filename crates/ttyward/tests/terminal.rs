//! Real programs on a real pty.

use std::time::Duration;

use ttyward::envelope::StoppedBy;
use ttyward::store::Settings;
use ttyward::{Options, Run, Size, Snapshot, Terminal, TerminalError, Until};

const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
fn expect(terminal: &Terminal, pattern: &str) -> Snapshot {
    let waited = terminal.wait(&Until::pattern(pattern).unwrap(), PATIENCE);
    assert!(waited.met, "no {pattern:?} in {:?}", waited.snapshot.text);
    waited.snapshot
}

fn press(terminal: &Terminal, keys: &[&str]) {
    for key in keys {
        terminal.press(&key.parse().unwrap()).unwrap();
    }
}

fn sh(script: &str) -> Run {
    Run::new("bash").args(["-c", script])
}

#[test]
fn drives_a_pager() {
    if !Run::new("less").args(["--version"]).blocking_output().status.success() {
        // Straight to stderr, which the harness does not capture. CI installs it.
        return std::io::Write::write_all(&mut std::io::stderr(), b"skipped: no `less`\n").unwrap();
    }
    let home = tempfile::tempdir().unwrap();
    let run = sh("echo before; seq -f 'row %g' 500 | less; echo after")
        .env("HOME", home.path())
        .env("LESS", "")
        .env("LESSHISTFILE", "-");
    let terminal = run
        .pty(Size::new(40, 10).unwrap())
        .store(Settings::at(home.path().join("store")))
        .terminal()
        .unwrap();
    assert!(expect(&terminal, "row 9\n:").alternate);
    press(&terminal, &["Down", "Down"]);
    expect(&terminal, r"\Arow 3\n(?s:.*)row 11\n:");
    terminal.resize(Size::new(40, 20).unwrap()).unwrap();
    assert_eq!(expect(&terminal, "row 21\n:").size.rows(), 20);
    press(&terminal, &["q"]);
    assert!(terminal.wait(&Until::exit(), PATIENCE).met);
    let envelope = terminal.stop();
    assert_eq!(
        (envelope.stdout.text.as_str(), envelope.exit_code(), envelope.risk.risk_score),
        ("before\nafter\n", 0, 0.0)
    );
    assert!(envelope.stdout.raw_artifact.is_some());
    assert!(matches!(terminal.send("x"), Err(TerminalError::Ended)));
}

#[test]
fn drives_a_repl() {
    let home = tempfile::tempdir().unwrap();
    let run = Run::new("bash")
        .args(["--norc", "-i"])
        .env("HOME", home.path())
        .env("PS1", "ask> ")
        .env("HISTFILE", "");
    let terminal = run.terminal().unwrap();
    expect(&terminal, "^ask>$");
    terminal.send("echo $((6 * 7))\r").unwrap();
    expect(&terminal, "^42\nask>$");
    press(&terminal, &["Up", "Left", "Left", "Backspace", "8", "Enter"]);
    expect(&terminal, "^48\nask>$");
    terminal.send("sh -c 'echo $((1 + 1)); exec sleep 600'\r").unwrap();
    expect(&terminal, "^2$");
    press(&terminal, &["C-c"]);
    expect(&terminal, r"\^C\nask>$");
    terminal.send("exit 3\r").unwrap();
    assert!(terminal.wait(&Until::text("never printed"), PATIENCE).ended);
    assert_eq!(terminal.stop().exit_code(), 3);
}

#[test]
fn a_wait_sees_what_scrolled_by_and_has_a_deadline() {
    let terminal = sh("echo ready; seq 3000; read").terminal().unwrap();
    expect(&terminal, "^3000$");
    assert!(!expect(&terminal, "^ready$").text.contains("ready"));
    assert!(terminal.wait(&Until::settled(Duration::from_millis(20)), PATIENCE).met);
    let waited = terminal.wait(&Until::exit(), Duration::from_millis(20));
    assert!(!waited.met && !waited.ended);
    assert_eq!(terminal.stop().status.stopped_by, Some(StoppedBy::Cancelled));
}

#[test]
fn a_secret_is_masked_across_a_soft_wrap_and_after_an_edit() {
    let token = format!("gh{}_{}", 'p', "Q7xQ7k".repeat(6));
    let run = sh(r#"printf 'a %s\n' "$T"; printf '%s\033[3A\r     \033[3B\n' "$T"; printf 'key %s end' "$T"; read"#).env("T", token);
    let terminal = run.pty(Size::new(12, 20).unwrap()).terminal().unwrap();
    let snapshot = expect(&terminal, "end");
    assert!(!snapshot.text.contains('Q'), "{}", snapshot.text);
    let text = terminal.stop().stdout.text;
    assert!(text.starts_with("a ⟦redacted: github_token⟧\n") && !text.contains('Q'), "{text}");
}

#[test]
fn replies_are_listed_and_bounded_in_any_view() {
    let ask =
        r"stty -icanon -echo; printf '\033[6n'; read -r -d R; printf '\033[5n%.0s' $(seq 5000)";
    for options in [Options::default(), Options::new(ttyward::View::Screen)] {
        let replies =
            sh(ask).pty(Size::default()).options(options).blocking_output().replies.unwrap();
        assert_eq!(replies.sent["cursor_position"], 1);
        assert!(
            replies.dropped > 0
                && replies.sent.get("status").unwrap_or(&0) + replies.dropped == 5000
        );
    }
}

#[test]
fn failures_name_their_cause() {
    assert!(
        matches!(Run::new("no-such-program").terminal(), Err(TerminalError::NotStarted(run)) if run.exit_code() == 127)
    );
    assert!("Entr".parse::<ttyward::Key>().unwrap_err().to_string().contains("unknown key `Entr`"));
    assert!(Until::pattern("(").unwrap_err().to_string().contains("unclosed group"));
}
