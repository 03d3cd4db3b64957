//! `[http]` in the configuration.

use holdall::{Code, Result};
use serde::Deserialize;
use url::{Host, Url};

const MAX_BODY_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// Where clients reach `/mcp`, such as `https://tools.example.com/mcp`.
    pub public_url: Option<String>,
    /// The names that it answers to, besides that URL's, `localhost` and IP addresses.
    pub allowed_hosts: Vec<String>,
    /// The web pages that may call it, such as `https://app.example.com`.
    pub allowed_origins: Vec<String>,
    pub max_body_bytes: usize,
    pub shutdown_timeout_ms: u64,
    /// With tenants, `/tenants`, `/metrics` and `/activity` need the token with this hash.
    pub operator_token_sha256: Option<String>,
    pub jwt: Option<JwtOptions>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct JwtOptions {
    pub issuer: String,
    pub jwks_url: String,
    /// None means [`Options::public_url`].
    pub audience: Option<String>,
    /// The claim that names the tenant. None means `sub`.
    pub tenant_claim: Option<String>,
    /// A scope that every token must have.
    pub scope: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            public_url: None,
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            max_body_bytes: 16 << 20,
            shutdown_timeout_ms: 25_000,
            operator_token_sha256: None,
            jwt: None,
        }
    }
}

impl Options {
    pub(crate) fn public(&self) -> Option<Url> {
        Url::parse(self.public_url.as_ref()?)
            .ok()
            .filter(|it| matches!(it.scheme(), "http" | "https"))
    }

    pub(crate) fn check(&self) -> Result<()> {
        let is_origin = |text: &String| {
            Url::parse(text).is_ok_and(|it| it.origin().ascii_serialization() == *text)
        };
        let is_safe =
            |url: Url| url.scheme() == "https" || url.host().is_some_and(|it| is_loopback(&it));
        let is_scope = |scope: &String| {
            scope.bytes().all(|it| it.is_ascii_graphic() && !b"\"\\".contains(&it))
        };
        let jwt = self.jwt.as_ref();
        let rules = [
            (
                (1..=MAX_BODY_BYTES).contains(&self.max_body_bytes),
                "`max_body_bytes` must be from 1 to 1 GiB",
            ),
            (
                self.public().is_some() || self.public_url.is_none() && jwt.is_none(),
                "`public_url` must be like https://tools.example.com/mcp",
            ),
            (
                self.allowed_origins.iter().all(is_origin),
                "each of `allowed_origins` must be like https://app.example.com",
            ),
            (
                self.allowed_hosts.iter().all(|it| Host::parse(it).is_ok()),
                "each of `allowed_hosts` must be a name, with no port",
            ),
            (
                jwt.is_none_or(|it| Url::parse(&it.jwks_url).is_ok_and(is_safe)),
                "`jwt.jwks_url` must start with https://",
            ),
            (jwt.is_none_or(|it| it.scope.iter().all(is_scope)), "`jwt.scope` must be one word"),
        ];
        let broken = rules.into_iter().find(|(holds, _)| !holds);
        broken.map_or(Ok(()), |(_, rule)| {
            Err(Code::InvalidArgument.because(format!("in [http], {rule}.")))
        })
    }
}

fn is_loopback(host: &Host<&str>) -> bool {
    match host {
        Host::Domain(name) => *name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}
