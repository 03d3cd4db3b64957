//! A session's history as a whole: naming a point, seeing what has changed since, and going back.

use serde_json::json;

use crate::{CallOptions, Output, Result, Session};

/// A named point in a session's history.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Checkpoint {
    pub name: String,
    /// The id of the workspace's last change before it, or 0.
    pub after_change: u64,
}

impl Session {
    /// Names the present point, for `undo` and `diff`. It copies no file. An earlier checkpoint of that name is replaced.
    pub fn checkpoint(&self, name: &str) -> Result<()> {
        self.workspace().recover(&|| Ok(()))?;
        self.inner.checkpoint(name, &|| Ok(()))
    }

    /// The latest first.
    pub fn checkpoints(&self) -> Result<Vec<Checkpoint>> {
        Ok(self
            .inner
            .checkpoints()?
            .into_iter()
            .map(|(name, after_change)| Checkpoint { name, after_change })
            .collect())
    }

    /// Takes back all that this session has changed since a checkpoint, a change's id, or `start`. It is the tool `undo` with `to`.
    pub fn rewind(&self, point: &str) -> Result<Output> {
        self.call("undo", json!({"to": point}))
    }

    /// The session's net change since such a point, as one patch that `git apply` accepts.
    pub fn diff(&self, since: &str) -> Result<String> {
        self.call_unpaged("diff", json!({"since": since})).map(|it| it.text())
    }

    /// Calls a built-in tool for a program, which needs no pages.
    #[doc(hidden)]
    pub fn call_unpaged(&self, tool: &str, arguments: serde_json::Value) -> Result<Output> {
        self.audited(tool, |trail| self.run(tool, arguments, CallOptions::default(), trail, true))
    }
}
