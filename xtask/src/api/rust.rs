//! The library crates' public items, as cargo-public-api's library lists them.
//!
//! Each fact starts with the path by which a user names the item. All other paths in our crates
//! are cut to their last name, so that an item may move to another module, or to another crate
//! behind a `pub use`.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use public_api::{Builder, PublicItem};
use regex::Regex;
use rustdoc_types::{Attribute, Crate, Id, Item, ItemEnum, StructKind, VariantKind};

use super::Facts;

/// Traits that the compiler implements and that stable Rust cannot name.
const UNSTABLE_TRAITS: [&str; 3] = ["::Freeze ", "::UnsafeUnpin ", "::StructuralPartialEq "];

/// What our crates export.
#[derive(Default)]
struct Exports {
    /// The lines that describe each item, by its public path.
    items: BTreeMap<String, Vec<String>>,
    /// The public path of each item, by the path at which it is defined.
    public_paths: HashMap<String, String>,
    /// Each re-export from another crate: its public path, and where the item is defined.
    re_exports: Vec<(String, String)>,
}

pub(super) fn facts() -> Result<Facts> {
    // The JSON needs an unstable flag, which would make cargo rebuild the usual folder.
    let target = crate::root().join("target/api");
    let folder = target.join("doc");
    if folder.exists() {
        // A crate that was removed must not be read from an earlier run.
        fs::remove_dir_all(&folder)?;
    }
    let status = crate::cargo()
        .args(["doc", "--quiet", "--no-deps", "--lib", "--all-features", "--target-dir"])
        .arg(&target)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTDOCFLAGS", "-Z unstable-options --output-format json")
        .status()
        .context("cannot start cargo")?;
    ensure!(status.success(), "rustdoc failed");
    let mut exports = Exports::default();
    for entry in fs::read_dir(&folder)? {
        exports.read(&entry?.path())?;
    }
    Ok(exports.facts())
}

impl Exports {
    fn read(&mut self, json: &Path) -> Result<()> {
        let docs: Crate = serde_json::from_slice(&fs::read(json)?)?;
        let listing = Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
        let listed: HashMap<Id, &PublicItem> = listing.items().map(|it| (it.id(), it)).collect();
        let kind = |id: Id| docs.index.get(&id).map(|item| &item.inner);
        let defined_at = |id: Id| docs.paths.get(&id).map(|summary| summary.path.join("::"));
        let our_path = Regex::new(r"ttyward\w*(::\w+)*")?;
        let our_modules = Regex::new(r"ttyward\w*::([a-z_0-9]+::)*")?;

        for item in listing.items() {
            let line = item.to_string();
            let parent = item.parent_id().and_then(kind);
            let is_trait_method = line.starts_with("pub fn")
                && matches!(parent, Some(ItemEnum::Impl(block)) if block.trait_.is_some());
            if is_trait_method || promises_nothing(&line) {
                continue;
            }
            let mut owner = item;
            while let Some(id) = owner.parent_id()
                && !matches!(kind(id), Some(ItemEnum::Module(_)))
            {
                owner = listed[&id];
            }
            let declaration = owner.to_string();
            let path = our_path.find(&declaration).context("an item has no path")?.as_str();
            if let Some(ItemEnum::Use(import)) = kind(item.id()) {
                let origin = import.id.and_then(defined_at).unwrap_or(import.source.clone());
                self.re_exports.push((path.to_owned(), origin));
                continue;
            }
            self.public_paths.extend(defined_at(owner.id()).map(|at| (at, path.to_owned())));
            let members = docs.index.get(&item.id()).and_then(|item| members(item, &docs));
            let line = our_modules.replace_all(&line, "") + members.as_deref().unwrap_or_default();
            self.items.entry(path.to_owned()).or_default().push(line.into_owned());
        }
        Ok(())
    }

    fn facts(&self) -> Facts {
        let mut facts = Facts::new();
        for (path, lines) in &self.items {
            facts.extend(lines.iter().map(|line| format!("{path} | {line}")));
        }
        for (path, origin) in &self.re_exports {
            match self.public_paths.get(origin) {
                Some(public) => {
                    facts.extend(self.items[public].iter().map(|line| format!("{path} | {line}")));
                }
                None => {
                    facts.insert(format!("{path} | is {origin}"));
                }
            }
        }
        facts
    }
}

/// Whether no program can rest on what the line says.
fn promises_nothing(line: &str) -> bool {
    let is_inherent_block = !line.contains(" for ");
    line.starts_with("impl")
        && (is_inherent_block
            || line.contains(" !core::")
            || UNSTABLE_TRAITS.iter().any(|name| line.contains(name)))
}

/// All that a user's code must spell out, for an item to which nothing can be added without a break.
fn members(item: &Item, docs: &Crate) -> Option<String> {
    if item.attrs.contains(&Attribute::NonExhaustive) {
        return None;
    }
    let ids = match &item.inner {
        ItemEnum::Enum(it) => &it.variants,
        ItemEnum::Trait(it) => &it.items,
        ItemEnum::Struct(it) => match &it.kind {
            StructKind::Plain { fields, has_stripped_fields: false } => fields,
            _ => return None,
        },
        ItemEnum::Variant(it) => match &it.kind {
            VariantKind::Struct { fields, .. } => fields,
            _ => return None,
        },
        _ => return None,
    };
    let required = ids.iter().filter_map(|id| docs.index.get(id)).filter(
        |member| !matches!(&member.inner, ItemEnum::Function(function) if function.has_body),
    );
    let names: Vec<_> = required.filter_map(|member| member.name.as_deref()).collect();
    Some(format!(" {{ {} }}", names.join(", ")))
}
