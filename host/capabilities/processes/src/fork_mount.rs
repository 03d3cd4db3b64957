//! Finding the one overlay mount that all of a fork's sandboxes share.
//!
//! Two mounts of one layer would each miss what the other changes. So the first supervisor makes a mount
//! namespace, later ones join it, and the file tools write through it. Each of those supervisors listens on a
//! socket in the fork's folder, and hands the namespace to whoever connects.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use holdall_tree::{Layer, children};
use rustix::fs::{Mode, OFlags, openat};

use crate::channel;

const PATIENCE: Duration = Duration::from_secs(30);

/// The kernel has just dropped all that it remembered of the roots.
pub(crate) struct Mounted {
    pub(crate) layers: Vec<Layer>,
    pub(crate) user_namespace: OwnedFd,
    pub(crate) mount_namespace: OwnedFd,
    top: OwnedFd,
}

/// A socket's path must be short.
pub(crate) fn short_path(folder: &File) -> PathBuf {
    format!("/proc/self/fd/{}", folder.as_raw_fd()).into()
}

/// `mounts` is from [`Layer::open_mounts`]. None if no supervisor has the fork mounted.
pub(crate) fn find(mounts: &File) -> io::Result<Option<Mounted>> {
    for socket in children(&short_path(mounts)) {
        let line = match UnixStream::connect(&socket) {
            Err(error)
                if matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::NotFound) =>
            {
                let _ = fs::remove_file(socket);
                continue;
            }
            line => line?,
        };
        line.set_read_timeout(Some(PATIENCE))?;
        // It may have ended meanwhile.
        if let Some((layers, descriptors)) = channel::receive(&line)
            && let Ok([user_namespace, mount_namespace, top]) =
                <[OwnedFd; 3]>::try_from(descriptors)
        {
            return Ok(Some(Mounted { layers, user_namespace, mount_namespace, top }));
        }
    }
    Ok(None)
}

/// It is a [`holdall_tree::FindMount`].
pub fn find_fork_mount(layer: &Layer) -> io::Result<Option<OwnedFd>> {
    let mounted = find(&layer.open_mounts()?)?.filter(|it| it.layers.contains(layer));
    let within = layer.root().strip_prefix("/").unwrap_or(layer.root());
    Ok(mounted
        .map(|it| openat(it.top, within, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()))
        .transpose()?)
}
