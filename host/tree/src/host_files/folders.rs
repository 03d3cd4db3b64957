//! Filling and measuring folders.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use holdall_system::create_private_folder;

use crate::names::SCRATCH_PREFIX;

/// Gives a file new content, so that a reader finds either all of it or none. It is not synced.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private_folder(folder)?;
    // No tool sees a file whose name starts so.
    let file = tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempfile_in(folder)?;
    let mut writer = BufWriter::new(file.as_file());
    write(&mut writer)?;
    writer.flush()?;
    drop(writer);
    Ok(file.persist(path).map(drop)?)
}

/// As [`replace_file`], and synced.
pub fn save_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_file(path, |file| {
        file.write_all(bytes)?;
        file.flush()?;
        file.get_ref().sync_data()
    })
}

/// Makes `path` a hard link to `original`, with no moment at which it is missing.
pub fn replace_with_link(path: &Path, original: &Path) -> io::Result<()> {
    let link = |fresh: &Path| fs::hard_link(original, fresh);
    let folder = path.parent().unwrap_or(path);
    // If both names lead to one file already, a rename leaves both. Dropping this removes the spare.
    let fresh = tempfile::Builder::new().prefix(SCRATCH_PREFIX).make_in(folder, link)?;
    fs::rename(fresh.path(), path)
}

/// A folder's entries. There are none if it cannot be read.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The bytes of the files in a folder, at any depth.
pub fn folder_size(path: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(about) if about.is_dir() => folder_size(&entry.path()),
        about => about.map_or(0, |it| it.len()),
    };
    fs::read_dir(path).into_iter().flatten().flatten().map(size).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn linking_twice_leaves_no_spare_name() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let [original, link] = ["a", "b"].map(|name| folder.path().join(name));
        fs::write(&original, "x")?;
        (0..2).try_for_each(|_| replace_with_link(&link, &original))?;
        assert_eq!((children(folder.path()).count(), fs::read(link)?), (2, b"x".into()));
        Ok(())
    }
}
