//! Holdall's tools over the Model Context Protocol.
//!
//! [`serve_stdio`] and [`Endpoint`] speak every revision that rmcp does, with `initialize` or
//! without. [`result`] gives the protocol's result to other front doors.

mod callers;
mod frame;
mod http;
mod objects;
mod roots;
mod server;
mod stdio;
mod tool_changes;

use std::fmt::Display;
use std::time::Duration;

use holdall::{CancellationToken, Code, Error, Host, Policy, Result};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::runtime::Builder;

pub use self::callers::Caller;
pub use self::http::Endpoint;
pub use self::objects::result;

/// Serves one client until its input ends. Calls still running then get five seconds to finish.
///
/// If the policy has no roots, the client's are used. Without a `session` name, a new one starts.
/// With an `agent`, the client is that sub-agent of the session.
pub fn serve_stdio(
    host: Host,
    policy: Policy,
    session: Option<&str>,
    agent: Option<&str>,
) -> Result<()> {
    let input_ended = CancellationToken::new();
    let server = server::Server::Stdio(
        roots::Grant::open(host, policy, session, agent)?.into(),
        input_ended.clone(),
    );
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let runtime = runtime.map_err(failed)?;
    let transport = stdio::Stdio::open(input_ended).map_err(failed)?;
    let served = runtime.block_on(async {
        match server.serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(failed),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(error)),
        }
    });
    // Calls still running have been cancelled. Only one that is compiling will not notice.
    runtime.shutdown_timeout(Duration::from_secs(2));
    served
}

fn failed(cause: impl Display) -> Error {
    Code::Io.because(format!("the MCP connection failed: {cause}."))
}
