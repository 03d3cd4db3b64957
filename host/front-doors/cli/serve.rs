//! `holdall serve`.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroU32;
use std::thread;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::{Code, Host, Reach, Result, Tool};
use holdall_service::{Admission, Directory, Service, Tenant};

use crate::config::{Config, Source, Tenancy, variable};
use crate::{Outcome, Stop, plugin, terminal};

const TOKEN_VARIABLE: &str = "HOLDALL_TOKEN";

pub(crate) fn command() -> Command {
    let http = Arg::new("http").long("http").value_name("ADDR").value_parser(address);
    let no_auth = Arg::new("no-auth").long("no-auth").action(ArgAction::SetTrue).requires("http");
    Command::new("serve")
        .about("Serves the tools over MCP, on stdin and stdout or over HTTP")
        .arg(http.help("Listen at HOST:PORT, or at a port of 127.0.0.1"))
        .arg(no_auth.help("Ask for no token, so any program on this machine can call it"))
}

fn address(text: &str) -> std::result::Result<SocketAddr, &'static str> {
    let port =
        text.trim_start_matches(':').parse().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    port.or_else(|| text.to_socket_addrs().ok()?.next()).ok_or("give a port, or HOST:PORT")
}

pub(crate) fn run(matches: &ArgMatches, host: Host, config: Config, source: Source) -> Outcome {
    watch_other_servers(&host);
    let served = match matches.get_one("http") {
        None => holdall_mcp::serve_stdio(
            host,
            config.policy,
            config.session.as_deref(),
            config.agent.as_deref(),
        ),
        Some(&address) => over_http(address, matches.get_flag("no-auth"), host, config, source),
    };
    served.map_err(
        |error| if error.code == Code::Io { Stop::Failed(error) } else { Stop::Usage(error) },
    )
}

fn over_http(
    address: SocketAddr,
    no_auth: bool,
    host: Host,
    config: Config,
    source: Source,
) -> Result<()> {
    if config.agent.is_some() || config.settings.tenant.is_some() {
        return Err(Code::InvalidArgument.because(
            "over HTTP, each request names its own tenant and agent. Drop --tenant and --agent.",
        ));
    }
    let (options, tenancy) = (config.http.clone(), source.tenancy()?);
    let (admission, advice) = match (tenancy.is_empty(), no_auth) {
        (true, false) => token(&host).map(|(token, advice)| (token, Some(advice)))?,
        (false, true) => {
            return Err(Code::InvalidArgument
                .because("tenants are told apart by their tokens. Drop --no-auth."));
        }
        _ => (Admission::Anyone, None),
    };
    let (reaches, mut warnings) = tenancy.check_all(&source)?;
    let directory = Configured {
        admission,
        reaches,
        built_in: Host::built_in_tools()?,
        host: host.clone(),
        config,
        tenancy,
        source,
    };
    if directory.tenancy.is_empty() {
        directory.open(None)?;
        if directory.config.policy.roots.is_empty() {
            warnings.push("no folder is granted, so every file is refused. Give --root.".into());
        }
    }
    let service = Service::bind(address, host, options, directory)?;
    warnings.iter().for_each(|it| tracing::warn!("{it}"));
    let url = format!("http://{}/mcp", service.address()?);
    service.run(|| {
        advice.iter().for_each(|it| terminal::complain(it));
        // Nobody need be reading it.
        let _ = terminal::print(&url);
    })
}

/// The token of a service without tenants, and how to send it. That may go to a log, so it does not
/// hold the token itself.
fn token(host: &Host) -> Result<(Admission, String)> {
    let advice =
        |token: &str| format!("Each request needs the header \"Authorization: Bearer {token}\"");
    if let Some(token) = variable(TOKEN_VARIABLE) {
        return Ok((Admission::token(&token)?, advice(&format!("${TOKEN_VARIABLE}"))));
    }
    let (admission, file) = Admission::kept_in(&host.service_dir())?;
    Ok((admission, advice(&format!("$(cat '{}')", file.display()))))
}

fn watch_other_servers(host: &Host) {
    if host.mcp_servers().next().is_some() {
        let host = host.clone();
        thread::spawn(move || host.check_mcp(Duration::from_secs(30)));
    }
}

/// The tenants of the configuration file.
struct Configured {
    admission: Admission,
    host: Host,
    config: Config,
    source: Source,
    tenancy: Tenancy,
    reaches: Vec<Reach>,
    built_in: Vec<Tool>,
}

impl Directory for Configured {
    fn tokens(&self) -> Option<Vec<(String, String)>> {
        (!self.tenancy.is_empty()).then(|| self.tenancy.tokens.clone())
    }

    fn admission(&self) -> Admission {
        self.admission.clone()
    }

    fn open(&self, name: Option<&str>) -> Result<Option<Tenant>> {
        let Some(name) = name else { return tenant(&self.host, &self.config).map(Some) };
        let Some(mut config) = self.tenancy.config(&self.source, name)? else { return Ok(None) };
        Reach::of(name, &config.policy).check_apart(&self.reaches)?;
        self.tenancy.make_roots(&config)?;
        // All share one pool of connections.
        config.settings.storage = self.host.settings().storage.clone();
        let host = self
            .host
            .for_tenant(config.settings.clone(), plugin::load::all(&config, &self.built_in))?;
        watch_other_servers(&host);
        tenant(&host, &config).map(Some)
    }
}

fn tenant(host: &Host, config: &Config) -> Result<Tenant> {
    Ok(Tenant {
        workspace: host.open(config.policy.clone())?,
        session: config.session.clone(),
        requests_per_second: config.requests_per_second.map(NonZeroU32::get),
    })
}
