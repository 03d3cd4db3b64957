//! Looking at many real paths in order, with one walk for each folder.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use holdall_base::{Code, Error, Result};
use holdall_store::{Attributes, FileKind, FileState};
use holdall_tree::{Directory, FilePart, Follow, Grants, Kind, Place, Stat, Stored, StoredNames};

use super::plan::{Found, inspect};
use crate::body::{Body, hash_into};

pub(crate) struct Cursor<'a> {
    pub(super) grants: &'a Grants,
    last: Option<(Place, StoredNames)>,
    takes_large_files: bool,
}

/// What is at a path.
pub(crate) struct Present {
    pub(crate) state: FileState,
    /// Empty if the file is large.
    pub(crate) bytes: Vec<u8>,
    /// Set if the file is over `max_file_bytes`.
    large: Option<FilePart>,
    pub(crate) stat: Stat,
}

impl Present {
    pub(crate) fn into_body(self) -> Body {
        self.large.map_or(Body::Bytes(self.bytes), Body::Part)
    }
}

impl<'a> Cursor<'a> {
    /// It refuses a file over `max_file_bytes`.
    pub(crate) fn new(grants: &'a Grants) -> Self {
        Self { grants, last: None, takes_large_files: false }
    }

    pub(crate) fn of_any_size(grants: &'a Grants) -> Self {
        Self { takes_large_files: true, ..Self::new(grants) }
    }

    /// The folder that holds a path. None if it is missing, or if a file or a link has taken its place.
    pub(super) fn folder_of(&mut self, path: &Path) -> Result<Option<Arc<dyn Directory>>> {
        Ok(self.place_around(path)?.map(|(it, _)| Arc::clone(it.last_folder().0)))
    }

    /// Call it once a folder has been removed.
    pub(super) fn forget(&mut self) {
        self.last = None;
    }

    pub(crate) fn look(&mut self, path: &Path) -> Result<Option<Present>> {
        let (grants, name) = (self.grants, path.file_name().unwrap_or_default());
        let takes_large_files = self.takes_large_files;
        let Some((around, names)) = self.place_around(path)? else { return Ok(None) };
        let stat = match around.last_folder().0.stat(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            stat => stat.map_err(|error| Error::io(grants.shown(path), &error))?,
        };
        // After a rename that changes only the case, the old name still finds the file.
        if names.look_up(&**around.last_folder().0, name, &stat) != Stored::AsSpelt {
            return Ok(None);
        } else if stat.kind == Kind::Folder {
            let attributes =
                Attributes { mode: stat.mode, user: 0, group: 0, extended: Vec::new() };
            return Ok(Some(Present {
                state: FileState::folder(Some(attributes)),
                bytes: Vec::new(),
                large: None,
                stat,
            }));
        }
        let place = around.of_entry(name, stat);
        if takes_large_files && stat.kind == Kind::File && stat.size() > grants.max_file_bytes() {
            let (file, failed) =
                (grants.open_file(&place)?, |error| Error::io(grants.shown(path), &error));
            let version = hash_into(file.content(), &mut io::sink()).map_err(failed)?;
            let state = FileState {
                version,
                kind: FileKind::File,
                attributes: Some(file.attributes().map_err(failed)?),
            };
            return Ok(Some(Present {
                state,
                bytes: Vec::new(),
                large: Some(file.content()),
                stat,
            }));
        }
        Ok(inspect(grants, &place)?.map(|Found { state, bytes, .. }| Present {
            state,
            bytes,
            large: None,
            stat,
        }))
    }

    fn place_around(&mut self, path: &Path) -> Result<Option<&mut (Place, StoredNames)>> {
        let parent = path.parent().unwrap_or(path);
        if self.last.as_ref().is_none_or(|(known, _)| known.path() != parent) {
            self.last = match self.grants.locate(parent, Follow::No) {
                Ok(place) if place.path() == parent && place.as_folder().is_some() => {
                    Some((place, StoredNames::default()))
                }
                // A link on the way may lead out of the roots.
                Err(error) if !matches!(error.code, Code::NotFound | Code::OutsideGrant) => {
                    return Err(error);
                }
                _ => None,
            };
        }
        Ok(self.last.as_mut())
    }
}
