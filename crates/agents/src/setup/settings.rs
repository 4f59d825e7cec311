//! Reads and changes one value of a JSON or TOML file.

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::install::{JsonText, TextFile};

/// A file of nested settings, in which one can be changed and all else kept.
pub(super) trait NestedSettings {
    fn get(&self, keys: &[&str]) -> Option<Value>;
    /// Sets or removes a value, and writes the result to `file`. `None` means another shape.
    fn put(self, keys: &[&str], value: Option<&Value>, file: &mut TextFile) -> Option<()>;
}

impl NestedSettings for JsonText {
    fn get(&self, keys: &[&str]) -> Option<Value> {
        serde_json::from_str(ttyward::json::get(self, keys)?).ok()
    }

    fn put(mut self, keys: &[&str], value: Option<&Value>, file: &mut TextFile) -> Option<()> {
        match value {
            Some(value) => self.set(keys, value)?,
            None => self.unset(keys)?,
        }
        self.write_to(file);
        Some(())
    }
}

impl NestedSettings for DocumentMut {
    fn get(&self, keys: &[&str]) -> Option<Value> {
        keys.iter().try_fold(self.as_item(), |item, key| item.get(key))?.as_str().map(Value::from)
    }

    fn put(mut self, keys: &[&str], value: Option<&Value>, file: &mut TextFile) -> Option<()> {
        put_in_table(self.as_table_mut(), keys, value.and_then(Value::as_str))?;
        let mut text = self.to_string();
        // The library writes every line end as LF.
        if file.text.as_ref().is_some_and(|text| text.contains("\r\n")) {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        file.text = Some(text).filter(|text| !text.is_empty() || file.path.is_symlink());
        Some(())
    }
}

/// Removing a value also removes the tables that held nothing else.
fn put_in_table(table: &mut dyn TableLike, keys: &[&str], value: Option<&str>) -> Option<()> {
    match (keys, value) {
        ([key], Some(value)) => {
            let item = table.entry(key).or_insert(Item::None);
            let comments = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
            *item = toml_edit::value(value);
            *item.as_value_mut()?.decor_mut() = comments;
        }
        ([key], None) => _ = table.remove(key),
        ([key, rest @ ..], _) => {
            if !table.contains_key(key) {
                let mut new = Table::new();
                new.set_implicit(true);
                table.insert(key, Item::Table(new));
            }
            let inner = table.get_mut(key)?.as_table_like_mut()?;
            put_in_table(inner, rest, value)?;
            if inner.is_empty() {
                table.remove(key);
            }
        }
        ([], _) => {}
    }
    Some(())
}
