//! The configuration, as the HTTP service asks about it.

use std::num::NonZeroU32;
use std::path::Path;
use std::thread;
use std::time::Duration;

use holdall::{Code, Host, Reach, Result, Tool};
use holdall_service::{Admission, Directory, Limits, Options, Tenant};

use crate::config::{Config, Source, Tenancy, variable};
use crate::plugin::load::Loader;
use crate::terminal;

const TOKEN_VARIABLE: &str = "HOLDALL_TOKEN";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Usual,
    WithoutToken,
    /// It stands in for a server on stdin and stdout.
    Attached,
}

pub(crate) struct Configured {
    admission: Admission,
    /// The one that the service started with.
    host: Host,
    config: Config,
    source: Source,
    /// None if there are no tenants.
    tenancy: Option<Tenancy>,
    reaches: Vec<Reach>,
    built_in: Vec<Tool>,
}

impl Configured {
    pub(crate) fn new(host: &Host, source: Source, mode: Mode) -> Result<Self> {
        let mut config = source.config()?;
        let tenancy = (mode != Mode::Attached)
            .then(|| source.tenancy())
            .transpose()?
            .filter(Tenancy::has_tenants);
        let admission = match (&tenancy, mode) {
            (Some(_), Mode::WithoutToken) => {
                return Err(Code::InvalidArgument
                    .because("tenants are told apart by their tokens. Drop --no-auth."));
            }
            (Some(_), _) | (_, Mode::WithoutToken) => Admission::Anyone,
            (None, _) => token(host, mode)?,
        };
        if mode == Mode::Attached {
            config.http = Options::default();
            // As on stdin and stdout.
            (config.http.max_body_bytes, config.http.shutdown_timeout_ms) = (256 << 20, 5000);
        }
        let reaches = match &tenancy {
            Some(tenancy) => tenancy.check_all(&source)?,
            None => {
                host.open(config.policy.clone())?;
                if config.policy.roots.is_empty() {
                    tracing::warn!("no folder is granted, so every file is refused. Give --root.");
                }
                Vec::new()
            }
        };
        Ok(Self {
            admission,
            host: host.clone(),
            config,
            source,
            tenancy,
            reaches,
            built_in: Host::built_in_tools()?,
        })
    }

    fn tenant(&self, mut config: Config, source: String) -> Result<Tenant> {
        // These are the process's, and stay as they were at its start. So all tenants share one pool of connections.
        let (settings, first) = (&mut config.settings, self.host.settings());
        (settings.storage, settings.state_dir, settings.cache_dir) =
            (first.storage.clone(), first.state_dir.clone(), first.cache_dir.clone());
        let mut loader = Loader::new(&config, &self.built_in)?;
        let host = self.host.reconfigured(config.settings.clone(), loader.load())?;
        loader.keep_current(&host);
        watch_other_servers(&host);
        let Config { policy, prompt, session, agent, requests_per_second, .. } = config;
        Ok(Tenant {
            host,
            policy,
            prompt,
            session,
            agent,
            requests_per_second: requests_per_second.map(NonZeroU32::get),
            source,
        })
    }
}

impl Directory for Configured {
    fn options(&self) -> &Options {
        &self.config.http
    }

    fn tokens(&self) -> Option<Vec<(String, String)>> {
        self.tenancy.as_ref().map(|it| it.tokens.clone())
    }

    fn names(&self) -> Vec<String> {
        self.tenancy.iter().flat_map(Tenancy::names).map(String::from).collect()
    }

    fn admission(&self) -> Admission {
        self.admission.clone()
    }

    fn workspaces_dir(&self) -> Option<&Path> {
        self.tenancy.as_ref()?.workspaces_dir.as_deref()
    }

    fn open(&self, name: Option<&str>, limits: Option<&Limits>) -> Result<Option<Tenant>> {
        let Some((name, tenancy)) = name.zip(self.tenancy.as_ref()) else {
            return self.tenant(self.source.config()?, self.source.text().into()).map(Some);
        };
        let Some(table) = tenancy.table(name, limits)? else { return Ok(None) };
        let (source, config) = (format!("{table:?}"), tenancy.config(&self.source, name, table)?);
        Reach::of(name, &config.policy).check_apart(&self.reaches)?;
        tenancy.make_roots(&config)?;
        self.tenant(config, source).map(Some)
    }
}

/// The token of a service without tenants. It says how to send that, which may go to a log, and so does not hold the token itself.
fn token(host: &Host, mode: Mode) -> Result<Admission> {
    let (admission, spelling) = match variable(TOKEN_VARIABLE) {
        Some(token) => (Admission::token(&token)?, format!("${TOKEN_VARIABLE}")),
        None => Admission::kept_in(&host.settings().service_dir()?)
            .map(|(it, file)| (it, format!("$(cat '{}')", file.display())))?,
    };
    if mode != Mode::Attached {
        terminal::complain(&format!(
            "Each request needs the header \"Authorization: Bearer {spelling}\""
        ));
    }
    Ok(admission)
}

pub(crate) fn watch_other_servers(host: &Host) {
    if host.mcp_servers().next().is_some() {
        let host = host.clone();
        thread::spawn(move || host.check_mcp(Duration::from_secs(30)));
    }
}
