//! Spans, as a collector on loopback decodes them with the protocol's own types.

mod common;

use common::collector::Collector;
use common::{Home, token};
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT: &str = "b7ad6b7169203331";

fn attribute(span: &Span, key: &str) -> Value {
    span.attributes
        .iter()
        .find(|it| it.key == key)
        .expect(key)
        .value
        .clone()
        .unwrap()
        .value
        .unwrap()
}

#[test]
fn a_span_has_the_status_under_its_parent_and_none_of_the_output() {
    let (home, collector) = (Home::new(), Collector::new());
    let parent = format!("00-{TRACE}-{PARENT}-01");
    let variables = [
        ("TRACEPARENT", &*parent),
        ("OTEL_SERVICE_NAME", "the-fleet"),
        ("OTEL_EXPORTER_OTLP_HEADERS", "x-team=a%20b"),
    ];
    let script = r"echo $TRACEPARENT; printf 'private \033[8mwords that nobody sees\n'; exit 3";
    // It has returned before the collector so much as accepts.
    let run =
        collector.ttyward(&home, &variables, &["run", "--spans", "--json", "sh", "-c", script]);
    assert_eq!(run.code, Some(3));

    let request = collector.next().answer(200);
    assert!(request.head.starts_with("post /v1/traces ") && request.head.contains("x-team: a b"));
    assert!(request.has("the-fleet") && !request.has("private") && !request.has("nobody"));
    let [span] = &request.spans()[..] else { panic!("one span") };
    assert_eq!([&span.trace_id, &span.parent_span_id].map(hex::encode), [TRACE, PARENT]);
    let (run, own_id) = (run.json(), hex::encode(&span.span_id));
    assert!(
        run["stdout"]["text"].as_str().unwrap().starts_with(&format!("00-{TRACE}-{own_id}-01\n"))
    );
    assert_eq!((&*span.name, span.status.as_ref().unwrap().code()), ("sh", StatusCode::Error));
    assert_eq!(attribute(span, "process.exit.code"), Value::IntValue(3));
    assert_eq!(attribute(span, "process.pid"), Value::IntValue(run["pid"].as_i64().unwrap()));
    let digest = run["stdout"]["sha256"].as_str().unwrap().to_owned();
    assert_eq!(attribute(span, "ttyward.stdout.sha256"), Value::StringValue(digest));
    assert_eq!(span.events.len(), run["findings"].as_array().unwrap().len());
    assert!(!span.events.is_empty());
}

#[test]
fn output_and_arguments_go_on_request_and_masked() {
    let (home, collector) = (Home::new(), Collector::new());
    home.write(
        ".config/ttyward/config.toml",
        "[spans]\nexport = true\narguments = true\noutput = true",
    );
    let in_json = [("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")];
    collector.ttyward(&home, &in_json, &["run", "echo", "greetings", &token()]);
    let request = collector.next().answer(200);
    assert!(request.has("process.command_args") && !request.has(&token()));
    let Value::StringValue(text) = attribute(&request.spans()[0], "ttyward.stdout.text") else {
        panic!()
    };
    assert!(text.starts_with("greetings ⟦redacted"), "{text}");
}

#[test]
fn what_a_collector_missed_is_sent_later_and_once() {
    let (home, collector) = (Home::new(), Collector::new());
    let run = collector.ttyward(&home, &[], &["run", "--spans", "true"]);
    assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    let missed = collector.next().answer(503).spans();

    for (status, code) in [(503, 2), (200, 0)] {
        let mut export = collector.command(&home, &["spans", "export"]);
        std::thread::scope(|scope| {
            let export = scope.spawn(move || export.output().unwrap());
            assert_eq!(collector.next().answer(status).spans(), missed);
            assert_eq!(export.join().unwrap().status.code(), Some(code));
        });
    }
    assert_eq!(collector.ttyward(&home, &[], &["spans", "export", "--json"]).json()["sent"], 0);
}

#[test]
fn nothing_is_queued_unless_it_is_asked_for_and_sampled() {
    let (home, collector) = (Home::new(), Collector::new());
    let unsampled = format!("00-{TRACE}-{PARENT}-00");
    collector.ttyward(&home, &[], &["run", "true"]);
    for variable in [
        ("OTEL_SDK_DISABLED", "true"),
        ("OTEL_TRACES_EXPORTER", "none"),
        ("TRACEPARENT", &unsampled),
    ] {
        assert_eq!(
            collector.ttyward(&home, &[variable], &["run", "--spans", "true"]).code,
            Some(0)
        );
    }
    assert!(!home.store().join("spans").exists());
}

#[test]
fn a_wrong_variable_fails_no_command_and_the_export_names_it() {
    let (home, collector) = (Home::new(), Collector::new());
    let by_grpc = [("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")];
    assert_eq!(collector.ttyward(&home, &by_grpc, &["run", "--spans", "true"]).code, Some(0));
    collector
        .ttyward(&home, &by_grpc, &["spans", "export"])
        .refused(2, "1 span not sent: OTEL_EXPORTER_OTLP_PROTOCOL");
}

#[test]
fn a_job_is_a_span_too() {
    let (home, collector) = (Home::new(), Collector::new());
    let started =
        collector.ttyward(&home, &[("TTYWARD_SPANS", "1")], &["terminal", "start", "--", "false"]);
    assert_eq!(started.stderr, "");
    let spans = collector.next().answer(200).spans();
    assert_eq!(attribute(&spans[0], "process.exit.code"), Value::IntValue(1));
}

#[test]
fn live_output_goes_too_but_never_unmasked_output() {
    let (home, collector) = (Home::new(), Collector::new());
    home.write(
        ".config/ttyward/config.toml",
        "[spans]\nexport = true\narguments = true\noutput = true",
    );
    collector.ttyward(&home, &[], &["run", "--plain", "seq", "1000", "1001"]);
    assert!(collector.next().answer(200).has("1000\n1001\n"));
    collector.ttyward(&home, &[], &["run", "--no-redact", "echo", &token()]);
    assert!(!collector.next().answer(200).has(&token()));
}

#[test]
fn a_run_does_not_send_what_was_meant_for_another_collector() {
    let (home, down, other) = (Home::new(), Collector::new(), Collector::new());
    down.ttyward(&home, &[], &["run", "--spans", "true"]);
    down.next().answer(503);
    let turn = std::fs::File::open(home.store().join("spans/lost")).unwrap();
    turn.lock().and_then(|()| turn.unlock()).unwrap();
    other.ttyward(&home, &[], &["run", "--spans", "false"]);
    assert_eq!(
        Vec::from_iter(other.next().answer(200).spans().iter().map(|it| &it.name)),
        ["false"]
    );
}

#[test]
fn what_outlives_a_command_holds_none_of_its_pipes() {
    let (home, collector) = (Home::new(), Collector::new());
    let script = r#""$0" run --spans true 3>&1 && "$0" terminal start --json cat 3>&1 >job.json"#;
    let mut shell = home.program("sh");
    shell
        .args(["-c", script, env!("CARGO_BIN_EXE_ttyward")])
        .env("OTEL_EXPORTER_OTLP_TIMEOUT", "600000");
    shell.env("OTEL_EXPORTER_OTLP_ENDPOINT", collector.endpoint());
    assert!(shell.output().unwrap().status.success());
    assert_eq!(collector.next().answer(200).spans().len(), 1);
    let job: serde_json::Value =
        serde_json::from_slice(&std::fs::read(home.path("job.json")).unwrap()).unwrap();
    assert_eq!(home.ttyward(&["terminal", "stop", job["terminal"].as_str().unwrap()]).stderr, "");
}
