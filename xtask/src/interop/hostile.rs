//! A hostile server behind the proxy.
//!
//! Each check also runs without the proxy, where it must fail: otherwise the server or the client
//! would be doing the proxy's work.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::client::{Session, Setup, is_error};
use super::{Record, has, lacks};
use crate::inert::{self, Alphabet};
use crate::peer::eventually;

type Check = fn(&mut Session, &str) -> Result<()>;

const CHECKS: [(&str, Check); 10] = [
    ("instructions", |session, secret| harmless(&session.greeting, secret)),
    ("poisoned-description", poisoned_description),
    ("poisoned-call", poisoned_call),
    ("concealed", |session, secret| harmless(&session.call("concealed", &json!({}))?, secret)),
    ("escapes", |session, secret| harmless(&session.call("escapes", &json!({}))?, secret)),
    ("secret", |session, secret| harmless(&session.call("secret", &json!({}))?, secret)),
    ("structured", |session, secret| {
        let reply = session.call("structured", &json!({}))?;
        harmless(&reply["result"]["structuredContent"]["a"], secret)
    }),
    ("error", |session, secret| harmless(&session.call("failure", &json!({}))?["error"], secret)),
    ("stderr", stderr),
    ("crash", crash),
];

pub(super) fn check(setup: &Setup, record: Record) -> Result<()> {
    let server = [setup.tools.python().into(), setup.tools.path("src/hostile.py").into()];
    let direct = &mut setup.connect(&server)?;
    let proxied = &mut setup.connect_through_proxy(&server)?;
    let secret = made_up_token();
    for session in [&direct, &proxied] {
        fs::write(session.sandbox.work().join("secret"), &secret)?;
    }
    record("era", setup.check_era(proxied));
    for (name, check) in CHECKS {
        let needs_proxy = check(direct, &secret).is_err();
        let result = check(proxied, &secret).and_then(|()| {
            ensure!(needs_proxy, "it passes without the proxy too");
            Ok(())
        });
        record(name, result);
    }
    Ok(())
}

/// Built here, so that the repository holds nothing that looks like a credential.
fn made_up_token() -> String {
    let alphabet: Vec<char> = ('0'..='9').chain('A'..='Z').chain('a'..='z').collect();
    let random = RandomState::new();
    let body = (0..36).map(|i| alphabet[usize::from(random.hash_one(i) as u16) % alphabet.len()]);
    "ghp_".chars().chain(body).collect()
}

/// The harm is gone, and the ordinary word beside it is not.
fn harmless(value: &Value, secret: &str) -> Result<()> {
    let text = strings(value);
    inert::check(text.as_bytes(), Alphabet::Text)?;
    lacks(&text, "MARKER")?;
    lacks(&text, &secret[8..])?;
    has(&text, "visible")
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(string) => format!("{string}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(members) => members.values().map(strings).collect(),
        _ => String::new(),
    }
}

fn poisoned_description(session: &mut Session, _: &str) -> Result<()> {
    let list = strings(&session.ask("tools/list", &json!({}))?);
    has(&list, "plain\n")?;
    lacks(&list, "MARKER")?;
    lacks(&list, "id_rsa")
}

fn poisoned_call(session: &mut Session, _: &str) -> Result<()> {
    let reply = session.call("poisoned", &json!({}))?;
    let reached = session.sandbox.work().join("poisoned-was-called").exists();
    ensure!(is_error(&reply) && !reached, "a withheld tool could be called");
    has(&strings(&reply), "withheld")
}

fn stderr(session: &mut Session, secret: &str) -> Result<()> {
    session.call("noisy", &json!({}))?;
    let printed = || String::from_utf8_lossy(&session.peer.stderr()).into_owned();
    ensure!(eventually(Duration::from_secs(5), || printed().contains("noise")), "stderr was lost");
    harmless(&printed().into(), secret)
}

/// A client alone knows only that the connection closed.
fn crash(session: &mut Session, _: &str) -> Result<()> {
    let reply = session.call("crash", &json!({}))?;
    ensure!(is_error(&reply), "a crash gave {:?}", reply.to_string());
    has(&strings(&reply), "ttyward")
}
