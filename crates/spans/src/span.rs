//! A run as a span, by the semantic conventions for command-line programs.

use std::collections::BTreeSet;

use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{
    AnyValue, ArrayValue, InstrumentationScope, KeyValue,
};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::span::{Event, SpanKind};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, Status};
use ttyward_envelope::{Envelope, Stream};
use ttyward_view::{Finding, Marker};

use crate::{SpanContext, variables};

/// As many as an SDK keeps by default.
const MAX_EVENTS: usize = 128;
const MAX_ARGUMENTS: usize = 128;
const MAX_ARGUMENT: usize = 1024;
const MAX_OUTPUT: usize = 64 << 10;

/// What a span says of a run beyond its status, sizes, digests and findings. By default, nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detail {
    /// The command's arguments and its folder, masked as they are in the run's record.
    pub arguments: bool,
    /// The text of the envelope.
    pub output: bool,
}

#[derive(Default)]
struct Attributes(Vec<KeyValue>);

impl Attributes {
    fn add(&mut self, key: &str, value: Value) {
        self.0.push(KeyValue {
            key: key.to_owned(),
            value: Some(AnyValue { value: Some(value) }),
            ..Default::default()
        });
    }

    fn text(&mut self, key: &str, text: impl ToString) {
        self.add(key, Value::StringValue(text.to_string()));
    }

    fn number(&mut self, key: &str, number: impl TryInto<i64>) {
        self.add(key, Value::IntValue(number.try_into().unwrap_or(i64::MAX)));
    }

    fn list<'a>(&mut self, key: &str, texts: impl Iterator<Item = &'a str>) {
        let values =
            texts.map(|text| AnyValue { value: Some(Value::StringValue(text.to_owned())) });
        self.add(key, Value::ArrayValue(ArrayValue { values: values.collect() }));
    }
}

pub(crate) fn of_run(context: &SpanContext, run: &Envelope, detail: Detail) -> ResourceSpans {
    let start = u64::try_from(run.started_at.as_nanosecond()).unwrap_or_default();
    let end = start.saturating_add(run.duration_ms.saturating_mul(1_000_000));
    let code = if run.status.success() { StatusCode::Unset } else { StatusCode::Error };
    let findings = &run.risk.findings;
    let left_out = findings.len().saturating_sub(MAX_EVENTS) as u64 + run.risk.findings_omitted;
    let span = Span {
        trace_id: context.trace_id.into(),
        span_id: context.span_id.into(),
        parent_span_id: context.parent_id.map(Vec::from).unwrap_or_default(),
        trace_state: context.state.clone(),
        name: program(run).to_owned(),
        kind: SpanKind::Client.into(),
        start_time_unix_nano: start,
        end_time_unix_nano: end,
        attributes: attributes(run, detail),
        events: findings.iter().take(MAX_EVENTS).map(|finding| event(finding, end)).collect(),
        dropped_events_count: left_out.try_into().unwrap_or(u32::MAX),
        status: Some(Status { code: code.into(), message: error_type(run).unwrap_or_default() }),
        ..Span::default()
    };
    let (name, version) = ("ttyward".to_owned(), env!("CARGO_PKG_VERSION").to_owned());
    let scope = Some(InstrumentationScope { name, version, ..Default::default() });
    ResourceSpans {
        resource: Some(Resource { attributes: resource(), ..Resource::default() }),
        scope_spans: vec![ScopeSpans { scope, spans: vec![span], ..ScopeSpans::default() }],
        ..ResourceSpans::default()
    }
}

/// The name of the file that was run. A line of shell may be all that the record has.
fn program(run: &Envelope) -> &str {
    let path = run.command.argv.first().map_or("", |word| word.as_str());
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_shell_line = run.command.executable.is_none() && run.status.spawn_failure.is_none();
    match name {
        "" => "command",
        _ if is_shell_line => "shell",
        name => Marker::head(name, MAX_ARGUMENT),
    }
}

/// One of a few words, for any run that did not succeed.
fn error_type(run: &Envelope) -> Option<String> {
    let status = &run.status;
    let kind = serde_json::json!([status.spawn_failure, status.stopped_by]);
    let kind = kind.as_array().into_iter().flatten().find_map(|kind| kind.as_str());
    let ending = if status.signal.is_some() { "signal" } else { "exit_code" };
    (!status.success()).then(|| kind.unwrap_or(ending).to_owned())
}

fn attributes(run: &Envelope, detail: Detail) -> Vec<KeyValue> {
    let mut all = Attributes::default();
    all.text("process.executable.name", program(run));
    all.number("process.exit.code", run.exit_code());
    if let Some(pid) = run.pid {
        all.number("process.pid", pid);
    }
    let texts = [
        ("process.executable.path", run.command.executable.as_deref()),
        ("process.working_directory", run.command.cwd.as_deref().filter(|_| detail.arguments)),
        ("ttyward.signal", run.status.signal_name.as_deref()),
    ];
    for (key, text) in texts.into_iter().filter_map(|(key, text)| Some((key, text?))) {
        all.text(key, text);
    }
    if let Some(kind) = error_type(run) {
        all.text("error.type", kind);
    }
    if detail.arguments {
        let words = run.command.argv.iter().take(MAX_ARGUMENTS);
        all.list("process.command_args", words.map(|word| Marker::head(word, MAX_ARGUMENT)));
        all.number("process.args_count", run.command.argv.len());
    }
    all.text("ttyward.run_id", &run.run_id);
    all.number("ttyward.secrets_masked", run.redactions.values().sum::<u64>());
    all.number(
        "ttyward.findings.count",
        run.risk.findings.len() as u64 + run.risk.findings_omitted,
    );
    let rules = BTreeSet::from_iter(run.risk.findings.iter().map(|finding| finding.rule.as_str()));
    all.list("ttyward.findings.rules", rules.into_iter());
    all.add("ttyward.risk_score", Value::DoubleValue(run.risk.risk_score));
    for stream in Stream::BOTH {
        let record = run.stream(stream);
        all.number(&format!("ttyward.{stream}.bytes"), record.observed_bytes);
        if let Some(digest) = &record.sha256 {
            all.text(&format!("ttyward.{stream}.sha256"), digest);
        }
        if detail.output {
            let text = Marker::head(&record.text, MAX_OUTPUT);
            all.text(&format!("ttyward.{stream}.text"), text);
            let is_missing = text.is_empty() && record.observed_bytes > 0;
            let is_cut = record.truncated || is_missing || text.len() < record.text.len();
            all.add(&format!("ttyward.{stream}.truncated"), Value::BoolValue(is_cut));
        }
    }
    all.0
}

fn event(finding: &Finding, time_unix_nano: u64) -> Event {
    let mut all = Attributes::default();
    all.text("ttyward.rule", &finding.rule);
    all.text("ttyward.severity", finding.severity);
    all.number("ttyward.line", finding.line_no);
    if let Some(stream) = finding.stream {
        all.text("ttyward.stream", stream);
    }
    Event {
        time_unix_nano,
        name: "ttyward.finding".to_owned(),
        attributes: all.0,
        ..Event::default()
    }
}

fn resource() -> Vec<KeyValue> {
    let listed =
        variables::get("OTEL_RESOURCE_ATTRIBUTES").and_then(|list| variables::pairs(&list));
    let named = variables::get("OTEL_SERVICE_NAME").map(|name| ("service.name".to_owned(), name));
    let default = ("service.name".to_owned(), "ttyward".to_owned());
    // Of two with one key, the later holds.
    let pairs = [default].into_iter().chain(listed.into_iter().flatten()).chain(named);
    let mut all = Attributes::default();
    for (key, value) in std::collections::BTreeMap::from_iter(pairs) {
        all.text(&key, value);
    }
    all.0
}
