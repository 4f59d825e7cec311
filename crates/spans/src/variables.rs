//! OpenTelemetry's standard variables.

use percent_encoding::percent_decode_str;

/// An empty variable counts as unset.
pub(crate) fn get(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The name and the value of the exporter's setting for traces, or else of that for all signals.
pub(crate) fn of_exporter(setting: &str) -> Option<(String, String)> {
    let names = ["TRACES_", ""].map(|signal| format!("OTEL_EXPORTER_OTLP_{signal}{setting}"));
    names.into_iter().find_map(|name| Some((name.clone(), get(&name)?)))
}

/// The pairs of a list such as `a=1,b=x%20y`, if all are well formed.
pub(crate) fn pairs(list: &str) -> Option<Vec<(String, String)>> {
    let pair = |item: &str| {
        let (key, value) = item.split_once('=')?;
        Some((
            key.trim().to_owned(),
            percent_decode_str(value.trim()).decode_utf8().ok()?.into_owned(),
        ))
    };
    list.split(',').filter(|item| !item.trim().is_empty()).map(pair).collect()
}
