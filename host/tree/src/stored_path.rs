//! The spelling that a disk has for a whole path, if it ignores case or the Unicode form of names.

use std::path::{Path, PathBuf};

use holdall_system::is_present;
use holdall_text::folded;

use crate::grants::Grants;
use crate::resolve::{Follow, Place};
use crate::stored_name::{has_met_a_disk_that_ignores_case, other_spellings};

impl Place {
    /// Whether a real path names this place, in any spelling, and no link lay on the way.
    pub fn is_named_by(&self, path: &Path) -> bool {
        self.spellings.is_empty()
            && folded(&self.path.to_string_lossy()) == folded(&path.to_string_lossy())
    }
}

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
        // This is asked at each change that a command makes, and a walk takes four times as many system calls.
        let mut in_the_root = path.ancestors().take_while(|it| *it != root.path);
        if !has_met_a_disk_that_ignores_case() && !in_the_root.any(is_present_under_another_name) {
            return None;
        }
        self.locate(path, Follow::No).ok().filter(|it| it.is_named_by(path))
    }
}

fn is_present_under_another_name(path: &Path) -> bool {
    let others = path.file_name().map(other_spellings).unwrap_or_default();
    others.iter().any(|it| is_present(&path.with_file_name(it)))
}
