//! Committing what a tool has worked out.

use holdall_sdk::host::changes::{self, Change};
use holdall_sdk::{Code, Result};

use crate::report::Report;

/// Each lost race means that another change landed, so this is rarely neared.
const MAX_ATTEMPTS: u32 = 1000;

pub(crate) struct Plan {
    /// Empty if the files are as wanted already.
    pub(crate) changes: Vec<Change>,
    pub(crate) report: Report,
}

/// Sets a file's content, leaving its attributes alone.
pub(crate) fn set_content(
    path: &str,
    expected: Option<String>,
    content: Option<Vec<u8>>,
) -> Change {
    Change { path: path.into(), expected, content, like: None, executable: None }
}

/// Commits a plan. When another change gets in first, plans again on the new content.
pub(crate) fn carry_out(mut plan: impl FnMut() -> Result<Plan>) -> Result<String> {
    let (mut attempts, mut met_a_new_file) = (0, false);
    loop {
        let Plan { changes, report } = plan()?;
        if changes.is_empty() {
            return Ok(report.finish("Nothing changed: the content is the same.", &[]));
        }
        let outcome = if report.is_dry_run() {
            changes::rehearse(&changes).map(|()| None)
        } else {
            changes::commit(&changes).map(Some)
        };
        attempts += 1;
        match outcome {
            Ok(None) => return Ok(report.finish("Dry run: nothing was changed.", &[])),
            Ok(Some(receipt)) => {
                return Ok(report.finish(&format!("Change {}.", receipt.id), &receipt.split_links));
            }
            Err(failure) if failure.code == Code::Stale && attempts < MAX_ATTEMPTS => {}
            Err(failure) if failure.code == Code::Exists && !met_a_new_file => {
                met_a_new_file = true
            }
            Err(failure) => return Err(failure),
        }
    }
}
