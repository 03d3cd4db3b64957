//! Taking in a tar, a gzipped tar or a zip.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use flate2::read::MultiGzDecoder;
use holdall_journal::{Member, Operation};
use tar::EntryType;

use super::Api;
use super::changing::without_end_slash;
use crate::{Changed, Code, Error, Result};

const MAX_MEMBERS: usize = 250_000;
const MAX_LINK_BYTES: u64 = 4096;
/// The tar reader holds a member's long name and its attributes in memory, so what it may read between two files is bounded.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// One member of an archive, as it is read.
enum Item<'a> {
    File {
        content: &'a mut dyn Read,
        is_executable: bool,
    },
    Folder,
    Link(PathBuf),
    /// A second name for an earlier member.
    Same(PathBuf),
}

type Visit<'a> = &'a mut dyn FnMut(PathBuf, Item<'_>) -> Result<()>;

impl Api<'_> {
    /// Unpacks a tar, a gzipped tar or a zip into a folder, as one change. What else the folder holds stays.
    /// If the policy refuses one member, nothing changes.
    pub fn unpack(&self, path: &str, archive: &mut dyn Read) -> Result<Changed> {
        self.change("api.unpack", path, |work, folder| {
            let folder = without_end_slash(folder);
            let (mut whole, mut spool) = (work.spool_for(&folder)?, work.spool_for(&folder)?);
            whole.add(archive, false, work.interrupt)?;
            let (mut members, mut files) = (Vec::new(), HashMap::new());
            each_member(&whole.into_file(), &mut |name, item| {
                let member = match item {
                    Item::File { content, is_executable } => {
                        let content = spool.add(content, is_executable, work.interrupt)?;
                        files.insert(name.clone(), content.clone());
                        Member::File(content)
                    }
                    Item::Same(original) => Member::File(
                        files
                            .get(&original)
                            .ok_or_else(|| damaged("a hard link leads to no earlier file"))?
                            .clone(),
                    ),
                    Item::Folder => Member::Folder,
                    Item::Link(target) => Member::Link(target.into_os_string().into_vec()),
                };
                members.push((name, member));
                Ok(())
            })?;
            Ok(Operation::Unpack { folder, members })
        })
    }
}

/// As [`Api::unpack`], for the owner of a new folder: no rule applies, nothing is recorded, and a failure may leave a part.
/// No member can reach outside the folder, and all together may have `max_bytes`.
pub fn unpack_into_folder(archive: &File, folder: &Path, mut max_bytes: u64) -> Result<()> {
    let top = Dir::open_ambient_dir(folder, cap_std::ambient_authority())
        .map_err(|error| Error::io(folder.display(), &error))?;
    each_member(archive, &mut |name, item| {
        let put = || {
            top.create_dir_all(name.parent().unwrap_or(&name))?;
            // A later member replaces an earlier one of its name.
            let _ = top.remove_file(&name);
            match item {
                Item::Folder => top.create_dir_all(&name).map(|()| 0),
                Item::Link(target) => top.symlink_contents(target, &name).map(|()| 0),
                Item::Same(original) => top.copy(original, &top, &name),
                Item::File { content, is_executable } => {
                    let mode = if is_executable { 0o777 } else { 0o666 };
                    let mut file = top.open_with(
                        &name,
                        OpenOptions::new().write(true).create_new(true).mode(mode),
                    )?;
                    io::copy(&mut content.take(max_bytes.saturating_add(1)), &mut file)
                }
            }
        };
        let written = put().map_err(|error| {
            Code::InvalidArgument
                .because(format!("cannot unpack {}: {error}. Check the archive.", name.display()))
        })?;
        max_bytes = max_bytes.checked_sub(written).ok_or_else(|| {
            Code::TooLarge
                .because("the archive unpacks to more than `shell.max_file_bytes`. Send less.")
        })?;
        Ok(())
    })
}

/// Each name that `visit` gets is relative, and has no `..`.
fn each_member(mut file: &File, visit: Visit<'_>) -> Result<()> {
    let (mut start, mut count) = (Vec::new(), 0);
    file.rewind()
        .and_then(|()| file.take(4).read_to_end(&mut start))
        .and_then(|_| file.rewind())
        .map_err(damaged)?;
    let mut checked = |name: PathBuf, item: Item<'_>| {
        count += 1;
        if count > MAX_MEMBERS {
            return Err(Code::TooLarge
                .because(format!("an archive may have {MAX_MEMBERS} members. Send it in parts.")));
        }
        let item =
            if let Item::Same(original) = item { Item::Same(plain(&original)?) } else { item };
        Some(plain(&name)?)
            .filter(|it| it.file_name().is_some())
            .map_or(Ok(()), |name| visit(name, item))
    };
    match start[..] {
        [] => Err(damaged("it is empty")),
        [b'P', b'K', 3 | 5, _] => each_in_zip(file, &mut checked),
        [0x1F, 0x8B, ..] => each_in_tar(MultiGzDecoder::new(file), &mut checked),
        _ => each_in_tar(BufReader::new(file), &mut checked),
    }
}

fn each_in_tar(source: impl Read, visit: Visit<'_>) -> Result<()> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed { source, allowance: &allowance });
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        allowance.set(entry.size().saturating_add(MAX_HEADER_BYTES));
        let (name, header) = (entry.path().map_err(damaged)?.into_owned(), entry.header());
        let target = entry.link_name().map_err(damaged)?.unwrap_or_default().into_owned();
        let is_executable = header.mode().is_ok_and(|it| it & 0o100 != 0);
        match header.entry_type() {
            EntryType::Directory => visit(name, Item::Folder)?,
            EntryType::Symlink => visit(name, Item::Link(target))?,
            EntryType::Link => visit(name, Item::Same(target))?,
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                visit(name, Item::File { content: &mut entry, is_executable })?
            }
            _ => {}
        }
    }
    // A gzip stream has its checksum at the end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop).map_err(damaged)
}

fn each_in_zip(file: &File, visit: Visit<'_>) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    for index in 0..archive.len() {
        let mut member = archive.by_index(index).map_err(damaged)?;
        // Some Windows programs write backslashes.
        let name = member.name().map_err(damaged)?.replace('\\', "/");
        let is_executable = member.unix_mode().is_some_and(|it| it & 0o100 != 0);
        let item = if name.ends_with('/') {
            Item::Folder
        } else if member.is_symlink() {
            Item::Link(io::read_to_string(member.take(MAX_LINK_BYTES)).map_err(damaged)?.into())
        } else {
            Item::File { content: &mut member, is_executable }
        };
        visit(name.into(), item)?;
    }
    Ok(())
}

fn plain(name: &Path) -> Result<PathBuf> {
    match name.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir)) {
        true => Ok(name.components().filter(|it| *it != Component::CurDir).collect()),
        false => Err(Code::InvalidArgument.because(format!(
            "the member {name:?} leads outside the archive. Pack it again with relative paths."
        ))),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Code::Damaged.because(format!(
        "this is not a whole tar, gzipped tar or zip ({:.100}). Pack it again as one of those.",
        cause.to_string().escape_debug().to_string()
    ))
}

/// Fails once it has been read for more than its allowance.
struct Rationed<'a, R> {
    source: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.allowance.set(
            self.allowance
                .get()
                .checked_sub(count as u64)
                .ok_or_else(|| io::Error::other("a header is over 1 MiB"))?,
        );
        Ok(count)
    }
}
