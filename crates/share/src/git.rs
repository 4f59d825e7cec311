//! Running git.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use ttyward_view::{Inert, one_line};

/// The most that is read of anything git prints, and so the largest log.
pub(crate) const MAX_OUTPUT: u64 = 64 << 20;
const MAX_MESSAGE: u64 = 2000;

/// A git repository.
#[derive(Clone, Debug)]
pub struct Repository {
    folder: PathBuf,
    git_folder: PathBuf,
}

/// Why a log could not be read, written or synced.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ShareError {
    /// git could not be run, or a file beside it could not be used.
    #[error("cannot use git: {0}")]
    Io(#[from] io::Error),
    /// The folder is in no repository.
    #[error("messages are kept in git, and this is not a git repository that can be used ({0})")]
    NoRepository(Inert),
    /// No remote was named, and there is no obvious one.
    #[error(
        "there is no remote to share with; add one with `git remote add origin URL`, or name one"
    )]
    NoRemote,
    /// A git command failed.
    #[error("git {command} failed: {message}")]
    #[non_exhaustive]
    Git {
        /// Which command.
        command: &'static str,
        /// What it said.
        message: Inert,
    },
    /// A log has reached 64 MiB.
    #[error("the log would be larger than 64 MiB")]
    LogFull,
    /// A record is over a limit, or has an id that cannot be used.
    #[error("a message may have 64 KiB of body, and 256 bytes for each name and its tag")]
    TooLarge,
    /// Other writers won every race.
    #[error("other writers kept changing the log; try again")]
    Contended,
    /// The remote has the ref of the log with this name, and something else is in it.
    #[error("the remote's refs/ttyward/{0} holds no log")]
    NotALog(&'static str),
}

/// How a git command ended.
pub(crate) struct Ran {
    pub(crate) succeeded: bool,
    pub(crate) output: Vec<u8>,
    message: Vec<u8>,
}

impl Ran {
    pub(crate) fn error(&self, command: &'static str) -> ShareError {
        ShareError::Git { command, message: one_line(self.message.trim_ascii()) }
    }
}

impl Repository {
    /// The repository that `folder` is in.
    pub fn open(folder: &Path) -> Result<Self, ShareError> {
        let mut repository = Self { folder: folder.to_owned(), git_folder: PathBuf::new() };
        repository.git_folder = match repository.line("rev-parse", &["--git-dir"], b"") {
            Err(ShareError::Git { message, .. }) => return Err(ShareError::NoRepository(message)),
            found => folder.join(found?),
        };
        Ok(repository)
    }

    /// A folder inside the repository's own, for what this work tree alone remembers.
    pub(crate) fn private_folder(&self) -> PathBuf {
        self.git_folder.join("ttyward")
    }

    pub(crate) fn line(
        &self,
        command: &'static str,
        args: &[&str],
        input: &[u8],
    ) -> Result<String, ShareError> {
        Ok(String::from_utf8_lossy(&self.git(command, args, input)?).trim_end().to_owned())
    }

    /// What a command prints. One byte past [`MAX_OUTPUT`] means that it was stopped there.
    pub(crate) fn git(
        &self,
        command: &'static str,
        args: &[&str],
        input: &[u8],
    ) -> Result<Vec<u8>, ShareError> {
        let ran = self.run(command, args, input)?;
        if ran.succeeded { Ok(ran.output) } else { Err(ran.error(command)) }
    }

    pub(crate) fn run(&self, command: &str, args: &[&str], input: &[u8]) -> io::Result<Ran> {
        let mut git = ttyward_host::git::command(&self.folder);
        git.arg(command).args(args);
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if command == "commit-tree" {
            // A log's commits need no configured user, and publish none.
            git.envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "ttyward")));
            git.envs(
                ["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|name| (name, "ttyward@localhost")),
            );
        }
        let mut child = git.spawn()?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (mut output, mut message) = (Vec::new(), Vec::new());
        let read = std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            scope.spawn(|| {
                stderr.map(|mut stderr| {
                    stderr
                        .by_ref()
                        .take(MAX_MESSAGE)
                        .read_to_end(&mut message)
                        .and(io::copy(&mut stderr, &mut io::sink()))
                })
            });
            stdout.map_or(Ok(0), |stdout| stdout.take(MAX_OUTPUT + 1).read_to_end(&mut output))
        });
        let succeeded = child.wait()?.success() || read? as u64 > MAX_OUTPUT;
        Ok(Ran { succeeded, output, message })
    }

    /// What a ref points to, if it exists.
    pub(crate) fn tip(&self, name: &str) -> Result<Option<String>, ShareError> {
        let refs = self.line("for-each-ref", &["--format=%(objectname) %(refname)", name], b"")?;
        Ok(refs
            .lines()
            .filter_map(|line| line.split_once(' '))
            .find(|(_, found)| *found == name)
            .map(|(tip, _)| tip.to_owned()))
    }
}

pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

/// Calls `attempt` until it gives a value, with a pause of random length after each lost race.
pub(crate) fn until_won<T>(
    mut attempt: impl FnMut() -> Result<Option<T>, ShareError>,
) -> Result<T, ShareError> {
    for losses in 1..=100 {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        std::thread::sleep(Duration::from_millis(random() % (10 * losses).min(500)));
    }
    Err(ShareError::Contended)
}
