//! `holdall:host/paths`.

use std::path::Path;

use holdall_engine::Intent;
use holdall_tree::{Follow, Handle};

use crate::Addresses;
use crate::wit::paths::{Failure, Host, Resolved};
use holdall_engine::State;

impl Host for State {
    fn resolve(&mut self, path: String) -> Result<Resolved, Failure> {
        let addresses = self.capability::<Addresses>();
        let resolved = addresses.parse(self, &path).and_then(|address| match address {
            Some(address) => addresses.open(self, &address).map(|(handle, it)| (handle, Some(it))),
            None => Ok((
                self.call
                    .grants()
                    .open_place(&self.locate_to_read(Path::new(&path), Follow::Yes)?)?,
                None,
            )),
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
