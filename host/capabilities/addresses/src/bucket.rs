//! Artifacts that are kept in a bucket. A session's folder for them is then a local copy, which
//! reads and searches work on. A name includes a hash of the content, so a copy is never stale.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use holdall_base::{Error, Result};
use holdall_store::{Blob, Blobs};

use crate::schemes::{files_in, store};

/// The folders that it holds. Command logs stay where they are written.
pub(crate) const FOLDERS: [&str; 2] = ["files", "results"];

/// One session's part of the bucket.
pub(crate) struct Bucket<'a> {
    pub(crate) blobs: &'a dyn Blobs,
    pub(crate) session_key: String,
}

impl Bucket<'_> {
    pub(crate) fn put(&self, relative: &Path, content: &[u8]) -> Result<()> {
        Ok(self.blobs.put(&self.name(relative), content)?)
    }

    pub(crate) fn remove(&self, relative: &Path) -> Result<()> {
        Ok(self.blobs.remove(vec![self.name(relative)])?)
    }

    /// With names relative to the session's part.
    pub(crate) fn list(&self) -> Result<Vec<Blob>> {
        let relative = |blob: Blob| {
            let name = blob.name.split_once('/')?.1;
            // Whoever else can write to the bucket must not steer a copy out of its folder.
            name.split('/')
                .all(|it| !matches!(it, "" | "." | ".."))
                .then(|| Blob { name: name.into(), ..blob })
        };
        Ok(self.blobs.list(&self.session_key)?.into_iter().filter_map(relative).collect())
    }

    /// Brings the copy of all that lies at or under `wanted` up to date.
    pub(crate) fn copy_to(&self, folder: &Path, wanted: &Path) -> Result<()> {
        let listed = self.list()?;
        let names: HashSet<_> = listed.iter().map(|it| Path::new(&it.name)).collect();
        let copies = FOLDERS.iter().flat_map(|it| files_in(folder, it.as_ref()));
        for gone in copies.filter(|it| !names.contains(Path::new(&it.name))) {
            let _ = fs::remove_file(folder.join(gone.name));
        }
        for name in names.iter().filter(|it| it.starts_with(wanted) && !folder.join(it).exists()) {
            if let Some(content) = self.blobs.get(&self.name(name))? {
                store(&folder.join(name), &content)?;
            }
        }
        Ok(())
    }

    fn name(&self, relative: &Path) -> String {
        format!("{}/{}", self.session_key, relative.display())
    }
}

/// Copies the artifacts in a workspace's folder of files to a bucket, and counts them.
pub fn upload_artifacts(files_dir: &Path, blobs: &dyn Blobs) -> Result<usize> {
    let (sessions, mut count) = (files_dir.join("sessions"), 0);
    for session_key in crate::schemes::names_in(&sessions) {
        let (folder, bucket) =
            (sessions.join(&session_key).join("artifacts"), Bucket { blobs, session_key });
        for Blob { name, .. } in FOLDERS.iter().flat_map(|it| files_in(&folder, it.as_ref())) {
            let content = fs::read(folder.join(&name)).map_err(|error| Error::io(&name, &error))?;
            bucket.put(name.as_ref(), &content)?;
            count += 1;
        }
    }
    Ok(count)
}
