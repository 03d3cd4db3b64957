//! Removing a folder that a command may have filled, to any depth and with any modes.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::fs::{
    AtFlags, CWD, Dir, FileType, Mode, OFlags, chmodat, fchmod, openat, renameat, statat, unlinkat,
};
use rustix::io::{Errno, Result};
use rustix::path::Arg;

/// A folder that lies deeper is moved to the top and removed from there, so that neither the stack
/// nor the descriptors run out.
const MAX_DEPTH: usize = 32;
/// A command that goes on writing there must not keep this going.
const MAX_FRUITLESS_PASSES: usize = 3;

/// Removes a folder with all that it holds, if it is there. It follows no link.
pub fn remove_folder(path: &Path) -> io::Result<()> {
    let remove = || {
        if !is_folder(CWD, path)? {
            return unlinkat(CWD, path, AtFlags::empty());
        }
        let (top, mut hoisted, mut fruitless) = (open(CWD, path)?, 0, 0);
        loop {
            let before = hoisted;
            empty(top.as_fd(), top.as_fd(), 0, &mut hoisted)?;
            fruitless += usize::from(hoisted == before);
            match unlinkat(CWD, path, AtFlags::REMOVEDIR) {
                Err(Errno::NOTEMPTY) if fruitless < MAX_FRUITLESS_PASSES => {}
                outcome => return outcome,
            }
        }
    };
    Ok(unless_gone(remove())?)
}

fn empty(
    top: BorrowedFd<'_>,
    folder: BorrowedFd<'_>,
    depth: usize,
    hoisted: &mut u64,
) -> Result<()> {
    let names: Vec<CString> =
        Dir::read_from(folder)?.map(|it| Ok(it?.file_name().into())).collect::<Result<_>>()?;
    for name in names.iter().map(|it| &**it).filter(|it| ![c".", c".."].contains(it)) {
        let mut remove = || {
            if !is_folder(folder, name)? {
                return unlinkat(folder, name, AtFlags::empty());
            }
            let inner = open(folder, name)?;
            if depth == MAX_DEPTH {
                *hoisted += 1;
                return renameat(
                    folder,
                    name,
                    top,
                    crate::secret::secret().map_err(|_| Errno::IO)?,
                );
            }
            empty(top, inner.as_fd(), depth + 1, hoisted)?;
            unlinkat(folder, name, AtFlags::REMOVEDIR)
        };
        unless_gone(remove())?;
    }
    Ok(())
}

fn is_folder(parent: BorrowedFd<'_>, name: impl Arg) -> Result<bool> {
    Ok(FileType::from_raw_mode(statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode).is_dir())
}

/// It can then be listed and changed.
fn open(parent: BorrowedFd<'_>, name: impl Arg + Copy) -> Result<OwnedFd> {
    let open = || {
        openat(parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
    };
    let folder = match open() {
        Err(Errno::ACCESS) => {
            chmodat(parent, name, Mode::RWXU, AtFlags::empty()).and_then(|()| open())
        }
        opened => opened,
    }?;
    let _ = fchmod(&folder, Mode::RWXU);
    Ok(folder)
}

fn unless_gone(outcome: Result<()>) -> Result<()> {
    if outcome == Err(Errno::NOENT) { Ok(()) } else { outcome }
}

#[cfg(test)]
mod tests {
    use rustix::fs::{mkdirat, symlinkat};

    use super::*;

    #[test]
    fn a_deep_tree_of_read_only_folders_goes_and_what_it_links_to_stays() {
        let (doomed, outside) = (tempfile::tempdir().unwrap().keep(), tempfile::tempdir().unwrap());
        std::fs::write(outside.path().join("a"), "").unwrap();
        let mut folder = open(CWD, &*doomed).unwrap();
        symlinkat(outside.path(), &folder, "link").unwrap();
        for _ in 0..5000 {
            mkdirat(&folder, "d", Mode::RWXU).unwrap();
            let inner = open(folder.as_fd(), "d").unwrap();
            fchmod(std::mem::replace(&mut folder, inner), Mode::empty()).unwrap();
        }
        let small_stack = std::thread::Builder::new().stack_size(256 << 10);
        std::thread::scope(|scope| {
            small_stack.spawn_scoped(scope, || remove_folder(&doomed)).unwrap().join()
        })
        .unwrap()
        .unwrap();
        assert!(!doomed.exists() && outside.path().join("a").exists());
        remove_folder(&doomed).unwrap();
    }
}
