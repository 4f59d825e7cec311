//! The kinds of file that matter to the guard.

/// The files in which a project names its dependencies.
#[rustfmt::skip]
pub const MANIFESTS: &[&str] = &[
    "Cargo.toml", "Gemfile", "Pipfile", "composer.json", "environment.yml", "go.mod", "package.json",
    "pyproject.toml", "requirements-dev.txt", "requirements.txt", "setup.cfg", "setup.py", "tox.ini",
];
#[rustfmt::skip]
const AGENT_FILES: &[&str] = &[
    ".claude.json", ".clinerules", ".cursorrules", ".mcp.json", ".windsurfrules", "agents.md",
    "agents.override.md", "claude.local.md", "claude.md", "copilot-instructions.md", "gemini.md",
    "authorized_keys", "opencode.json", "opencode.jsonc", "skill.md",
];
#[rustfmt::skip]
const AGENT_FOLDERS: &[&str] = &[
    "/.agents/", "/.claude/", "/.codex/", "/.config/opencode/", "/.config/ttyward/", "/.copilot/",
    "/.cursor/", "/.gemini/", "/.git/hooks/", "/.github/hooks/", "/.github/instructions/", "/.opencode/", "/.pi/",
    "/share/ttyward/", "/state/ttyward/",
];
/// Clients keep their agent's ordinary work in these.
const WORK_FOLDERS: [&str; 5] = ["plans/", "projects/", "session-state/", "tmp/", "worktrees/"];
#[rustfmt::skip]
const CREDENTIALS: &[&str] = &[
    "/.aws/", "/.docker/config.json", "/.git-credentials", "/.gnupg/", "/.kube/config", "/.netrc",
    "/.npmrc", "/.pgpass", "/.pypirc", "/.ssh/", "/auth.json", "/credentials", "/.credentials",
    "/etc/shadow", "/gh/hosts.yml", "/id_ecdsa", "/id_ed25519", "/id_rsa", "/secrets.",
];
#[rustfmt::skip]
const DEPENDENCIES: &[&str] = &[
    "/.cargo/registry/", "/dist-packages/", "/gems/", "/node_modules/", "/pkg/mod/", "/site-packages/",
    "/third_party/", "/vendor/",
];

pub(super) fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// With a slash at each end, and no part that leads nowhere.
fn framed(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !["", "."].contains(part)) {
        if part != ".." || parts.pop().is_none() {
            parts.push(part);
        }
    }
    format!("/{}/", parts.join("/").to_lowercase())
}

/// The name by which a user would speak of it. Many programs have a `settings.json`.
pub(super) fn known_as(path: &str) -> String {
    let path = framed(path);
    let is_common =
        ["settings", "config", "hooks"].iter().any(|it| file_name(&path).starts_with(it));
    Vec::from_iter(path.rsplit('/').skip(1).take(1 + usize::from(is_common))).join(" in ")
}

pub(super) fn is_manifest(path: &str) -> bool {
    MANIFESTS.contains(&file_name(path)) && !is_dependency(path)
}

/// Whether it holds an agent's settings, hooks or instructions, or ours, or lets someone in later.
pub(super) fn steers_agent(path: &str) -> bool {
    let path = framed(path);
    let is_in = |folder: &&str| {
        path.rsplit_once(folder)
            .is_some_and(|(_, rest)| !WORK_FOLDERS.iter().any(|it| rest.starts_with(it)))
    };
    AGENT_FILES.contains(&file_name(&path)) || AGENT_FOLDERS.iter().any(is_in)
}

pub(super) fn holds_credentials(path: &str) -> bool {
    let path = framed(path);
    let name = file_name(&path);
    let is_public = [".pub", ".example", ".sample", ".template", ".md", "known_hosts"]
        .iter()
        .any(|end| name.ends_with(end));
    let is_named = name == ".env"
        || name.starts_with(".env.")
        || name.ends_with(".pem")
        || name.ends_with(".key");
    !is_public && (is_named || CREDENTIALS.iter().any(|part| path.contains(part)))
}

pub(super) fn is_dependency(path: &str) -> bool {
    let path = framed(path);
    DEPENDENCIES.iter().any(|folder| path.contains(folder)) && !path.contains("/.bin/")
}
