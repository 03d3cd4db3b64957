//! Finding the paths at which a fork may differ from its workspace. It costs as much as the fork has changed.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::layer::Layer;
use super::whiteout::is_opaque;
use crate::directory::{Directory, Entry, OnDisk};
use crate::names::is_scratch_name;

type Side = Option<Arc<dyn Directory>>;

impl Layer {
    /// The real paths of the layer's entries, and of all in the `root` that they hide. `is_wanted` is asked of
    /// each, with whether it is a folder on either side, and can leave it out with all that is in it.
    pub fn changed_paths(
        &self,
        root: Arc<dyn Directory>,
        mut is_wanted: impl FnMut(&Path, bool) -> bool,
    ) -> io::Result<BTreeSet<PathBuf>> {
        let mut found = BTreeSet::new();
        // The folder that holds each pending path is open, so no more are open than the tree is deep.
        let mut pending = Vec::new();
        add_entries(
            &mut pending,
            self.root(),
            [Some(OnDisk::open(&self.upper())?), Some(root)],
            false,
        )?;
        while let Some((path, sides, is_hidden)) = pending.pop() {
            let name = path.file_name().unwrap_or_default();
            let [upper, lower] = sides.map(|it| it?.open_folder(name).ok());
            if !is_scratch_name(name) && is_wanted(&path, upper.is_some() || lower.is_some()) {
                let hides = is_hidden || upper.as_deref().is_none_or(is_opaque);
                add_entries(&mut pending, &path, [upper, lower], hides)?;
                found.insert(path);
            }
        }
        Ok(found)
    }
}

fn add_entries(
    pending: &mut Vec<(PathBuf, [Side; 2], bool)>,
    path: &Path,
    sides: [Side; 2],
    hides: bool,
) -> io::Result<()> {
    let mut names = BTreeSet::new();
    for side in sides.iter().take(if hides { 2 } else { 1 }).flatten() {
        names.extend(side.list()?.into_iter().map(|Entry { name, .. }| name));
    }
    pending.extend(names.into_iter().map(|name| (path.join(name), sides.clone(), hides)));
    Ok(())
}
