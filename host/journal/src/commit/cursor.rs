//! Looking at many real paths in order, with one walk for each folder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_base::{Code, Error, Result};
use holdall_store::{Attributes, FileState};
use holdall_tree::{Directory, Follow, Grants, Kind, Place, Stat};

use super::plan::{Found, inspect};

pub(crate) struct Cursor<'a> {
    pub(super) grants: &'a Grants,
    last: Option<(PathBuf, Place)>,
}

/// What is at a path.
pub(crate) struct Present {
    pub(crate) state: FileState,
    pub(crate) bytes: Vec<u8>,
    pub(super) stat: Stat,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(grants: &'a Grants) -> Self {
        Self { grants, last: None }
    }

    /// The folder that holds a path. None if it is missing, or if a file or a link has taken its place.
    pub(super) fn folder_of(&mut self, path: &Path) -> Result<Option<Arc<dyn Directory>>> {
        Ok(self.place_around(path)?.map(|it| Arc::clone(it.last_folder().0)))
    }

    /// Call it once a folder has been removed.
    pub(super) fn forget(&mut self) {
        self.last = None;
    }

    pub(crate) fn look(&mut self, path: &Path) -> Result<Option<Present>> {
        let (grants, name) = (self.grants, path.file_name().unwrap_or_default());
        let Some(around) = self.place_around(path)? else { return Ok(None) };
        let stat = match around.last_folder().0.stat(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            stat => stat.map_err(|error| Error::io(grants.shown(path), &error))?,
        };
        if stat.kind == Kind::Folder {
            let attributes =
                Attributes { mode: stat.mode, user: 0, group: 0, extended: Vec::new() };
            return Ok(Some(Present {
                state: FileState::folder(Some(attributes)),
                bytes: Vec::new(),
                stat,
            }));
        }
        let found = inspect(grants, &around.of_entry(name, stat))?;
        Ok(found.map(|Found { state, bytes, .. }| Present { state, bytes, stat }))
    }

    fn place_around(&mut self, path: &Path) -> Result<Option<&Place>> {
        let parent = path.parent().unwrap_or(path);
        if self.last.as_ref().is_none_or(|(known, _)| known != parent) {
            self.last = match self.grants.locate(parent, Follow::No) {
                Ok(place) if place.path() == parent && place.as_folder().is_some() => {
                    Some((parent.into(), place))
                }
                // A link on the way may lead out of the roots.
                Err(error) if !matches!(error.code, Code::NotFound | Code::OutsideGrant) => {
                    return Err(error);
                }
                _ => None,
            };
        }
        Ok(self.last.as_ref().map(|(_, place)| place))
    }
}
