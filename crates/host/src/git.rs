//! Finding a repository, and starting git in one.
//!
//! The work tree and its branch are read from files, since a hook cannot afford to start git.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// No `.git` file or `HEAD` is larger.
const MAX_FILE: u64 = 4096;

/// The top of the work tree that `folder` is in. A `.git` with no `HEAD` is no repository, as git
/// too has it: sandboxes make empty ones.
pub fn work_tree(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let is_top = |top: &&Path| top.join(".git/HEAD").exists() || linked_folder(top).is_some();
    folder.ancestors().find(is_top).map(Path::to_owned)
}

/// The branch that is checked out in the work tree of `folder`, or `HEAD` if none is.
pub fn branch(folder: &Path) -> Option<String> {
    let top = work_tree(folder)?;
    let head = small_file(&linked_folder(&top).unwrap_or_else(|| top.join(".git")).join("HEAD"))?;
    match head.trim().strip_prefix("ref: refs/heads/") {
        // A reftable repository keeps the real name elsewhere.
        Some(".invalid") => {
            let output = command(&top).args(["symbolic-ref", "--short", "HEAD"]).output().ok()?;
            let name = if output.status.success() { &output.stdout[..] } else { b"HEAD" };
            Some(String::from_utf8_lossy(name).trim().to_owned())
        }
        name => Some(name.unwrap_or("HEAD").to_owned()),
    }
}

/// The user's git, to be run in `folder` with no input.
pub fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).stdin(Stdio::null());
    git
}

/// Where the `.git` file of a linked work tree or a submodule points.
fn linked_folder(top: &Path) -> Option<PathBuf> {
    Some(top.join(small_file(&top.join(".git"))?.trim().strip_prefix("gitdir: ")?))
}

fn small_file(path: &Path) -> Option<String> {
    // Opening a pipe would hang.
    path.metadata().ok().filter(|found| found.is_file() && found.len() < MAX_FILE)?;
    std::fs::read_to_string(path).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_work_tree_is_found_past_an_empty_git_folder() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        assert!(command(&top).args(["init", "-qb", "topic"]).status().unwrap().success());
        let inner = top.join("inner");
        std::fs::create_dir_all(inner.join(".git")).unwrap();
        assert_eq!(work_tree(&inner), Some(top.clone()));
        assert_eq!(branch(&inner).as_deref(), Some("topic"));

        let linked = top.join("linked");
        std::fs::create_dir(&linked).unwrap();
        std::fs::write(linked.join(".git"), "gitdir: ../.git\n").unwrap();
        assert_eq!(work_tree(&linked), Some(linked.clone()));
        assert_eq!(branch(&linked).as_deref(), Some("topic"));
    }
}
