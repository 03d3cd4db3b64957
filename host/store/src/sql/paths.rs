//! Making the paths of an earlier format relative to their root.

use std::path::Path;

use super::db::Db;
use crate::error::Result;

/// It is on while paths in the first root may still be absolute.
pub(super) const ABSOLUTE_PATHS: &str = "absolute-paths";

macro_rules! shorten {
    ($($table:literal),*) => {
        [$(concat!("UPDATE ", $table, " SET path = substr(path, length($1) + 1) WHERE path > $1 AND path < $2")),*]
    };
}

pub(super) fn make_relative(db: &dyn Db, root: &Path) -> Result<()> {
    // All that starts with `root/` sorts between that and `root0`.
    let stem = root.as_os_str().as_encoded_bytes();
    let stem = stem.strip_suffix(b"/").unwrap_or(stem);
    let [start, end] = [b"/", b"0"].map(|last| [stem, last].concat());
    // The records and the readings follow their documents.
    for statement in shorten!("file_states", "new_folders", "sightings", "documents") {
        db.execute(statement, &[&start, &end])?;
    }
    db.execute("DELETE FROM switches WHERE name = $1", &[&ABSOLUTE_PATHS]).map(drop)
}
