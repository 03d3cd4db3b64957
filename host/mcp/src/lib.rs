//! Holdall's tools over the Model Context Protocol.
//!
//! [`serve_stdio`] speaks every revision that rmcp does, with `initialize` or without.
//! [`definition`] and [`result`] give the protocol's objects to other front doors.

mod frame;
mod objects;
mod roots;
mod server;
mod stdio;

use holdall::{Code, Host, Policy, Result};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

pub use objects::{definition, result};

/// Serves one client until its input ends. Calls still running then get five seconds to finish.
///
/// If the policy has no roots, the client's are used. Without a `session` name, a new one starts.
pub async fn serve_stdio(host: Host, policy: Policy, session: Option<&str>) -> Result<()> {
    let failed = |cause: String| Code::Io.because(format!("the MCP connection failed: {cause}."));
    let server = server::Server::new(roots::Grant::open(host, policy, session)?);
    let transport = stdio::Stdio::open().map_err(|error| failed(error.to_string()))?;
    match server.serve(transport).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|error| failed(error.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(failed(error.to_string())),
    }
}
