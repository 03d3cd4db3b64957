//! Putting a supervisor inside a fork. All that it then does at a root's path, and shows its commands, is the fork's.

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::thread;

use holdall_tree::{Layer, create_private_folder, secret};
use rustix::fs::{Mode, OFlags};
use rustix::process::{getegid, geteuid};
use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space, unshare_unsafe};

use crate::channel;
use crate::fork_mount::{self, Mounted};

const FLAGS: libc::c_ulong = libc::MS_NOSUID | libc::MS_NODEV;

/// Call it while this process has one thread.
pub(super) fn enter(layers: &[Layer]) -> io::Result<()> {
    let Some(first) = layers.first() else { return Ok(()) };
    let mounts = first.open_mounts()?;
    mounts.lock()?;
    match fork_mount::find(&mounts)? {
        Some(mounted) if mounted.layers == layers => join(&mounted)?,
        Some(_) => {
            return Err(io::Error::other(
                "another Holdall runs commands in this fork with other roots. End that one first.",
            ));
        }
        None => {
            make_namespace().map_err(|error| io::Error::other(format!(
                "commands in a fork need a user namespace, and none can be made ({error}). Ask the user to allow them. On Ubuntu, that is an AppArmor profile for holdall with `userns,` in it."
            )))?;
            layers.iter().try_for_each(mount_layer)?;
        }
    }
    let listener = UnixListener::bind(
        fork_mount::short_path(&mounts).join(secret().map_err(io::Error::other)?),
    )?;
    let namespaces =
        [File::open("/proc/self/ns/user")?, File::open("/proc/self/ns/mnt")?, File::open("/")?];
    let layers = layers.to_vec();
    // Capabilities belong to a thread, so this one keeps the right to remount when the others give theirs up.
    thread::Builder::new().spawn(move || {
        for line in listener.incoming().flatten() {
            // An overlay does not expect its root to change. This makes it look again.
            layers.iter().for_each(|it| _ = mount(it.root(), FLAGS | libc::MS_REMOUNT, ""));
            let _ = channel::send(&line, &layers, &namespaces.each_ref().map(AsFd::as_fd));
        }
    })?;
    Ok(())
}

/// Lets the next command see what the workspace has changed.
pub(super) fn refresh(layers: &[Layer]) -> io::Result<()> {
    let Some(mounts) = layers.first().map(Layer::open_mounts).transpose()? else { return Ok(()) };
    mounts.lock_shared()?;
    fork_mount::find(&mounts).map(drop)
}

fn join(mounted: &Mounted) -> io::Result<()> {
    // This fails if it is ours already, as it is for root.
    let _ =
        move_into_link_name_space(mounted.user_namespace.as_fd(), Some(LinkNameSpaceType::User));
    Ok(move_into_link_name_space(mounted.mount_namespace.as_fd(), Some(LinkNameSpaceType::Mount))?)
}

#[expect(unsafe_code)]
fn make_namespace() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    // SAFETY: only the table of descriptors is unsafe to unshare, and that is not asked for.
    let unshare = |flags| unsafe { unshare_unsafe(flags) };
    if unshare(UnshareFlags::NEWNS).is_err() {
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    mount("/".as_ref(), libc::MS_SLAVE | libc::MS_REC, "")
}

fn mount_layer(layer: &Layer) -> io::Result<()> {
    create_private_folder(&layer.work())?;
    // By descriptor, since a path may have a comma in it.
    let open = |path: &Path| rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
    let folders = [open(layer.root())?, open(&layer.upper())?, open(&layer.work())?];
    let [lower, upper, work] =
        folders.each_ref().map(|it| format!("/proc/self/fd/{}", it.as_raw_fd()));
    let options = format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr");
    mount(layer.root(), FLAGS, &options).map_err(|error| io::Error::other(format!(
        "the fork cannot be mounted over {} ({error}). Ask the user for a --state-dir that is on a local disk and outside the roots.",
        layer.root().display()
    )))
}

/// The type of the file system counts only for a new mount.
#[expect(unsafe_code)]
fn mount(target: &Path, flags: libc::c_ulong, options: &str) -> io::Result<()> {
    let (target, options) = (CString::new(target.as_os_str().as_bytes())?, CString::new(options)?);
    // SAFETY: each pointer is to a C string that outlives the call.
    let result = unsafe {
        libc::mount(
            c"holdall".as_ptr(),
            target.as_ptr(),
            c"overlay".as_ptr(),
            flags,
            options.as_ptr().cast(),
        )
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
