//! Tells a program that a runner such as `npx` or `uvx` fetched for one use.

use std::path::Path;

use ttyward_host::folders;

/// Whether `program`, or the file that it links to, lies in a cache that may be emptied.
pub fn is_in_cache(program: &Path) -> bool {
    let caches = [
        folders::named_by("XDG_CACHE_HOME"),
        folders::named_by("UV_CACHE_DIR"),
        folders::in_home(".cache"),
        folders::in_home("Library/Caches"),
    ];
    let caches = Vec::from_iter(caches.iter().flatten().flat_map(|cache| cache.canonicalize()));
    program.canonicalize().is_ok_and(|real| {
        caches.iter().any(|cache| real.starts_with(cache))
            || real.iter().filter_map(|name| name.to_str()).any(is_runners_folder)
    })
}

/// These runners keep their downloads outside the user's cache folder, or can be told to.
fn is_runners_folder(name: &str) -> bool {
    ["_npx", "archive-v0"].contains(&name) || name.starts_with("bunx-")
}
