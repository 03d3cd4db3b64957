//! Giving a root that has moved its history back.

use std::path::{self, Path, PathBuf};

use holdall_base::{Code, Result};
use holdall_store::Query;
use holdall_tree::{expand_home, spellings};

use crate::commit::CommitLock;
use crate::journal::Journal;
use crate::keys;

impl Journal {
    /// Makes the state of the workspace that was at `earlier` that of this one's first root. It holds
    /// from the next time that either is opened.
    pub fn rejoin(&self, earlier: &Path) -> Result<()> {
        let wrong = |message: String| Err(Code::InvalidArgument.because(message));
        let (root, earlier) = (self.first_root(), real_path_once(earlier));
        let (own_key, key) =
            (keys::of_root(&self.state_dir, root), keys::of_root(&self.state_dir, &earlier));
        let folder = self.state_dir.join(Self::FOLDERS).join(&key);
        let _lock = CommitLock::acquire(self, &|| Ok(()))?;
        if !self.own_dir().ends_with(&own_key) || !root.is_absolute() {
            return wrong("only a root on a disk can have moved. Grant one first.".into());
        } else if key == own_key {
            return wrong(format!(
                "{} has that history already. Give the path that the root had before.",
                root.display()
            ));
        } else if !folder.is_dir() {
            return Err(Code::NotFound.because(format!(
                "no history is stored for {}. Give the real path that the root had, with no link in it.",
                earlier.display()
            )));
        } else if !self.changes(&Query { limit: Some(1), ..Query::default() })?.is_empty() {
            return Err(Code::Exists.because(format!(
                "{} has changes of its own, and two histories cannot be merged. To give those up, run `holdall purge` first.",
                root.display()
            )));
        }
        // Marks depend on other files, which they name by their paths.
        self.open_store(&folder, &earlier)?.forget_marks()?;
        // Whatever is put at the earlier path next must not share this history.
        keys::assign(&self.state_dir, root, &key)
            .and_then(|()| keys::assign(&self.state_dir, &earlier, &own_key))
            .map_err(|error| self.state_failed(&error))
    }
}

/// The real path that a folder had. A link to where it went may have been left in its place.
fn real_path_once(path: &Path) -> PathBuf {
    let path = path::absolute(expand_home(path)).unwrap_or_default();
    let parent = path.parent().and_then(|it| spellings(it).into_iter().next());
    parent.zip(path.file_name()).map_or_else(|| path.clone(), |(parent, name)| parent.join(name))
}
