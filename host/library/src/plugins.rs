//! A host's plugins, which may change while it runs.

use std::sync::{Mutex, OnceLock};

use holdall_base::locked;
use holdall_engine::Family;

use crate::Plugin;

/// Gives all the plugins anew, or None if they have not changed.
type Source = Box<dyn FnMut() -> Option<Vec<Plugin>> + Send>;

pub(crate) struct Plugins {
    first: Edition,
    source: Mutex<Option<Source>>,
}

/// The host lends out its tools for as long as it lives, so an edition is never dropped, only succeeded.
pub(crate) struct Edition {
    pub(crate) number: u64,
    pub(crate) families: Vec<Family>,
    next: OnceLock<Box<Self>>,
}

impl Plugins {
    pub(crate) fn new(families: Vec<Family>) -> Self {
        Self {
            first: Edition { number: 0, families, next: OnceLock::new() },
            source: Mutex::default(),
        }
    }

    pub(crate) fn follow(&self, source: Source) {
        *locked(&self.source) = Some(source);
    }

    /// Asks the source first.
    pub(crate) fn current(&self) -> &Edition {
        let (mut source, mut latest) = (locked(&self.source), &self.first);
        while let Some(next) = latest.next.get() {
            latest = next;
        }
        match source.as_mut().and_then(|it| it()) {
            Some(plugins) => {
                let families = plugins.into_iter().map(Family::new).collect();
                latest.next.get_or_init(|| {
                    Edition { number: latest.number + 1, families, next: OnceLock::new() }.into()
                })
            }
            None => latest,
        }
    }
}
