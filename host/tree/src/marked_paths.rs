//! The policy as a list of paths, for a sandbox that cannot match patterns.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use holdall_base::{Interrupt, Result, locked};

use crate::grants::Grants;

/// All of `.git` is protected from the file tools. Programs must be able to commit, so for them
/// only the parts that make git run code are.
const GIT_CODE: &[&str] = &["hooks", "config", "config.worktree", "commondir"];
/// Large, and never the home of those.
const GIT_DATA: &[&str] = &["objects", "refs", "logs", "lfs"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Denied,
    Protected,
}

/// Finds the denied and the protected paths under the roots. It remembers each folder, and lists
/// again only those that have changed.
#[derive(Default)]
pub struct MarkedPaths {
    folders: Mutex<HashMap<PathBuf, Listing>>,
}

struct Listing {
    /// The folder's inode and change time. None if it changed too recently for those to tell.
    stamp: Option<(u64, i64, i64)>,
    /// The marked entries, and with no mark the folders to look in.
    entries: Vec<(OsString, Option<Mark>)>,
}

impl MarkedPaths {
    /// The marked paths that exist now, none of them a link or inside a denied one.
    pub fn marks(&self, grants: &Grants, interrupt: Interrupt<'_>) -> Result<Vec<(PathBuf, Mark)>> {
        let mut known = locked(&self.folders);
        let (mut seen, mut marks) = (HashMap::with_capacity(known.len()), Vec::new());
        let needs_a_look = |root: &&Path| grants.has_deny_rules() || grants.is_writable_root(root);
        let roots = grants.roots_on_disk().map(|(root, _)| root).filter(needs_a_look);
        let mut folders: Vec<_> = roots.map(Path::to_owned).collect();
        while let Some(folder) = folders.pop() {
            interrupt()?;
            if seen.contains_key(&folder) {
                continue;
            }
            let listing = match list(grants, &folder, known.remove(&folder)) {
                Ok(listing) => listing,
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                // It may hold anything, and a program could make it readable again.
                Err(_) => {
                    marks.push((folder, Mark::Denied));
                    continue;
                }
            };
            for (name, mark) in &listing.entries {
                match mark {
                    Some(mark) => marks.push((folder.join(name), *mark)),
                    None => folders.push(folder.join(name)),
                }
            }
            seen.insert(folder, listing);
        }
        *known = seen;
        Ok(marks)
    }
}

fn list(grants: &Grants, folder: &Path, earlier: Option<Listing>) -> io::Result<Listing> {
    let metadata = fs::symlink_metadata(folder)?;
    let stamp = Some((metadata.ino(), metadata.ctime(), metadata.ctime_nsec()));
    if let Some(earlier) = earlier.filter(|it| it.stamp == stamp) {
        return Ok(earlier);
    }
    // Some file systems keep times to two seconds.
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let stamp = stamp.filter(|_| metadata.ctime().saturating_add(2) < now.cast_signed());

    let is_in_git = folder.iter().any(|name| name.eq_ignore_ascii_case(".git"));
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let is_among = |names: &[&str]| names.iter().any(|it| name.eq_ignore_ascii_case(it));
        if kind.is_symlink() || crate::names::is_scratch_name(&name) {
            continue;
        } else if grants.denies_entry(folder, &name, kind.is_dir()) {
            entries.push((name, Some(Mark::Denied)));
            continue;
        }
        let is_protected = match is_in_git {
            true => is_among(GIT_CODE) && grants.protects(&entry.path()),
            false => {
                !(kind.is_dir() && is_among(&[".git"]))
                    && grants.protects_entry(&entry.path(), kind.is_dir())
            }
        };
        let is_barren = is_in_git && is_among(GIT_DATA);
        entries.extend(is_protected.then(|| (name.clone(), Some(Mark::Protected))));
        entries.extend((kind.is_dir() && !is_barren).then_some((name, None)));
    }
    Ok(Listing { stamp, entries })
}
