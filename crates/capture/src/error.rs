//! Why a child could not start.

use std::io;
use std::path::{Path, PathBuf};

use ttyward_envelope::SpawnFailure;

/// Why a child could not start.
///
/// The message is one line, but it quotes outside text: make it inert before showing it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SpawnError {
    /// No such program exists.
    #[error("{}: command not found", shown(.0))]
    NotFound(PathBuf),
    /// The program lacks permission to be executed.
    #[error("{}: not executable (permission denied)", shown(.0))]
    NotExecutable(PathBuf),
    /// The program is a folder.
    #[error("{}: is a folder, not a program", shown(.0))]
    Folder(PathBuf),
    /// The program is a script whose interpreter does not exist.
    #[error("{}: the interpreter {} in its #! line was not found", shown(.program), shown(.interpreter))]
    #[non_exhaustive]
    MissingInterpreter {
        /// The script.
        program: PathBuf,
        /// What its first line names.
        interpreter: PathBuf,
    },
    /// The program's `#!` line ends in CR LF, so the CR is read as part of the interpreter's name.
    #[error("{}: the interpreter was not found, as the #! line ends in CR LF", shown(.0))]
    CarriageReturn(PathBuf),
    /// The program exists, but the dynamic loader that it names does not.
    #[error("{}: its loader was not found; it may be built for another system", shown(.0))]
    MissingLoader(PathBuf),
    /// The system refused to execute the program for another reason.
    #[error("{}: cannot be executed: {cause}", shown(.program))]
    #[non_exhaustive]
    Exec {
        /// The program.
        program: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The child's folder cannot be entered.
    #[error("cannot use {} as the working folder: {cause}", shown(.path))]
    #[non_exhaustive]
    Cwd {
        /// The folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The file for the child's stdin cannot be read.
    #[error("cannot read {} as stdin: {cause}", shown(.path))]
    #[non_exhaustive]
    Stdin {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// An argument, a variable or a path holds a NUL byte.
    #[error("an argument, a variable or a path holds a NUL byte")]
    Nul,
    /// A variable's name is empty or holds `=`.
    #[error("the name of an environment variable is empty or holds `=`")]
    VariableName,
    /// A pipe, a pty, a thread or a process could not be made.
    #[error("cannot set up the run: {0}")]
    Setup(io::Error),
}

impl SpawnError {
    /// The kind of failure, which decides the exit code.
    pub fn kind(&self) -> SpawnFailure {
        match self {
            Self::NotFound(_) => SpawnFailure::NotFound,
            Self::NotExecutable(_)
            | Self::Folder(_)
            | Self::MissingInterpreter { .. }
            | Self::CarriageReturn(_)
            | Self::MissingLoader(_)
            | Self::Exec { .. } => SpawnFailure::NotExecutable,
            Self::Cwd { .. }
            | Self::Stdin { .. }
            | Self::Nul
            | Self::VariableName
            | Self::Setup(_) => SpawnFailure::Setup,
        }
    }
}

impl From<io::Error> for SpawnError {
    fn from(cause: io::Error) -> Self {
        Self::Setup(cause)
    }
}

fn shown(path: &Path) -> String {
    match path.to_string_lossy() {
        name if name.is_empty() => "\"\"".to_owned(),
        name => name.replace(['\n', '\r'], " "),
    }
}
