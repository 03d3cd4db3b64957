//! A granted folder, held open.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use holdall_base::{Code, Error, Result, locked};
use holdall_system::{canonicalize, stamp_at};

#[cfg(unix)]
use crate::directory::InTree;
use crate::directory::{Directory, OnDisk};
#[cfg(unix)]
use crate::fork::{FindMount, Layer, Layered};
use crate::names::expand_home;
use crate::policy::{Access, Backing, Policy, Root};
use crate::rules::Rules;

pub(crate) struct OpenRoot {
    pub(crate) path: PathBuf,
    /// The real path, and the path as it was granted.
    pub(crate) spellings: Vec<PathBuf>,
    pub(crate) access: Access,
    pub(crate) deny: Arc<Rules>,
    pub(crate) protected: Rules,
    /// Made from `protected` on first use.
    on_the_way: OnceLock<Rules>,
    /// The folder that is at the path, or why none can be used.
    dir: Mutex<Result<Arc<dyn Directory>>>,
    /// False if it was granted open, and so is that folder wherever it goes.
    follows_its_path: bool,
    /// False if its files end with this process.
    pub(crate) is_lasting: bool,
    pub(crate) is_on_disk: bool,
    /// None unless it is a fork's.
    #[cfg(unix)]
    pub(crate) layering: Option<Layering>,
}

#[cfg(unix)]
pub(crate) struct Layering {
    /// The workspace's root that the layer is over: this one, or one that holds it.
    pub(crate) over: Arc<OpenRoot>,
    pub(crate) layer: Layer,
    pub(crate) find_mount: FindMount,
    pub(crate) max_file_bytes: u64,
}

#[cfg(unix)]
impl Layering {
    /// The fork's folder at a real path, over the workspace's as it is now.
    fn open(&self, path: &Path) -> Result<Arc<dyn Directory>> {
        if self.layer.is_discarded() {
            return Err(
                Code::NotFound.because("this fork has been discarded. Ask the user for another.")
            );
        }
        self.over.follow_its_path();
        let top = Layered::top(
            self.layer.clone(),
            self.over.dir()?,
            self.find_mount,
            self.max_file_bytes,
        );
        let top: Arc<dyn Directory> =
            Arc::new(top.map_err(|error| Error::io("cannot open the fork", &error))?);
        let mut names = path.iter().skip(self.over.path.iter().count());
        names.try_fold(top, |dir, name| dir.open_folder(name)).map_err(|_| gone(path))
    }
}

impl OpenRoot {
    pub(crate) fn new(root: &Root, policy: &Policy) -> Result<Self> {
        let failed = |error| Error::io(format!("cannot grant {}", root.path.display()), &error);
        let (path, spellings) = match root.backing {
            Backing::Path => (
                canonicalize(expand_home(&root.path)).map_err(failed)?,
                crate::names::spellings(&root.path),
            ),
            _ => (root.path.clone(), vec![root.path.clone()]),
        };
        let dir: Arc<dyn Directory> = match &root.backing {
            Backing::Path => OnDisk::open(&path).map_err(failed)?,
            #[cfg(unix)]
            Backing::Open(dir) => Arc::new(OnDisk(dir.try_clone().map_err(failed)?)),
            #[cfg(unix)]
            Backing::Tree(tree) => Arc::new(InTree::top(Arc::clone(tree), &path)),
            #[cfg(not(unix))]
            Backing::Tree(_) => return Err(failed(std::io::ErrorKind::Unsupported.into())),
        };
        Ok(Self {
            path,
            is_lasting: !matches!(&root.backing, Backing::Tree(tree) if !tree.is_lasting()),
            is_on_disk: dir.descriptor().is_some(),
            dir: Mutex::new(Ok(dir)),
            follows_its_path: matches!(root.backing, Backing::Path),
            access: root.access,
            deny: Rules::new(&policy.deny, &spellings)?.into(),
            protected: Rules::new(&policy.protected, &spellings)?,
            on_the_way: OnceLock::new(),
            spellings,
            #[cfg(unix)]
            layering: None,
        })
    }

    #[cfg(unix)]
    pub(crate) fn layered(&self, layering: Layering) -> Result<Self> {
        Ok(Self {
            path: self.path.clone(),
            spellings: self.spellings.clone(),
            deny: Arc::clone(&self.deny),
            protected: Rules::of_lines(self.protected.lines.clone())?,
            on_the_way: OnceLock::new(),
            dir: Mutex::new(layering.open(&self.path)),
            layering: Some(layering),
            ..*self
        })
    }

    /// The folder behind an address, for one call.
    pub(crate) fn of_mount(path: PathBuf, dir: Arc<dyn Directory>, deny: Arc<Rules>) -> Self {
        Self {
            spellings: vec![path.clone()],
            path,
            is_lasting: true,
            is_on_disk: dir.descriptor().is_some(),
            dir: Mutex::new(Ok(dir)),
            follows_its_path: false,
            access: Access::ReadOnly,
            deny,
            protected: Rules::none(),
            #[cfg(unix)]
            layering: None,
            on_the_way: OnceLock::new(),
        }
    }

    pub(crate) fn is_layered(&self) -> bool {
        cfg_select! {
            unix => self.layering.is_some(),
            _ => false,
        }
    }

    /// Matches the folders that protected paths lie in by name.
    pub(crate) fn on_the_way(&self) -> &Rules {
        self.on_the_way.get_or_init(|| self.protected.for_folders_on_the_way())
    }

    pub(crate) fn dir(&self) -> Result<Arc<dyn Directory>> {
        locked(&self.dir).clone()
    }

    /// Takes up a folder that has been put in its place. A link there could lead anywhere, and is refused.
    pub(crate) fn follow_its_path(&self) {
        #[cfg(unix)]
        if let Some(layering) = &self.layering {
            *locked(&self.dir) = layering.open(&self.path);
            return;
        }
        if !self.follows_its_path {
            return;
        }
        let held =
            self.dir().ok().and_then(|it| it.stat(".".as_ref()).ok()).map(|it| it.stamp.identity);
        let is_held = |path: &PathBuf| stamp_at(path).is_ok_and(|it| Some(it.identity) == held);
        if !self.spellings.iter().all(is_held) {
            *locked(&self.dir) = self.reopen();
        }
    }

    fn reopen(&self) -> Result<Arc<dyn Directory>> {
        let opened = OnDisk::open(&self.path);
        let leads_here = |path: &PathBuf| canonicalize(path).is_ok_and(|it| it == self.path);
        match (opened, self.spellings.iter().find(|it| !leads_here(it))) {
            (Ok(dir), None) => Ok(dir),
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
