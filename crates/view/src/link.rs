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

/// An OSC 8 link whose label is being printed.
pub(crate) struct Link {
    /// The target's host, which is empty if it has none.
    host: String,
    is_file: bool,
    label: Vec<u8>,
}

impl Link {
    /// The link that an OSC 8 with these arguments opens, if it opens one.
    pub(crate) fn open(arguments: &[u8]) -> Option<Self> {
        let arguments = String::from_utf8_lossy(arguments).to_lowercase();
        let target = arguments.split_once(';')?.1.trim();
        let address =
            target.split_once("://").map(|(_, address)| address).or(target.strip_prefix("mailto:"));
        (!target.is_empty()).then(|| Self {
            host: address.map_or("", host).to_owned(),
            is_file: FILE_SCHEMES.iter().any(|scheme| target.starts_with(scheme)),
            label: Vec::new(),
        })
    }

    pub(crate) fn print(&mut self, text: &str) {
        self.label.extend(text.bytes().take(MAX_LABEL - self.label.len()));
    }

    /// Whether the label so far names another host. The label starts anew.
    pub(crate) fn take_mismatch(&mut self) -> bool {
        let label = String::from_utf8_lossy(&std::mem::take(&mut self.label)).to_lowercase();
        let words = label.split(|c: char| c.is_whitespace() || "()<>\"',".contains(c));
        words.into_iter().any(|word| self.misleads(word))
    }

    fn misleads(&self, word: &str) -> bool {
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
