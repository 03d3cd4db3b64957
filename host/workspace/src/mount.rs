//! Folders that are reached by an address, and never by their own path.
//!
//! A mount joins a copy of the grants for one call. The same walk, search and commit then serve it
//! as they serve a root, and every path in it is shown as its address.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::Dir;

use crate::grants::refused_in_plan_mode;
use crate::root::OpenRoot;
use crate::rules::Rules;
use crate::{Access, Code, Error, Folder, Follow, Grants, Result, create_private_folder};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mount {
    /// What stands for the folder, such as `work://shared`.
    pub address: String,
    /// Absolute, or from the first root. Within a root, no link may lead it out of the grants.
    pub folder: PathBuf,
    pub access: Access,
    pub changes_in_plan_mode: bool,
    /// It is the host's own state, to which the user's rules do not apply.
    pub is_own: bool,
    /// Relative paths that are left out of it.
    pub hidden: Vec<PathBuf>,
}

/// What to do about a mount whose folder does not exist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    /// With `not-found`.
    Fail,
    /// As `Fail`, unless policy would refuse to make it.
    Rehearse,
    Create,
}

impl Mount {
    /// For reading only.
    pub fn new(address: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        let (address, folder) = (address.into(), folder.into());
        Self {
            address,
            folder,
            access: Access::ReadOnly,
            changes_in_plan_mode: false,
            is_own: false,
            hidden: Vec::new(),
        }
    }

    #[must_use]
    pub fn writable(self) -> Self {
        Self { access: Access::ReadWrite, ..self }
    }

    #[must_use]
    pub fn own(self) -> Self {
        Self { is_own: true, ..self }
    }

    /// The address of a path within it.
    pub fn address_of(&self, relative: &Path) -> String {
        let relative = relative.to_string_lossy().replace('%', "%25").replace('#', "%23");
        let slash = if relative.is_empty() || self.address.ends_with('/') { "" } else { "/" };
        format!("{}{slash}{relative}", self.address)
    }
}

impl Grants {
    /// These grants and the mount, with its folder.
    pub fn with_mount(&self, mount: &Mount, if_missing: IfMissing) -> Result<(Self, Folder)> {
        let (is_to_be_made, create) =
            (if_missing != IfMissing::Fail, if_missing == IfMissing::Create);
        let missing = || {
            Code::NotFound.because(format!(
                "{} does not exist. Read {}:// for what does.",
                mount.address,
                mount.address.split(':').next().unwrap_or_default()
            ))
        };
        let failed = |error: std::io::Error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => missing(),
            _ => Error::io(&mount.address, &error),
        };
        if is_to_be_made && self.is_in_plan_mode() && !mount.changes_in_plan_mode {
            return Err(refused_in_plan_mode(&mount.address));
        }
        let is_in_a_root = self
            .roots
            .iter()
            .flat_map(|root| &root.spellings)
            .any(|root| mount.folder.starts_with(root));
        let (path, dir) = if !mount.is_own && (is_in_a_root || mount.folder.is_relative()) {
            let place =
                self.locate(&mount.folder, Follow::Yes).map_err(|error| match error.code {
                    Code::NotFound => missing(),
                    code => code.because(format!(
                        "{} is denied, or leads outside the granted folders. Ask the user.",
                        mount.address
                    )),
                })?;
            let mut dir = Arc::clone(&place.dir);
            if is_to_be_made && !place.names.is_empty() {
                self.check_writable(&place.path, &place.spellings)?;
            }
            for name in &place.names {
                let _ = create.then(|| dir.create_dir(name));
                dir = dir.open_dir_nofollow(name).map_err(failed)?.into();
            }
            (place.path, dir)
        } else {
            if create {
                create_private_folder(&mount.folder).map_err(failed)?;
            }
            let path = mount.folder.canonicalize().map_err(failed)?;
            let dir = Dir::open_ambient_dir(&path, ambient_authority()).map_err(failed)?;
            (path, dir.into())
        };
        let mut grants = self.clone();
        grants.private_in_roots.extend(mount.hidden.iter().map(|it| path.join(it)));
        let deny = match self.roots.first().filter(|_| !mount.is_own) {
            None => Rules::none().into(),
            Some(first) if !first.deny.names_places() => Arc::clone(&first.deny),
            Some(_) => Rules::new(&self.deny_patterns, std::slice::from_ref(&path))
                .map_err(|_| {
                    Code::Denied.because(format!(
                        "{} is off limits by the user's rules. Work without it.",
                        mount.address
                    ))
                })?
                .into(),
        };
        grants.mounts.retain(|it| it.0.path != path);
        grants.mounts.push(Arc::new((
            OpenRoot::of_mount(path.clone(), Arc::clone(&dir), deny),
            mount.clone(),
        )));
        Ok((grants, Folder { path, dir }))
    }

    /// These grants, and those of the mounts that exist.
    #[must_use]
    pub fn with_mounts(&self, mounts: impl IntoIterator<Item = Mount>) -> Self {
        let add = |grants: Self, mount| {
            grants.with_mount(&mount, IfMissing::Fail).map_or(grants, |it| it.0)
        };
        mounts.into_iter().fold(self.clone(), add)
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
}
