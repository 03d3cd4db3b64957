//! Reaching a server.

use std::env;
use std::process::Stdio;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, Command};
use tokio::sync::watch;

use crate::McpServer;

const KEPT_VARIABLES: [&str; 8] =
    ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "TMPDIR", "TERM"];
/// So much is kept of the end of a server's stderr.
const LAST_WORDS_BYTES: usize = 2000;
/// For a server that has failed to finish writing those.
const LAST_WORDS_PATIENCE: Duration = Duration::from_millis(200);

/// Dropping it ends the server, if it started one.
pub(crate) struct Connection {
    pub(crate) client: RunningService<RoleClient, ClientConfig>,
    pub(crate) last_words: LastWords,
    _process: Option<Child>,
}

/// The end of what a server has written to stderr. It may hold secrets, so it goes to the log and never to the model.
#[derive(Clone, Default)]
pub(crate) struct LastWords(Option<watch::Receiver<Vec<u8>>>);

/// The cause in a few words, and whether the server answered at all.
struct Failure(String, bool);

/// The error is the cause, in a few words.
pub(crate) async fn open(name: &str, server: &McpServer) -> Result<Connection, String> {
    // Asking a server of the older revisions to describe itself first can cost ten seconds of silence.
    match attempt(name, server, ClientLifecycleMode::Initialize).await {
        Err(Failure(first, true)) => {
            let newest = ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            };
            attempt(name, server, newest).await.map_err(|_| first)
        }
        opened => opened.map_err(|it| it.0),
    }
}

async fn attempt(
    name: &str,
    server: &McpServer,
    lifecycle: ClientLifecycleMode,
) -> Result<Connection, Failure> {
    let mut client = ClientConfig::default();
    client.client_info = Implementation::new("holdall", env!("CARGO_PKG_VERSION"));
    let wrong = |cause: String| Failure(cause, false);
    match (&server.command, &server.url, server.kind.as_deref()) {
        (Some(program), None, None | Some("stdio")) => {
            let mut process = start(program, server)
                .map_err(|error| wrong(format!("cannot run {program}: {error}")))?;
            let pipes = process
                .stdout
                .take()
                .zip(process.stdin.take())
                .ok_or_else(|| wrong("it has no pipes".into()))?;
            let last_words = LastWords(process.stderr.take().map(keep_the_end));
            match client.serve_with_lifecycle(pipes, lifecycle).await {
                Ok(client) => Ok(Connection { client, last_words, _process: Some(process) }),
                Err(error @ ClientInitializeError::JsonRpcError(_)) => {
                    Err(Failure(holdall_web::cause(&error), true))
                }
                Err(error) => {
                    last_words.log(name).await;
                    Err(wrong(holdall_web::cause(&error)))
                }
            }
        }
        (None, Some(url), None | Some("http" | "streamable-http")) => {
            let header = |(name, value): (&String, &String)| {
                name.parse::<http::HeaderName>()
                    .ok()
                    .zip(value.parse().ok())
                    .ok_or_else(|| wrong(format!("the header {name} is not valid")))
            };
            let headers = server.headers.iter().map(header).collect::<Result<_, _>>()?;
            let settings =
                StreamableHttpClientTransportConfig::with_uri(&**url).custom_headers(headers);
            let http = holdall_web::client_within_one_origin()
                .map_err(|error| wrong(holdall_web::cause(&error)))?;
            let opened = client
                .serve_with_lifecycle(
                    StreamableHttpClientTransport::with_client(http, settings),
                    lifecycle,
                )
                .await;
            let client = opened.map_err(|error| Failure(cause_of(&error, server), true))?;
            Ok(Connection { client, last_words: LastWords::default(), _process: None })
        }
        _ => Err(wrong(
            "it needs a `command` with the type stdio, or a `url` with the type http".into(),
        )),
    }
}

/// In plain words, and without the server's URL, which may hold a key.
pub(crate) fn cause_of(error: &(dyn std::error::Error + 'static), server: &McpServer) -> String {
    let transport = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(ClientInitializeError::TransportError { error, .. }), _)
        | (_, Some(rmcp::ServiceError::TransportSend(error))) => Some(&*error.error),
        _ => None,
    };
    let cause =
        match transport.map(|it| (it.downcast_ref::<StreamableHttpError<reqwest::Error>>(), it)) {
            Some((Some(StreamableHttpError::Client(error)), _)) => holdall_web::cause(error),
            Some((_, error)) => holdall_web::cause(error),
            None => holdall_web::cause(error),
        };
    cause.replace(server.url.as_deref().unwrap_or("\0"), "its URL")
}

fn start(program: &str, server: &McpServer) -> std::io::Result<Child> {
    let mut command = Command::new(holdall_tree::expand_home(program.as_ref()));
    let kept = KEPT_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    command.args(&server.args).env_clear().envs(kept).envs(&server.env);
    if let Some(folder) = &server.cwd {
        command.current_dir(folder);
    }
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
}

fn keep_the_end(mut stderr: ChildStderr) -> watch::Receiver<Vec<u8>> {
    let (sender, end) = watch::channel(Vec::new());
    tokio::spawn(async move {
        let mut piece = [0; LAST_WORDS_BYTES];
        while let Ok(count @ 1..) = stderr.read(&mut piece).await {
            sender.send_modify(|end| {
                end.extend(&piece[..count]);
                end.drain(..end.len().saturating_sub(LAST_WORDS_BYTES));
            });
        }
    });
    end
}

impl LastWords {
    pub(crate) async fn log(self, server: &str) {
        let Some(mut end) = self.0 else { return };
        let _ = tokio::time::timeout(LAST_WORDS_PATIENCE, async {
            while end.changed().await.is_ok() {}
        })
        .await;
        for line in String::from_utf8_lossy(&end.borrow()).lines() {
            tracing::warn!("the server {server} wrote: {}", line.escape_debug());
        }
    }
}
