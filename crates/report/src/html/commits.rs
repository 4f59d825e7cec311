//! How many commits name an agent as co-author.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

/// Each agent, and the mailboxes or GitHub accounts that it signs with. A name proves too little,
/// since people are called Claude, Devin and Jules too.
const AGENTS: &[(&str, &[&str])] = &[
    ("Aider", &["noreply@aider.chat", "aider@aider.chat"]),
    ("Amp", &["amp@ampcode.com"]),
    ("Claude", &["noreply@anthropic.com", "claude[bot]"]),
    ("Codex", &["noreply@openai.com", "codex@openai.com", "chatgpt-codex-connector[bot]"]),
    ("Copilot", &["copilot@github.com", "copilot", "copilot-swe-agent[bot]"]),
    ("Cursor", &["cursoragent@cursor.com", "cursor[bot]"]),
    ("Devin", &["devin-ai-integration[bot]"]),
    ("Gemini", &["gemini-cli@google.com", "gemini-code-assist[bot]", "gemini-cli[bot]"]),
    ("Jules", &["google-labs-jules[bot]"]),
    ("OpenHands", &["openhands@all-hands.dev"]),
];

/// A count of commits, by the agents in their `Co-authored-by` trailers.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Commits {
    pub(super) total: u64,
    pub(super) with_agent: u64,
    pub(super) by_agent: BTreeMap<&'static str, u64>,
}

impl Commits {
    /// Counts one commit, given the value of each trailer as `Name <address>`.
    pub fn add<'a>(&mut self, co_authors: impl IntoIterator<Item = &'a str>) {
        let agents: BTreeSet<_> = co_authors.into_iter().filter_map(agent).collect();
        self.total += 1;
        self.with_agent += u64::from(!agents.is_empty());
        for agent in agents {
            *self.by_agent.entry(agent).or_default() += 1;
        }
    }
}

fn agent(co_author: &str) -> Option<&'static str> {
    let address = co_author.rsplit_once('<')?.1.split_once('>')?.0.to_ascii_lowercase();
    let account = address.strip_suffix("@users.noreply.github.com");
    let signature = account.and_then(|account| account.rsplit('+').next()).unwrap_or(&address);
    AGENTS.iter().find(|(_, signatures)| signatures.contains(&signature)).map(|(name, _)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_known_by_its_address() {
        assert_eq!(agent("Any Model <NoReply@anthropic.com>"), Some("Claude"));
        assert_eq!(agent("Copilot <1+Copilot@users.noreply.github.com>"), Some("Copilot"));
        for other in
            ["Claude <claude@example.org>", "<1+dependabot[bot]@users.noreply.github.com>", ""]
        {
            assert_eq!(agent(other), None);
        }
    }
}
