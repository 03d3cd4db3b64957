//! `holdall serve`.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, thread};

use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::{Code, Host, Result};
use holdall_service::{Directory, Service};

use crate::config::{Config, Source};
use crate::directory::{Configured, Mode, watch_other_servers};
use crate::{Outcome, Stop, terminal};

pub(crate) fn command() -> Command {
    let http = Arg::new("http").long("http").value_name("ADDR").value_parser(address);
    let no_auth = Arg::new("no-auth").long("no-auth").action(ArgAction::SetTrue).requires("http");
    let attached = Arg::new("attached")
        .long("attached")
        .action(ArgAction::SetTrue)
        .requires("http")
        .conflicts_with("no-auth");
    Command::new("serve")
        .about("Serves the tools over MCP, on stdin and stdout or over HTTP")
        .arg(http.help("Listen at HOST:PORT, or at a port of 127.0.0.1"))
        .arg(no_auth.help("Ask for no token, so any program on this machine can call it"))
        .arg(
            attached
                .help("Serve only the program that started it, with no tenants, until stdin ends"),
        )
}

fn address(text: &str) -> std::result::Result<SocketAddr, &'static str> {
    let port =
        text.trim_start_matches(':').parse().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    port.or_else(|| text.to_socket_addrs().ok()?.next()).ok_or("give a port, or HOST:PORT")
}

pub(crate) fn run(matches: &ArgMatches, host: Host, config: Config, source: Source) -> Outcome {
    let mode = match ["attached", "no-auth"].map(|it| matches.get_flag(it)) {
        [true, _] => Mode::Attached,
        [_, true] => Mode::WithoutToken,
        _ => Mode::Usual,
    };
    let served = match matches.get_one("http") {
        None => {
            watch_other_servers(&host);
            holdall_mcp::serve_stdio(
                host,
                config.policy,
                config.session.as_deref(),
                config.agent.as_deref(),
            )
        }
        Some(&address) => over_http(address, mode, host, &config, source),
    };
    served.map_err(
        |error| if error.code == Code::Io { Stop::Failed(error) } else { Stop::Usage(error) },
    )
}

fn over_http(
    address: SocketAddr,
    mode: Mode,
    host: Host,
    config: &Config,
    source: Source,
) -> Result<()> {
    if mode != Mode::Attached && (config.agent.is_some() || config.settings.tenant.is_some()) {
        return Err(Code::InvalidArgument.because(
            "over HTTP, each request names its own tenant and agent. Drop --tenant and --agent.",
        ));
    }
    let (base, is_first) = (host.clone(), AtomicBool::new(true));
    let load = move || {
        let source =
            if is_first.swap(false, Relaxed) { source.clone() } else { source.read_again()? };
        Ok(Box::new(Configured::new(&base, source, mode)?) as Box<dyn Directory>)
    };
    let service = Service::bind(address, host, load)?;
    if mode == Mode::Attached {
        let stopper = service.stopper();
        thread::spawn(move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            stopper.cancel();
        });
    }
    let url = format!("http://{}/mcp", service.address()?);
    // Nobody need be reading it.
    service.run(|| drop(terminal::print(&url)))
}
