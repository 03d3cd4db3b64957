//! The thread whose call is being held.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::listener::{Answer, Listener, Reply, Result, errno};
use crate::syscalls::Address;

const PAGE_BYTES: usize = 4096;
const MAX_PATH_BYTES: usize = 4096;
/// Most paths are shorter.
const FIRST_READ_BYTES: usize = 256;

#[derive(Clone)]
pub(super) struct Caller {
    listener: Arc<Listener>,
    id: u64,
    /// Its id on the host.
    pub(super) thread: i32,
    /// The start of its `status` in `/proc`.
    status: OnceCell<String>,
}

impl Caller {
    pub(super) fn new(listener: Arc<Listener>, id: u64, thread: i32) -> Self {
        Self { listener, id, thread, status: OnceCell::new() }
    }

    pub(super) fn answer(&self, answer: Answer) {
        self.listener.answer(self.id, answer);
    }

    /// For what may block.
    pub(super) fn answer_later(
        &self,
        work: impl FnOnce(&Self) -> Answer + Send + 'static,
    ) -> Answer {
        let caller = self.clone();
        thread::Builder::new()
            .spawn(move || caller.answer(work(&caller)))
            .map(|_| Reply::Later)
            .map_err(|_| Errno::NOMEM)
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.listener.is_waiting(self.id)
    }

    /// [`Caller::is_waiting`], for any thread.
    pub(super) fn watch(&self) -> impl Fn() -> bool + Sync + use<> {
        let (listener, id) = (Arc::clone(&self.listener), self.id);
        move || listener.is_waiting(id)
    }

    #[expect(unsafe_code)]
    pub(super) fn bytes_at(&self, address: Address, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0_u8; length];
        let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let theirs = libc::iovec { iov_base: address as *mut _, iov_len: length };
        // SAFETY: `ours` is a buffer of that length, and the kernel checks `theirs` against the other process.
        match unsafe {
            libc::process_vm_readv(self.thread, &raw const ours, 1, &raw const theirs, 1, 0)
        } {
            ..0 => Err(errno(&io::Error::last_os_error())),
            read if read as usize == length => Ok(bytes),
            _ => Err(Errno::FAULT),
        }
    }

    pub(super) fn path_at(&self, address: Address) -> Result<OsString> {
        let mut path = Vec::new();
        while path.len() < MAX_PATH_BYTES {
            // The next page may not be mapped.
            let next = address.wrapping_add(path.len() as u64);
            let in_page = PAGE_BYTES - next as usize % PAGE_BYTES;
            let bytes = self.bytes_at(
                next,
                if path.is_empty() { in_page.min(FIRST_READ_BYTES) } else { in_page },
            )?;
            let end = bytes.iter().position(|it| *it == 0);
            path.extend(&bytes[..end.unwrap_or(bytes.len())]);
            if end.is_some() {
                return Ok(OsString::from_vec(path));
            }
        }
        Err(Errno::NAMETOOLONG)
    }

    /// The link in the host's `/proc` to one of its descriptors, or with `AT_FDCWD` to its working folder.
    pub(super) fn link_to(&self, descriptor: i32) -> PathBuf {
        match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.thread).into(),
        }
    }

    /// The same open socket, as a descriptor of ours.
    pub(super) fn socket(&self, descriptor: i32) -> Result<OwnedFd> {
        let process = pidfd_open(
            Pid::from_raw(self.number("Tgid:", 10)? as i32).ok_or(Errno::SRCH)?,
            PidfdFlags::empty(),
        )?;
        // Its id may have passed to another process.
        self.is_waiting().then_some(()).ok_or(Errno::SRCH)?;
        pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty())
    }

    pub(super) fn umask(&self) -> Result<u32> {
        self.number("Umask:", 8)
    }

    /// The ids of its process and of itself, as they are in the sandbox.
    pub(super) fn inner_ids(&self) -> Result<(u32, u32)> {
        Ok((self.number("NStgid:", 10)?, self.number("NSpid:", 10)?))
    }

    pub(super) fn is_git(&self) -> bool {
        self.field("Name:").is_some_and(|it| it == "git" || it.starts_with("git-"))
    }

    /// The path of its controlling terminal.
    pub(super) fn terminal(&self) -> Result<PathBuf> {
        let stat = fs::read(format!("/proc/{}/stat", self.thread)).map_err(|it| errno(&it))?;
        let device = String::from_utf8_lossy(&stat)
            .rsplit(") ")
            .next()
            .and_then(|it| it.split(' ').nth(4)?.parse().ok());
        let device = device.filter(|it| *it != 0).ok_or(Errno::NXIO)?;
        Ok(format!("/dev/pts/{}", rustix::fs::minor(device)).into())
    }

    fn number(&self, name: &str, radix: u32) -> Result<u32> {
        self.field(name)
            .and_then(|it| u32::from_str_radix(it.rsplit('\t').next()?, radix).ok())
            .ok_or(Errno::SRCH)
    }

    fn field(&self, name: &str) -> Option<&str> {
        let status = self.status.get_or_init(|| {
            let mut bytes = [0; PAGE_BYTES];
            let length = File::open(format!("/proc/{}/status", self.thread))
                .and_then(|mut it| it.read(&mut bytes));
            String::from_utf8_lossy(&bytes[..length.unwrap_or(0)]).into()
        });
        status.lines().find_map(|line| Some(line.strip_prefix(name)?.trim()))
    }
}
