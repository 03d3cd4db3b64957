//! `holdall:host/paths`.

use holdall_base::Code;
use holdall_engine::Intent;
use holdall_tree::Handle;

use crate::wit::paths::{Failure, Host, Resolved};
use crate::{Addresses, members};
use holdall_engine::State;

impl Host for State {
    fn resolve(&mut self, path: String) -> Result<Resolved, Failure> {
        let addresses = self.capability::<Addresses>();
        let resolved = addresses.open_any(self, &path).or_else(|missing| match missing.code {
            Code::NotFound => {
                members::open(&addresses, self, &path).map_or(Err(missing), |it| Ok((it?, None)))
            }
            _ => Err(missing),
        });
        let path = match &resolved {
            // A union may be read as one of its files, and is still known by its own address.
            Ok((handle, searchable))
                if searchable.as_ref().is_none_or(|it| it.members.is_none()) =>
            {
                self.call.grants().shown(handle.path())
            }
            _ => path,
        };
        self.call.trail.note(&path, Intent::Read, &resolved);
        let (handle, searchable) = resolved?;
        let size = match &handle {
            Handle::File(file) => Some(file.size()),
            Handle::Folder(_) => None,
        };
        let handle = self.lend(handle)?;
        searchable.into_iter().for_each(|it| self.attach_note(&handle, it));
        Ok(Resolved { path, size, handle })
    }
}
