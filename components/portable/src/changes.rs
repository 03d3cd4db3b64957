//! `holdall:host/changes`.
//!
//! WASI cannot set a mode or an owner, so a staged copy would lose them. Files are therefore written
//! in place, and moved by renaming. A failure is rolled back from memory; a kill is not.

use std::path::Path;

use holdall_base::{Code, Error, PROTECTED, Result};
use holdall_wasi_tree::{Follow, Handle, Place};
use ignore::gitignore::GitignoreBuilder;
use wasip2::filesystem::types::{DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags};

use crate::exports::holdall::host::changes::{Basis, Change, Guest, Receipt};
use crate::{Failure, GRANTS, Portable};

const MAX_FILE_BYTES: u64 = 64 << 20;

type Wasi<T = ()> = std::result::Result<T, ErrorCode>;
/// Takes one thing back.
type Undo<'a> = Box<dyn FnOnce() -> Wasi + 'a>;

struct Step {
    place: Place,
    /// A link's content is its target.
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
    like: Option<Place>,
}

impl Guest for Portable {
    fn size_limit() -> u64 {
        MAX_FILE_BYTES
    }

    fn version_of(content: Vec<u8>) -> String {
        version(&content)
    }

    fn commit(changes: Vec<Change>) -> std::result::Result<Receipt, Failure> {
        let (steps, mut undos) = (plan(changes)?, Vec::new());
        // Deletions come last, so that a move still finds its file.
        let (writes, deletions): (Vec<_>, Vec<_>) =
            steps.iter().partition(|step| step.after.is_some());
        for step in writes.into_iter().chain(deletions) {
            if let Err(code) = step.apply(&steps, &mut undos) {
                let failures = undos.into_iter().rev().filter_map(|undo| undo().err()).count();
                let state = if failures == 0 {
                    "nothing was changed"
                } else {
                    "some files are left changed"
                };
                return Err(holdall_wasi_tree::failed(
                    format!("{state}; cannot write {}", GRANTS.shown(&step.place.path)),
                    code,
                )
                .into());
            }
        }
        // Each run is a history of its own.
        Ok(Receipt { id: 1, split_links: Vec::new() })
    }

    fn rehearse(changes: Vec<Change>) -> std::result::Result<(), Failure> {
        Ok(plan(changes).map(drop)?)
    }

    // Nothing is remembered here, so no file has changed since it was seen.
    fn commit_as(changes: Vec<(Change, Basis)>) -> std::result::Result<Receipt, Failure> {
        Self::commit(changes.into_iter().map(|(change, _)| change).collect())
    }

    fn rehearse_as(changes: Vec<(Change, Basis)>) -> std::result::Result<(), Failure> {
        Self::rehearse(changes.into_iter().map(|(change, _)| change).collect())
    }
}

fn version(content: &[u8]) -> String {
    blake3::hash(content).to_string()
}

fn plan(changes: Vec<Change>) -> Result<Vec<Step>> {
    let steps = changes.into_iter().map(Step::check).collect::<Result<Vec<_>>>()?;
    let overlaps = |(index, step): &(usize, &Step)| {
        steps[..*index].iter().any(|it| it.place.path == step.place.path)
    };
    if let Some((_, step)) = steps.iter().enumerate().find(overlaps) {
        let shown = GRANTS.shown(&step.place.path);
        return Err(Code::InvalidArgument
            .because(format!("{shown} is used twice in one change. Name it once.")));
    }
    Ok(steps)
}

impl Step {
    fn check(Change { path, expected, content, like, executable }: Change) -> Result<Self> {
        let place = GRANTS
            .locate(path.as_ref(), if content.is_some() { Follow::Yes } else { Follow::No })?;
        let shown = GRANTS.shown(&place.path);
        let refuse = |code: Code, why: &str| Err(code.because(format!("{shown} {why}")));
        if is_protected(path.as_ref()) || is_protected(place.relative.as_ref()) {
            return refuse(
                Code::Denied,
                "is protected, because changing it could make a program run code.",
            );
        } else if executable == Some(true) || executable.is_some() && place.stat.is_some() {
            return refuse(
                Code::Unsupported,
                "needs its mode set, which WASI cannot do. Use the `holdall` command.",
            );
        } else if content.as_ref().is_some_and(|it| it.len() as u64 > MAX_FILE_BYTES) {
            return refuse(
                Code::TooLarge,
                "would have more than 64 MiB. Use the `holdall` command.",
            );
        }
        let before = place.stat.map(|_| read(&place)).transpose()?;
        match (&before, &expected) {
            (Some(_), None) => {
                refuse(Code::Exists, "already exists. Change it instead, or use another name.")
            }
            (found, _) if !is_link(&place) && found.as_deref().map(version) != expected => {
                refuse(Code::Stale, "changed during this call. Read it and try again.")
            }
            _ => {
                let like = like.map(|path| GRANTS.locate(path.as_ref(), Follow::No)).transpose()?;
                Ok(Self { place, before, after: content, like })
            }
        }
    }

    fn apply<'a>(&'a self, all: &[Self], undos: &mut Vec<Undo<'a>>) -> Wasi {
        let (place @ Place { root, relative, .. }, before) = (&self.place, &self.before);
        let Some(content) = &self.after else { return self.delete(undos) };
        let mut folders: Vec<_> =
            Path::new(relative).ancestors().skip(1).filter_map(Path::to_str).collect();
        while let Some(folder) = folders.pop() {
            if !folder.is_empty() && root.stat_at(PathFlags::empty(), folder).is_err() {
                root.create_directory_at(folder)?;
                undos.push(Box::new(move || root.remove_directory_at(folder)));
            }
        }
        let is_deleted =
            |old: &&Place| all.iter().any(|it| it.place.path == old.path && it.after.is_none());
        match (before, self.like.as_ref().filter(is_deleted).filter(|old| exists(old))) {
            (Some(old), _) => undos.push(Box::new(move || write(place, old))),
            (None, Some(moved)) => {
                let old = read(moved).map_err(|_| ErrorCode::Io)?;
                moved.root.rename_at(&moved.relative, root, relative)?;
                undos.push(Box::new(move || {
                    write(place, &old)
                        .and_then(|()| root.rename_at(relative, &moved.root, &moved.relative))
                }));
            }
            (None, None) => undos.push(Box::new(move || {
                if exists(place) { root.unlink_file_at(relative) } else { Ok(()) }
            })),
        }
        write(place, content)
    }

    fn delete<'a>(&'a self, undos: &mut Vec<Undo<'a>>) -> Wasi {
        let place @ Place { root, relative, .. } = &self.place;
        // It has gone already if it was moved.
        if let Some(old) = self.before.as_ref().filter(|_| exists(place)) {
            root.unlink_file_at(relative)?;
            undos.push(Box::new(move || match is_link(place) {
                true => root.symlink_at(&String::from_utf8_lossy(old), relative),
                false => write(place, old),
            }));
        }
        Ok(())
    }
}

fn is_protected(path: &Path) -> bool {
    let mut rules = GitignoreBuilder::new(".");
    let _ = rules.case_insensitive(true);
    PROTECTED.lines().for_each(|rule| drop(rules.add_line(None, rule)));
    rules
        .build()
        .map_or(true, |rules| path.ancestors().any(|it| rules.matched(it, false).is_ignore()))
}

fn is_link(place: &Place) -> bool {
    place.stat.is_some_and(|stat| stat.type_ == DescriptorType::SymbolicLink)
}

fn exists(place: &Place) -> bool {
    place.root.stat_at(PathFlags::empty(), &place.relative).is_ok()
}

fn read(place: &Place) -> Result<Vec<u8>> {
    let shown = GRANTS.shown(&place.path);
    if is_link(place) {
        return place
            .root
            .readlink_at(&place.relative)
            .map(Into::into)
            .map_err(|code| holdall_wasi_tree::failed(shown, code));
    }
    let Handle::File(file) = GRANTS.open_place(place)? else {
        return Err(Code::InvalidArgument.because(format!("{shown} is a folder. Name a file.")));
    };
    let mut bytes = vec![0; file.size().min(MAX_FILE_BYTES + 1) as usize];
    let length = file.file().read_at(&mut bytes, 0).map_err(|error| Error::io(shown, &error))?;
    bytes.truncate(length);
    Ok(bytes)
}

/// Over the old bytes and without truncating first, so that there is always room to put them back.
fn write(place: &Place, content: &[u8]) -> Wasi {
    let file = place.root.open_at(
        PathFlags::empty(),
        &place.relative,
        OpenFlags::CREATE,
        DescriptorFlags::WRITE,
    )?;
    let mut written = 0;
    while written < content.len() {
        written += file.write(&content[written..], written as u64)? as usize;
    }
    file.set_size(content.len() as u64).and_then(|()| file.sync())
}
