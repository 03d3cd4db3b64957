//! Hearing of changes from the kernel.

use std::ffi::OsString;

pub(super) use self::platform::Watcher;

/// Something happened to an entry of a watched folder, or with no name to the folder itself.
pub(super) struct Event {
    pub(super) watch: i32,
    pub(super) name: Option<OsString>,
}

#[cfg(target_os = "linux")]
mod platform {
    use std::collections::HashMap;
    use std::ffi::OsStr;
    use std::fs::{self, File};
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::os::unix::ffi::OsStrExt;
    use std::sync::{LazyLock, Mutex};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::Event;
    use holdall_base::locked;
    use holdall_tree::{Directory, Folder};

    /// The file systems that only this kernel changes, and that stamp a write through a memory map:
    /// ext2 to ext4, XFS, Btrfs, overlayfs, F2FS and bcachefs. tmpfs and ZFS stamp it late or never.
    const LOCAL: [u32; 6] =
        [0xEF53, 0x5846_5342, 0x9123_683E, 0x794C_7630, 0xF2F5_2010, 0xCA45_1A4E];
    const CHANGES: WatchFlags = WatchFlags::MODIFY
        .union(WatchFlags::CLOSE_WRITE)
        .union(WatchFlags::ATTRIB)
        .union(WatchFlags::CREATE)
        .union(WatchFlags::DELETE)
        .union(WatchFlags::MOVE);
    /// A program that writes without pause must not keep a search from starting.
    const MAX_EVENTS: usize = 100_000;

    pub(in crate::index) struct Watcher {
        queue: OwnedFd,
        /// Polls as urgent after anything is mounted or unmounted.
        mounts: File,
        /// A fork's folder may have two sides. This leads from the second's watch to the first's.
        twins: Mutex<HashMap<i32, i32>>,
    }

    impl Watcher {
        pub(in crate::index) fn new() -> io::Result<Self> {
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
            Ok(Self { queue, mounts: File::open("/proc/self/mountinfo")?, twins: Mutex::default() })
        }

        /// Fails at the system's limit on watches, and where a change might go unreported.
        pub(in crate::index) fn add(&self, folder: &Folder) -> io::Result<i32> {
            match folder.directory().sides()[..] {
                [] => self.watch(folder.directory()),
                _ if !tells_of_writes_in_overlays() => {
                    Err(io::Error::other("in a fork, that needs Linux 6.5"))
                }
                [first, ref others @ ..] => {
                    let watch = self.watch(first)?;
                    locked(&self.twins).remove(&watch);
                    for other in others {
                        locked(&self.twins).insert(self.watch(*other)?, watch);
                    }
                    Ok(watch)
                }
            }
        }

        fn watch(&self, folder: &dyn Directory) -> io::Result<i32> {
            let folder = folder.descriptor().ok_or(io::ErrorKind::Unsupported)?;
            if !LOCAL.contains(&(rustix::fs::fstatfs(folder)?.f_type as u32)) {
                return Err(io::Error::other("its file system does not tell of every change"));
            }
            let path = format!("/proc/self/fd/{}", folder.as_raw_fd());
            Ok(inotify::add_watch(&self.queue, path, CHANGES | WatchFlags::ONLYDIR)?)
        }

        pub(in crate::index) fn remove(&self, watch: i32) {
            // It is gone already if its folder is.
            let _ = inotify::remove_watch(&self.queue, watch);
        }

        /// Every event so far. None if some may be missing.
        pub(in crate::index) fn drain(&self) -> Option<Vec<Event>> {
            let mut mounts = [PollFd::new(&self.mounts, PollFlags::PRI)];
            let mut is_whole = poll(&mut mounts, Some(&Timespec::default())) == Ok(0);
            let mut buffer = [MaybeUninit::uninit(); 32 * 1024];
            let (mut reader, mut events) = (inotify::Reader::new(&self.queue, &mut buffer), vec![]);
            while events.len() < MAX_EVENTS {
                match reader.next() {
                    Ok(event) => {
                        is_whole &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
                        let name = event.file_name().map(|it| OsStr::from_bytes(it.to_bytes()));
                        let watch =
                            locked(&self.twins).get(&event.wd()).copied().unwrap_or(event.wd());
                        events.push(Event { watch, name: name.map(Into::into) });
                    }
                    Err(Errno::INTR) => {}
                    Err(error) => return (is_whole && error == Errno::AGAIN).then_some(events),
                }
            }
            None
        }
    }

    /// Earlier kernels do not tell a layer's folder what commands write through the mount.
    fn tells_of_writes_in_overlays() -> bool {
        static TELLS: LazyLock<bool> = LazyLock::new(|| {
            let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
            release.split(['.', '-']).map_while(|it| it.parse::<u32>().ok()).ge([6, 5])
        });
        *TELLS
    }
}

/// Other systems report changes late, so no answer could rely on them.
#[cfg(not(target_os = "linux"))]
mod platform {
    use std::io;

    use super::Event;
    use holdall_tree::Folder;

    pub(in crate::index) enum Watcher {}

    impl Watcher {
        pub(in crate::index) fn new() -> io::Result<Self> {
            Err(io::Error::other("only Linux reports changes at once"))
        }

        pub(in crate::index) fn add(&self, _: &Folder) -> io::Result<i32> {
            match *self {}
        }

        pub(in crate::index) fn remove(&self, _: i32) {}

        pub(in crate::index) fn drain(&self) -> Option<Vec<Event>> {
            match *self {}
        }
    }
}
