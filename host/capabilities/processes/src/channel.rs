//! Messages over a Unix socket: the length, and then the value in postcard. Descriptors come with the length.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) const MAX_DESCRIPTORS: usize = 64;
const MAX_BYTES: usize = 64 << 20;
const SPACE: usize = rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS));

#[cfg(target_os = "linux")]
const FLAGS: (SendFlags, RecvFlags) = (SendFlags::NOSIGNAL, RecvFlags::CMSG_CLOEXEC);
#[cfg(not(target_os = "linux"))]
const FLAGS: (SendFlags, RecvFlags) = (SendFlags::empty(), RecvFlags::empty());

pub(crate) fn send(
    socket: &UnixStream,
    message: &impl Serialize,
    descriptors: &[BorrowedFd<'_>],
) -> io::Result<()> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    let bytes = [&(body.len() as u32).to_ne_bytes()[..], &body].concat();
    let mut space = [MaybeUninit::uninit(); SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() && !control.push(SendAncillaryMessage::ScmRights(descriptors)) {
        return Err(ErrorKind::InvalidInput.into());
    }
    // macOS refuses descriptors for which it has no room, where Linux would wait.
    if cfg!(target_os = "macos") {
        retry_on_intr(|| poll(&mut [PollFd::new(socket, PollFlags::OUT)], None))?;
    }
    let mut sent = retry_on_intr(|| {
        rustix::net::sendmsg(socket, &[IoSlice::new(&bytes)], &mut control, FLAGS.0)
    })?;
    while sent < bytes.len() {
        sent += retry_on_intr(|| rustix::net::send(socket, &bytes[sent..], FLAGS.0))?;
    }
    Ok(())
}

/// None once the other end has gone.
pub(crate) fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> Option<(T, Vec<OwnedFd>)> {
    let (mut length, mut space) = ([0; 4], [MaybeUninit::uninit(); SPACE]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let first = retry_on_intr(|| {
        rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut length)], &mut control, FLAGS.1)
    });
    socket.read_exact(&mut length[first.ok()?.bytes..]).ok()?;
    let descriptors = control.drain().flat_map(|message| match message {
        RecvAncillaryMessage::ScmRights(descriptors) => descriptors.collect(),
        _ => Vec::new(),
    });
    let descriptors = descriptors.collect();
    let mut body =
        vec![0; Some(u32::from_ne_bytes(length) as usize).filter(|it| *it <= MAX_BYTES)?];
    socket.read_exact(&mut body).ok()?;
    Some((postcard::from_bytes(&body).ok()?, descriptors))
}
