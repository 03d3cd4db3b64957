//! The roots, opened, and the rules that hold inside them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use holdall_base::{Code, Error, Result};

use crate::mount::Mount;
use crate::names::{is_scratch_name, spellings};
use crate::policy::{Access, Policy, Root};
use crate::root::OpenRoot;

/// A policy in force. Paths given to its methods are real and absolute, unless they say otherwise.
#[derive(Clone)]
pub struct Grants {
    pub(crate) roots: Vec<Arc<OpenRoot>>,
    pub(crate) mounts: Vec<Arc<(OpenRoot, Mount)>>,
    pub(crate) private: Vec<PathBuf>,
    /// Those of them that lie in a root, and what a mount hides.
    pub(crate) private_in_roots: Vec<PathBuf>,
    /// As the user wrote them, for the folders behind addresses.
    pub(crate) deny_patterns: Arc<[String]>,
    pub(crate) plan: Arc<AtomicBool>,
    pub(crate) max_file_bytes: u64,
}

impl Grants {
    pub fn open(policy: &Policy) -> Result<Self> {
        let roots = policy.roots.iter().map(|root| OpenRoot::new(root, policy).map(Arc::new));
        let roots = roots.collect::<Result<Vec<_>>>()?;
        policy
            .roots
            .iter()
            .zip(&roots)
            .try_for_each(|(root, open)| check_apart(root, open, &roots))?;
        let private = policy.private.iter().flat_map(|path| spellings(path));
        let on_disk = || roots.iter().filter(|root| root.is_on_disk);
        let is_in_a_root = |path: &PathBuf| on_disk().any(|root| path.starts_with(&root.path));
        let holds_a_root = |path: &PathBuf| on_disk().any(|root| root.path.starts_with(path));
        let private: Vec<_> = private.filter(|path| !holds_a_root(path)).collect();
        let grants = Self {
            private_in_roots: private.iter().filter(|path| is_in_a_root(path)).cloned().collect(),
            private,
            roots,
            mounts: Vec::new(),
            deny_patterns: policy.deny.clone().into(),
            plan: Arc::new(policy.plan.into()),
            max_file_bytes: policy.max_file_bytes,
        };
        // A walk checks each name below a root, and relies on the root itself being allowed.
        if let Some((root, _)) = grants.roots().find(|(root, _)| grants.denies(root, true)) {
            return Err(Code::InvalidArgument.because(format!(
                "{} is both granted and denied. Drop the root or the deny rule.",
                root.display()
            )));
        }
        Ok(grants)
    }

    /// Looks whether each root is still at its path. Every call starts with this.
    pub fn follow_roots(&self) {
        self.roots.iter().for_each(|root| root.follow_its_path());
    }

    pub fn is_in_a_root(&self, path: &Path) -> bool {
        self.holders(path).any(|(holder, _)| self.roots.iter().any(|root| root.path == holder.path))
    }

    /// Whether a real path is hidden: by a deny rule, or as the host's own.
    pub fn hides(&self, path: &Path) -> bool {
        let is_private = || self.private_in_roots.iter().any(|it| path.starts_with(it));
        self.denies(path, false) || self.mount_of(path).is_none() && is_private()
    }

    pub fn roots(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.roots.iter().map(|root| (&*root.path, root.access))
    }

    /// The roots that a program could be given.
    pub fn roots_on_disk(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.roots.iter().filter(|root| root.is_on_disk).map(|root| (&*root.path, root.access))
    }

    /// False if a path lies in a [`Tree`](crate::tree::Tree), and so means nothing to the system.
    pub fn is_on_disk(&self, path: &Path) -> bool {
        let mut roots = self.roots.iter();
        self.mount_of(path).map_or_else(
            || roots.all(|root| root.is_on_disk || !path.starts_with(&root.path)),
            |(mount, ..)| mount.is_on_disk,
        )
    }

    /// Whether a change to a path goes to a fork's layer.
    pub fn is_in_a_layer(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| root.is_layered() && path.starts_with(&root.path))
    }

    /// False if all the roots end with this process.
    pub fn is_lasting(&self) -> bool {
        self.roots.is_empty() || self.roots.iter().any(|root| root.is_lasting)
    }

    /// Each root on a disk with this access, both as it was granted and by its real path.
    pub fn root_spellings(&self, access: Access) -> impl Iterator<Item = &Path> {
        let roots = self.roots.iter().filter(move |root| root.is_on_disk && root.access == access);
        roots.flat_map(|root| root.spellings.iter().map(PathBuf::as_path))
    }

    /// The host's own files and folders, inside the roots or not.
    pub fn private(&self) -> &[PathBuf] {
        &self.private
    }

    pub fn has_deny_rules(&self) -> bool {
        let mounts = self.mounts.iter().map(|it| &it.0);
        self.roots.iter().map(|it| &**it).chain(mounts).any(|root| !root.deny.is_empty())
    }

    /// Whether a file is protected, itself or by a folder above it.
    pub(crate) fn protects(&self, path: &Path) -> bool {
        self.holders(path).any(|(root, relative)| root.protected.covers(relative, false))
    }

    /// Whether a rule protects this very path.
    pub(crate) fn protects_entry(&self, path: &Path, is_folder: bool) -> bool {
        self.holders(path).any(|(root, relative)| root.protected.matches(relative, is_folder))
    }

    pub fn is_in_plan_mode(&self) -> bool {
        self.plan.load(Relaxed)
    }

    /// It holds for every copy of these grants.
    pub fn set_plan_mode(&self, is_on: bool) {
        self.plan.store(is_on, Relaxed);
    }

    /// Whether anything in a root can be changed.
    pub fn allows_changes(&self) -> bool {
        !self.is_in_plan_mode() && self.roots().any(|(_, access)| access == Access::ReadWrite)
    }

    pub fn max_file_bytes(&self) -> u64 {
        self.max_file_bytes
    }

    /// A path as results give it: relative to the first root, if it lies there.
    pub fn shown(&self, path: &Path) -> String {
        if self.mount_of(path).is_some() {
            return self.named(path);
        }
        let first = self.roots.first();
        match first.and_then(|root| path.strip_prefix(&root.path).ok()) {
            Some(relative) if relative.as_os_str().is_empty() => ".".into(),
            relative => relative.unwrap_or(path).to_string_lossy().into_owned(),
        }
    }

    /// The innermost root that holds a path.
    pub fn root_of(&self, path: &Path) -> Option<&Path> {
        let holders = self.holders(path).map(|(root, _)| &*root.path);
        holders.max_by_key(|root| root.as_os_str().len())
    }

    /// Whether an entry of a folder that is not denied is denied itself.
    pub(crate) fn denies_entry(&self, folder: &Path, name: &OsStr, is_folder: bool) -> bool {
        if is_scratch_name(name) {
            return true;
        }
        if self.private_in_roots.is_empty() && !self.has_deny_rules() {
            return false;
        }
        let path = folder.join(name);
        let same = |other: &PathBuf| other.as_os_str().eq_ignore_ascii_case(&path);
        self.private_in_roots.iter().any(same)
            || self.holders(&path).any(|(root, relative)| root.deny.matches(relative, is_folder))
    }

    /// Whether a deny rule covers a path, which may go through links.
    pub fn denies(&self, path: &Path, is_folder: bool) -> bool {
        self.holders(path).any(|(root, relative)| root.deny.covers(relative, is_folder))
    }

    /// Refuses a change to `path`, which was reached by way of the `other` spellings.
    pub(crate) fn check_writable(&self, path: &Path, other: &[PathBuf]) -> Result<()> {
        let shown = self.shown(path);
        let mount = self.mount_of(path).map(|(_, mount, _)| mount);
        if self.is_in_plan_mode() && !mount.is_some_and(|it| it.changes_in_plan_mode) {
            return Err(refused_in_plan_mode(&shown));
        }
        match mount.map(|it| (it.access, it.is_own)) {
            Some((Access::ReadOnly, _)) => {
                return Err(Code::ReadOnly.because(format!(
                    "{shown} cannot be written, only read. Write a file under work:// instead."
                )));
            }
            Some((_, true)) => return Ok(()),
            _ => {}
        }
        if self.is_in_a_read_only_root(path) {
            return Err(Code::ReadOnly.because(format!(
                "{shown} is in a read-only grant. Write elsewhere, or ask the user to grant it with --root."
            )));
        }
        let mut spellings = other.iter().map(PathBuf::as_path).chain([path]);
        // Removing a link on the way to the host's own files would let a tool put others there.
        if spellings.any(|spelling| self.protects(spelling))
            || self.private_in_roots.iter().any(|private| private.starts_with(path))
        {
            return Err(Code::Denied.because(format!(
                "{shown} is protected, because changing it could make a program run code. Ask the user to change it, or to alter `protected` in the configuration."
            )));
        }
        Ok(())
    }

    /// Where roots nest, the innermost decides.
    pub(crate) fn is_in_a_read_only_root(&self, path: &Path) -> bool {
        let innermost = self.roots().map(|it| it.0).filter(|root| path.starts_with(root)).max();
        self.roots().any(|root| Some(root) == innermost.map(|it| (it, Access::ReadOnly)))
    }

    /// The mount that holds a path, if it is behind an address, and the path within it.
    pub fn mount_holding<'p>(&self, path: &'p Path) -> Option<(&Mount, &'p Path)> {
        self.mount_of(path).map(|(_, mount, within)| (mount, within))
    }

    /// The innermost mount that holds a path, with the path within it.
    pub(crate) fn mount_of<'p>(&self, path: &'p Path) -> Option<(&OpenRoot, &Mount, &'p Path)> {
        let holders = self
            .mounts
            .iter()
            .filter_map(|it| Some((&it.0, &it.1, path.strip_prefix(&it.0.path).ok()?)));
        holders.min_by_key(|(.., within)| within.as_os_str().len())
    }

    /// A path as it was asked for, unless that would give a mount's folder away.
    pub(crate) fn named(&self, path: &Path) -> String {
        self.mount_of(path).map_or_else(
            || path.to_string_lossy().into(),
            |(_, mount, within)| mount.address_of(within),
        )
    }

    /// Each root that holds `path`, with the path relative to it.
    pub(crate) fn holders<'a, 'p>(
        &'a self,
        path: &'p Path,
    ) -> impl Iterator<Item = (&'a OpenRoot, &'p Path)> {
        let relative = move |root: &'a OpenRoot| Some((root, path.strip_prefix(&root.path).ok()?));
        // The user's rules stop at the host's own state, wherever that lies.
        let is_own = self.mount_of(path).is_some_and(|(_, mount, _)| mount.is_own);
        let roots = self.roots.iter().filter(move |_| !is_own).map(|it| &**it);
        roots.chain(self.mounts.iter().map(|it| &it.0)).filter_map(relative)
    }
}

/// A walk enters a tree only from outside all roots, so no tree may lie in a root or hold one.
fn check_apart(root: &Root, open: &Arc<OpenRoot>, all: &[Arc<OpenRoot>]) -> Result<()> {
    let others = all.iter().filter(|it| !Arc::ptr_eq(it, open)).flat_map(|it| &it.spellings);
    let overlaps =
        || others.clone().any(|it| it.starts_with(&open.path) || open.path.starts_with(it));
    let is_plain = open.path.has_root() && !open.path.iter().any(|name| name == "..");
    if root.is_on_disk() || is_plain && !overlaps() {
        return Ok(());
    }
    Err(Code::InvalidArgument.because(format!(
        "a tree cannot be granted at {}. Give it an absolute path that is apart from every other root.",
        open.path.display()
    )))
}

pub(crate) fn refused_in_plan_mode(shown: &str) -> Error {
    Code::ReadOnly.because(format!(
        "{shown} cannot change in Plan mode, where only this session's own work:// files can. Describe the change in one, or ask the user to leave Plan mode."
    ))
}
