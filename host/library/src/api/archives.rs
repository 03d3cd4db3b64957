//! A folder as a tar stream.

use std::io::{self, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use holdall_addresses::Purpose;
use holdall_base::Interrupt;
use holdall_tree::{Entry, FilePart, Folder, Follow, Grants, Handle, Kind};
use tar::{Builder, EntryType, Header};

use super::Api;
use crate::{Access, Code, Error, Policy, Result};

impl Api<'_> {
    /// Writes a folder's files, links and folders as a tar stream, with paths relative to it. Denied ones are left out.
    pub fn pack(&self, path: &str, sink: &mut dyn Write) -> Result<()> {
        self.work("api.pack", |work| match work.open(path, Purpose::Read)? {
            Handle::Folder(folder) => pack(&work.grants, folder, sink, work.interrupt),
            Handle::File(_) => Err(Code::InvalidArgument
                .because(format!("{path} is a file. Name a folder."))
                .of_kind(io::ErrorKind::NotADirectory)),
        })
    }
}

/// As [`Api::pack`], for the owner of a folder: no rule applies, and nothing is recorded.
pub fn pack_folder(folder: &Path, sink: &mut dyn Write) -> Result<()> {
    let grants = Grants::open(&Policy::default().grant(folder, Access::ReadOnly))?;
    grants
        .locate(".".as_ref(), Follow::No)?
        .as_folder()
        .map_or(Ok(()), |top| pack(&grants, top, sink, &|| Ok(())))
}

fn pack(
    grants: &Grants,
    top: Folder,
    sink: &mut dyn Write,
    interrupt: Interrupt<'_>,
) -> Result<()> {
    let failed =
        |path: &Path, error| Error::io(format!("cannot pack {}", grants.shown(path)), &error);
    // A builder that is dropped ends the archive, and one that has failed must not look whole.
    let (mut archive, base) = (Builder::new(Gate(Some(sink))), top.path().to_owned());
    let entries = grants.entries(&top).map_err(|error| failed(&base, error));
    let packed = entries.and_then(|entries| {
        let mut open = vec![(top, entries.into_iter())];
        while let Some((folder, entries)) = open.last_mut() {
            interrupt()?;
            let Some(entry) = entries.next() else {
                open.pop();
                continue;
            };
            let path = folder.path().join(entry.name());
            let entered =
                append(&mut archive, folder, &entry, path.strip_prefix(&base).unwrap_or(&path))
                    .and_then(|()| {
                        (entry.kind() == Kind::Folder)
                            .then(|| grants.enter(folder, &entry))
                            .transpose()
                    });
            match entered {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                entered => open.extend(
                    entered
                        .map_err(|error| failed(&path, error))?
                        .map(|it| (it.0, it.1.into_iter())),
                ),
            }
        }
        archive
            .finish()
            .and_then(|()| archive.get_mut().flush())
            .map_err(|error| failed(&base, error))
    });
    archive.get_mut().0 = None;
    packed
}

fn append(
    archive: &mut Builder<Gate<'_>>,
    folder: &Folder,
    entry: &Entry,
    name: &Path,
) -> io::Result<()> {
    let (stat, mut header) = (folder.directory().stat(entry.name())?, Header::new_gnu());
    header.set_mode(stat.mode & 0o777);
    header.set_mtime(stat.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
    header.set_size(0);
    header.set_uid(0);
    header.set_gid(0);
    match stat.kind {
        Kind::File => {
            let (file, size) = folder.open_file(entry)?;
            header.set_size(size);
            archive.append_data(&mut header, name, FilePart::new(file.into(), 0..size))
        }
        Kind::Folder => {
            header.set_entry_type(EntryType::Directory);
            archive.append_data(&mut header, name, io::empty())
        }
        Kind::Link => {
            header.set_entry_type(EntryType::Symlink);
            archive.append_link(&mut header, name, folder.directory().read_link(entry.name())?)
        }
        _ => Ok(()),
    }
}

/// Passes bytes on until its sink is taken away.
struct Gate<'a>(Option<&'a mut dyn Write>);

impl Write for Gate<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.as_mut().map_or(Ok(bytes.len()), |it| it.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.as_mut().map_or(Ok(()), |it| it.flush())
    }
}
