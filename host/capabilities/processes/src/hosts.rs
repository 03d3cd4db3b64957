//! The hosts that commands may reach.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use holdall_base::{Code, Result};
use serde::{Deserialize, Serialize};
use url::Host;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct AllowedHosts(Vec<Pattern>);

#[derive(Clone, Serialize, Deserialize)]
struct Pattern {
    name: Name,
    /// None allows any.
    port: Option<u16>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Name {
    Domain(String),
    /// Every domain that ends so, with the dot.
    Under(String),
    Address(IpAddr),
}

/// Refuses an entry of `allow_hosts` that is no host.
pub fn check_hosts(patterns: &[String]) -> Result<()> {
    AllowedHosts::parse(patterns).map(drop)
}

impl AllowedHosts {
    pub(crate) fn parse(patterns: &[String]) -> Result<Self> {
        let pattern = |text: &String| {
            let (is_wildcard, rest) =
                text.strip_prefix("*.").map_or((false, &**text), |rest| (true, rest));
            match parse_authority(rest) {
                Some((Name::Domain(name), port)) if is_wildcard => Ok(Pattern { name: Name::Under(format!(".{name}")), port }),
                Some((name, port)) if !is_wildcard => Ok(Pattern { name, port }),
                _ => Err(Code::InvalidArgument.because(format!(
                    "{text:?} cannot be an allowed host. Write example.com, *.example.com or host:port. For all, set `shell.network`."
                ))),
            }
        };
        patterns.iter().map(pattern).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn allows(&self, host: &Name, port: u16) -> bool {
        self.0.iter().filter(|it| it.port.is_none_or(|it| it == port)).any(|it| {
            match (&it.name, host) {
                (Name::Under(end), Name::Domain(name)) => name.ends_with(end),
                (allowed, host) => allowed == host,
            }
        })
    }

    /// Whether an allowed name may lead here. Anyone can make a name of theirs lead into the user's network.
    pub(crate) fn may_lead_to(&self, address: SocketAddr) -> bool {
        let ip = address.ip().to_canonical();
        !is_private(ip) || self.allows(&Name::Address(ip), address.port())
    }

    /// The host's own loopback addresses that are allowed, each with its port if it has one.
    pub(crate) fn on_loopback(&self) -> impl Iterator<Item = (IpAddr, Option<u16>)> {
        self.0.iter().filter_map(|it| match it.name {
            Name::Address(ip) if ip.is_loopback() => Some((ip, it.port)),
            _ => None,
        })
    }
}

/// `host` or `host:port`, with the host in the one spelling that URLs give it.
pub(crate) fn parse_authority(text: &str) -> Option<(Name, Option<u16>)> {
    if let Ok(ip) = text.parse::<IpAddr>() {
        return Some((Name::Address(ip.to_canonical()), None));
    }
    let (host, port) = match text.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
        Some((host, port)) => (host, Some(port.parse().ok()?)),
        None => (text, None),
    };
    let name = match Host::parse(host.trim_end_matches('.')).ok()? {
        Host::Domain(name)
            if name.bytes().all(|it| it.is_ascii_alphanumeric() || b".-_".contains(&it)) =>
        {
            Name::Domain(name)
        }
        Host::Domain(_) => return None,
        Host::Ipv4(ip) => Name::Address(ip.into()),
        Host::Ipv6(ip) => Name::Address(ip.to_canonical()),
    };
    Some((name, port))
}

/// True of all but the addresses of the public internet.
fn is_private(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => {
            ip.is_private()
                || ip.is_loopback()
                || ip.is_link_local()
                // This network, shared by a carrier, for protocols, for benchmarks, and multicast or reserved.
                || matches!(ip.octets(), [0, ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18..20, ..] | [224..=255, ..])
        }
        IpAddr::V6(ip) => match ip.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_private(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [first, ..] => !(0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed(patterns: &[&str]) -> AllowedHosts {
        AllowedHosts::parse(&patterns.iter().map(|it| it.to_string()).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn a_pattern_allows_its_hosts_in_any_spelling_and_no_others() {
        let hosts = allowed(&["Example.com", "*.files.example", "git.example:22", "[::1]:80"]);
        let allows = |target| {
            parse_authority(target).is_some_and(|(name, port)| hosts.allows(&name, port.unwrap()))
        };
        for target in [
            "example.com:443",
            "EXAMPLE.COM.:8080",
            "a.b.files.example:443",
            "git.example:22",
            "[0::1]:80",
        ] {
            assert!(allows(target), "{target}");
        }
        for target in [
            "www.example.com:443",
            "files.example:443",
            "xfiles.example:443",
            "git.example:443",
            "example.com@a:1",
        ] {
            assert!(!allows(target), "{target}");
        }
    }

    #[test]
    fn what_is_no_host_is_refused() {
        for pattern in [
            "",
            "*",
            "https://example.com",
            "example.com/a",
            "a.*.com",
            "*.10.0.0.1",
            "a:b",
            "a:99999",
        ] {
            assert!(check_hosts(&[pattern.into()]).is_err(), "{pattern}");
        }
    }

    #[test]
    fn a_name_leads_to_a_private_address_only_if_that_is_allowed_too() {
        let leads =
            |address: &str| allowed(&["10.1.2.3:443"]).may_lead_to(address.parse().unwrap());
        assert!(["203.0.113.7:443", "[2001:db8::1]:443", "10.1.2.3:443"].into_iter().all(leads));
        for address in [
            "10.1.2.3:80",
            "127.0.0.1:443",
            "169.254.0.9:80",
            "100.64.0.1:80",
            "0.0.0.0:80",
            "[::ffff:192.168.0.1]:80",
            "[fd00::1]:80",
            "[64:ff9b::a00:1]:80",
        ] {
            assert!(!leads(address), "{address}");
        }
    }
}
