//! A folder of a fork: its layer's entries, over those of the root.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use holdall_system::create_private_folder;
use rustix::io::Errno;

use super::layer::{FindMount, Layer};
use super::whiteout::{is_opaque, is_whiteout};
use crate::directory::{Directory, Entry, OnDisk};
use crate::stat::Stat;
use crate::tree::Kind;

#[derive(Clone)]
pub(crate) struct Layered(pub(super) Arc<Sides>);

pub(super) struct Sides {
    pub(super) shared: Arc<Shared>,
    /// From the root.
    pub(super) path: PathBuf,
    pub(super) parent: Option<Layered>,
    /// None if the root has no such folder, or the layer hides it.
    pub(super) lower: Option<Arc<dyn Directory>>,
    /// It may come to be at any time.
    upper: OnceLock<Arc<dyn Directory>>,
}

/// What all folders of a layer have in common.
pub(super) struct Shared {
    pub(super) layer: Layer,
    pub(super) find_mount: FindMount,
    pub(super) max_file_bytes: u64,
}

impl Layered {
    pub(crate) fn top(
        layer: Layer,
        root: Arc<dyn Directory>,
        find_mount: FindMount,
        max_file_bytes: u64,
    ) -> io::Result<Self> {
        let upper = OnDisk::open(&layer.upper()).or_else(|_| {
            create_private_folder(&layer.upper())?;
            OnDisk::open(&layer.folder())?
                .set_folder_mode("upper".as_ref(), root.stat(".".as_ref())?.mode | 0o700)?;
            OnDisk::open(&layer.upper())
        })?;
        let shared = Arc::new(Shared { layer, find_mount, max_file_bytes });
        Ok(Self(Arc::new(Sides {
            shared,
            path: PathBuf::new(),
            parent: None,
            lower: Some(root),
            upper: upper.into(),
        })))
    }

    pub(super) fn upper(&self) -> Option<&Arc<dyn Directory>> {
        let Sides { upper, parent, path, .. } = &*self.0;
        upper.get().or_else(|| {
            let opened = parent.as_ref()?.upper()?.open_folder(path.file_name()?).ok()?;
            Some(upper.get_or_init(|| opened))
        })
    }

    /// The layer's own entry, which may be a whiteout.
    pub(super) fn in_upper(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        match self.upper().map(|it| it.stat(name)) {
            Some(Err(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => found.transpose(),
        }
    }

    pub(super) fn in_lower(&self, name: &OsStr) -> Option<Stat> {
        self.0.lower.as_ref()?.stat(name).ok()
    }

    /// The side that has an entry.
    pub(super) fn side_of(&self, name: &OsStr) -> io::Result<&Arc<dyn Directory>> {
        let side = match self.in_upper(name)? {
            Some(stat) => self.upper().filter(|_| !is_whiteout(stat.kind)),
            None => self.0.lower.as_ref(),
        };
        side.ok_or(Errno::NOENT.into())
    }

    pub(super) fn child(&self, name: &OsStr) -> io::Result<Self> {
        let side = self.side_of(name)?;
        let opened = side.open_folder(name)?;
        let (upper, lower) = match &self.0.lower {
            Some(lower) if Arc::ptr_eq(lower, side) => (OnceLock::new(), Some(opened)),
            lower => {
                let lower = lower
                    .as_ref()
                    .and_then(|it| it.open_folder(name).ok())
                    .filter(|_| !is_opaque(&*opened));
                (opened.into(), lower)
            }
        };
        let (shared, path) = (Arc::clone(&self.0.shared), self.0.path.join(name));
        Ok(Self(Arc::new(Sides { shared, path, parent: Some(self.clone()), lower, upper })))
    }

    pub(super) fn stat_of(&self, name: &OsStr) -> io::Result<Stat> {
        if name != "." {
            let stat = self.side_of(name)?.stat(name)?;
            return if stat.kind == Kind::Folder {
                self.child(name)?.stat_of(".".as_ref())
            } else {
                Ok(stat)
            };
        }
        match (self.in_upper(name)?, self.in_lower(name)) {
            // Its times must move when the entries of either side change.
            (Some(mut upper), Some(lower)) => {
                upper.modified = upper.modified.max(lower.modified);
                upper.stamp.changed = upper.stamp.changed.max(lower.stamp.changed);
                Ok(upper)
            }
            (upper, lower) => upper.or(lower).ok_or(Errno::NOENT.into()),
        }
    }

    pub(super) fn entries(&self) -> io::Result<Vec<Entry>> {
        let list = |side: Option<&Arc<dyn Directory>>| side.map_or(Ok(Vec::new()), |it| it.list());
        let (ours, mut all) = (list(self.upper())?, list(self.0.lower.as_ref())?);
        let taken: HashSet<_> = ours.iter().map(Entry::name).collect();
        all.retain(|it| !taken.contains(it.name()));
        all.extend(ours.into_iter().filter(|it| !is_whiteout(it.kind)));
        Ok(all)
    }

    /// The real path of an entry.
    pub(super) fn path_of(&self, name: &OsStr) -> PathBuf {
        self.0.shared.layer.root().join(&self.0.path).join(name)
    }
}
