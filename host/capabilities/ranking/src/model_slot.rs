//! The host's embedding model, which is loaded when a search first needs it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use holdall_base::{Result, Stamp, locked};

use crate::Model;

type Loaded = Result<Arc<Model>>;

/// Every workspace of a host shares one.
pub struct ModelSlot {
    folder: PathBuf,
    /// The user named the folder, so it is a fault if nothing is there.
    is_expected: bool,
    /// With the folder's stamp, so that a model that is pulled later is used at once.
    loaded: Mutex<Option<(Option<Stamp>, Loaded)>>,
}

impl ModelSlot {
    pub fn new(configured: Option<PathBuf>, usual: PathBuf) -> Self {
        Self {
            is_expected: configured.is_some(),
            folder: configured.unwrap_or(usual),
            loaded: Mutex::default(),
        }
    }

    pub(crate) fn get(&self) -> Result<Option<Arc<Model>>> {
        let stamp = self.folder.metadata().ok().map(|about| Stamp::of(&about));
        if stamp.is_none() && !self.is_expected {
            return Ok(None);
        }
        let mut loaded = locked(&self.loaded);
        let known = loaded.take().filter(|it| it.0 == stamp);
        let fresh = || (stamp, Model::load(&self.folder).map(Arc::new));
        loaded.insert(known.unwrap_or_else(fresh)).1.clone().map(Some)
    }
}
