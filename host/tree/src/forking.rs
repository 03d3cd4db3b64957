//! The grants of a fork: the same roots and rules, with a layer over what could change.

use std::path::Path;
use std::sync::Arc;

use holdall_base::Result;

use crate::fork::{FindMount, Layer};
use crate::grants::Grants;
use crate::policy::Access;
use crate::root::{Layering, OpenRoot};

impl Grants {
    /// `fork` is the real path of the fork's own folder.
    pub fn forked(&self, fork: &Path, find_mount: FindMount) -> Result<Self> {
        let is_first = |root: &OpenRoot| root.path == self.roots[0].path;
        let fork_root = |root: &Arc<OpenRoot>| {
            let holders = self.roots.iter().filter(|it| root.path.starts_with(&it.path));
            let over = holders
                .filter(|it| it.access == Access::ReadWrite || is_first(it))
                .min_by_key(|it| &it.path);
            over.map_or(Ok(Arc::clone(root)), |over| {
                let layer = Layer::new(fork, &over.path, is_first(over));
                let layering = Layering {
                    over: Arc::clone(over),
                    layer,
                    find_mount,
                    max_file_bytes: self.max_file_bytes,
                };
                root.layered(layering).map(Arc::new)
            })
        };
        Ok(Self { roots: self.roots.iter().map(fork_root).collect::<Result<_>>()?, ..self.clone() })
    }

    /// None unless these are a fork's.
    pub fn layers(&self) -> Vec<&Layer> {
        let mut all: Vec<_> =
            self.roots.iter().filter_map(|it| Some(&it.layering.as_ref()?.layer)).collect();
        all.sort_by_key(|it| it.root());
        all.dedup();
        all
    }

    pub fn layer_of(&self, path: &Path) -> Option<&Layer> {
        let mut layers = self.roots.iter().filter_map(|it| Some(&it.layering.as_ref()?.layer));
        layers.find(|it| path.starts_with(it.root()))
    }
}
