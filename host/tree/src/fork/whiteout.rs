//! How a layer hides what its root has, in the overlay file system's own format.
//!
//! A *whiteout* is a device file in place of a deleted entry. An *opaque* folder hides all of the root's folder.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};

use rustix::fs::{XattrFlags, fgetxattr, fsetxattr};

use crate::directory::Directory;
use crate::tree::Kind;

const OPAQUE: &str = "user.overlay.opaque";

/// Neither a tool nor a command can make any other device.
pub(super) fn is_whiteout(kind: Kind) -> bool {
    kind == Kind::Device
}

pub(super) fn is_opaque(folder: &dyn Directory) -> bool {
    let mut value = [0];
    folder.open_to_lock().is_some_and(|it| fgetxattr(it, OPAQUE, &mut value[..]).is_ok())
        && value == *b"y"
}

pub(super) fn make_opaque(folder: &dyn Directory) -> io::Result<()> {
    Ok(fsetxattr(
        folder.open_to_lock().ok_or(ErrorKind::PermissionDenied)?,
        OPAQUE,
        b"y",
        XattrFlags::empty(),
    )?)
}

#[cfg(target_os = "linux")]
pub(super) fn create(folder: &dyn Directory, name: &OsStr) -> io::Result<()> {
    use rustix::fs::{FileType, Mode, mknodat};
    Ok(mknodat(
        folder.descriptor().ok_or(ErrorKind::Unsupported)?,
        name,
        FileType::CharacterDevice,
        Mode::empty(),
        0,
    )?)
}

/// Renames an entry and leaves a whiteout behind, in one step.
#[cfg(target_os = "linux")]
pub(super) fn rename(folder: &dyn Directory, from: &OsStr, to: &OsStr) -> io::Result<()> {
    use rustix::fs::{RenameFlags, renameat_with};
    let folder = folder.descriptor().ok_or(ErrorKind::Unsupported)?;
    Ok(renameat_with(folder, from, folder, to, RenameFlags::WHITEOUT)?)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn create(_: &dyn Directory, _: &OsStr) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
pub(super) fn rename(_: &dyn Directory, _: &OsStr, _: &OsStr) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}
