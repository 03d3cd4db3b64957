//! What these imports need of their workspace.

use std::sync::Arc;

use holdall_addresses::Addresses;
use holdall_engine::{Capability, Import, import};
use holdall_manifest::{Capabilities, Tool};
use holdall_tree::Grants;

use crate::wit;

pub struct Changes {
    pub grants: Grants,
    pub addresses: Arc<Addresses>,
    /// Answer a read with a short note, if its result would be that of the session's last such read.
    pub suppress_repeat_reads: bool,
}

impl Capability for Changes {
    fn imports(&self) -> Vec<Import> {
        vec![import!(wit::changes), import!(wit::history), import!(wit::seen), import!(wit::state)]
    }

    fn serves(&self, tool: &Tool, granted: &Capabilities) -> bool {
        // An MCP client may yet name its roots.
        let awaits_roots = self.grants.roots().next().is_none() && !self.grants.is_in_plan_mode();
        let may_change =
            self.grants.allows_changes() || awaits_roots || granted.may_import("addresses");
        may_change || tool.traits.read_only || !granted.may_import("changes")
    }
}
