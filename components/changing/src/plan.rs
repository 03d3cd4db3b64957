//! Committing what a tool has worked out.

use std::mem;

use holdall_sdk::host::changes::{self, Basis, Change};
use holdall_sdk::{Code, Result};

use crate::report::Report;

/// Each lost race means that another change landed, so this is rarely neared.
const MAX_ATTEMPTS: u32 = 1000;

pub struct Plan {
    /// Empty if the files are as wanted already.
    pub changes: Vec<(Change, Basis)>,
    pub report: Report,
}

/// Sets a file's content, leaving its attributes alone.
pub fn set_content(path: &str, expected: Option<String>, content: Option<Vec<u8>>) -> Change {
    Change { path: path.into(), expected, content, like: None, executable: None }
}

/// Commits a plan. When another change gets in first, plans again on the new content.
pub fn carry_out(mut plan: impl FnMut() -> Result<Plan>) -> Result<String> {
    let (mut attempts, mut met_a_new_file) = (0, false);
    let mut last_refused = None;
    loop {
        let Plan { changes, report } = plan()?;
        if changes.is_empty() {
            return Ok(report.finish("Nothing changed: the content is the same.", &[]));
        }
        let outcome = if report.is_dry_run() {
            changes::rehearse_as(&changes).map(|()| None)
        } else {
            changes::commit_as(&changes).map(Some)
        };
        attempts += 1;
        match outcome {
            Ok(None) => return Ok(report.finish("Dry run: nothing was changed.", &[])),
            Ok(Some(receipt)) => {
                return Ok(report.finish(&format!("Change {}.", receipt.id), &receipt.split_links));
            }
            Err(failure) if failure.code == Code::Stale && attempts < MAX_ATTEMPTS => {
                // The same refusal of the same content is no lost race.
                let expected: Vec<_> = changes.into_iter().map(|it| it.0.expected).collect();
                let refused = Some((expected, failure.message.clone()));
                if mem::replace(&mut last_refused, refused.clone()) == refused {
                    return Err(failure);
                }
            }
            Err(failure) if failure.code == Code::Exists && !met_a_new_file => {
                met_a_new_file = true
            }
            Err(failure) => return Err(failure),
        }
    }
}
