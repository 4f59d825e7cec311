//! JSON as text, so that what is not edited stays byte for byte.
//!
//! Everything here rests on one walk over the tokens of a text. It expects valid JSON, which
//! [`check`] tells, and does not recurse. On other text it gives nonsense, and no panic.
//!
//! ```
//! use ttyward_core::json;
//!
//! let text = r#"{"a": {"list": [1.50, "t\u0077o"]}}"#;
//! let items = Vec::from_iter(json::items(json::get(text, &["a", "list"]).unwrap()));
//! assert_eq!(items[0], "1.50");
//! assert_eq!(json::string(items[1]).unwrap(), "two");
//! ```

pub(crate) mod clean;
mod context;
mod escapes;
mod strings;
mod tokens;

use std::ops::Range;

pub use self::escapes::unescape_leniently;
use self::tokens::{Token, Tokens};
use crate::JsonError;

/// A member of an object, or an item of an array.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Child {
    /// The place of a member's key, with its quotes. An item's is empty, and lies at its start.
    pub key: Range<usize>,
    /// The place of its value.
    pub value: Range<usize>,
}

impl Child {
    /// Whether it is the member `name` of the object `json`.
    pub fn is_named(&self, json: &str, name: &str) -> bool {
        json.get(self.key.clone()).is_some_and(|key| *escapes::decode(key) == *name.as_bytes())
    }
}

/// Checks that `text` is one JSON value.
pub fn check(text: &str) -> Result<(), JsonError> {
    serde_json::from_str::<serde::de::IgnoredAny>(text).map(drop).map_err(JsonError::syntax)
}

/// The children of the object or array that `json` starts with.
pub fn children(json: &str) -> impl Iterator<Item = Child> {
    let mut tokens = Tokens::new(json);
    let mut is_open = matches!(tokens.next(), Some((Token::Object | Token::Array, _)));
    std::iter::from_fn(move || {
        let (mut token, mut value) = tokens.next().filter(|_| is_open)?;
        let mut key = value.start..value.start;
        if token == Token::Key {
            key = value;
            (token, value) = tokens.next()?;
        }
        match token {
            Token::Object | Token::Array => value.end = tokens.skip_container()?,
            Token::Close => is_open = false,
            _ => {}
        }
        is_open.then_some(Child { key, value })
    })
}

/// The items of `json`, if it is an array.
pub fn items(json: &str) -> impl Iterator<Item = &str> {
    children(json).take_while(|child| child.key.is_empty()).map(|child| &json[child.value])
}

/// The places of the values of `name`, if `json` is an object. A key may be repeated.
pub fn members(json: &str, name: &str) -> impl Iterator<Item = Range<usize>> {
    let named = move |child: &Child| !child.key.is_empty() && child.is_named(json, name);
    children(json).filter(named).map(|child| child.value)
}

/// The value that `path` leads to. Of repeated keys the last counts, as it does for most parsers.
pub fn get<'a>(mut json: &'a str, path: &[&str]) -> Option<&'a str> {
    for name in path {
        json = &json[members(json, name).last()?];
    }
    Some(json)
}

/// The text of `json`, if it is a string of valid Unicode.
pub fn string(json: &str) -> Option<String> {
    serde_json::from_str(json).ok()
}

/// How many keys `json` has, at any depth. A parser that meets a repeated one keeps fewer.
pub fn count_keys(json: &str) -> usize {
    Tokens::new(json).filter(|(token, _)| *token == Token::Key).count()
}

/// Whether a string under this key is an image, a sound or a file in base64. It is no text to scan,
/// and a chance match with a secret's pattern would corrupt it.
pub fn is_media(key: &str, text: &str) -> bool {
    matches!(key, "data" | "blob" | "base64")
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn children_are_found_past_any_nesting_and_escape() {
        let text = r#" {"a\"": [1, {"b": "]\\"}, []], "k" : null, "\u006b":"last" } "#;
        assert_eq!(get(text, &["k"]), Some(r#""last""#));
        assert_eq!(members(text, "k").count(), 2);
        let list = get(text, &["a\""]).unwrap();
        assert_eq!(Vec::from_iter(items(list)), ["1", r#"{"b": "]\\"}"#, "[]"]);
        assert_eq!((count_keys(text), items(text).count(), get(list, &[""])), (4, 0, None));
    }

    #[test]
    fn no_cut_of_a_text_panics() {
        let text = r#"{"é\\": ["\é", {"b": tru}, "#;
        for (at, _) in text.char_indices() {
            for part in [&text[..at], &text[at..]] {
                assert!(children(part).all(|child| part.get(child.value).is_some()));
            }
        }
    }
}
