//! Approving another server's tools.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use holdall_base::Patience;
use holdall_upstream::{Definitions, Upstream, difference};

use crate::{Host, Result};

/// What a server offers now, for a person to approve.
pub struct McpReview {
    server: Arc<Upstream>,
    offered: Definitions,
    /// From what was approved. Empty if there is none.
    pub difference: String,
}

impl Host {
    /// The other MCP servers that are configured.
    pub fn mcp_servers(&self) -> impl Iterator<Item = &str> {
        self.0.servers.0.iter().map(|it| &*it.name)
    }

    /// Asks a server for its tools.
    pub fn review_mcp(&self, name: &str, timeout: Duration) -> Result<McpReview> {
        let server = Arc::clone(self.0.servers.named(name)?);
        let offered = server
            .offered(Patience { deadline: Instant::now() + timeout, interrupt: &|| Ok(()) })?;
        Ok(McpReview { difference: difference(&server.pins.load()?, &offered), server, offered })
    }

    /// Asks all servers at once. Tools that have changed are no longer listed, and the log says so.
    pub fn check_mcp(&self, timeout: Duration) {
        thread::scope(|scope| {
            for name in self.mcp_servers() {
                scope.spawn(move || match self.review_mcp(name, timeout) {
                    Ok(review) if review.difference.is_empty() => {}
                    Ok(_) => tracing::warn!("{name} has tools that are not approved. Review them with `holdall mcp trust {name}`."),
                    Err(error) => tracing::warn!("{error}"),
                });
            }
        });
    }
}

impl McpReview {
    /// Pins exactly what was reviewed. A host that is built after this offers those tools.
    pub fn approve(self) -> Result<()> {
        self.server.pins.save(self.offered)
    }
}
