//! The spelling that a disk has for a whole path, if it ignores case or the Unicode form of names.

use std::path::{Path, PathBuf};

use crate::grants::Grants;
use crate::resolve::{Follow, Place};
use crate::rules::folded;
use crate::stored_name::may_be_stored_otherwise;

impl Grants {
    /// A real path in a root, as the disk spells it. None if that is how it is spelt.
    pub fn stored_path(&self, path: &Path) -> Option<PathBuf> {
        Some(self.place_as_stored(path)?.path).filter(|it| it != path)
    }

    /// For a real path at which the system finds something: whether the disk has it under that very spelling.
    pub fn is_stored_as_spelt(&self, path: &Path) -> bool {
        self.place_as_stored(path)
            .is_none_or(|it| it.path == path && (it.stat.is_some() || it.names.is_empty()))
    }

    /// None if the disk can spell it in no other way.
    fn place_as_stored(&self, path: &Path) -> Option<Place> {
        let (root, _) = self.holders(path).next().filter(|(root, _)| !root.is_layered())?;
        let top = root.dir().ok()?.stat(".".as_ref()).ok()?;
        let text = path.to_str().filter(|it| may_be_stored_otherwise(it, &top))?;
        self.locate(path, Follow::No)
            .ok()
            .filter(|it| folded(&it.path.to_string_lossy()) == folded(text))
    }
}
