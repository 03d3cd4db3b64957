//! Following a path, one name at a time.
//!
//! The system never follows a link for us. Each name is opened in the folder that we hold, with
//! links refused; a link is read, and its target walked in the same way. So there is no moment
//! between a check and an open at which a swapped link could lead elsewhere. Outside the roots the
//! walk is only arithmetic on names, and tells nothing about what exists there.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use holdall_base::{Code, Error, Result, Stamp};
use holdall_system::{GRANT_OPTION, as_granted};

use crate::directory::Directory;
use crate::folder::Folder;
use crate::grants::Grants;
use crate::names::{check_spelling, expand_home};
use crate::stat::Stat;
use crate::stored_name::{Stored, StoredNames};
use crate::tree::Kind;

const MAX_LINKS: usize = 40;

/// Whether a link at the end of a path is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Yes,
    No,
}

/// Where a path leads. Nothing need be there.
pub struct Place {
    pub(crate) path: PathBuf,
    /// The deepest folder on the path that exists.
    pub(crate) directory: Arc<dyn Directory>,
    /// The names that lead from `directory` to the place. Empty if the place is a folder.
    pub(crate) names: Vec<OsString>,
    /// What is there, unless it is a folder.
    pub(crate) stat: Option<Stat>,
    /// How the path was spelt at each link on the way.
    pub(crate) spellings: Vec<PathBuf>,
}

impl Place {
    /// The real, absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that is there, if it is one.
    pub fn as_folder(&self) -> Option<Folder> {
        let folder = || Folder { path: self.path.clone(), directory: Arc::clone(&self.directory) };
        self.names.is_empty().then(folder)
    }

    /// What was there when the walk ended. None if that is nothing, or a folder.
    pub fn found(&self) -> Option<&Stat> {
        self.stat.as_ref()
    }

    /// The deepest folder on the path that exists, and the names that lead from it to the place.
    pub fn last_folder(&self) -> (&Arc<dyn Directory>, &[OsString]) {
        (&self.directory, &self.names)
    }

    /// The folder that holds it and its name there, which is `.` for a folder. None if that folder
    /// does not exist.
    pub fn in_folder(&self) -> Option<(&dyn Directory, &OsStr)> {
        match &self.names[..] {
            [] => Some((&*self.directory, OsStr::new("."))),
            [name] => Some((&*self.directory, name)),
            _ => None,
        }
    }

    /// The place of a file or a link in this folder. The caller has checked its name against the policy.
    pub fn of_entry(&self, name: &OsStr, stat: Stat) -> Self {
        let (path, directory) = (self.path.join(name), Arc::clone(&self.directory));
        Self { path, directory, names: vec![name.into()], stat: Some(stat), spellings: Vec::new() }
    }

    /// A commit's temporary file beside it, which no walk would reach. It goes by this place's path.
    pub fn scratch_file(&self, name: &OsStr) -> Option<Self> {
        let (path, directory) = (self.path.clone(), Arc::clone(&self.directory));
        let stat = Some(directory.stat(name).ok()?);
        Some(Self { path, directory, names: vec![name.into()], stat, spellings: Vec::new() })
    }
}

impl Grants {
    /// Finds where a path leads, if policy lets that be changed.
    pub fn locate_to_change(&self, path: &Path, follow: Follow) -> Result<Place> {
        let place = self.locate(path, follow)?;
        // Recovery and undo go by the absolute path.
        check_spelling(&place.path)?;
        self.check_writable(&place.path, &place.spellings).map(|()| place)
    }

    /// What a real path leads to. It applies no policy, and on a disk takes no walk. It is for
    /// deciding whether a file is worth a look, and the look goes through the walk.
    pub fn stamp_at(&self, path: &Path) -> Option<Stamp> {
        if self.is_on_disk(path) && !self.is_in_a_layer(path) {
            return holdall_system::stamp_at(path).ok();
        }
        let place = self.place_ignoring_rules(path)?;
        place.in_folder().and_then(|(folder, name)| folder.stat(name).ok()).map(|it| it.stamp)
    }

    /// Finds where a path leads. It is relative to the first root, or absolute.
    pub fn locate(&self, path: &Path, follow: Follow) -> Result<Place> {
        if let Some((mount, _, within)) = self.mount_of(path) {
            return Walk::new(self, &mount.path, mount.dir(), path).run_along(within, follow);
        }
        let Some(first) = self.roots.first() else {
            return Err(Code::OutsideGrant.because(
                "no folder has been granted. Ask the user to start Holdall with --root DIR.",
            ));
        };
        // A folder that is really named `~` comes first.
        let is_from_home =
            path.starts_with("~") && !first.dir().is_ok_and(|it| it.stat("~".as_ref()).is_ok());
        let walk = Walk::new(self, &first.path, first.dir(), path);
        if is_from_home { walk.run_along(&expand_home(path), follow) } else { walk.run(follow) }
    }

    /// Where an absolute path leads within the roots, though a deny rule may cover the way.
    pub(crate) fn place_ignoring_rules(&self, path: &Path) -> Option<Place> {
        if let Some((mount, _, within)) = self.mount_of(path).filter(|it| !it.0.is_on_disk) {
            let walk =
                Walk { obeys_rules: false, ..Walk::new(self, &mount.path, mount.dir(), path) };
            return walk.run_along(within, Follow::Yes).ok();
        }
        let first = self.roots.first()?;
        Walk { obeys_rules: false, ..Walk::new(self, &first.path, first.dir(), path) }
            .run(Follow::Yes)
            .ok()
    }

    pub(crate) fn locate_ignoring_rules(&self, path: &Path) -> Option<PathBuf> {
        self.place_ignoring_rules(path).map(|place| place.path)
    }

    /// Finds where a path leads from a folder, which it may not leave.
    pub fn locate_under(&self, folder: &Folder, path: &Path, follow: Follow) -> Result<Place> {
        let walk = Walk::new(self, &folder.path, Ok(Arc::clone(&folder.directory)), path);
        let place = walk.run(follow)?;
        if path.has_root() || !place.path.starts_with(&folder.path) {
            return Err(self.outside(path));
        }
        Ok(place)
    }

    fn outside(&self, path: &Path) -> Error {
        let roots = self.roots().map(|(root, _)| as_granted(root).to_string_lossy());
        Code::OutsideGrant.because(format!(
            "{} leads outside the granted folders ({}). Use a path inside them, or ask the user to grant more with {GRANT_OPTION}.",
            self.named(path),
            roots.collect::<Vec<_>>().join(", "),
        ))
    }
}

struct Walk<'a> {
    grants: &'a Grants,
    requested: &'a Path,
    /// The real path of where we stand.
    at: PathBuf,
    /// Handles for `at` and some folders above it. Empty outside the roots.
    dirs: Vec<Arc<dyn Directory>>,
    /// Why there is no handle, if the walk stands in a root that is gone.
    gone: Option<Error>,
    ahead: VecDeque<OsString>,
    spellings: Vec<PathBuf>,
    obeys_rules: bool,
}

impl<'a> Walk<'a> {
    fn new(
        grants: &'a Grants,
        at: &Path,
        dir: Result<Arc<dyn Directory>>,
        requested: &'a Path,
    ) -> Self {
        Self {
            grants,
            requested,
            at: at.to_owned(),
            gone: dir.as_ref().err().cloned(),
            dirs: dir.into_iter().collect(),
            obeys_rules: true,
            ahead: VecDeque::new(),
            spellings: Vec::new(),
        }
    }

    fn run(self, follow: Follow) -> Result<Place> {
        let requested = self.requested;
        self.run_along(requested, follow)
    }

    fn run_along(mut self, path: &Path, follow: Follow) -> Result<Place> {
        check_spelling(self.requested)?;
        self.divert(path);
        while let Some(name) = self.ahead.pop_front() {
            if name == ".." {
                self.climb();
            } else if name == "." {
            } else if let Some(dir) = self.dirs.last().cloned() {
                if let Some(place) = self.step(dir, name, follow)? {
                    return Ok(place);
                }
            } else {
                self.at.push(name);
                self.enter_root();
            }
        }
        match self.dirs.pop() {
            Some(dir) => Ok(self.arrive(dir, Vec::new(), None)),
            None => Err(self.gone.unwrap_or_else(|| self.grants.outside(self.requested))),
        }
    }

    /// Puts `path` in front of the names ahead. A trailing slash becomes a `.`, to demand a folder.
    fn divert(&mut self, path: &Path) {
        let bytes = path.as_os_str().as_encoded_bytes();
        if bytes.ends_with(b"/") || bytes.ends_with(b"/.") {
            self.ahead.push_front(".".into());
        }
        for component in path.components().rev() {
            if let Component::RootDir | Component::Prefix(_) = component {
                self.at = PathBuf::from(&component);
                self.dirs.clear();
                self.gone = None;
                self.enter_root();
            } else {
                self.ahead.push_front(component.as_os_str().to_owned());
            }
        }
    }

    fn climb(&mut self) {
        self.at.pop();
        self.dirs.pop();
        if self.dirs.is_empty() {
            // The folder above may lie in another root, so come down to it from the top.
            self.divert(&self.at.clone());
        }
    }

    fn enter_root(&mut self) {
        let mounts = self.grants.mounts.iter().map(|it| &it.0);
        let mut roots = self.grants.roots.iter().map(|it| &**it).chain(mounts);
        if let Some(root) = roots.find(|root| root.spellings.contains(&self.at)) {
            self.at.clone_from(&root.path);
            match root.dir() {
                Ok(dir) => self.dirs.push(dir),
                Err(error) => self.gone = Some(error),
            }
        }
    }

    /// Goes through one entry of `dir`, or ends at it.
    fn step(
        &mut self,
        dir: Arc<dyn Directory>,
        name: OsString,
        follow: Follow,
    ) -> Result<Option<Place>> {
        let is_last = self.ahead.is_empty();
        let (name, found) = look_up(&*dir, name);
        let is_folder = found.as_ref().map_or(!is_last, |it| it.kind == Kind::Folder);
        if self.obeys_rules && self.grants.denies_entry(&self.at, &name, is_folder) {
            return Err(self.denied());
        }
        match found {
            Ok(found) if found.kind == Kind::Folder => {
                let opened = dir.open_folder(&name).map_err(|error| self.failed(&error))?;
                self.at.push(name);
                self.dirs.push(opened);
                Ok(None)
            }
            Ok(found) if found.kind == Kind::Link && (!is_last || follow == Follow::Yes) => {
                self.follow_link(&*dir, &name).map(|()| None)
            }
            Ok(found) if is_last => {
                self.at.push(&name);
                Ok(Some(self.arrive(dir, vec![name], Some(found))))
            }
            Ok(_) => Err(Code::NotFound
                .because(format!(
                    "{} is a file, so {} leads nowhere. Check the path.",
                    self.grants.shown(&self.at.join(name)),
                    self.grants.named(self.requested),
                ))
                .of_kind(ErrorKind::NotADirectory)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.end_missing(dir, name).map(Some)
            }
            Err(error) => Err(self.failed(&error)),
        }
    }

    fn follow_link(&mut self, dir: &dyn Directory, name: &OsStr) -> Result<()> {
        if self.spellings.len() == MAX_LINKS {
            return Err(Code::NotFound.because(format!(
                "{} goes through more than {MAX_LINKS} links, probably in a loop. Use the real path.",
                self.grants.named(self.requested)
            )));
        }
        let mut spelling = self.at.join(name);
        let rest = self.ahead.iter().take_while(|name| *name != "..");
        spelling.extend(rest.filter(|name| *name != "."));
        if self.obeys_rules && self.grants.denies(&spelling, false) {
            return Err(self.denied());
        }
        self.spellings.push(spelling);
        let target = dir.read_link(name).map_err(|error| self.failed(&error))?;
        self.divert(&target);
        Ok(())
    }

    fn end_missing(&mut self, dir: Arc<dyn Directory>, name: OsString) -> Result<Place> {
        self.at.push(&name);
        let mut names = vec![name];
        while let Some(name) = self.ahead.pop_front() {
            let is_last = self.ahead.is_empty();
            if name == ".." || name == "." && is_last {
                return Err(Code::NotFound.because(format!(
                    "there is no folder {}. Check the path.",
                    self.grants.shown(&self.at)
                )));
            } else if name != "." {
                if self.obeys_rules && self.grants.denies_entry(&self.at, &name, !is_last) {
                    return Err(self.denied());
                }
                self.at.push(&name);
                names.push(name);
            }
        }
        Ok(self.arrive(dir, names, None))
    }

    fn arrive(
        &mut self,
        dir: Arc<dyn Directory>,
        names: Vec<OsString>,
        stat: Option<Stat>,
    ) -> Place {
        Place {
            path: std::mem::take(&mut self.at),
            directory: dir,
            names,
            stat,
            spellings: std::mem::take(&mut self.spellings),
        }
    }

    fn denied(&self) -> Error {
        Code::Denied.because(format!(
            "{} is off limits by the user's rules. Work without it, or ask the user.",
            self.grants.named(self.requested)
        ))
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::io(self.grants.named(self.requested), error)
    }
}

/// Gives the stored name too. Results show a name that is not UTF-8 with U+FFFD in it, so that spelling must lead back to it.
fn look_up(dir: &dyn Directory, name: OsString) -> (OsString, io::Result<Stat>) {
    let found = dir.stat(&name);
    if let Ok(stat) = &found {
        return match StoredNames::default().look_up(dir, &name, stat) {
            Stored::AsSpelt => (name, found),
            Stored::As(stored) => {
                // A FUSE file system may give each spelling an inode of its own.
                let found = dir.stat(&stored);
                (stored, found)
            }
            Stored::NoLonger => (name, Err(ErrorKind::NotFound.into())),
        };
    } else if name.to_str().is_some_and(|name| name.contains('\u{FFFD}')) {
        let names = dir.list().into_iter().flatten().map(|entry| entry.name);
        let mut alike = names.filter(|real| name == *real.to_string_lossy());
        if let (Some(real), None) = (alike.next(), alike.next()) {
            let found = dir.stat(&real);
            return (real, found);
        }
    }
    (name, found)
}
