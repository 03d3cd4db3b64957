//! Adding the folder behind an address to a call's grants.

use holdall_system::create_private_folder;
use std::io::ErrorKind;
use std::sync::Arc;

use holdall_base::{Code, Error, Result};

use crate::directory::{Directory, InTree, OnDisk};
use crate::folder::Folder;
use crate::grants::{Grants, refused_in_plan_mode};
use crate::mount::Mount;
use crate::resolve::Follow;
use crate::root::OpenRoot;
use crate::rules::Rules;

/// What to do about a mount whose folder does not exist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    /// With `not-found`.
    Fail,
    /// As `Fail`, unless policy would refuse to make it.
    Rehearse,
    Create,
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
        let (path, dir): (_, Arc<dyn Directory>) = if let Some(tree) = &mount.tree {
            (mount.folder.clone(), Arc::new(InTree::top(Arc::clone(tree), &mount.folder)))
        } else if !mount.is_own && (is_in_a_root || mount.folder.is_relative()) {
            let place =
                self.locate(&mount.folder, Follow::Yes).map_err(|error| match error.code {
                    Code::NotFound => missing(),
                    code => code.because(format!(
                        "{} is denied, or leads outside the granted folders. Ask the user.",
                        mount.address
                    )),
                })?;
            let mut dir = Arc::clone(&place.directory);
            if is_to_be_made && !place.names.is_empty() {
                self.check_writable(&place.path, &place.spellings)?;
            }
            for name in &place.names {
                let _ = create.then(|| dir.create_folder(name));
                dir = dir.open_folder(name).map_err(failed)?;
            }
            (place.path, dir)
        } else {
            if create {
                create_private_folder(&mount.folder).map_err(failed)?;
            }
            let path = mount.folder.canonicalize().map_err(failed)?;
            let dir = OnDisk::open(&path).map_err(failed)?;
            (path, dir)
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
        Ok((grants, Folder { path, directory: dir }))
    }

    /// These grants, and those of the mounts that exist.
    #[must_use]
    pub fn with_mounts(&self, mounts: impl IntoIterator<Item = Mount>) -> Self {
        let add = |grants: Self, mount| {
            grants.with_mount(&mount, IfMissing::Fail).map_or(grants, |it| it.0)
        };
        mounts.into_iter().fold(self.clone(), add)
    }
}
