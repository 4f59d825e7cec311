//! The private folder that has a socket for each job.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::messages::Ending;

/// The longest path that every system takes for a socket.
const LONGEST_PATH: usize = 100;
const ENDINGS_LAST: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug)]
pub(super) struct Folder {
    path: PathBuf,
    open: File,
}

impl Folder {
    pub(super) fn under(store: &Path) -> io::Result<Self> {
        let path = store.join("jobs");
        DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
        let open = File::open(&path)?;
        // This also fails for a folder that is another user's.
        open.set_permissions(Permissions::from_mode(0o700))?;
        Ok(Self { path, open })
    }

    /// Keeps other processes from starting or sweeping, until the file is dropped.
    pub(super) fn lock(&self) -> io::Result<File> {
        let folder = File::open(&self.path)?;
        folder.lock().map(|()| folder)
    }

    /// Only under the lock, or a sweep could take a socket that does not listen yet for a dead one.
    pub(super) fn listen(&self, id: &str) -> io::Result<UnixListener> {
        UnixListener::bind(self.socket(id))
    }

    /// `None` means that no host listens.
    pub(super) fn connect(&self, id: &str) -> io::Result<Option<UnixStream>> {
        if id.is_empty() || id.len() > 32 || !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Ok(None);
        }
        match UnixStream::connect(self.socket(id)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
                self.live_sockets().map(|_| None)
            }
            connected => connected.map(Some),
        }
    }

    pub(super) fn live_sockets(&self) -> io::Result<Vec<UnixStream>> {
        self.sweep(&self.lock()?)
    }

    /// Connects to each job, and removes what hosts that were killed have left.
    pub(super) fn sweep(&self, _lock: &File) -> io::Result<Vec<UnixStream>> {
        let mut live = Vec::new();
        for entry in self.path.read_dir()?.flatten() {
            let is_dead = match entry.file_name().to_str().and_then(|it| it.strip_suffix(".socket"))
            {
                Some(id) => {
                    let connected = UnixStream::connect(self.socket(id)).map(|it| live.push(it));
                    connected.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
                }
                None => {
                    let changed = entry.metadata().and_then(|found| found.modified());
                    changed.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > ENDINGS_LAST))
                }
            };
            if is_dead {
                _ = fs::remove_file(entry.path());
            }
        }
        Ok(live)
    }

    pub(super) fn remove_socket(&self, id: &str) {
        _ = fs::remove_file(self.socket(id));
    }

    pub(super) fn leave_ending(&self, id: &str, ending: &Ending) {
        _ = File::create(self.ending(id)).and_then(|file| super::messages::send(file, ending));
    }

    pub(super) fn read_ending(&self, id: &str) -> Option<Ending> {
        serde_json::from_slice(&fs::read(self.ending(id)).ok()?).ok()
    }

    fn ending(&self, id: &str) -> PathBuf {
        self.path.join(format!("{id}.json"))
    }

    /// On Linux, a folder whose path is too long for a socket is reached through its descriptor.
    fn socket(&self, id: &str) -> PathBuf {
        let path = self.path.join(format!("{id}.socket"));
        if path.as_os_str().len() <= LONGEST_PATH || !cfg!(target_os = "linux") {
            return path;
        }
        format!("/proc/self/fd/{}/{id}.socket", self.open.as_raw_fd()).into()
    }
}
