//! Sends spans over OTLP/HTTP, as the `OTEL_EXPORTER_OTLP_` variables say.

use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use prost::Message;
use ttyward_view::one_line;
use ureq::Agent;
use ureq::http::{HeaderName, HeaderValue, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use crate::{SpanError, variables};

const DEFAULT_ENDPOINT: &str = "http://localhost:4318";
const DEFAULT_TIMEOUT_MS: u64 = 10_000;
const MAX_ANSWER: u64 = 64 << 10;

/// Where spans go, and how.
pub struct Collector {
    agent: Agent,
    url: Uri,
    headers: Vec<(HeaderName, HeaderValue)>,
    takes_json: bool,
}

impl std::fmt::Debug for Collector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Collector").finish_non_exhaustive()
    }
}

/// The exporter's setting of this name, if it is set, as `parse` reads it.
fn setting<T>(
    name: &str,
    fault: &'static str,
    parse: impl FnOnce(&str, &str) -> Option<T>,
) -> Result<Option<T>, SpanError> {
    let read = |(name, value): (String, String)| {
        parse(&name, &value).ok_or(SpanError::Variable { name, fault })
    };
    variables::of_exporter(name).map(read).transpose()
}

impl Collector {
    /// The collector that the environment names, or else the one on this machine's port 4318.
    pub fn from_environment() -> Result<Self, SpanError> {
        let url_of = |name: &str, endpoint: &str| {
            // Only the setting for traces is a whole URL.
            let url = match name.contains("TRACES") {
                true => endpoint.parse::<Uri>(),
                false => format!("{}/v1/traces", endpoint.trim_end_matches('/')).parse(),
            };
            url.ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
        };
        let url = setting("ENDPOINT", "is no http or https URL", url_of)?;
        let takes_json = setting("PROTOCOL", "must be http/protobuf or http/json", |_, name| {
            ["http/protobuf", "http/json"].contains(&name).then_some(name == "http/json")
        })?;
        let headers = setting("HEADERS", "is no list of NAME=VALUE", |_, list| {
            let header =
                |(name, value): (String, String)| Some((name.parse().ok()?, value.parse().ok()?));
            variables::pairs(list)?.into_iter().map(header).collect()
        })?;
        let timeout = setting("TIMEOUT", "is no number of milliseconds", |_, ms| ms.parse().ok())?;
        let roots =
            setting("CERTIFICATE", "names no file of PEM certificates", |_, path| roots_in(path))?;
        #[allow(
            deprecated,
            reason = "ring is built for the digest already, and aws-lc takes minutes to build"
        )]
        let tls = TlsConfig::builder()
            .root_certs(roots.unwrap_or(RootCerts::WebPki))
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        let config = Agent::config_builder()
            .timeout_global(Some(Duration::from_millis(
                timeout.filter(|&ms| ms > 0).unwrap_or(DEFAULT_TIMEOUT_MS),
            )))
            .http_status_as_error(false)
            // A redirect would take the headers to a host that nobody named.
            .max_redirects(0)
            .user_agent(concat!("ttyward/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build());
        Ok(Self {
            agent: config.build().into(),
            url: url.or_else(|| url_of("", DEFAULT_ENDPOINT)).unwrap_or_default(),
            headers: headers.unwrap_or_default(),
            takes_json: takes_json.unwrap_or_default(),
        })
    }

    /// Sends spans, and says how many of them the collector will never take.
    pub(crate) fn send(&self, resource_spans: Vec<ResourceSpans>) -> Result<u64, SpanError> {
        let count = resource_spans.len() as u64;
        let spans = ExportTraceServiceRequest { resource_spans };
        let (kind, body) = match self.takes_json {
            true => ("application/json", serde_json::to_vec(&spans).map_err(std::io::Error::from)?),
            false => ("application/x-protobuf", spans.encode_to_vec()),
        };
        let request = self.agent.post(&self.url).content_type(kind);
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let mut answer = request
            .send(body)
            .map_err(|error| SpanError::Unreachable(one_line(error.to_string())))?;
        match answer.status().as_u16() {
            200..300 => {}
            // The same spans would be refused again, and would hold up all others.
            400 | 413 => return Ok(count),
            status => return Err(SpanError::Status(status)),
        }
        let body =
            answer.body_mut().with_config().limit(MAX_ANSWER).read_to_vec().unwrap_or_default();
        let answer = match self.takes_json {
            true => serde_json::from_slice(&body).ok(),
            false => ExportTraceServiceResponse::decode(&body[..]).ok(),
        };
        let rejected =
            answer.and_then(|answer| answer.partial_success).map_or(0, |part| part.rejected_spans);
        Ok(count.min(rejected.try_into().unwrap_or(0)))
    }
}

fn roots_in(path: &str) -> Option<RootCerts> {
    let pem = std::fs::read(path).ok()?;
    let certificates = Vec::from_iter(parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    }));
    (!certificates.is_empty()).then(|| RootCerts::new_with_certs(&certificates))
}
