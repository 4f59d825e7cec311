//! Spans, as a collector on loopback decodes them with the protocol's own types.

mod common;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use common::{Home, Printed, eventually, token};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use prost::Message;

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT: &str = "b7ad6b7169203331";

struct Collector(TcpListener);

/// A request that has not been answered yet.
struct Request {
    head: String,
    body: Vec<u8>,
    stream: TcpStream,
}

impl Collector {
    fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    fn command(&self, home: &Home, args: &[&str]) -> std::process::Command {
        let mut command = home.command(args);
        command
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", self.0.local_addr().unwrap()));
        command
    }

    fn ttyward(&self, home: &Home, variables: &[(&str, &str)], args: &[&str]) -> Printed {
        self.command(home, args).envs(variables.iter().copied()).output().unwrap().into()
    }

    fn next(&self) -> Request {
        self.0.set_nonblocking(true).unwrap();
        let mut accepted = None;
        eventually("a request comes", || {
            accepted = self.0.accept().ok();
            accepted.is_some()
        });
        let stream = accepted.unwrap().0;
        stream.set_nonblocking(false).unwrap();
        let (mut reader, mut head) = (BufReader::new(&stream), String::new());
        while reader.read_line(&mut head).unwrap() > 2 {}
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.unwrap().parse().unwrap()];
        reader.read_exact(&mut body).unwrap();
        Request { head, body, stream }
    }
}

impl Request {
    fn answer(mut self, status: u16) -> Self {
        write!(
            self.stream,
            "HTTP/1.1 {status} X\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
        )
        .unwrap();
        self
    }

    fn spans(&self) -> Vec<Span> {
        let request = match self.head.contains("application/json") {
            true => serde_json::from_slice(&self.body).unwrap(),
            false => ExportTraceServiceRequest::decode(&self.body[..]).unwrap(),
        };
        request
            .resource_spans
            .into_iter()
            .flat_map(|it| it.scope_spans)
            .flat_map(|it| it.spans)
            .collect()
    }

    fn has(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.body).contains(text)
    }
}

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
