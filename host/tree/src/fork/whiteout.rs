//! How a layer hides what its root has, in the overlay file system's own format.
//!
//! A *whiteout* is a device file in place of a deleted entry. An *opaque* folder hides all of the root's folder.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};

use rustix::fs::{XattrFlags, fgetxattr, fsetxattr};

use crate::directory::Directory;
use crate::tree::Kind;

const OPAQUE: &str = "user.overlay.opaque";

/// Neither a tool nor a command can make any other device, and no tool can use a socket.
pub(super) fn is_whiteout(kind: Kind) -> bool {
    matches!(kind, Kind::Device | Kind::Socket)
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

/// A layer that itself lies on an overlay, as in a container, can hold no whiteout and cannot be mounted. There a
/// socket stands for one.
#[cfg(target_os = "linux")]
pub(super) fn create(folder: &dyn Directory, name: &OsStr) -> io::Result<()> {
    use rustix::fs::{FileType, Mode, mknodat};
    let folder = folder.descriptor().ok_or(ErrorKind::Unsupported)?;
    match mknodat(folder, name, FileType::CharacterDevice, Mode::empty(), 0) {
        Err(rustix::io::Errno::PERM) => {
            Ok(mknodat(folder, name, FileType::Socket, Mode::empty(), 0)?)
        }
        made => Ok(made?),
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn create(_: &dyn Directory, _: &OsStr) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}
