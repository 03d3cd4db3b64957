//! What the bundle has in place of the modules that need Unix.
//!
//! It runs no commands, so there are no traces to record. Only a command or a program makes a file
//! over `max_file_bytes` part of a change, so there are no large contents either. It has no forks.

use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use holdall_base::{Code, Interrupt, Result};
use holdall_tree::FilePart;

use crate::commit::CommitLock;
use crate::journal::Journal;
use crate::rewind::NetStep;

impl Journal {
    pub fn catch_up_with_commands(
        &self,
        _: &dyn Fn(&Path) -> bool,
        _: Interrupt<'_>,
    ) -> Result<()> {
        Ok(())
    }

    pub(crate) fn record_commands(&self, _: Interrupt<'_>) -> Result<()> {
        Ok(())
    }

    pub(crate) fn record_traces(&self, _: &CommitLock) -> Result<()> {
        Ok(())
    }

    pub(crate) fn keep_large(&self, _: &str, _: impl Read) -> Result<()> {
        Err(Code::TooLarge
            .because("a file is too large for the bundle's history. Use the `holdall` command."))
    }

    pub(crate) fn large_content(&self, _: &str) -> Option<FilePart> {
        None
    }

    pub(crate) fn sweep_large(&self, _: SystemTime) -> Result<()> {
        Ok(())
    }

    pub(crate) fn unmerged(&self, _: Interrupt<'_>) -> Result<Vec<NetStep>> {
        Ok(Vec::new())
    }

    pub(crate) fn base_content(&self, _: &Path, _: &str) -> Option<Vec<u8>> {
        None
    }

    /// The bundle has no quotas, so only the store need be counted.
    pub(crate) fn count_storage(&self) -> Result<u64> {
        self.stored_bytes()
    }
}
