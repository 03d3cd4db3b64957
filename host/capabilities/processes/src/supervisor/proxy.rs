//! The way from a sandbox to the allowed hosts.
//!
//! It is an HTTP proxy that reads one request's head and from then on only passes bytes, so it opens no TLS. A port
//! of the host's own loopback that is allowed also gets a listener of the same number inside.

use crate::notices::Reporter;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crate::channel::MAX_DESCRIPTORS;
use crate::environment::{Variables, chosen};
use crate::hosts::{AllowedHosts, Name, parse_authority};
use crate::messages::{Network, Setup, Wall};

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 200;
/// Each has two threads. More wait for their turn.
const MAX_CONNECTIONS: usize = 512;
const CONNECT_PATIENCE: Duration = Duration::from_secs(20);
/// The proxy's own, which are not passed on.
const OWN_HEADERS: &[&str] =
    &["connection", "host", "keep-alive", "proxy-authorization", "proxy-connection"];

/// Where to listen inside the sandbox. The proxy's address has port 0, and comes last so that it takes no other's.
pub(super) fn entrances(setup: &Setup) -> Vec<SocketAddr> {
    let Network::Proxied(hosts) = &setup.network else { return Vec::new() };
    let ports = hosts.on_loopback().filter_map(|(ip, port)| Some(SocketAddr::new(ip, port?)));
    let own_loopback =
        ports.filter(|_| matches!(setup.wall, Wall::Bubblewrap(_))).take(MAX_DESCRIPTORS / 2);
    own_loopback.chain([(Ipv4Addr::LOCALHOST, 0).into()]).collect()
}

/// Serves on sockets that were made inside the sandbox, and gives the variables that lead programs there.
/// `admit` lets programs reach the proxy's listener.
pub(super) fn start(
    setup: &Setup,
    reporter: &Arc<Reporter>,
    sockets: impl Iterator<Item = (SocketAddr, OwnedFd)>,
    mut admit: impl FnMut(&TcpListener) -> io::Result<()>,
) -> io::Result<Variables> {
    let Network::Proxied(hosts) = &setup.network else { return Ok(Vec::new()) };
    let mut proxy = String::new();
    for (address, socket) in sockets {
        let listening =
            rustix::net::bind(&socket, &address).and_then(|()| rustix::net::listen(&socket, 1024));
        let (listener, target) =
            (TcpListener::from(socket), Some(address).filter(|it| it.port() != 0));
        if target.is_none() {
            listening?;
            proxy = format!("http://{}", listener.local_addr()?);
            admit(&listener)?;
        } else if listening.is_err() {
            // A low port cannot be bound. It is still reached by way of the proxy.
            continue;
        }
        let (reporter, hosts) = (Arc::clone(reporter), hosts.clone());
        thread::Builder::new().spawn(move || accept(&listener, target, &reporter, &hosts))?;
    }
    // An address that is allowed with all its ports means the host's, and not the sandbox's own.
    let is_inside = |name: &&str| {
        !hosts.on_loopback().any(|(ip, port)| port.is_none() && ip.to_string() == *name)
    };
    let inside: Vec<_> = ["localhost", "127.0.0.1", "::1"].into_iter().filter(is_inside).collect();
    let settings =
        [("HTTP_PROXY", &proxy), ("HTTPS_PROXY", &proxy), ("NO_PROXY", &inside.join(","))];
    let both_cases = settings.iter().flat_map(|(name, value)| {
        [format!("{name}={value}"), format!("{}={value}", name.to_lowercase())]
    });
    Ok(chosen(both_cases.chain((!hosts.is_empty()).then(|| "NODE_USE_ENV_PROXY=1".into()))))
}

fn accept(
    listener: &TcpListener,
    target: Option<SocketAddr>,
    reporter: &Reporter,
    hosts: &AllowedHosts,
) {
    let open = Arc::new(());
    thread::scope(|scope| {
        loop {
            let accepted = (Arc::strong_count(&open) <= MAX_CONNECTIONS)
                .then(|| listener.accept().ok())
                .flatten();
            let Some((client, _)) = accepted else {
                thread::sleep(Duration::from_millis(20));
                continue;
            };
            let counted = Arc::clone(&open);
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                let _ = serve(&client, target, reporter, hosts);
                drop(counted);
            });
        }
    });
}

fn serve(
    mut client: &TcpStream,
    target: Option<SocketAddr>,
    reporter: &Reporter,
    hosts: &AllowedHosts,
) -> io::Result<()> {
    if let Some(address) = target {
        reporter.connection(address.to_string(), None);
        return relay(client, &TcpStream::connect(address)?);
    }
    let Some(request) = Request::read(client)? else {
        return refuse(client, "400 Bad Request", "this is a proxy for http:// and CONNECT.");
    };
    let (name, port) = (&request.host, request.port);
    let target = match name {
        Name::Address(ip) => SocketAddr::new(*ip, port).to_string(),
        Name::Domain(name) | Name::Under(name) => format!("{name}:{port}"),
    };
    let forbid = |notice: String| {
        reporter.connection(target.clone(), Some(&notice));
        refuse(client, "403 Forbidden", &notice)
    };
    if !hosts.allows(name, port) {
        let wanted = if matches!(port, 80 | 443) {
            target.rsplit_once(':').unwrap_or_default().0
        } else {
            &target
        };
        return forbid(format!(
            "{target} is not an allowed host. The user can grant it with: --allow-host {wanted}"
        ));
    }
    // The addresses that are checked are those that are used, so a name cannot change in between.
    let found: Vec<_> = target.to_socket_addrs().into_iter().flatten().collect();
    let allowed: Vec<_> = found.iter().filter(|it| hosts.may_lead_to(**it)).collect();
    if let ([], Some(private)) = (&allowed[..], found.iter().min()) {
        return forbid(format!(
            "{target} leads to a private address. The user can grant that with: --allow-host {private}"
        ));
    }
    reporter.connection(target.clone(), None);
    let Some(mut server) =
        allowed.iter().find_map(|it| TcpStream::connect_timeout(it, CONNECT_PATIENCE).ok())
    else {
        return refuse(client, "502 Bad Gateway", &format!("{target} cannot be reached."));
    };
    if request.is_tunnel {
        client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
    }
    server.write_all(&request.first_bytes)?;
    relay(client, &server)
}

struct Request {
    host: Name,
    port: u16,
    is_tunnel: bool,
    /// What the server gets first.
    first_bytes: Vec<u8>,
}

impl Request {
    /// None if it is no request to a proxy.
    fn read(mut client: &TcpStream) -> io::Result<Option<Self>> {
        let (mut bytes, mut filled) = (vec![0; MAX_HEAD_BYTES], 0);
        loop {
            match client.read(&mut bytes[filled..])? {
                0 => return Ok(None),
                length => filled += length,
            }
            let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
            let mut head = httparse::Request::new(&mut headers);
            match head.parse(&bytes[..filled]) {
                Ok(httparse::Status::Complete(length)) => {
                    return Ok(Self::of(&head, &bytes[length..filled]));
                }
                Ok(httparse::Status::Partial) => {}
                Err(_) => return Ok(None),
            }
        }
    }

    fn of(head: &httparse::Request<'_, '_>, rest: &[u8]) -> Option<Self> {
        let (method, target) = (head.method?, head.path?);
        if method == "CONNECT" {
            let (host, port) = parse_authority(target)?;
            return Some(Self { host, port: port?, is_tunnel: true, first_bytes: rest.into() });
        }
        let url = target.strip_prefix("http://")?;
        let (authority, path) = url.find('/').map_or((url, "/"), |at| url.split_at(at));
        let (host, port) = parse_authority(authority)?;
        // The next request may be for another host, so it must come on a connection of its own.
        let version = head.version?;
        let mut first_bytes = format!(
            "{method} {path} HTTP/1.{version}\r\nHost: {authority}\r\nConnection: close\r\n"
        )
        .into_bytes();
        for header in head
            .headers
            .iter()
            .filter(|it| !OWN_HEADERS.iter().any(|own| it.name.eq_ignore_ascii_case(own)))
        {
            first_bytes.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
        first_bytes.extend([b"\r\n", rest].concat());
        Some(Self { host, port: port.unwrap_or(80), is_tunnel: false, first_bytes })
    }
}

fn refuse(mut client: &TcpStream, status: &str, cause: &str) -> io::Result<()> {
    let body = format!("holdall: {cause}\n");
    write!(
        client,
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    )
}

fn relay(client: &TcpStream, server: &TcpStream) -> io::Result<()> {
    let pass = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = to.set_nodelay(true);
        let how =
            if io::copy(&mut from, &mut to).is_ok() { Shutdown::Write } else { Shutdown::Both };
        let _ = to.shutdown(how);
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || pass(client, server))?;
        pass(server, client);
        Ok(())
    })
}
