//! What sessions have done, as a person looks it over.

use holdall_addresses::Addresses;
use holdall_journal::{PERSONS_REWIND, START, family_of};
use holdall_store::{FileState, Query, Step};
use holdall_text::{Diff, DiffLimits, Document};
use serde::Serialize;

use crate::{ChangeSummary, Checkpoint, Code, Person, Result};

const MAX_CHANGES: u32 = 500;
const MAX_FILES: usize = 200;
const LIMITS: DiffLimits = DiffLimits { bytes: 200_000, line_chars: 2000 };

/// A session's latest changes, with those of its sub-agents, and its checkpoints. The latest come first.
#[derive(Serialize)]
pub struct Timeline {
    changes: Vec<ChangeSummary>,
    checkpoints: Vec<Checkpoint>,
}

#[doc(hidden)]
impl Person {
    /// The sessions that have changed something, the most recently active first. Sub-agents count as their session.
    pub fn sessions(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for session in self.workspace().sessions()?.iter().filter(|it| it.changes > 0) {
            let name = family_of(&session.name).to_owned();
            names.extend((!names.contains(&name)).then_some(name));
        }
        Ok(names)
    }

    pub fn timeline(&self, session: &str) -> Result<Timeline> {
        let (workspace, prefix) =
            (self.workspace(), format!("{session}{}", holdall_journal::SUBAGENT));
        let checkpoints = workspace.session(session)?.checkpoints()?;
        workspace.recover(&|| Ok(()))?;
        let query = Query {
            session: Some(session),
            session_prefix: Some(&prefix),
            limit: Some(MAX_CHANGES),
            ..Query::default()
        };
        Ok(Timeline {
            changes: workspace
                .journal
                .changes(&query)?
                .into_iter()
                .map(|it| workspace.summarise(it))
                .collect(),
            checkpoints,
        })
    }

    /// Takes back what a session has changed since a point. To that session it is another's change,
    /// which it is told of before it can overwrite the files.
    pub fn rewind(&self, session: &str, point: &str) -> Result<String> {
        let mut session = self.workspace().session(session)?;
        session.label = Some(PERSONS_REWIND);
        Ok(session.rewind(point)?.text())
    }

    /// All that a session has changed, as a patch. The session is not thereby active.
    pub fn net_diff(&self, session: &str) -> Result<String> {
        let arguments = serde_json::json!({"since": START});
        Ok(self
            .workspace()
            .session(session)?
            .run("diff", arguments, Default::default(), &Default::default(), true)?
            .text())
    }

    /// One change, as a diff to be read and not applied.
    pub fn change_diff(&self, id: u64) -> Result<String> {
        let (workspace, journal) = (self.workspace(), &self.workspace().journal);
        let change = journal.changes(&Query { id: Some(id), ..Query::default() })?.pop();
        let change = change
            .ok_or_else(|| Code::NotFound.because(format!("history no longer has change {id}.")))?;
        let grants = workspace.capabilities.get::<Addresses>().remount(journal.grants(), &change);
        let steps: Vec<_> = change
            .steps
            .iter()
            .filter(|it| !it.is_of_a_folder() && !grants.hides(&it.path))
            .collect();
        let text_of = |state: &Option<FileState>| -> Result<Option<String>> {
            let Some(state) = state else { return Ok(Some(String::new())) };
            Ok(journal
                .content(&state.version)?
                .and_then(|it| Some(Document::decode(it, None).ok()?.text().to_owned())))
        };
        let mut text = String::new();
        for Step { path, before, after, .. } in steps.iter().take(MAX_FILES) {
            text += &format!("diff {}\n", grants.shown(path).escape_debug());
            text += &match text_of(before)?
                .zip(text_of(after)?)
                .map(|(old, new)| Diff::between(&old, &new, LIMITS))
            {
                Some(diff) if diff.is_whole() => format!("{}\n", diff.text.trim_end_matches('\n')),
                Some(diff) => {
                    format!("{}\nThe rest is too long to show.\n", diff.text.trim_end_matches('\n'))
                }
                None => "It is not text, or history does not hold it.\n".into(),
            };
        }
        text.extend(
            (steps.len() > MAX_FILES)
                .then(|| format!("And {} more files.\n", steps.len() - MAX_FILES)),
        );
        Ok(text)
    }
}
