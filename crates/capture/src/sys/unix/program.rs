//! Finding the executable, and explaining why the system refused it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use rustix::fs::{Access, access};

use crate::{Command, SpawnError};

/// Searched when `PATH` is not set.
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// The longest `#!` line that any supported kernel reads.
const HEADER_BYTES: u64 = 512;

/// The absolute path to execute, so that what is recorded is what runs.
pub(crate) fn find(command: &Command) -> Result<PathBuf, SpawnError> {
    let name = Path::new(&command.argv[0]);
    if name.as_os_str().as_bytes().contains(&0) {
        return Err(SpawnError::Nul);
    }
    let base = command.get_cwd().unwrap_or(Path::new(""));
    if name.as_os_str().as_bytes().contains(&b'/') {
        return executable(&base.join(name), name);
    }
    let overridden = command.env.iter().rfind(|(name, _)| name == "PATH");
    let search = overridden.map(|(_, value)| value.clone()).or_else(|| std::env::var_os("PATH"));
    let mut failure = SpawnError::NotFound(name.into());
    for folder in std::env::split_paths(&search.unwrap_or_else(|| DEFAULT_PATH.into())) {
        let candidate = base.join(folder).join(name);
        if !candidate.is_file() {
            continue;
        }
        // As in a shell, a later executable wins over an earlier file that is not.
        match executable(&candidate, &candidate) {
            Ok(found) => return Ok(found),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

fn executable(path: &Path, name: &Path) -> Result<PathBuf, SpawnError> {
    match fs::metadata(path) {
        Ok(file) if file.is_dir() => Err(SpawnError::Folder(name.into())),
        Ok(file) if file.is_file() && access(path, Access::EXEC_OK).is_ok() => {
            Ok(path::absolute(path)?)
        }
        Ok(_) => Err(SpawnError::NotExecutable(name.into())),
        Err(cause) => Err(match cause.raw_os_error() {
            Some(libc::ENOENT | libc::ENOTDIR) => SpawnError::NotFound(name.into()),
            _ => SpawnError::Exec { program: name.into(), cause },
        }),
    }
}

/// Whether a file that the system refused is a script with no `#!` line, which shells give to `sh`.
pub(crate) fn is_bare_script(program: &Path, cause: &io::Error) -> bool {
    cause.raw_os_error() == Some(libc::ENOEXEC)
        && header(program).is_ok_and(|header| !header.contains(&0))
}

/// Names the cause of a failed `execve`, whose "no such file" is about a file other than `program`.
pub(crate) fn explain(program: PathBuf, cause: io::Error) -> SpawnError {
    if cause.kind() != io::ErrorKind::NotFound {
        return SpawnError::Exec { program, cause };
    }
    let Ok(header) = header(&program) else { return SpawnError::Exec { program, cause } };
    let Some(line) = header.strip_prefix(b"#!") else { return SpawnError::MissingLoader(program) };
    let mut words = line.split(|byte| b" \t\n".contains(byte));
    match words.find(|word| !word.is_empty()).unwrap_or_default() {
        [.., b'\r'] => SpawnError::CarriageReturn(program),
        word => {
            SpawnError::MissingInterpreter { program, interpreter: OsStr::from_bytes(word).into() }
        }
    }
}

fn header(program: &Path) -> io::Result<Vec<u8>> {
    let mut header = Vec::new();
    File::open(program)?.take(HEADER_BYTES).read_to_end(&mut header)?;
    Ok(header)
}
