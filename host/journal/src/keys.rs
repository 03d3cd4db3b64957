//! Which folder of the state belongs to a root.
//!
//! A workspace's key is a hash of its first root's path. A root that has moved has a link, named by
//! that hash, to the key that it had before.

use std::path::{Path, PathBuf};

/// In the state folder. The number is the version of its layout.
pub(crate) const LINKS: &str = "roots-1";

pub(crate) fn of_root(state_dir: &Path, root: &Path) -> PathBuf {
    holdall_system::read_link(state_dir.join(LINKS).join(hash(root))).unwrap_or_else(|_| hash(root))
}

/// A tree's path is only a name, which a folder on the disk may have too.
pub(crate) fn of_tree(name: &Path) -> PathBuf {
    hash(&Path::new("tree").join(name.strip_prefix("/").unwrap_or(name)))
}

#[cfg(unix)]
pub(crate) fn assign(state_dir: &Path, root: &Path, key: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::symlink;

    let folder = state_dir.join(LINKS);
    holdall_system::create_private_folder(&folder)?;
    let link = tempfile::Builder::new().make_in(&folder, |path| symlink(key, path))?;
    link.persist(folder.join(hash(root)))?;
    std::fs::File::open(folder)?.sync_all()
}

fn hash(root: &Path) -> PathBuf {
    blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex()[..32].into()
}
