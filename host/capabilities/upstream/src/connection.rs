//! Reaching a server.

use std::env;
use std::process::Stdio;

use rmcp::model::{ClientConfig, Implementation};
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use tokio::process::{Child, Command};

use crate::McpServer;

const KEPT_VARIABLES: [&str; 8] =
    ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "TMPDIR", "TERM"];

/// Dropping it ends the server, if it started one.
pub(crate) struct Connection {
    pub(crate) client: RunningService<RoleClient, ClientConfig>,
    _process: Option<Child>,
}

/// The error is the cause, in a few words.
pub(crate) async fn open(server: &McpServer) -> Result<Connection, String> {
    let mut client = ClientConfig::default();
    client.client_info = Implementation::new("holdall", env!("CARGO_PKG_VERSION"));
    let cause = |error: &(dyn std::error::Error + 'static)| holdall_web::cause(error);
    match (&server.command, &server.url, server.kind.as_deref()) {
        (Some(program), None, None | Some("stdio")) => {
            let mut command = Command::new(holdall_tree::expand_home(program.as_ref()));
            let kept = KEPT_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
            command.args(&server.args).env_clear().envs(kept).envs(&server.env);
            if let Some(folder) = &server.cwd {
                command.current_dir(folder);
            }
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .kill_on_drop(true);
            let mut process =
                command.spawn().map_err(|error| format!("cannot run {program}: {error}"))?;
            let pipes = process.stdout.take().zip(process.stdin.take()).ok_or("it has no pipes")?;
            let client = client.serve(pipes).await.map_err(|error| cause(&error))?;
            Ok(Connection { client, _process: Some(process) })
        }
        (None, Some(url), None | Some("http" | "streamable-http")) => {
            let header = |(name, value): (&String, &String)| {
                name.parse::<http::HeaderName>()
                    .ok()
                    .zip(value.parse().ok())
                    .ok_or(format!("the header {name} is not valid"))
            };
            let headers = server.headers.iter().map(header).collect::<Result<_, _>>()?;
            let settings =
                StreamableHttpClientTransportConfig::with_uri(&**url).custom_headers(headers);
            let transport = StreamableHttpClientTransport::with_client(
                holdall_web::client().map_err(|error| cause(&error))?,
                settings,
            );
            // A URL may hold a key.
            let client = client
                .serve(transport)
                .await
                .map_err(|error| cause(&error).replace(url, "its URL"))?;
            Ok(Connection { client, _process: None })
        }
        _ => Err("it needs a `command` with the type stdio, or a `url` with the type http".into()),
    }
}
