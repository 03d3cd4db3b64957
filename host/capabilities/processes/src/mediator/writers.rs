//! Noticing that someone else has written to a file which a command has written too.
//!
//! The mediator opens each such file for the command, and inotify tells of each time that anyone closes it after
//! writing. One close more than it has opened is someone else's.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::fs::Stat;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::namespace::by_proc;

/// A device and an inode.
type Identity = (u64, u64);

#[derive(Default)]
pub(super) struct Writers {
    /// It is made at the first write.
    pub(super) watcher: Option<Arc<OwnedFd>>,
    watches: HashMap<i32, Identity>,
    files: HashMap<Identity, Written>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Written {
    /// How many times the command has it open.
    pub(super) opens: u32,
    pub(super) by_another: bool,
}

impl Writers {
    pub(super) fn note_open(&mut self, file: &OwnedFd, stat: &Stat) {
        self.take_events();
        if self.watcher.is_none() {
            self.watcher =
                inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok().map(Arc::new);
        }
        let watch = self
            .watcher
            .as_ref()
            .and_then(|it| inotify::add_watch(it, by_proc(file), WatchFlags::CLOSE_WRITE).ok());
        self.watches.extend(watch.map(|it| (it, identity(stat))));
        // With no watch left to be had, it counts as open for good.
        self.files.entry(identity(stat)).or_default().opens += 1;
    }

    /// The kernel merges like events that wait in a row, so call this as soon as there is one.
    pub(super) fn take_events(&mut self) {
        let Some(watcher) = &self.watcher else { return };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(watcher, &mut buffer);
        while let Ok(event) = events.next() {
            let Some(identity) = self.watches.get(&event.wd()).copied() else { continue };
            if event.events().contains(ReadFlags::IGNORED) {
                // The file is gone, and its number is free for another.
                self.watches.remove(&event.wd());
                self.files.remove(&identity);
            } else if let Some(file) = self.files.get_mut(&identity) {
                file.by_another |= file.opens == 0;
                file.opens = file.opens.saturating_sub(1);
            }
        }
    }

    /// None unless the command has opened it for writing.
    pub(super) fn of(&self, stat: &Stat) -> Option<Written> {
        self.files.get(&identity(stat)).copied()
    }

    pub(super) fn close_all(&mut self) {
        self.take_events();
        self.files.values_mut().for_each(|it| it.opens = 0);
        self.watches.clear();
    }

    /// What others have written so far is no longer of interest.
    pub(super) fn start_afresh(&mut self, stat: &Stat) {
        self.files.entry(identity(stat)).and_modify(|it| it.by_another = false);
    }
}

fn identity(stat: &Stat) -> Identity {
    (stat.st_dev, stat.st_ino)
}
