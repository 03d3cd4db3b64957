//! The kernel's side of seccomp's user notification.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use rustix::fs::OFlags;
use rustix::io::Errno;

/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: the two sides take turns on one core, which is several times quicker.
const TAKE_TURNS: u64 = 1;

pub(super) type Result<T> = std::result::Result<T, Errno>;
pub(super) type Answer = Result<Reply>;

pub(super) enum Reply {
    /// The call has been made, and returns 0.
    Done,
    /// The kernel makes it, within the wall.
    LetThrough,
    /// It returns this file, under the lowest free number or the one that is given.
    File { file: OwnedFd, closes_on_exec: bool, number: Option<i32> },
    /// Another thread will answer.
    Later,
}

pub(super) struct Listener(OwnedFd);

#[expect(unsafe_code)]
impl Listener {
    pub(super) fn new(descriptor: OwnedFd) -> Self {
        // SAFETY: this request takes a number, and no pointer. Kernels before 6.6 refuse it.
        unsafe {
            libc::ioctl(descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, TAKE_TURNS)
        };
        Self(descriptor)
    }

    pub(super) fn receive(&self) -> Option<libc::seccomp_notif> {
        let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
        let mut heard = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
        // SAFETY: this request fills a `seccomp_notif`.
        unsafe { self.request(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut heard) }.ok().map(|_| heard)
    }

    /// Whether the caller is still held, and so whether its id is still its own.
    pub(super) fn is_waiting(&self, mut id: u64) -> bool {
        // SAFETY: this request reads a `u64`.
        unsafe { self.request(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut id) }.is_ok()
    }

    pub(super) fn answer(&self, id: u64, answer: Answer) {
        let (error, flags) = match answer {
            Ok(Reply::Later) => return,
            Ok(Reply::Done) => (0, 0),
            Ok(Reply::LetThrough) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(Reply::File { file, closes_on_exec, number }) => {
                match self.hand_over(id, file, closes_on_exec, number) {
                    Ok(()) => return,
                    Err(error) => (-error.raw_os_error(), 0),
                }
            }
            Err(error) => (-error.raw_os_error(), 0),
        };
        // SAFETY: this request reads a `seccomp_notif_resp`. It fails only if the caller has been killed.
        let _ = unsafe {
            self.request(
                libc::SECCOMP_IOCTL_NOTIF_SEND,
                &mut libc::seccomp_notif_resp { id, val: 0, error, flags },
            )
        };
    }

    /// The caller goes on only once our own descriptor is closed. A file that is open for writing cannot be run.
    fn hand_over(
        &self,
        id: u64,
        file: OwnedFd,
        closes_on_exec: bool,
        number: Option<i32>,
    ) -> Result<()> {
        let is_for_writing = rustix::fs::fcntl_getfl(&file)?.intersects(OFlags::ACCMODE);
        let chosen = if number.is_some() { libc::SECCOMP_ADDFD_FLAG_SETFD } else { 0 };
        let mut addition = libc::seccomp_notif_addfd {
            id,
            flags: (chosen | if is_for_writing { 0 } else { libc::SECCOMP_ADDFD_FLAG_SEND }) as u32,
            srcfd: file.as_raw_fd() as u32,
            newfd: number.unwrap_or(0) as u32,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        // SAFETY: this request reads a `seccomp_notif_addfd`.
        let added = unsafe { self.request(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut addition) }?;
        if is_for_writing {
            drop(file);
            let mut response =
                libc::seccomp_notif_resp { id, val: added.into(), error: 0, flags: 0 };
            // SAFETY: this request reads a `seccomp_notif_resp`.
            unsafe { self.request(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) }?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `T` must be the type that `request` takes a pointer to.
    unsafe fn request<T>(&self, request: libc::Ioctl, argument: &mut T) -> Result<i32> {
        // SAFETY: the caller vouches for the type, and the reference is valid for the call.
        match unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(argument)) } {
            ..0 => Err(errno(&io::Error::last_os_error())),
            value => Ok(value),
        }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

pub(super) fn errno(error: &io::Error) -> Errno {
    Errno::from_io_error(error).unwrap_or(Errno::IO)
}
