//! Telling a client that the list of tools has changed.

use std::time::Duration;

use holdall::Host;

/// Another process installs plugins, perhaps on another machine, so there is nothing to do but look.
const INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct ToolChanges {
    host: Host,
    seen: u64,
}

impl ToolChanges {
    pub(crate) fn from_now(host: &Host) -> Self {
        Self { seen: host.plugin_changes(), host: host.clone() }
    }

    pub(crate) async fn next(&mut self) {
        let earlier = self.seen;
        while self.seen == earlier {
            tokio::time::sleep(INTERVAL).await;
            self.seen = self.host.plugin_changes();
        }
    }
}
