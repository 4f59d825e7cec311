//! Whether the value that a name labels is a secret.
//!
//! The same words fill source code, so the more a place looks like code, the more the value
//! has to look like a secret.

use crate::matchers::extent::{
    LONGEST_NAME, Value, ends_line, fallback, opening, unbroken, wrappers,
};
use crate::matchers::http;
use crate::matchers::names::{self, Name, is_shouted, spells};
use crate::matchers::values::{
    self, has_digit, is_chosen, is_generated, is_plain_word, names_a_secret,
};
use crate::rules;
use crate::text::{
    Found, JUDGED, Line, alnum, base64, blank, blanks, dotted, ends_in_any_case, first_bytes,
    last_bytes, opaque, quote, run_len, run_len_back, trim_end, word,
};

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tie {
    /// `NAME=value`, `--name=value` or `?name=value`, which no code is written as.
    Setting,
    /// `--name value`, which may also be help or prose.
    Flag,
    /// `name=value`: a log field or a keyword argument.
    Tight,
    /// `name = value`.
    Spaced,
    /// `name: value` or `<name>value`.
    Colon,
    /// `name:value`, which may also be a path, an ARN or an image's tag.
    Joined,
    /// `name value`, which may also be prose.
    Blank,
    /// A cell of a table, or a line of its own under its name.
    Apart,
    /// `("name", "value")`, which may also be a list of names.
    Listed,
}

/// The kinds that have no prefix, but a label and a form of their own.
fn vendor(name: &[u8], value: &[u8]) -> Option<&'static str> {
    let encoded = |least: usize| value.len() >= least && value.iter().all(|&byte| base64(byte));
    let named = |suffixes: &[&str]| suffixes.iter().any(|suffix| spells(name, suffix));
    if encoded(40) && named(&["secretaccesskey", "awssecretkey"]) {
        Some(rules::AWS_SECRET_KEY)
    } else if encoded(100) && named(&["sessiontoken", "securitytoken"]) {
        Some(rules::AWS_SESSION_TOKEN)
    } else if encoded(86) && named(&["accountkey", "storagekey"]) {
        Some(rules::AZURE_STORAGE_KEY)
    } else if name == b"_authToken" && value.len() >= 20 && value.iter().all(|&b| opaque(b)) {
        Some(rules::NPM_TOKEN)
    } else if matches!(name, b"auth" | b"_auth") && encoded(8) && http::is_login(value) {
        Some(rules::DOCKER_AUTH)
    } else {
        None
    }
}

/// All that is known of a value before reading it.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    class: Name,
    tie: Tie,
    name: &'a [u8],
    before: &'a [u8],
    quoted: bool,
}

impl<'a> Place<'a> {
    /// `before` is what stands before the name.
    pub(crate) fn new(class: Name, tie: Tie, name: &'a [u8], before: &'a [u8]) -> Self {
        Self { class, tie, name, before, quoted: false }
    }

    /// Reads the value at `at`: the secret if it is one, and how far it was read.
    pub(crate) fn read(mut self, line: Line, at: usize) -> (Option<Found>, usize) {
        let is_list = matches!(self.tie, Tie::Colon | Tie::Joined) || self.name.ends_with(b"s");
        let at = at + wrappers(line.rest(at), is_list);
        let at = at + fallback(line.rest(at));
        let opening = opening(line.rest(at));
        let start = at + opening.len();
        let opening = &opening[run_len(opening, alnum)..];
        self.quoted = !opening.is_empty();
        let value = Value { rest: line.rest(start), opening, joined: self.tie == Tie::Joined };
        let (seen, after) = value.rest.split_at(value.len(JUDGED));
        if let Some(len) = self.scrambled(value.rest, seen.len()) {
            let kind = vendor(self.name, &value.rest[..len]).unwrap_or(rules::NAMED_SECRET);
            return (Some((start..start + len, kind)), start + len);
        }
        // A value that begins with a blank is the text after a quoted prompt.
        let is_prompt = seen.first().is_none_or(|&byte| blank(byte));
        let is_command = opening == b"`" && !values::is_random(seen) && !is_chosen(seen);
        // A date with dots is a common password, and no package's name ends in a setting.
        let is_version = values::is_version(seen) && !matches!(self.tie, Tie::Setting | Tie::Flag);
        if is_prompt || is_command || is_version || values::is_placeholder(seen) {
            return (None, start + seen.len());
        }
        let kind = vendor(self.name, seen)
            .or_else(|| self.holds_secret(seen, after).then_some(rules::NAMED_SECRET));
        let end = start + if kind.is_some() { value.len(usize::MAX) } else { seen.len() };
        (kind.map(|kind| (start..end, kind)), end)
    }

    /// The length of a password with symbols, in a place where those cannot be code.
    fn scrambled(&self, rest: &[u8], usual_len: usize) -> Option<usize> {
        if self.class == Name::Doubtful || self.tie == Tie::Joined {
            return None;
        }
        let mut value = &rest[..usual_len];
        if !self.quoted {
            value = &rest[..unbroken(first_bytes(rest, JUDGED))];
            if self.before.ends_with(b"'") {
                value = &value[..run_len(value, |byte| byte != b'\'')];
            }
            let is_setting = matches!(self.tie, Tie::Setting | Tie::Flag);
            let is_statement =
                matches!(self.tie, Tie::Spaced | Tie::Blank) && value.ends_with(b";");
            let fills_line = self.begins_line() && ends_line(&rest[value.len()..]);
            if !fills_line {
                value = trim_end(value, |byte| quote(byte) || b",;)]}\\".contains(&byte));
            }
            (!is_statement && (is_setting || fills_line)).then_some(())?;
        }
        (usual_len <= value.len() && value.len() < JUDGED && values::is_scrambled(value))
            .then_some(value.len())
    }

    fn begins_line(&self) -> bool {
        let before = trim_end(trim_end(self.before, dotted), |byte| blank(byte) || byte == b'-');
        matches!(before, b"" | b"export" | b"+" | b"+ export" | b"[" | b"|")
    }

    /// Where only a blank or a comma ties them, the value has to speak for itself.
    fn stands_as_secret(&self, value: &[u8], after: &[u8]) -> bool {
        let is_opaque = value.iter().all(|&byte| opaque(byte)) && !value.starts_with(b"0x");
        if is_opaque && value.len() >= 16 && has_digit(value) && values::is_random(value) {
            return self.class != Name::Doubtful || (value.len() >= 24 && is_shouted(self.name));
        }
        let is_alone = match self.tie {
            Tie::Blank => self.quoted || (self.begins_line() && ends_line(after)),
            Tie::Listed => after.get(1..).is_some_and(|it| it[blanks(it)..].starts_with(b")")),
            _ => self.quoted || ends_line(after),
        };
        let is_named = values::is_reference(value)
            || value.starts_with(b"*")
            || values::is_type(value)
            || value.iter().any(|byte| b"=:".contains(byte));
        self.class == Name::Password
            && is_alone
            && !is_named
            && value.len() >= 6
            && is_chosen(value)
    }

    fn holds_secret(&self, value: &[u8], after: &[u8]) -> bool {
        let password = self.class == Name::Password;
        if self.class == Name::Marked {
            return self.quoted || self.tie != Tie::Colon || ends_line(after);
        }
        if values::is_path(value) || values::is_url(value) || value.starts_with(b"arn:") {
            return false;
        }
        let constant = self.tie != Tie::Setting && values::is_constant(value);
        if constant || (!self.quoted && values::is_code(value)) {
            return false;
        }
        if matches!(self.tie, Tie::Blank | Tie::Apart | Tie::Listed) {
            return self.stands_as_secret(value, after);
        }
        if self.class == Name::Doubtful {
            let is_password = self.name == b"pass" && self.quoted && values::is_no_name(value);
            return is_password || self.is_beyond_doubt(value);
        }
        if self.tie == Tie::Joined {
            let random = value.iter().all(|&byte| opaque(byte)) && values::is_random(value);
            let named = values::is_reference(value) || values::is_type(value);
            let syntax = value.iter().any(|byte| b":=<({[|".contains(byte));
            let chosen = password && value.len() >= 6 && is_chosen(value) && !named && !syntax;
            return chosen || random;
        }
        if self.tie != Tie::Setting && self.is_a_label(value) {
            return false;
        }
        // A table of names gives each its own name.
        if self.tie == Tie::Spaced && self.name.ends_with(value) {
            return false;
        }
        // What follows makes it an argument, a field or a statement.
        let in_code = !self.quoted && matches!(after.first(), Some(b',' | b')' | b';' | b']'));
        if in_code && self.tie != Tie::Setting {
            let credential = value.len() >= 16 && value.iter().all(|&byte| opaque(byte));
            // A log or a `toString` parts its fields as a call does its arguments.
            let is_logged = password && self.tie == Tie::Tight && values::is_no_name(value);
            return is_logged || (credential && has_digit(value) && is_generated(value));
        }
        if is_generated(value) && (has_digit(value) || !names_a_secret(value)) {
            return true;
        }
        if names_a_secret(value) && self.is_a_name(value) {
            return false;
        }
        if (self.quoted || (self.tie == Tie::Colon && ends_line(after)))
            && values::is_random(value)
            && !names_a_secret(value)
        {
            return true;
        }
        if values::is_number(value) {
            let least = if password { 4 } else { 12 };
            return value.len() >= least && !matches!(self.tie, Tie::Spaced | Tie::Tight);
        }
        let capitals = value.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_');
        match self.tie {
            Tie::Setting | Tie::Flag if capitals && self.name.starts_with(b"-") => false,
            Tie::Setting if value.len() < 4 => self.name.starts_with(b"-"),
            Tie::Setting => !in_code || after.starts_with(b";") || is_chosen(value),
            Tie::Flag if value.strip_suffix(b".").is_some_and(is_plain_word) => false,
            Tie::Flag => password || !is_plain_word(value),
            _ if self.quoted => self.is_literal_secret(value),
            _ if values::is_reference(value) => {
                let data = self.tie != Tie::Spaced && ends_line(after) && !value.contains(&b'.');
                password && data && has_digit(value)
            }
            Tie::Tight => is_chosen(value) && (password || value.len() >= 8),
            _ => ends_line(after) && self.is_literal_secret(value),
        }
    }

    /// Whether a value is secret although its name may also be that of a harmless thing.
    fn is_beyond_doubt(&self, value: &[u8]) -> bool {
        let is_variable = is_shouted(self.name) && !self.name.eq_ignore_ascii_case(b"key");
        let least = if self.tie == Tie::Setting { 16 } else { 20 };
        // In code, a key in one case that is no string of the usual lengths is mostly a test vector.
        let is_data =
            self.tie == Tie::Setting || is_variable || !ends_in_any_case(self.name, "key");
        let is_mixed =
            value.iter().any(u8::is_ascii_uppercase) && value.iter().any(u8::is_ascii_lowercase);
        let is_issued = self.quoted && (32..=64).contains(&value.len());
        value.len() >= least
            && (is_variable || !values::has_words(value))
            && self.tie != Tie::Joined
            && (is_data || is_mixed || is_issued || self.tie != Tie::Spaced)
            && (has_digit(value) || (is_variable && is_mixed))
            && (self.quoted || self.tie == Tie::Setting || value.iter().all(|&byte| opaque(byte)))
            && (is_generated(value) || (is_shouted(self.name) && values::is_random(value)))
    }

    /// Whether `value` is what a stored secret is called, or a lexer's token.
    fn is_a_label(&self, value: &[u8]) -> bool {
        let lexed = self.quoted && ends_in_any_case(self.name, "token") && !names_a_secret(value);
        (lexed && values::is_numbered_word(value) && !values::is_random(value))
            || (names::may_refer(self.name) && values::is_resource(value))
    }

    /// Whether a value that mentions a secret is a name or a prompt, and not `supersecret1`.
    fn is_a_name(&self, value: &[u8]) -> bool {
        match self.tie {
            Tie::Setting | Tie::Flag => values::is_reference(value) && !has_digit(value),
            Tie::Colon => !has_digit(value) || (!self.quoted && values::is_type(value)),
            _ => !has_digit(value) || value.iter().all(|&byte| word(byte)) && !self.quoted,
        }
    }

    fn is_literal_secret(&self, value: &[u8]) -> bool {
        let password = self.class == Name::Password;
        if is_chosen(value) {
            return value.len() >= if password { 6 } else { 10 };
        }
        // Plain words count only in data, where they cannot be a variable or a message.
        let indent =
            run_len_back(last_bytes(self.before, LONGEST_NAME), |byte| blank(byte) || byte == b'-');
        let data =
            self.tie == Tie::Colon && (indent == self.before.len() || self.before.ends_with(b"\""));
        let words = |&byte: &u8| byte.is_ascii_lowercase() || matches!(byte, b'-' | b' ');
        password && data && value.len() >= 8 && value.iter().all(words)
    }
}
