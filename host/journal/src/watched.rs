//! The files that a document's marks depend on, as they are stored.
//!
//! That is a stamp for each, followed by the file's path and a NUL. An empty path is the document's.

use std::path::{Path, PathBuf};
use std::time::Duration;

use holdall_base::Stamp;
use holdall_tree::Grants;

/// Stands for a file that is not there.
const NO_STAMP: [u8; 32] = [0; 32];

/// For a document that depends on no other file.
pub(crate) fn watching_alone(document: Stamp) -> Vec<u8> {
    [&document.to_bytes()[..], &[0]].concat()
}

/// None if one of the files may have changed, with the same stamp, in the past `age`.
pub(crate) fn watching(
    grants: &Grants,
    document: &Path,
    others: &[PathBuf],
    age: Duration,
) -> Option<Vec<u8>> {
    let others = others.iter().map(|it| (&**it, it.as_os_str().as_encoded_bytes()));
    let mut watched = Vec::new();
    for (path, name) in [(document, &[][..])].into_iter().chain(others) {
        let stamp = grants.stamp_at(path);
        if stamp.is_some_and(|it| !it.was_settled(age)) {
            return None;
        }
        watched.extend([&stamp.map_or(NO_STAMP, Stamp::to_bytes), name, &[0]].concat());
    }
    Some(watched)
}

pub(crate) fn is_unchanged(grants: &Grants, document: Option<Stamp>, mut watched: &[u8]) -> bool {
    while let Some((stamp, rest)) = watched.split_first_chunk() {
        let name = rest.split(|it| *it == 0).next().unwrap_or_default();
        let now = if name.is_empty() {
            document
        } else {
            grants.stamp_at(holdall_system::path_from_bytes(name))
        };
        if now.map_or(NO_STAMP, Stamp::to_bytes) != *stamp {
            return false;
        }
        watched = rest.get(name.len() + 1..).unwrap_or_default();
    }
    true
}
