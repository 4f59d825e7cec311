//! A span's place in its trace, by W3C's Trace Context.

use crate::variables;

/// The ids of a new span and of its parent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpanContext {
    pub(crate) trace_id: [u8; 16],
    pub(crate) span_id: [u8; 8],
    pub(crate) parent_id: Option<[u8; 8]>,
    pub(crate) state: String,
}

struct Parent {
    trace_id: [u8; 16],
    span_id: [u8; 8],
    is_sampled: bool,
}

impl SpanContext {
    /// A span under `TRACEPARENT`, or else at the root of a new trace. There is none if the `OTEL_`
    /// variables turn tracing off, or the parent was not sampled.
    pub fn from_environment() -> Option<Self> {
        let is = |name, value: &str| {
            variables::get(name).is_some_and(|it| it.eq_ignore_ascii_case(value))
        };
        let parent = variables::get("TRACEPARENT").and_then(|text| Parent::parse(&text));
        let is_sampled = match &parent {
            _ if is("OTEL_TRACES_SAMPLER", "always_on") => true,
            _ if is("OTEL_TRACES_SAMPLER", "always_off") => false,
            Some(parent) => parent.is_sampled,
            None => !is("OTEL_TRACES_SAMPLER", "parentbased_always_off"),
        };
        if !is_sampled || is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
            return None;
        }
        let (mut trace_id, mut span_id) = ([0; _], [0; _]);
        getrandom::fill(&mut trace_id).and_then(|()| getrandom::fill(&mut span_id)).ok()?;
        Some(Self {
            trace_id: parent.as_ref().map_or(trace_id, |parent| parent.trace_id),
            span_id,
            state: parent.as_ref().and_then(|_| variables::get("TRACESTATE")).unwrap_or_default(),
            parent_id: parent.map(|parent| parent.span_id),
        })
    }

    /// The `TRACEPARENT` that puts a child's own spans under this one.
    pub fn traceparent(&self) -> String {
        format!("00-{}-{}-01", hex::encode(self.trace_id), hex::encode(self.span_id))
    }
}

impl Parent {
    fn parse(text: &str) -> Option<Self> {
        fn field<const N: usize>(digits: Option<&str>) -> Option<[u8; N]> {
            hex::decode(digits?).ok()?.try_into().ok()
        }
        let mut fields = text.split('-');
        let [version] = field(fields.next())?;
        let (trace_id, span_id) = (field(fields.next())?, field(fields.next())?);
        let [flags] = field(fields.next())?;
        // A later version may have more fields.
        let is_known = version != 0xff && (version > 0 || fields.next().is_none());
        let has_ids = trace_id != [0; _] && span_id != [0; _];
        (is_known && has_ids).then_some(Self { trace_id, span_id, is_sampled: flags & 1 == 1 })
    }
}
