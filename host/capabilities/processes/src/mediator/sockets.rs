//! Socket files in guarded folders, and a loopback for a sandbox that has no network of its own.
//!
//! Under Landlock a command can neither bind nor connect a TCP socket. The mediator does both on its behalf, on the
//! host's loopback, and connects only to what the session listens on or has been granted.

use std::ffi::OsStr;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::FileType;
use rustix::io::Errno;
use rustix::net::sockopt::socket_domain;
use rustix::net::{AddressFamily, SocketAddrUnix};

use super::caller::Caller;
use super::listener::{Answer, Reply, Result, errno};
use super::namespace::{by_proc, entry_on_host};
use super::state::Mediator;
use crate::hosts::Name;
use crate::messages::Network;

impl Mediator {
    pub(super) fn bind(&mut self, caller: &Caller, socket: i32, address: &[u8]) -> Answer {
        if let Some(path) = path_in(address) {
            return self.bind_to_file(caller, socket, path);
        }
        let Some(address) =
            internet_address(address).filter(|_| self.context.setup.mediates_sockets())
        else {
            return Ok(Reply::LetThrough);
        };
        let socket = self.borrow_socket(caller, socket)?;
        keep_on_loopback(&socket)?;
        rustix::net::bind(&socket, &address).map(|()| Reply::Done)
    }

    /// This would bind a socket that is not bound yet, to every address.
    pub(super) fn listen(&mut self, caller: &Caller, socket: i32, backlog: i32) -> Answer {
        let socket = self.borrow_socket(caller, socket)?;
        if socket_domain(&socket)? != AddressFamily::UNIX {
            keep_on_loopback(&socket)?;
            self.context.ports.add(&socket).map_err(|it| errno(&it))?;
        }
        rustix::net::listen(&socket, backlog).map(|()| Reply::Done)
    }

    pub(super) fn connect(&mut self, caller: &Caller, socket: i32, address: &[u8]) -> Answer {
        let (Some(address), Network::Proxied(hosts)) =
            (internet_address(address), &self.context.setup.network)
        else {
            return Ok(Reply::LetThrough);
        };
        let ip = address.ip().to_canonical();
        if !ip.is_loopback() && !ip.is_unspecified() {
            return Err(Errno::NETUNREACH);
        } else if !self.context.ports.is_own(address.port()) {
            hosts
                .allows(&Name::Address(ip), address.port())
                .then_some(())
                .ok_or(Errno::CONNREFUSED)?;
            self.context.reporter.connection(SocketAddr::new(ip, address.port()).to_string(), None);
        }
        let socket = self.borrow_socket(caller, socket)?;
        caller.answer_later(move |_| rustix::net::connect(&socket, &address).map(|()| Reply::Done))
    }

    fn bind_to_file(&mut self, caller: &Caller, socket: i32, path: &OsStr) -> Answer {
        let namespace = &self.context.namespace;
        let target = namespace
            .resolve(caller, namespace.spell_path(caller, libc::AT_FDCWD, path, false)?)?;
        if !self.is_guarded(&target) {
            return Ok(Reply::LetThrough);
        }
        let (socket, _turn) = (self.borrow_socket(caller, socket)?, self.take_turn(caller)?);
        self.allow_new(caller, &target, FileType::Socket)
            .map_err(|it| if it == Errno::EXIST { Errno::ADDRINUSE } else { it })?;
        // During the turn, no command can put a link on the way. A program may ask for the name that it has bound.
        let (folder, name) = entry_on_host(&target.path)?;
        let address = SocketAddrUnix::new(&*target.path)
            .or_else(|_| SocketAddrUnix::new(Path::new(&by_proc(&folder)).join(name)))?;
        rustix::net::bind(&socket, &address).map(|()| Reply::Done)
    }

    fn borrow_socket(&self, caller: &Caller, socket: i32) -> Result<OwnedFd> {
        caller.socket(socket).inspect_err(|error| {
            if *error == Errno::PERM {
                self.notices.add("Commands cannot use this socket here. Ask the user to allow `pidfd_getfd` in the container's seccomp profile.".into());
            }
        })
    }
}

/// No program without capabilities can undo this.
#[expect(unsafe_code)]
fn keep_on_loopback(socket: &OwnedFd) -> Result<()> {
    let (mut bound, mut length) = ([0_u8; libc::IFNAMSIZ], libc::IFNAMSIZ as libc::socklen_t);
    let (descriptor, level, option) = (socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_BINDTODEVICE);
    // SAFETY: each pointer is to a buffer of the length that goes with it.
    let is_done = unsafe {
        libc::setsockopt(descriptor, level, option, c"lo".as_ptr().cast(), 3) == 0
            || libc::getsockopt(
                descriptor,
                level,
                option,
                bound.as_mut_ptr().cast(),
                &raw mut length,
            ) == 0
                && bound.starts_with(b"lo\0")
    };
    if is_done { Ok(()) } else { Err(errno(&io::Error::last_os_error())) }
}

/// From a `sockaddr_un`. An abstract name is no path.
fn path_in(address: &[u8]) -> Option<&OsStr> {
    let name =
        address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes())?.split(|it| *it == 0).next()?;
    (!name.is_empty()).then(|| OsStr::from_bytes(name))
}

/// From a `sockaddr_in` or a `sockaddr_in6`.
fn internet_address(address: &[u8]) -> Option<SocketAddr> {
    let ([first, second, high, low], rest) = address.split_first_chunk()?;
    let ip: IpAddr = match i32::from(u16::from_ne_bytes([*first, *second])) {
        libc::AF_INET => Ipv4Addr::from(*rest.first_chunk::<4>()?).into(),
        libc::AF_INET6 => Ipv6Addr::from(*rest.get(4..)?.first_chunk::<16>()?).into(),
        _ => return None,
    };
    Some(SocketAddr::new(ip, u16::from_be_bytes([*high, *low])))
}
