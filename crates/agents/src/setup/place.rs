//! Where one client is set up, for the user or for one project.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use ttyward_host::folders;

use crate::Client;

/// The notes beside the scripts: the binary that they run, the store that the client last used, and
/// why output last got past the wrapper.
pub(crate) const PROGRAM: &str = "program";
pub(crate) const STORE: &str = "store";
pub(crate) const MISSED: &str = "missed";

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) client: Client,
    pub(crate) project: Option<PathBuf>,
    /// The client's folder of settings.
    pub(crate) folder: PathBuf,
    /// Our folder of scripts. It is never in the project, where a sandboxed command could write.
    pub(crate) scripts: PathBuf,
}

impl Place {
    /// `None` means that there is no home folder.
    pub(crate) fn new(client: Client, project: Option<&Path>) -> Option<Self> {
        let dialect = client.dialect();
        let (folder, scope) = match project {
            Some(project) => (
                project.join(dialect.project_folder),
                sha256(project.as_os_str().as_encoded_bytes())[..12].to_owned(),
            ),
            None => ((dialect.user_folder)()?, "user".to_owned()),
        };
        let scripts = all_scripts()?.join(dialect.name).join(scope);
        Some(Self { client, project: project.map(Path::to_owned), folder, scripts })
    }

    /// The places that are set up for a client that works in `folder`, the nearest first.
    pub(crate) fn in_force(client: Client, folder: &Path) -> impl Iterator<Item = Self> {
        let projects = folder.ancestors().map(Some).chain([None]);
        projects.filter_map(move |it| Self::new(client, it)).filter(|it| it.scripts.is_dir())
    }

    pub(crate) fn note(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.scripts.join(name)).ok()
    }

    /// Leaves a note for `doctor`. In a sandbox it is lost.
    pub(crate) fn leave_note(&self, name: &str, text: &str) {
        if self.note(name).as_deref() != Some(text) {
            _ = fs::write(self.scripts.join(name), text);
        }
    }
}

/// Whether a setting names one of our scripts.
pub(crate) fn names_our_script(value: &str) -> bool {
    value.contains("/ttyward/shell/")
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Whether any client is set up, for the user or for the project in the current folder.
pub fn is_any_set_up() -> bool {
    let folder = std::env::current_dir().unwrap_or_default();
    // Each command asks, so the usual answer takes one look.
    all_scripts().is_some_and(|scripts| scripts.is_dir())
        && Client::ALL.iter().any(|&client| Place::in_force(client, &folder).next().is_some())
}

fn all_scripts() -> Option<PathBuf> {
    Some(folders::data()?.join("shell"))
}
