//! Flags whose values are named in a table.

use ttyward::{RecordCommand, Severity, Stream};
use ttyward_agents::Client;

/// A parser for a flag whose values are named in a table of name, value and help.
pub(crate) fn choice<T: Clone + Send + Sync + 'static>(
    table: &[(&'static str, T, &'static str)],
) -> impl clap::builder::TypedValueParser<Value = T> + use<T> {
    use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
    let names = PossibleValuesParser::new(
        table.iter().map(|(name, _, help)| PossibleValue::new(*name).help(*help)),
    );
    let table = table.to_vec();
    names.try_map(move |given| {
        table
            .iter()
            .find(|(name, ..)| name.eq_ignore_ascii_case(&given))
            .map(|(_, value, _)| value.clone())
            .ok_or("not a listed value")
    })
}

pub(crate) const STREAMS: &[(&str, Stream, &str)] =
    &[("stdout", Stream::Stdout, "Standard output"), ("stderr", Stream::Stderr, "Standard error")];

pub(crate) const LEVELS: &[(&str, Severity, &str)] = &[
    ("high", Severity::High, "High only"),
    ("medium", Severity::Medium, "Medium or High"),
    ("low", Severity::Low, "Anything but Info"),
];

pub(crate) fn clients() -> impl clap::builder::TypedValueParser<Value = Client> {
    choice(&Vec::from_iter(
        Client::ALL.iter().map(|&client| (client.name(), client, client.title())),
    ))
}

/// The clients that were named, or else those that are installed.
pub(crate) fn named_or_installed(named: &[Client]) -> anyhow::Result<Vec<Client>> {
    let is_meant = |client: &Client| {
        if named.is_empty() { client.is_installed() } else { named.contains(client) }
    };
    let clients = Vec::from_iter(Client::ALL.iter().copied().filter(is_meant));
    let names = Vec::from_iter(Client::ALL.iter().map(|client| client.name())).join(", ");
    anyhow::ensure!(!clients.is_empty(), "no agent client was found; name one of {names}");
    Ok(clients)
}

pub(crate) const RECORD_COMMAND: &[(&str, RecordCommand, &str)] = &[
    ("full", RecordCommand::Full, "The program and its arguments"),
    ("program", RecordCommand::Program, "The program alone"),
    ("none", RecordCommand::None, "Nothing"),
];
