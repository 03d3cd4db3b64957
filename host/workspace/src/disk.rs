//! The host's own files, which lie outside the roots.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::commit::SCRATCH_PREFIX;

/// Creates a folder and its parents, for their owner only.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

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

/// The bytes of the files in a folder, at any depth.
pub fn folder_size(path: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(about) if about.is_dir() => folder_size(&entry.path()),
        about => about.map_or(0, |it| it.len()),
    };
    fs::read_dir(path).into_iter().flatten().flatten().map(size).sum()
}
