//! Compares a link's label with its target.

/// How much of a label is judged.
const MAX_LABEL: usize = 2048;

/// Endings that make a bare name read as a host. Those that also end file names are left out.
#[rustfmt::skip]
const HOST_ENDINGS: [&str; 44] = [
    "com", "net", "org", "edu", "gov", "mil", "int", "io", "dev", "app", "ai", "co", "info", "biz",
    "xyz", "me", "us", "uk", "de", "fr", "jp", "cn", "ru", "br", "eu", "ca", "au", "nl", "ch", "it",
    "se", "kr", "tv", "gg", "ly", "cloud", "site", "online", "tech", "page", "top", "example",
    "invalid", "localhost",
];

/// The starts of targets that open a local file, whose name may look like a host.
const FILE_SCHEMES: &[&str] =
    &["file:", "/", "vscode", "cursor:", "zed:", "idea:", "subl:", "txmt:", "mvim:", "man:"];

/// The OSC 8 link whose label is being printed, if there is one.
#[derive(Clone, Default)]
pub(crate) struct Link {
    /// Empty while no link is open.
    target: Vec<u8>,
    label: Vec<u8>,
}

impl Link {
    /// Acts on an OSC 8 with these arguments, which opens a link or closes one.
    pub(crate) fn open(&mut self, arguments: &[u8]) {
        let target = arguments
            .iter()
            .position(|&byte| byte == b';')
            .map_or(&[][..], |at| &arguments[at + 1..]);
        let blank = !target.first().is_some_and(u8::is_ascii_graphic)
            && (target.is_empty() || String::from_utf8_lossy(target).trim().is_empty());
        self.label.clear();
        self.target.clear();
        self.target.extend_from_slice(if blank { &[] } else { target });
    }

    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        !self.target.is_empty()
    }

    pub(crate) fn print(&mut self, text: &[u8]) {
        self.label.extend_from_slice(&text[..text.len().min(MAX_LABEL - self.label.len())]);
    }

    /// Whether the label so far names another host. The label starts anew.
    pub(crate) fn take_mismatch(&mut self) -> bool {
        // No address is written without one of these.
        let has = |sign| self.label.iter().fold(false, |any, &byte| any | (byte == sign));
        // A file's name may look like a host, so only a label with a scheme can belie a file's link.
        let is_file = || self.target.starts_with(b"file:");
        let mismatch = (has(b':') || (!is_file() && has(b'.'))) && {
            let lower = |bytes| String::from_utf8_lossy(bytes).to_lowercase();
            let (label, target) = (lower(&self.label), lower(&self.target));
            let target = Target::of(target.trim());
            let mut words = label.split(|c: char| c.is_whitespace() || "()<>\"',".contains(c));
            words.any(|word| target.names_other_host(word))
        };
        self.label.clear();
        mismatch
    }
}

#[derive(Clone)]
struct Target<'a> {
    /// Empty if it has none.
    host: &'a str,
    is_file: bool,
}

impl<'a> Target<'a> {
    fn of(target: &'a str) -> Self {
        let address =
            target.split_once("://").map(|(_, address)| address).or(target.strip_prefix("mailto:"));
        Self {
            host: address.map_or("", host),
            is_file: FILE_SCHEMES.iter().any(|scheme| target.starts_with(scheme)),
        }
    }

    fn names_other_host(&self, word: &str) -> bool {
        // A label is often its own target, cut to fit.
        let whole = word.trim_end_matches(['.', '…']);
        let cut = word.ends_with("...") || word.ends_with('…');
        let named = match whole.split_once("://") {
            Some(("file", _)) => return !self.is_file,
            Some((_, address)) => host(address),
            None if self.is_file => return false,
            None => {
                let name = host(whole);
                let ending = name
                    .rsplit_once('.')
                    .filter(|(rest, _)| !rest.is_empty())
                    .map_or("", |(_, ending)| ending);
                if !(whole.starts_with("www.") || HOST_ENDINGS.contains(&ending)) {
                    return false;
                }
                name
            }
        };
        let within = self
            .host
            .strip_suffix(named)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        !(named.is_empty() || within || (cut && self.host.starts_with(named)))
    }
}

/// The host of what follows `://`, without a user, a port or `www.`.
fn host(address: &str) -> &str {
    let authority = address.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host = host
        .rsplit_once(':')
        .filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()))
        .map_or(host, |(name, _)| name);
    host.trim_start_matches("www.").trim_end_matches('.')
}
