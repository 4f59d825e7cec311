//! The clients that have hooks, and the names that each gives to things.

/// An agent client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Client {
    /// Claude Code.
    Claude,
    /// Codex CLI.
    Codex,
    /// Gemini CLI.
    Gemini,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    Tool,
    FailedTool,
    Prompt,
    TurnEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    Shell,
    Mcp,
    /// Its result repeats the file, which the model is not shown.
    Edit,
    Other,
}

impl Client {
    /// Its name on the command line, and as the recipient of messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// What its hooks can replace.
    pub fn covered(self) -> &'static str {
        match self {
            Self::Claude => "the output of shell commands and MCP tools that succeed is cleaned",
            Self::Codex | Self::Gemini => {
                "shell and MCP output is replaced for a secret or a finding of Medium or above"
            }
        }
    }

    /// What reaches the model as it is.
    pub fn not_covered(self) -> &'static str {
        match self {
            Self::Claude => {
                "no hook may replace a failed command's output or an MCP error; those, file reads \
                 and web fetches get only a warning"
            }
            Self::Codex => {
                "harmless controls stay, since a replacement looks like a failure; some shell calls \
                 fire no hook; no hook runs until you trust it in /hooks"
            }
            Self::Gemini => {
                "harmless controls stay, since a replacement looks like a failure; file reads and \
                 web fetches get only a warning"
            }
        }
    }

    pub(crate) fn events(self) -> &'static [(&'static str, Event)] {
        use Event::{FailedTool, Prompt, Tool, TurnEnd};
        match self {
            Self::Claude => &[
                ("PostToolUse", Tool),
                ("PostToolUseFailure", FailedTool),
                ("UserPromptSubmit", Prompt),
                ("Stop", TurnEnd),
            ],
            Self::Codex => {
                &[("PostToolUse", Tool), ("UserPromptSubmit", Prompt), ("Stop", TurnEnd)]
            }
            Self::Gemini => {
                &[("AfterTool", Tool), ("BeforeAgent", Prompt), ("AfterAgent", TurnEnd)]
            }
        }
    }

    pub(crate) fn tool(self, name: &str) -> Tool {
        match name {
            "Bash" | "PowerShell" | "run_shell_command" => Tool::Shell,
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => Tool::Edit,
            _ if name.starts_with(if self == Self::Gemini { "mcp_" } else { "mcp__" }) => Tool::Mcp,
            _ => Tool::Other,
        }
    }

    /// The `decision` with which the client gives the model a hook's `reason`.
    pub(crate) fn refusal(self) -> &'static str {
        if self == Self::Gemini { "deny" } else { "block" }
    }
}
