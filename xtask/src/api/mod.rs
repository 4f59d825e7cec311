//! Checks that all that was released is still there, unchanged.
//!
//! The interface is listed as facts, one to a line, and `fixtures/api/` has those of every release.
//! A removal or a change makes a recorded fact untrue. An addition only makes a new one.

mod flags;
mod json;
mod probes;
mod rust;

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};

use crate::product::Product;

type Facts = BTreeSet<String>;

/// With `record`, the new facts are added to the released ones. None is ever taken away.
pub(crate) fn run(product: &Product, record: bool) -> Result<bool> {
    let parts = [
        ("rust", rust::facts()?),
        ("flags", flags::facts(product)?),
        ("commands", probes::facts(product)?),
        ("schemas", json::schema_facts()?),
        ("mcp", json::tool_facts(product)?),
    ];
    let mut passed = true;
    for (name, now) in parts {
        let path = crate::root().join(format!("fixtures/api/{name}.txt"));
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {path:?}"))?;
        let released: Facts = text.lines().map(String::from).collect();
        ensure!(record || !released.is_empty(), "{path:?} is empty");
        let broken: Vec<_> = released.difference(&now).collect();
        for fact in &broken {
            println!("FAIL {name}: no longer true: {fact}");
        }
        let added = now.difference(&released).count();
        println!("{name}: {} released, {} broken, {added} new", released.len(), broken.len());
        passed &= broken.is_empty();
        if record {
            let lines: String = released.union(&now).map(|fact| format!("{fact}\n")).collect();
            fs::write(&path, lines)?;
        }
    }
    Ok(passed)
}
