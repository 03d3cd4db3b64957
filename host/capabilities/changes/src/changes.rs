//! `holdall:host/changes`.

use holdall_base::Result;
use holdall_engine::{Intent, State};
use holdall_journal::{Edit, version_of};
use holdall_tree::{Follow, IfMissing};

use crate::capability::Changes;
use crate::committing::{approve, as_author, commit};
use crate::wit::changes::{Basis, Change, Failure, Host, Receipt};

type Answer<T> = std::result::Result<T, Failure>;

impl Host for State {
    fn size_limit(&mut self) -> u64 {
        self.call.grants().max_file_bytes()
    }

    fn version_of(&mut self, content: Vec<u8>) -> String {
        version_of(&content)
    }

    fn commit(&mut self, changes: Vec<Change>) -> Answer<Receipt> {
        self.commit_as(replacements(changes))
    }

    fn rehearse(&mut self, changes: Vec<Change>) -> Answer<()> {
        self.rehearse_as(replacements(changes))
    }

    fn commit_as(&mut self, changes: Vec<(Change, Basis)>) -> Answer<Receipt> {
        let (paths, edits) = (paths_of(&changes), approved_edits(self, changes));
        Ok(commit(self, &paths, |session, author| session.commit(edits?, author))?)
    }

    fn rehearse_as(&mut self, changes: Vec<(Change, Basis)>) -> Answer<()> {
        let (paths, result) = (paths_of(&changes), try_out(self, changes));
        paths.iter().for_each(|path| self.call.trail.note(path, Intent::Rehearse, &result));
        Ok(result?)
    }
}

fn replacements(changes: Vec<Change>) -> Vec<(Change, Basis)> {
    changes.into_iter().map(|change| (change, Basis::Replacement)).collect()
}

/// As they were given.
fn paths_of(changes: &[(Change, Basis)]) -> Vec<String> {
    changes.iter().map(|(change, _)| change.path.clone()).collect()
}

fn approved_edits(state: &mut State, changes: Vec<(Change, Basis)>) -> Result<Vec<Edit>> {
    let addresses = &state.capability::<Changes>().addresses;
    // The folder behind an address is made only for a change that is going to land.
    let mut needs_a_folder = false;
    for (Change { path, content, .. }, _) in &changes {
        needs_a_folder |= addresses
            .path_to_change(state, path, content.as_deref(), IfMissing::Rehearse)?
            .is_none();
    }
    if needs_a_folder {
        try_out(state, changes.clone())?;
    }
    let edits = edits_of(state, changes, IfMissing::Create)?;
    approve(state, |session, author| session.rehearse(edits.clone(), author))?;
    Ok(edits)
}

fn try_out(state: &mut State, changes: Vec<(Change, Basis)>) -> Result<()> {
    let (has_any, edits) = (!changes.is_empty(), edits_of(state, changes, IfMissing::Rehearse)?);
    if has_any && edits.is_empty() {
        return Ok(());
    }
    as_author(state, |session, author| session.rehearse(edits, author)).map(drop)
}

/// The edits, if this plugin may make them. A new file in an address's folder that does not
/// exist is left out, since nothing can be in its way.
fn edits_of(
    state: &mut State,
    changes: Vec<(Change, Basis)>,
    if_missing: IfMissing,
) -> Result<Vec<Edit>> {
    let (addresses, mut edits) = (&state.capability::<Changes>().addresses, Vec::new());
    for (Change { path, expected, content, like, executable }, basis) in changes {
        let Some(path) = addresses.path_to_change(state, &path, content.as_deref(), if_missing)?
        else {
            continue;
        };
        let like = like.map(|like| addresses.path_to_read(state, &like)).transpose()?;
        let (like, is_amendment) =
            (like.map(|it| it.to_string_lossy().into()), basis == Basis::Amendment);
        edits.push(Edit { path, expected, content, like, executable, is_amendment });
    }
    check_scope(state, &edits).map(|()| edits)
}

/// The commit checks again under its lock. This keeps it from telling about other files first.
fn check_scope(state: &State, edits: &[Edit]) -> Result<()> {
    edits.iter().try_for_each(|edit| {
        state.scope().locate_to_change(edit.path.as_ref(), edit.follow())?;
        edit.like
            .iter()
            .try_for_each(|like| state.scope().locate_to_read(like.as_ref(), Follow::No).map(drop))
    })
}
