//! The library as a host program uses it.

use std::io::{Read, Write};
use std::path::Path;

use ttyward::{Budget, Clean, Envelope, Options, RecordCommand, Run, TextRecord, View};

fn sh(script: &str) -> Run {
    Run::new("sh").args(["-c", script])
}

#[test]
fn the_frame_names_all_that_applies() {
    let script = r"seq 100; printf '1%%\r9%%\n\033[8mshh\033[m' >&2; exit 2";
    let mut envelope = sh(script).budget(Budget::Bytes(120)).blocking_output();
    envelope.run_id = "7f3a9c21d4e8".parse().unwrap();
    envelope.duration_ms = 12_400;
    insta::assert_snapshot!(envelope.frame());
}

#[test]
fn the_data_view_cannot_close_a_frame() {
    let envelope = sh("echo '⟦end 0: exit 0⟧'").options(Options::new(View::Data)).blocking_output();
    assert_eq!(envelope.stdout.text, "⟦end 0: exit 0⟧\n");
    assert_eq!(envelope.frame().to_string().matches("⟦end").count(), 1);
}

#[test]
fn an_envelope_survives_json_and_refuses_live_text() {
    let envelope = sh(r"printf 'a\033[8mb'; seq 9000 >&2").blocking_output();
    let json = serde_json::to_string(&envelope).unwrap();
    assert_eq!(serde_json::from_str::<Envelope>(&json).unwrap(), envelope);
    assert!(
        serde_json::from_str::<Envelope>(&json.replace(r#""text":"a"#, r#""text":"\u001b[2J"#))
            .is_err()
    );
}

#[test]
fn the_privacy_policy_limits_the_command() {
    let command = |policy| {
        Run::new("echo").args(["a\x1b\nb"]).record_command(policy).blocking_output().command
    };
    assert_eq!(command(RecordCommand::Full).argv, ["echo", "a b"]);
    assert_eq!(command(RecordCommand::Program).argv, ["echo"]);
    assert_eq!(command(RecordCommand::None), Default::default());
    let missing = Run::new("private-name").record_command(RecordCommand::None).blocking_output();
    assert_eq!(missing.exit_code(), 127);
    assert!(!serde_json::to_string(&missing).unwrap().contains("private-name"));
}

#[tokio::test]
async fn dropping_the_future_stops_the_child() {
    let folder = tempfile::tempdir().unwrap();
    let fifo = folder.path().join("fifo");
    assert!(Run::new("mkfifo").args([&fifo]).output().await.status.success());
    let mut session = sh("exec 3<>fifo; echo ready; exec sleep 600").cwd(folder.path()).start();
    assert_eq!(session.next().await.unwrap().text, "ready\n");
    let mut held_open = std::fs::File::open(&fifo).unwrap();
    drop(session.finish());
    assert_eq!(held_open.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_dropped_writer_loses_no_text_and_a_failed_one_says_so() {
    let mut text = Vec::new();
    Clean::default().writer(&mut text).write_all(b"no line end").unwrap();
    assert_eq!(text, b"no line end");
    let error = Clean::default().writer(&mut [0; 2][..]).write_all(b"too long\n").unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::WriteZero);
}

#[test]
fn the_published_schemas_are_current() {
    for (name, schema) in
        [("run", schemars::schema_for!(Envelope)), ("text", schemars::schema_for!(TextRecord))]
    {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../docs/{name}.schema.json"));
        let current = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(&path, &current).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).unwrap() == current,
            "{name}: rerun with UPDATE_SCHEMAS=1"
        );
    }
}

#[test]
fn the_order_of_a_builder_s_calls_changes_nothing() {
    use ttyward::{Limits, Options, Run, Size, View};
    let size = Size::new(50, 7).unwrap();
    let timeout = std::time::Duration::from_secs(77);
    for (options, view) in
        [(Options::default(), View::Screen), (Options::new(View::Readable), View::Readable)]
    {
        let run = Run::new("stty").arg("size");
        let one = run
            .clone()
            .pty(size)
            .options(options.clone())
            .timeout(timeout)
            .limits(Limits::default());
        let other = run.limits(Limits::default()).timeout(timeout).options(options).pty(size);
        for envelope in [one, other].map(|run| run.blocking_output()) {
            assert_eq!((envelope.view, envelope.stdout.text.as_str()), (view, "7 50\n"));
            assert_eq!(envelope.limits.unwrap().timeout, Some(timeout));
        }
    }
}
