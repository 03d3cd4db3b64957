//! `holdall:host/paths`.

use std::path::Path;

use holdall_workspace::{Follow, Handle};

use super::State;
use super::wit::paths::{Failure, Host, Resolved};
use crate::audit::Intent;

impl Host for State {
    fn resolve(&mut self, path: String) -> Result<Resolved, Failure> {
        let resolved = self.address(&path).and_then(|address| match address {
            Some(address) => self.open_address(&address).map(|(handle, it)| (handle, Some(it))),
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
        self.searchable.extend(searchable.map(|it| (handle.rep(), it)));
        Ok(Resolved { path, size, handle })
    }
}
