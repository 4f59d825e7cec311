//! A collector on loopback, which decodes spans with the protocol's own types.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;

use super::{Home, Printed, eventually};

pub(crate) struct Collector(TcpListener);

/// A request that has not been answered yet.
pub(crate) struct Request {
    pub(crate) head: String,
    body: Vec<u8>,
    stream: TcpStream,
}

impl Collector {
    pub(crate) fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    pub(crate) fn command(&self, home: &Home, args: &[&str]) -> std::process::Command {
        let mut command = home.command(args);
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", self.endpoint());
        command
    }

    pub(crate) fn endpoint(&self) -> String {
        format!("http://{}", self.0.local_addr().unwrap())
    }

    pub(crate) fn ttyward(
        &self,
        home: &Home,
        variables: &[(&str, &str)],
        args: &[&str],
    ) -> Printed {
        self.command(home, args).envs(variables.iter().copied()).output().unwrap().into()
    }

    pub(crate) fn next(&self) -> Request {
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
    pub(crate) fn answer(mut self, status: u16) -> Self {
        write!(
            self.stream,
            "HTTP/1.1 {status} X\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
        )
        .unwrap();
        self
    }

    pub(crate) fn spans(&self) -> Vec<Span> {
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

    pub(crate) fn has(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.body).contains(text)
    }
}
