//! Where an embedder has a say.
//!
//! A hook is given the session that calls it, so this module and that one name each other.

use std::fmt;
use std::sync::Arc;

use holdall_journal::Preview;
use holdall_text::{Diff, DiffLimits};

use crate::{AuditEvent, CancellationToken, Code, Result, Session};

const WHOLE: DiffLimits = DiffLimits { bytes: usize::MAX / 2, line_chars: usize::MAX / 2 };

type Approver = dyn Fn(&Proposal<'_>) -> Verdict + Send + Sync;
type Listener = dyn Fn(&AuditEvent<'_>) + Send + Sync;

/// Each hook runs on the thread of the call that it is about.
#[derive(Clone, Default)]
pub struct Hooks {
    approvers: Vec<Arc<Approver>>,
    listeners: Vec<Arc<Listener>>,
}

/// A change that the policy allows, and that has not been made yet.
#[non_exhaustive]
pub struct Proposal<'a> {
    pub session: &'a Session,
    pub tool: &'a str,
    pub files: &'a [Preview],
    /// It is cancelled if nobody waits for the verdict any more.
    pub cancellation: &'a CancellationToken,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    Approve,
    /// With the reason, which the model reads.
    Refuse(String),
}

impl Hooks {
    /// Asks before each change to a file, by any tool or plugin, `undo` included. What a shell
    /// command does is not asked about. Changes in a fork, a command's too, are asked about once, at the merge.
    ///
    /// It may take its time: no lock is held, and the call's clock stands still. If a file changes
    /// meanwhile, the commit fails with `stale`, so what is written is always what was approved.
    pub fn approve_changes(
        &mut self,
        decide: impl Fn(&Proposal<'_>) -> Verdict + Send + Sync + 'static,
    ) {
        self.approvers.push(Arc::new(decide));
    }

    /// Hears of every call once it has ended, as the audit log does. It should not block.
    pub fn on_audit(&mut self, hear: impl Fn(&AuditEvent<'_>) + Send + Sync + 'static) {
        self.listeners.push(Arc::new(hear));
    }

    pub(crate) fn tell(&self, event: &AuditEvent<'_>) {
        self.listeners.iter().for_each(|hear| hear(event));
    }
}

impl Session {
    /// The same session, whose changes `decide` is asked about too, after [`Hooks::approve_changes`]. So are those of its sub-agents.
    #[must_use]
    pub fn with_approver(
        &self,
        decide: impl Fn(&Proposal<'_>) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        let mut session = self.clone();
        session.hooks.approve_changes(decide);
        session
    }

    pub(crate) fn has_approver(&self) -> bool {
        self.approvers().next().is_some()
    }

    pub(crate) fn approve(
        &self,
        tool: &str,
        files: &[Preview],
        cancellation: &CancellationToken,
    ) -> Result<()> {
        // A fork's changes are asked about when they are merged. It has no layer over addresses.
        if self.workspace().fork_name().is_some() && !files.iter().any(|it| it.path.contains("://"))
        {
            return Ok(());
        }
        let proposal = Proposal { session: self, tool, files, cancellation };
        self.approvers().try_for_each(|decide| match decide(&proposal) {
            Verdict::Approve => Ok(()),
            Verdict::Refuse(reason) => Err(Code::Denied
                .because(format!("the change was refused, and nothing has changed. {reason}"))),
        })
    }

    fn approvers(&self) -> impl Iterator<Item = &Arc<Approver>> {
        self.workspace().host().settings().hooks.approvers.iter().chain(&self.hooks.approvers)
    }
}

impl Proposal<'_> {
    /// All of it as a unified diff, for a person to read. The exact bytes are in `files`.
    pub fn diff(&self) -> String {
        let of_file = |Preview { path, before, after, executable, .. }: &Preview| {
            let name = |side, content: &Option<_>| {
                content
                    .as_ref()
                    .map_or("/dev/null".into(), |_| format!("{side}/{}", path.escape_debug()))
            };
            let [old, new] = [before, after]
                .map(|it| String::from_utf8_lossy(it.as_deref().unwrap_or_default()));
            let hunks = Diff::between(&old, &new, WHOLE).text;
            let end = if hunks.is_empty() || hunks.ends_with('\n') { "" } else { "\n" };
            let mode = match (executable, before) {
                (None, _) => "",
                (Some(true), None) => "new file mode 100755\n",
                (Some(true), Some(_)) => "old mode 100644\nnew mode 100755\n",
                (Some(false), _) => "old mode 100755\nnew mode 100644\n",
            };
            format!("{mode}--- {}\n+++ {}\n{hunks}{end}", name('a', before), name('b', after))
        };
        self.files.iter().map(of_file).collect()
    }
}

impl fmt::Debug for Hooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hooks").finish_non_exhaustive()
    }
}
