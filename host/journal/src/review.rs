//! History as a tool is shown it: by the paths that results give, and only as far as the tool may read.

use std::path::Path;

use holdall_base::{Code, Interrupt, Result};
use holdall_store::{Change, ChangeId, FileState, Step, Version, version_of};
use holdall_tree::{Follow, Kind, RuleCache, Scope};

use crate::journal::Journal;
use crate::rewind::{FORK_POINT, NetStep};

/// One change.
pub struct Entry {
    pub id: ChangeId,
    pub tool: String,
    pub reverts: Option<ChangeId>,
    pub reverted: bool,
    pub files: Vec<ChangedFile>,
}

pub struct ChangedFile {
    /// A folder's ends in a slash.
    pub path: String,
    pub before: Option<Version>,
    pub after: Option<Version>,
    pub is_link: bool,
}

/// The net effect of several changes on one file.
pub struct Difference {
    pub path: String,
    pub before: Option<Side>,
    pub after: Option<Side>,
    pub is_contested: bool,
}

pub struct Side {
    pub version: Version,
    pub is_link: bool,
    pub is_executable: bool,
}

/// Implements `From` for the generated types of `holdall:host/history`, which are in the module `$wit`.
#[macro_export]
macro_rules! convert_history_types {
    ($wit:ident) => {
        impl From<$crate::Entry> for $wit::Entry {
            fn from($crate::Entry { id, tool, reverts, reverted, files }: $crate::Entry) -> Self {
                let file = |$crate::ChangedFile { path, before, after, is_link }| {
                    $wit::ChangedFile { path, before, after, is_link }
                };
                Self { id, tool, reverts, reverted, files: files.into_iter().map(file).collect() }
            }
        }

        impl From<$crate::Difference> for $wit::Difference {
            fn from(
                $crate::Difference { path, before, after, is_contested }: $crate::Difference,
            ) -> Self {
                let side = |$crate::Side { version, is_link, is_executable }| $wit::Side {
                    version,
                    is_link,
                    is_executable,
                };
                Self { path, before: before.map(side), after: after.map(side), is_contested }
            }
        }
    };
}

impl Entry {
    /// A change may have been made under a wider policy. Its versions unlock its content, so it is
    /// shown only if all of its paths may be read now.
    pub fn of(
        Change { id, tool, reverts, reverted, steps, .. }: Change,
        scope: Scope<'_>,
    ) -> Result<Self> {
        let mut readable = Readable::new(scope);
        if let Some(code) = steps.iter().find_map(|step| readable.refusal(&step.path)) {
            return Err(code.because(format!(
                "change {id} touches a path that is not granted now. Ask the user to undo it."
            )));
        }
        let file = |step: Step| {
            let slash = if step.is_of_a_folder() { "/" } else { "" };
            let version = |state: &Option<FileState>| {
                let state = state.as_ref().filter(|it| !it.is_folder() || !slash.is_empty());
                state.map(|it| it.version.clone())
            };
            ChangedFile {
                path: scope.grants.shown(&step.path) + slash,
                is_link: step.before.iter().chain(&step.after).any(FileState::is_link),
                before: version(&step.before),
                after: version(&step.after),
            }
        };
        Ok(Self { id, tool, reverts, reverted, files: steps.into_iter().map(file).collect() })
    }
}

impl Difference {
    /// Those of the `steps` that are about files in a root, at or under `path`.
    pub fn among(steps: Vec<NetStep>, path: Option<&str>, scope: Scope<'_>) -> Result<Vec<Self>> {
        let locate = |it: &str| scope.locate_to_read(it.trim_end_matches('/').as_ref(), Follow::No);
        let (within, mut readable) = (path.map(locate).transpose()?, Readable::new(scope));
        let side = |state: Option<FileState>| {
            let state = state.filter(|it| !it.is_folder())?;
            let (is_link, is_executable) =
                (state.is_link(), state.mode().is_some_and(|it| it & 0o100 != 0));
            Some(Side { version: state.version, is_link, is_executable })
        };
        let difference = |NetStep { step, is_contested }| {
            let is_wanted = step.address.is_none()
                && within.as_ref().is_none_or(|it| step.path.starts_with(it.path()))
                && readable.refusal(&step.path).is_none();
            let (before, after) = (side(step.before), side(step.after));
            (is_wanted && (before.is_some() || after.is_some())).then(|| Self {
                path: scope.grants.shown(&step.path),
                before,
                after,
                is_contested,
            })
        };
        Ok(steps.into_iter().filter_map(difference).collect())
    }
}

impl Journal {
    /// What a fork has not merged yet. None unless this is a fork, and `point` asks for that.
    pub fn since_fork(
        &self,
        point: &str,
        interrupt: Interrupt<'_>,
    ) -> Result<Option<Vec<NetStep>>> {
        (point == FORK_POINT && self.fork_name().is_some())
            .then(|| self.unmerged(interrupt))
            .transpose()
    }

    /// A version's bytes: from history, from the file at `path` if it still has them, or from a fork's base.
    pub fn content_at(
        &self,
        path: &str,
        version: &Version,
        scope: Scope<'_>,
    ) -> Result<Option<Vec<u8>>> {
        let grants = scope.grants;
        let present = || {
            let place = scope.locate_to_read(path.as_ref(), Follow::No).ok()?;
            let bytes = match place.found().filter(|it| it.size() <= grants.max_file_bytes())?.kind
            {
                Kind::Link => {
                    let (folder, name) = place.in_folder()?;
                    folder.read_link(name).ok()?.into_os_string().into_encoded_bytes()
                }
                _ => grants.open_file(&place).ok()?.snapshot().ok()??,
            };
            (version_of(&bytes) == *version).then_some(bytes)
        };
        // By its spelling, since the fork may have put a file in place of its folder.
        let base = || {
            let real = grants.roots().next()?.0.join(path);
            Readable::new(scope)
                .refusal(&real)
                .is_none()
                .then(|| self.base_content(&real, version))?
        };
        Ok(self.content(version)?.or_else(present).or_else(base))
    }
}

/// Tells which real paths a call may read, with a walk only where the rules alone cannot say.
struct Readable<'a> {
    scope: Scope<'a>,
    /// None unless the plugin may read every root.
    rules: Option<RuleCache>,
}

impl<'a> Readable<'a> {
    fn new(scope: Scope<'a>) -> Self {
        Self { scope, rules: scope.reads_all().then(|| RuleCache::new(scope.grants.clone())) }
    }

    fn refusal(&mut self, path: &Path) -> Option<Code> {
        let is_plain =
            |it: &mut RuleCache| it.grants().is_in_a_root(path) && !it.is_hidden(path, false);
        if self.rules.as_mut().is_some_and(is_plain) {
            return None;
        }
        let code = self.scope.locate_to_read(path, Follow::No).err()?.code;
        matches!(code, Code::Denied | Code::OutsideGrant).then_some(code)
    }
}
