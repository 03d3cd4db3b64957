//! `holdall:host/paths`.

use std::path::Path;

use holdall_workspace::{Follow, Handle};

use super::State;
use super::wit::paths::{Failure, Host, Resolved};
use crate::audit::Intent;

impl Host for State {
    fn resolve(&mut self, path: String) -> Result<Resolved, Failure> {
        let resolved = self
            .locate_to_read(Path::new(&path), Follow::Yes)
            .and_then(|place| self.call.grants().open_place(&place));
        let path = resolved.as_ref().map_or(path, |handle| self.call.grants().shown(handle.path()));
        self.call.trail.note(&path, Intent::Read, &resolved);
        let handle = resolved?;
        let size = match &handle {
            Handle::File(file) => Some(file.size()),
            Handle::Folder(_) => None,
        };
        Ok(Resolved { path, size, handle: self.lend(handle)? })
    }
}
