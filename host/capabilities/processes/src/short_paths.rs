//! A short path to a session's temporary folder, where that cannot be mounted at `/tmp`.
//!
//! Programs make sockets in `$TMPDIR`, and a socket's path may have only about 100 bytes. The folder's real path takes
//! most of those. Each sandbox judges where a link leads, so the link grants nothing.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use holdall_tree::{children, create_private_folder};
use rustix::process::geteuid;

use crate::view::TMP;

/// The same for as long as the folder lasts. None if `/tmp` cannot be used.
pub(crate) fn link_to(folder: &Path) -> Option<PathBuf> {
    let name = blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex();
    let link = own_folder()?.join(&name[..12]);
    let _ = symlink(folder, &link);
    (link.read_link().ok()? == folder).then_some(link)
}

/// Removes the links whose folders have gone.
pub(crate) fn sweep() {
    for link in own_folder().iter().flat_map(|it| children(it)).filter(|it| !it.exists()) {
        let _ = fs::remove_file(link);
    }
}

/// None if another user has taken its name.
fn own_folder() -> Option<PathBuf> {
    let user = geteuid().as_raw();
    let folder = Path::new(TMP).join(format!("holdall-{user}"));
    create_private_folder(&folder).ok()?;
    let about = folder.symlink_metadata().ok()?;
    (about.is_dir() && about.uid() == user && about.mode() & 0o077 == 0).then_some(folder)
}
