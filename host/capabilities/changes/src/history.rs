//! `holdall:host/history`.

use std::path::Path;

use holdall_base::Code;
use holdall_engine::State;
use holdall_journal::{FORK_POINT, NetStep, net_steps, version_of};
use holdall_store::{Change, FileState, Query};
use holdall_tree::{Follow, Kind, RuleCache};

use crate::capability::Changes;
use crate::committing::{approve, as_author, commit, note};
use crate::wit::history::{ChangedFile, Difference, Entry, Failure, Host, Receipt, Side};

impl Host for State {
    fn latest(
        &mut self,
        path: Option<String>,
        before: Option<u64>,
    ) -> Result<Option<Entry>, Failure> {
        let addresses = &self.capability::<Changes>().addresses;
        addresses.mount_writable(self, None);
        let path = path.map(|path| addresses.path_to_read(self, &path)).transpose()?;
        let place = path.map(|path| self.call.grants().locate(&path, Follow::Yes)).transpose()?;
        let change =
            self.call.session().latest_change(place.as_ref().map(|it| it.path()), before)?;
        change.map(|change| entry(self, change)).transpose()
    }

    fn get(&mut self, id: u64) -> Result<Option<Entry>, Failure> {
        let query = Query { id: Some(id), ..Query::default() };
        let change = self.call.journal().changes(&query)?.pop();
        change.map(|change| entry(self, change)).transpose()
    }

    fn content(&mut self, version: String) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.call.journal().content(&version)?)
    }

    fn revert(&mut self, id: u64) -> Result<Receipt, Failure> {
        let files = self.get(id)?.into_iter().flat_map(|entry| entry.files);
        let paths: Vec<_> = files.map(|file| file.path).collect();
        let approved = approve(self, |session, author| Ok(session.rehearse_revert(id, author)?));
        Ok(commit(self, &paths, |session, author| {
            Ok(approved.and_then(|()| session.revert(id, author))?)
        })?)
    }

    fn rewind(&mut self, point: String) -> Result<Option<Receipt>, Failure> {
        let steps = net_steps(changes_since(self, &point)?);
        let paths: Vec<_> =
            steps.iter().map(|it| self.call.grants().shown(&it.step.path)).collect();
        let approved =
            approve(self, |session, author| Ok(session.rehearse_rewind(&point, author)?));
        let result = approved
            .and_then(|()| as_author(self, |session, author| Ok(session.rewind(&point, author)?)));
        Ok(result.transpose().map(|result| note(self, &paths, result)).transpose()?)
    }

    fn differences(
        &mut self,
        point: String,
        path: Option<String>,
    ) -> Result<Vec<Difference>, Failure> {
        let within = path
            .map(|it| self.locate_to_read(it.trim_end_matches('/').as_ref(), Follow::No))
            .transpose()?;
        let steps = match self.call.journal().fork_name() {
            Some(_) if point == FORK_POINT => {
                self.call.journal().unmerged(&self.call.interrupt())?
            }
            _ => net_steps(changes_since(self, &point)?),
        };
        let (grants, mut readable) = (self.call.grants(), Readable::new(self));
        let side = |state: Option<FileState>| {
            let state = state.filter(|it| !it.is_folder())?;
            let (is_link, is_executable) =
                (state.is_link(), state.mode().is_some_and(|it| it & 0o100 != 0));
            Some(Side { version: state.version, is_link, is_executable })
        };
        let difference = |NetStep { step, is_contested }| {
            let is_wanted = step.address.is_none()
                && within.as_ref().is_none_or(|it| step.path.starts_with(it.path()))
                && readable.refusal(self, &step.path).is_none();
            let (before, after) = (side(step.before), side(step.after));
            (is_wanted && (before.is_some() || after.is_some())).then(|| Difference {
                path: grants.shown(&step.path),
                before,
                after,
                is_contested,
            })
        };
        Ok(steps.into_iter().filter_map(difference).collect())
    }

    fn content_at(&mut self, path: String, version: String) -> Result<Option<Vec<u8>>, Failure> {
        let grants = self.call.grants();
        let present = || {
            let place = self.locate_to_read(path.as_ref(), Follow::No).ok()?;
            let bytes = match place.found().filter(|it| it.size() <= grants.max_file_bytes())?.kind
            {
                Kind::Link => place
                    .in_folder()
                    .and_then(|(dir, name)| dir.read_link(name).ok())?
                    .into_os_string()
                    .into_encoded_bytes(),
                _ => grants.open_file(&place).ok()?.snapshot().ok()??,
            };
            (version_of(&bytes) == version).then_some(bytes)
        };
        // By its spelling, since the fork may have put a file in place of its folder.
        let base = || {
            let real = grants.roots().next()?.0.join(&path);
            Readable::new(self)
                .refusal(self, &real)
                .is_none()
                .then(|| self.call.journal().base_content(&real, &version))?
        };
        Ok(self.call.journal().content(&version)?.or_else(present).or_else(base))
    }
}

/// With what running commands have done so far. The folders behind their addresses are mounted.
fn changes_since(state: &mut State, point: &str) -> holdall_base::Result<Vec<Change>> {
    state.call.journal().catch_up_with_commands(&|_| true, &state.call.interrupt())?;
    let (changes, addresses) =
        (state.call.session().changes_since(point)?, &state.capability::<Changes>().addresses);
    for change in changes.iter().filter(|it| it.steps.iter().any(|step| step.address.is_some())) {
        addresses.mount_writable(state, Some(change));
    }
    Ok(changes)
}

/// Tells which real paths a call may read, with a walk only where the rules alone cannot say.
struct Readable {
    /// None unless the plugin may read every root.
    rules: Option<RuleCache>,
}

impl Readable {
    fn new(state: &State) -> Self {
        let reads_all = state.allowed.read.iter().any(|it| it == ".");
        Self { rules: reads_all.then(|| RuleCache::new(state.call.grants().clone())) }
    }

    fn refusal(&mut self, state: &State, path: &Path) -> Option<Code> {
        if self
            .rules
            .as_mut()
            .is_some_and(|it| it.grants().is_in_a_root(path) && !it.is_hidden(path, false))
        {
            return None;
        }
        let code = state.locate_to_read(path, Follow::No).err()?.code;
        matches!(code, Code::Denied | Code::OutsideGrant).then_some(code)
    }
}

/// A change may have been made under a wider policy. Its versions unlock its content, so it is
/// shown only if all of its paths may be read now.
fn entry(state: &mut State, change: Change) -> Result<Entry, Failure> {
    state.capability::<Changes>().addresses.mount_writable(state, Some(&change));
    let grants = state.call.grants();
    let Change { id, tool, reverts, reverted, steps, .. } = change;
    let mut readable = Readable::new(state);
    let refusal = steps.iter().find_map(|step| readable.refusal(state, &step.path));
    if let Some(code) = refusal {
        let message =
            format!("change {id} touches a path that is not granted now. Ask the user to undo it.");
        return Err(code.because(message).into());
    }
    let files = steps.into_iter().map(|step| {
        let states = || step.before.iter().chain(&step.after);
        let slash = if step.is_of_a_folder() { "/" } else { "" };
        let version = |state: &Option<FileState>| {
            state
                .as_ref()
                .filter(|it| !it.is_folder() || !slash.is_empty())
                .map(|it| it.version.clone())
        };
        ChangedFile {
            path: grants.shown(&step.path) + slash,
            is_link: states().any(FileState::is_link),
            before: version(&step.before),
            after: version(&step.after),
        }
    });
    Ok(Entry { id, tool, reverts, reverted, files: files.collect() })
}
