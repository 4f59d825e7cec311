//! Lets a hook know that a line ran under the wrapper, and so that the markers in its output are ours.
//!
//! A sandbox forbids the store, so there the receipt goes to a temporary folder. That is as good
//! against text that imitates us, which is all that a receipt is for.

use std::path::{Path, PathBuf};

use ttyward::store::{Settings, private_folder_in};
use ttyward_host::folders;

pub(super) fn leave(line: &str, store: Option<&Settings>, temporary: &Path) {
    let text = text_for(line);
    if !store.is_some_and(|store| store.vouch_for(&text)) {
        _ = private_folder_in(temporary).map(|folder| Settings::at(folder).vouch_for(&text));
    }
}

pub(crate) fn ran_under_wrapper(line: &str, store: Option<&Settings>) -> bool {
    let temporary = temporary_folders().filter(|folder| folder.is_dir());
    let mut others =
        temporary.filter_map(|folder| private_folder_in(&folder).ok().map(Settings::at));
    let text = text_for(line);
    store.is_some_and(|store| store.vouches_for(&text)) || others.any(|it| it.vouches_for(&text))
}

/// Ours, and those that Claude Code gives its sandbox.
fn temporary_folders() -> impl Iterator<Item = PathBuf> {
    let of_claude = format!("claude-{}", rustix::process::geteuid().as_raw());
    let above =
        [folders::named_by("CLAUDE_CODE_TMPDIR"), Some(std::env::temp_dir()), Some("/tmp".into())];
    [std::env::temp_dir()]
        .into_iter()
        .chain(above.into_iter().flatten().map(move |it| it.join(&of_claude)))
}

fn text_for(line: &str) -> String {
    format!("the wrapper ran: {}", line.trim())
}
