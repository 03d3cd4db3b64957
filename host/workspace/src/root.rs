//! A granted folder, held open.

use std::fs;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, MetadataExt as _};

use crate::rules::Rules;
use crate::{Access, Code, Error, Policy, Result, Root, expand_home, locked, spellings};

pub(crate) struct OpenRoot {
    pub(crate) path: PathBuf,
    /// The real path, and the path as it was granted.
    pub(crate) spellings: Vec<PathBuf>,
    pub(crate) access: Access,
    pub(crate) deny: Arc<Rules>,
    pub(crate) protected: Rules,
    /// The folder that is at the path, or why none can be used.
    dir: Mutex<Result<Arc<Dir>>>,
    /// False if it was granted open, and so is that folder wherever it goes.
    follows_its_path: bool,
}

impl OpenRoot {
    pub(crate) fn new(root: &Root, policy: &Policy) -> Result<Self> {
        let failed = |error| Error::io(format!("cannot grant {}", root.path.display()), &error);
        let (path, dir, spellings) = match &root.handle {
            Some(dir) => (root.path.clone(), Arc::clone(dir), vec![root.path.clone()]),
            None => {
                let given = expand_home(&root.path);
                let path = fs::canonicalize(&given).map_err(failed)?;
                let dir = Dir::open_ambient_dir(&path, ambient_authority()).map_err(failed)?;
                (path, dir.into(), spellings(&given))
            }
        };
        Ok(Self {
            path,
            dir: Mutex::new(Ok(dir)),
            follows_its_path: root.handle.is_none(),
            access: root.access,
            deny: Rules::new(&policy.deny, &spellings)?.into(),
            protected: Rules::new(&policy.protected, &spellings)?,
            spellings,
        })
    }

    /// The folder behind an address, for one call.
    pub(crate) fn of_mount(path: PathBuf, dir: Arc<Dir>, deny: Arc<Rules>) -> Self {
        Self {
            spellings: vec![path.clone()],
            path,
            dir: Mutex::new(Ok(dir)),
            follows_its_path: false,
            access: Access::ReadOnly,
            deny,
            protected: Rules::none(),
        }
    }

    pub(crate) fn dir(&self) -> Result<Arc<Dir>> {
        locked(&self.dir).clone()
    }

    /// Takes up a folder that has been put in its place. A link there could lead anywhere, and is refused.
    pub(crate) fn follow_its_path(&self) {
        if !self.follows_its_path {
            return;
        }
        let held =
            self.dir().ok().and_then(|it| it.dir_metadata().ok()).map(|it| (it.dev(), it.ino()));
        let is_held =
            |path: &PathBuf| fs::metadata(path).is_ok_and(|it| Some((it.dev(), it.ino())) == held);
        if !self.spellings.iter().all(is_held) {
            *locked(&self.dir) = self.reopen();
        }
    }

    fn reopen(&self) -> Result<Arc<Dir>> {
        let opened = Dir::open_ambient_dir(&self.path, ambient_authority());
        let leads_here = |path: &PathBuf| path.canonicalize().is_ok_and(|it| it == self.path);
        match (opened, self.spellings.iter().find(|it| !leads_here(it))) {
            (Ok(dir), None) => Ok(dir.into()),
            (_, astray) => Err(gone(astray.unwrap_or(&self.path))),
        }
    }
}

fn gone(root: &Path) -> Error {
    Code::NotFound.because(format!(
        "the granted folder {} is gone, or now leads elsewhere. Ask the user to put it back, or to restart Holdall.",
        root.display()
    ))
}
