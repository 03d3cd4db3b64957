//! What a component asks for, and what an operator grants.

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

/// The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Capabilities {
    /// Folders to read, from the first root. `.` is every root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
    /// Folders to read, and to change through the `changes` import.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub change: Vec<String>,
    /// A folder of its own, `/private`, to write through plain WASI.
    pub private: bool,
    /// More interfaces of `holdall:host`, by their short names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<String>,
    /// Where it may send HTTP: `host`, `*.host` or `host:port`. Only `http://` in front allows
    /// plain HTTP.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub http: Vec<String>,
    /// The host's environment variables to see.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    /// Memory, if not the default.
    pub memory_mib: Option<u32>,
    /// Time for each call, if more than the host gives.
    pub timeout_ms: Option<u32>,
}

impl Capabilities {
    /// The memory of a component that asks for none, and of a grant that names none.
    pub const USUAL_MEMORY_MIB: u32 = 512;

    /// What both allow.
    #[must_use]
    pub fn within(&self, granted: &Self) -> Self {
        let both = |asked: &[String], given: &[String]| {
            asked.iter().filter(|it| given.contains(it)).cloned().collect()
        };
        let lesser = |asked: Option<u32>, given: Option<u32>| Some(asked?.min(given?));
        let memory = |it: &Self| it.memory_mib.unwrap_or(Self::USUAL_MEMORY_MIB);
        Self {
            read: shared_folders(&self.readable(), &granted.readable()),
            change: shared_folders(&self.change, &granted.change),
            private: self.private && granted.private,
            imports: both(&self.imports, &granted.imports),
            http: both(&self.http, &granted.http),
            env: both(&self.env, &granted.env),
            memory_mib: Some(memory(self).min(memory(granted)))
                .filter(|&it| it != Self::USUAL_MEMORY_MIB),
            timeout_ms: lesser(self.timeout_ms, granted.timeout_ms),
        }
    }

    /// The folders to read or to change.
    pub fn readable(&self) -> Vec<String> {
        shared_folders(&[&self.read[..], &self.change].concat(), &[".".into()])
    }

    /// Whether an interface of `holdall:host` may be linked. Folders bring their own.
    pub fn may_import(&self, interface: &str) -> bool {
        match interface {
            "paths" => !self.read.is_empty() || !self.change.is_empty(),
            "changes" => !self.change.is_empty(),
            _ => self.imports.iter().any(|name| name == interface),
        }
    }

    /// Whether a request may go to this host and port.
    pub fn may_connect(&self, is_tls: bool, host: &str, port: Option<u16>) -> bool {
        let (host, usual) = (host.to_ascii_lowercase(), if is_tls { 443 } else { 80 });
        self.http.iter().filter_map(|rule| Origin::parse(rule)).any(|origin| {
            let is_host = match origin.host.strip_prefix('*') {
                Some(suffix) => host.ends_with(suffix),
                None => host == origin.host,
            };
            is_host
                && origin.is_tls == is_tls
                && origin.port.unwrap_or(usual) == port.unwrap_or(usual)
        })
    }

    /// Fails with the first entry that is malformed.
    pub fn check(&self) -> Result<(), String> {
        let is_plain = |name: &String| {
            name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it))
        };
        let mut folders = self.read.iter().chain(&self.change);
        if let Some(folder) = folders.find(|folder| tidy(folder).is_none()) {
            Err(format!("the folder {folder:?} must be relative, with no `..`"))
        } else if let Some(rule) = self.http.iter().find(|rule| Origin::parse(rule).is_none()) {
            Err(format!(
                "{rule:?} must be a host in lower case, such as api.example.com or *.example.com"
            ))
        } else if let Some(name) =
            self.env.iter().chain(&self.imports).find(|it| it.is_empty() || !is_plain(it))
        {
            Err(format!("{name:?} is not a name"))
        } else {
            Ok(())
        }
    }
}

struct Origin<'a> {
    is_tls: bool,
    host: &'a str,
    port: Option<u16>,
}

impl<'a> Origin<'a> {
    fn parse(rule: &'a str) -> Option<Self> {
        let plain = rule.strip_prefix("http://");
        let rest = plain.unwrap_or(rule.strip_prefix("https://").unwrap_or(rule));
        let (host, port) = match rest.split_once(':') {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (rest, None),
        };
        // A wildcard may not stand for a whole top-level domain.
        let name = host.strip_prefix("*.").filter(|name| name.contains('.')).unwrap_or(host);
        let is_name = !name.is_empty()
            && name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'));
        is_name.then_some(Self { is_tls: plain.is_none(), host, port })
    }
}

/// Of each pair of which one holds the other, the inner.
fn shared_folders(some: &[String], others: &[String]) -> Vec<String> {
    let holds = |outer: &str, inner: &str| outer == "." || Path::new(inner).starts_with(outer);
    let mut shared = Vec::new();
    for a in some.iter().filter_map(|it| tidy(it)) {
        for b in others.iter().filter_map(|it| tidy(it)) {
            shared.extend(if holds(&b, &a) { Some(a.clone()) } else { holds(&a, &b).then_some(b) });
        }
    }
    shared.sort();
    shared.dedup();
    shared
}

fn tidy(folder: &str) -> Option<String> {
    let names =
        Path::new(folder).components().filter(|it| *it != Component::CurDir).map(|it| match it {
            Component::Normal(name) => {
                name.to_str().filter(|name| !name.contains(char::is_control))
            }
            _ => None,
        });
    let names = names.collect::<Option<Vec<_>>>().filter(|_| !folder.is_empty())?;
    Some(if names.is_empty() { ".".into() } else { names.join("/") })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> Capabilities {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn only_what_is_both_asked_and_granted_holds() {
        let asked = of(
            "read = ['.']\nchange = ['docs/', 'src']\nenv = ['A', 'B']\nprivate = true\nmemory_mib = 900",
        );
        let granted = of(
            "read = ['./src/a']\nchange = ['docs/x', 'srcs']\nenv = ['B', 'C']\nmemory_mib = 600",
        );
        let expected = of(
            "read = ['docs/x', 'src/a', 'srcs']\nchange = ['docs/x']\nenv = ['B']\nmemory_mib = 600",
        );
        assert_eq!(asked.within(&granted), expected);
    }

    #[test]
    fn a_grant_never_raises_memory_and_can_lower_it() {
        let memory = |asked, granted| of(asked).within(&of(granted)).memory_mib;
        assert_eq!(memory("", "memory_mib = 64"), Some(64));
        assert_eq!(memory("memory_mib = 64", ""), Some(64));
        assert_eq!(memory("memory_mib = 900", ""), None);
    }

    #[test]
    fn a_host_is_matched_whole_with_its_scheme_and_port() {
        let rules = of("http = ['a.example', '*.b.example', 'http://127.0.0.1:81']");
        assert!(
            rules.may_connect(true, "A.example", Some(443))
                && rules.may_connect(true, "x.b.example", None)
        );
        assert!(rules.may_connect(false, "127.0.0.1", Some(81)));
        for (is_tls, host, port) in [
            (false, "a.example", None),
            (true, "a.example", Some(444)),
            (true, "xa.example", None),
            (true, "a.example.org", None),
            (true, "xb.example", None),
            (false, "127.0.0.1", None),
        ] {
            assert!(!rules.may_connect(is_tls, host, port), "{host}");
        }
    }

    #[test]
    fn malformed_entries_are_refused() {
        for text in [
            "read = ['/etc']",
            "change = ['a/../..']",
            "read = ['']",
            "http = ['*']",
            "http = ['*.com']",
            "http = ['a.example/x']",
            "env = ['A=b']",
        ] {
            assert!(of(text).check().is_err(), "{text}");
        }
    }
}
