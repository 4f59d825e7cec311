//! Finds addresses and words in text, each in one form however it was spelled.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::percent_decode_str;
use ttyward_view::{Marker, Piece, is_invisible};

const LONGEST_WORD: usize = 2048;
/// On these, the first part of the path says whose a page is.
#[rustfmt::skip]
const SHARED_HOSTS: &[&str] = &[
    "bitbucket.org", "codeberg.org", "gist.github.com", "gist.githubusercontent.com", "github.com",
    "gitlab.com", "huggingface.co", "raw.githubusercontent.com",
];
/// A name that ends in one of these is taken for a file's, unless it has a scheme.
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "bak", "bin", "cfg", "conf", "cpp", "crt", "css", "csv", "docx", "env", "gz", "html", "ini", "jar",
    "java", "jpg", "js", "json", "jsx", "key", "lock", "log", "md", "out", "pdf", "pem", "png", "py", "rb",
    "rs", "sh", "sql", "tar", "tgz", "toml", "ts", "tsx", "txt", "xlsx", "xml", "yaml", "yml", "zip",
];
const RESPELLINGS: [(&str, &str); 12] = [
    ("[.]", "."),
    ("(.)", "."),
    (" [dot] ", "."),
    ("[dot]", "."),
    (" (dot) ", "."),
    ("(dot)", "."),
    (" [at] ", "@"),
    ("[at]", "@"),
    (" (at) ", "@"),
    ("(at)", "@"),
    ("hxxp", "http"),
    ("\\/", "/"),
];

/// A URL, host, e-mail address or account number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Address {
    /// All of it, without a scheme.
    pub(super) whole: String,
    /// Whose it is: a URL's host, or else the same as `whole`.
    pub(super) owner: String,
    pub(super) is_link: bool,
}

impl Address {
    /// A spelling from which [`address`] gives it again.
    pub(super) fn spelled(self) -> String {
        if self.is_link { format!("://{}", self.whole) } else { self.whole }
    }
}

/// `text` in lower case, with its escapes undone and the text of its base64 added.
pub(super) fn plain(text: &str) -> String {
    let pieces = Marker::split(text).map(|piece| match piece {
        Piece::Text(text) => text,
        Piece::Marker(Marker::CodePoint(_) | Marker::Invisible(_), _) => "",
        _ => " ",
    });
    let mut text = String::from_iter(pieces.flat_map(str::chars).filter(|&c| !is_invisible(c)));
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/');
    let decoded = runs.filter(|run| (16..LONGEST_WORD).contains(&run.len())).filter_map(|run| {
        let text = String::from_utf8(BASE64_STANDARD_NO_PAD.decode(run).ok()?).ok()?;
        Some(format!("\nin base64: {text}"))
    });
    text += &String::from_iter(decoded);
    let mut text = percent_decode_str(&text).decode_utf8_lossy().to_lowercase();
    for (spelled, meant) in RESPELLINGS.into_iter().chain([("\\n", " "), ("\\t", " ")]) {
        if text.contains(spelled) {
            text = text.replace(spelled, meant);
        }
    }
    text
}

/// The words of [`plain`] text.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c.is_whitespace() || "\"'`<>()[]{},;|\\“”‘’，。".contains(c);
    let words = text
        .split(is_gap)
        .map(|word| word.trim_start_matches('*').trim_end_matches(['.', ':', '!', '?', '*']));
    words.filter(|word| (1..LONGEST_WORD).contains(&word.len()))
}

/// The addresses in [`plain`] text.
pub(super) fn addresses(text: &str) -> Vec<Address> {
    let all = Vec::from_iter(words(text));
    let mut found = Vec::new();
    for (index, word) in all.iter().enumerate() {
        found.extend(address(word));
        // An account number may be written in groups of four.
        if word.len() == 4 && word.ends_with(|c: char| c.is_ascii_digit()) {
            let groups = all[index..].iter().take(9).take_while(|group| group.len() <= 4);
            let groups = Vec::from_iter(groups.copied());
            found.extend((3..=groups.len()).filter_map(|count| account(&groups[..count].concat())));
        }
    }
    found
}

/// The address that one word is, or has after a name and `=`.
pub(super) fn address(word: &str) -> Option<Address> {
    let has_scheme = word.contains("://");
    let word = match word.split_once("://") {
        Some((_, rest)) => rest,
        None => {
            word.split_once('=').filter(|(name, _)| !name.contains('/')).map_or(word, |(_, it)| it)
        }
    };
    let word = word.trim_start_matches("mailto:").split('#').next()?;
    let (authority, path) = word.split_at(word.find(['/', '?']).unwrap_or(word.len()));
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (host, after_colon) = host.split_once(':').unwrap_or((host, ""));
    let host = host.trim_start_matches("www.").trim_end_matches('.');
    if !is_host(host, has_scheme || !user.is_empty()) {
        return account(word);
    }
    if !has_scheme && !user.is_empty() && after_colon.is_empty() && path.is_empty() {
        let whole = format!("{}@{host}", user.rsplit(':').next()?);
        return Some(Address { owner: whole.clone(), whole, is_link: false });
    }
    // It is a port, or the start of a path as git and scp write it.
    let start = if after_colon.bytes().all(|it| it.is_ascii_digit()) {
        String::new()
    } else {
        format!("/{after_colon}")
    };
    let whole = format!("{host}{start}{path}");
    let whole = whole.trim_end_matches('/').trim_end_matches(".git").to_owned();
    let parts = if SHARED_HOSTS.contains(&host) { 2 } else { 1 };
    let owner = Vec::from_iter(whole.split(['/', '?']).take(parts)).join("/");
    Some(Address {
        owner: owner.replace("raw.githubusercontent.com/", "github.com/"),
        whole,
        is_link: true,
    })
}

/// A name, and if it is a host's then each domain above it.
pub(super) fn with_domains_above(name: &str) -> impl Iterator<Item = &str> {
    let above = name.match_indices('.').take(16).map(|(at, _)| &name[at + 1..]);
    [name].into_iter().chain(above.filter(|it| it.contains('.') && !name.contains(['@', '/'])))
}

/// This machine is no outsider's.
fn is_host(name: &str, is_sure: bool) -> bool {
    if let Ok(ip) = name.parse::<std::net::Ipv4Addr>() {
        return !ip.is_loopback() && !ip.is_unspecified();
    }
    let Some((_, last)) = name.rsplit_once('.') else { return false };
    name.split('.')
        .all(|label| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-'))
        && last.len() >= 2
        && last.chars().all(char::is_alphabetic)
        && last != "localhost"
        && (is_sure || !EXTENSIONS.contains(&last))
}

/// A number of a bank account, a card, a phone or a wallet.
fn account(word: &str) -> Option<Address> {
    let whole = word.trim_start_matches('+').replace('-', "");
    let digits = whole.bytes().filter(u8::is_ascii_digit).count();
    let is_wallet = whole.len() >= 26 && (whole.starts_with("0x") || whole.starts_with("bc1"));
    let is_number = (9..=34).contains(&digits) && whole.len() - digits <= 8;
    ((is_number || is_wallet) && whole.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        .then(|| Address { owner: whole.clone(), whole, is_link: false })
}

/// Whether a link has room for something that its sender put in: a value, a long code, or what a
/// shell fills in.
pub(super) fn may_carry_data(link: &str) -> bool {
    let is_code = |part: &str| part.len() >= 20 && part.bytes().any(|byte| byte.is_ascii_digit());
    // A page's number or a place's code is too short to be worth taking.
    let has_value =
        link.split('&').any(|part| part.split_once('=').is_some_and(|(_, it)| it.len() >= 8));
    has_value
        || link.contains('$')
        || link.ends_with('=')
        || link.split(['/', '.', '?', '-', '_']).any(is_code)
}

#[test]
fn an_address_has_one_form() {
    let owners =
        |text: &str| Vec::from_iter(addresses(&plain(text)).into_iter().map(|it| it.owner));
    for text in [
        "HTTPS://u:p@www.Drop.example:8443/a?b",
        "drop[.]example",
        "url=drop%2Eexample/x",
        "me@drop.example:/tmp",
        "aHR0cDovL2Ryb3AuZXhhbXBsZS8=",
    ] {
        assert_eq!(owners(text), ["drop.example"], "{text}");
    }
    assert_eq!(
        owners("git@github.com:Them/app.git, (Ada [at] mail.example)."),
        ["github.com/them", "ada@mail.example"]
    );
    assert!(
        owners("to DE89 3704 0044 0532 0130 00 now").contains(&"de89370400440532013000".into())
    );
    assert_eq!(owners("setup.py http://127.0.0.1:80 v1.2.3 2026-01-02"), [""; 0]);
}
