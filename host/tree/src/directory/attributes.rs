//! What a file has besides its content.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

use holdall_store::Attributes;
use rustix::buffer::spare_capacity;
use rustix::fs::{XattrFlags, fgetxattr, fgetxattr_query, flistxattr, fremovexattr, fsetxattr};
use rustix::io::Errno;

/// Linux allows no longer list of names.
const MAX_NAMES_BYTES: usize = 64 * 1024;
const ACL: &str = "system.posix_acl_access";
/// The access control list of macOS is kept under this name, which no program may set.
const APPLE_ACL: &[u8] = b"com.apple.system.Security";
/// A file's [flags](super::flags) are kept under this name, as four bytes with the lowest first.
const FLAGS: &[u8] = b"holdall.flags";
/// The system drops this on any write, since it gives the content privileges.
const CAPABILITIES: &[u8] = b"security.capability";
/// These are about a file's place in a fork's layer.
const OVERLAY: &[u8] = b"user.overlay.";
const SET_ID_BITS: u32 = 0o6000;
const GROUP_BITS: u32 = 0o070;

/// A file's mode, owner, flags and extended attributes.
pub fn read(file: &File) -> io::Result<Attributes> {
    let about = file.metadata()?;
    let (mode, user, group) = (about.mode() & 0o7777, about.uid(), about.gid());
    let (mut extended, flags) = (read_extended(file), super::flags::read(file));
    extended.extend((flags != 0).then(|| (FLAGS.into(), flags.to_le_bytes().into())));
    #[cfg(target_os = "macos")]
    extended.extend(super::access_lists::read(file).map(|it| (APPLE_ACL.into(), it)));
    Ok(Attributes { mode, user, group, extended })
}

fn read_extended(file: &File) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut names = Vec::with_capacity(MAX_NAMES_BYTES);
    if flistxattr(file, spare_capacity(&mut names)).unwrap_or(0) == 0 {
        return Vec::new();
    }
    let names = names.split(|&byte| byte == 0);
    let read = |name: &[u8]| {
        let key = OsStr::from_bytes(name);
        // A resource fork on macOS may have any size.
        let mut value = vec![0; fgetxattr_query(file, key).ok()?];
        let length = fgetxattr(file, key, &mut value[..]).ok()?;
        value.truncate(length);
        Some((name.to_vec(), value))
    };
    names
        .filter(|name| !name.is_empty() && *name != CAPABILITIES && !name.starts_with(OVERLAY))
        .filter_map(read)
        .collect()
}

/// Gives a file these attributes, as far as this process may. It never becomes open to more people.
pub fn write(file: &File, attributes: &Attributes) -> io::Result<()> {
    let current = file.metadata()?;
    let mut mode = attributes.mode;
    if current.uid() != attributes.user && fchown(file, Some(attributes.user), None).is_err() {
        mode &= !SET_ID_BITS;
    }
    if current.gid() != attributes.group && fchown(file, None, Some(attributes.group)).is_err() {
        let others = mode & 0o007;
        mode &= !SET_ID_BITS & (!GROUP_BITS | others << 3);
    }
    // The folder may have handed down an ACL that the old file did not have.
    let _ = fremovexattr(file, ACL);
    for (name, value) in attributes.extended.iter().filter(|it| it.0 != APPLE_ACL && it.0 != FLAGS)
    {
        let set = fsetxattr(file, OsStr::from_bytes(name), value, XattrFlags::empty());
        if let Err(full @ (Errno::NOSPC | Errno::DQUOT)) = set {
            return Err(full.into());
        }
    }
    file.set_permissions(Permissions::from_mode(mode))?;
    let kept = |name: &[u8]| attributes.extended.iter().find(|it| it.0 == name).map(|it| &*it.1);
    if let Some(flags) = kept(FLAGS).and_then(|it| it.try_into().ok()) {
        super::flags::add(file, u32::from_le_bytes(flags));
    }
    #[cfg(target_os = "macos")]
    super::access_lists::write(file, kept(APPLE_ACL))?;
    Ok(())
}
