//! The folders that the runtime has granted, each at an absolute path.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags};

/// WASI does not tell where a folder with a relative name lies, so relative names start here.
pub const WORKING_FOLDER: &str = "/(cwd)";

static PREOPENS: LazyLock<Vec<(Descriptor, PathBuf)>> = LazyLock::new(|| {
    let all = preopens::get_directories().into_iter();
    all.map(|(folder, name)| (folder, placed(name.as_ref()))).collect()
});

/// In the order in which they were granted, each with whether the runtime lets it be changed.
pub fn granted_folders() -> impl Iterator<Item = (&'static Path, bool)> {
    let is_writable = |folder: &Descriptor| {
        folder.get_flags().is_ok_and(|it| it.contains(DescriptorFlags::MUTATE_DIRECTORY))
    };
    PREOPENS.iter().map(move |(folder, path)| (&**path, is_writable(folder)))
}

/// The innermost granted folder that holds a path, and the way from there.
pub(super) fn holder_of(path: &Path) -> io::Result<(&'static Descriptor, String)> {
    let path = placed(path);
    let holders = PREOPENS.iter().filter_map(|it| Some((&it.0, path.strip_prefix(&it.1).ok()?)));
    let (folder, within) =
        holders.min_by_key(|(_, within)| within.as_os_str().len()).ok_or_else(|| {
            io::Error::new(ErrorKind::NotFound, "it is in no folder that --dir grants")
        })?;
    Ok((folder, Path::new(".").join(within).to_string_lossy().into()))
}

/// Absolute, and without `.` and `..`.
pub(super) fn placed(path: &Path) -> PathBuf {
    let mut at = PathBuf::from(WORKING_FOLDER);
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = at.pop(),
            other => at.push(other),
        }
    }
    at
}

/// The runtime's option by which the user grants a folder.
pub const GRANT_OPTION: &str = "--dir";

/// A root's path, as the user knows it.
pub fn as_granted(root: &Path) -> &Path {
    match root.strip_prefix(WORKING_FOLDER) {
        Ok(relative) if relative.as_os_str().is_empty() => ".".as_ref(),
        relative => relative.unwrap_or(root),
    }
}
