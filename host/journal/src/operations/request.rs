//! What a program may ask for.

use std::path::PathBuf;

use holdall_base::Result;
use holdall_tree::{Follow, Grants};

use crate::spool::Spooled;

/// Its paths are as a tool would give them. Missing folders on the way to a new path are made.
pub enum Operation {
    /// It writes through a link.
    Write {
        path: PathBuf,
        content: Spooled,
        condition: Condition,
    },
    MakeFolder(PathBuf),
    /// A folder goes with all that is in it, and a link by itself.
    Remove(PathBuf),
    /// A file or a link at `to` is replaced. Links are copied as links.
    Copy {
        from: PathBuf,
        to: PathBuf,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    /// Each member has a plain relative path. What else the folder holds stays.
    Unpack {
        folder: PathBuf,
        members: Vec<(PathBuf, Member)>,
    },
}

/// What must be at a path for it to be written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Condition {
    #[default]
    Any,
    /// Nothing may be there, or it fails with `exists`.
    Vacant,
    /// The file must still have this tag, or it fails with `stale`.
    Tagged(String),
}

pub enum Member {
    File(Spooled),
    /// With its target.
    Link(Vec<u8>),
    Folder,
}

impl Operation {
    /// The real paths at or under which it changes something. It fails if the policy forbids that.
    pub(super) fn changed_places(&self, grants: &Grants) -> Result<Vec<PathBuf>> {
        let paths = match self {
            Self::Write { path, .. }
            | Self::MakeFolder(path)
            | Self::Unpack { folder: path, .. } => vec![(path, Follow::Yes)],
            Self::Remove(path) | Self::Copy { to: path, .. } => vec![(path, Follow::No)],
            Self::Move { from, to } => vec![(from, Follow::No), (to, Follow::No)],
        };
        paths
            .into_iter()
            .map(|(path, follow)| Ok(grants.locate_to_change(path, follow)?.path().into()))
            .collect()
    }
}
