//! Comparing a fork with its workspace, and with what it started from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Interrupt, Result};
use holdall_store::{Attributes, ChangeId, FileKind, FileState, Origin, Query, Step, version_of};
use holdall_tree::{Base, BaseFile, Follow, Layer, RuleCache, Settled, is_remade};

use crate::commit::{Cursor, is_unchanged};
use crate::journal::Journal;
use crate::rewind::NetStep;

/// What is at a path. A folder has no content.
#[derive(Clone, Default)]
pub(super) struct Side {
    pub(super) state: Option<FileState>,
    pub(super) content: Vec<u8>,
}

/// One path that the fork has touched.
pub(super) struct Sides<'a> {
    pub(super) path: PathBuf,
    pub(super) layer: &'a Layer,
    pub(super) base: Side,
    pub(super) fork: Side,
    pub(super) workspace: Side,
    /// The workspace's side has been taken in, perhaps with markers.
    pub(super) is_updated: bool,
}

/// The paths that stay in the fork, by the reason.
pub(super) type LeftOut = BTreeMap<&'static str, Vec<String>>;

impl Side {
    /// None for a folder too.
    pub(super) fn file(&self) -> Option<&FileState> {
        self.state.as_ref().filter(|it| !it.is_folder())
    }

    pub(super) fn is_folder(&self) -> bool {
        self.state.as_ref().is_some_and(FileState::is_folder)
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        is_unchanged(self.file(), other.file())
    }

    pub(super) fn identity(&self) -> Option<(String, Option<u32>)> {
        self.file().map(|it| (it.version.clone(), it.mode()))
    }

    pub(super) fn as_base(&self) -> Option<BaseFile> {
        self.file().map(|it| BaseFile { mode: it.mode(), content: self.content.clone() })
    }

    fn of_base(file: Option<BaseFile>) -> Self {
        let Some(BaseFile { mode, content }) = file else { return Self::default() };
        let attributes =
            mode.map(|mode| Attributes { mode, user: 0, group: 0, extended: Vec::new() });
        let kind = if mode.is_some() { FileKind::File } else { FileKind::Link };
        Self { state: Some(FileState { version: version_of(&content), kind, attributes }), content }
    }
}

/// It holds one path's contents at a time.
pub(super) struct Comparer<'a> {
    fork: &'a Journal,
    cursors: [Cursor<'a>; 2],
}

impl<'a> Comparer<'a> {
    pub(super) fn new(fork: &'a Journal) -> Self {
        Self { fork, cursors: [fork, fork.workspace()].map(|it| Cursor::new(it.grants())) }
    }

    /// Visits each folder before what is in it.
    pub(super) fn each(
        &mut self,
        interrupt: Interrupt<'_>,
        mut visit: impl FnMut(Sides<'a>) -> Result<()>,
    ) -> Result<LeftOut> {
        let (fork, mut left_out) = (self.fork, LeftOut::new());
        let (grants, mut rules) = (fork.grants(), RuleCache::new(fork.grants().clone()));
        grants.follow_roots();
        let mut leave_out =
            |reason, path: &Path| left_out.entry(reason).or_default().push(grants.shown(path));
        let exists = |path: &Path| {
            [fork, fork.workspace()].iter().any(|it| it.grants().stamp_at(path).is_some())
        };
        for layer in grants.layers() {
            grants.locate(layer.root(), Follow::No)?;
            let root = fork.workspace().grants().locate(layer.root(), Follow::No)?;
            let paths = layer.changed_paths(root.last_folder().0.clone(), |path, is_folder| {
                let is_bare =
                    || is_folder && ["HEAD", "objects"].iter().all(|it| exists(&path.join(it)));
                if rules.is_hidden(path, is_folder) {
                    return false;
                } else if path.ends_with(".git") || is_bare() {
                    leave_out("git's own records", path);
                } else if is_folder && is_remade(path, exists) {
                    leave_out("a build or package folder", path);
                } else {
                    return true;
                }
                false
            });
            for path in
                paths.map_err(|error| Error::io("cannot list the fork's changes", &error))?
            {
                interrupt()?;
                match self.at(&path) {
                    Err(error) if error.code == Code::TooLarge => {
                        leave_out("over `max_file_bytes`", &path)
                    }
                    Err(error) if error.code == Code::Unsupported => {
                        leave_out("no regular file", &path)
                    }
                    sides => visit(sides?)?,
                }
            }
        }
        Ok(left_out)
    }

    pub(super) fn at(&mut self, path: &Path) -> Result<Sides<'a>> {
        let layer = self
            .fork
            .grants()
            .layer_of(path)
            .ok_or_else(|| Code::NotFound.because("that is no path of a fork."))?;
        let [fork, workspace] = self.cursors.each_mut().map(|cursor| {
            let present = cursor.look(path)?;
            Result::Ok(
                present
                    .map(|it| Side { state: Some(it.state), content: it.bytes })
                    .unwrap_or_default(),
            )
        });
        let (fork, workspace) = (fork?, workspace?);
        let Base { file, is_unknown, earlier } =
            layer.base(path).map_err(|error| self.fork.state_failed(&error))?;
        if is_unknown {
            return Err(Code::TooLarge.because("its base was too large to keep."));
        }
        let is_taken_back = match &earlier {
            Some((Settled::Changed(replaced), _)) => *replaced == workspace.identity(),
            Some((Settled::Updated(id), _)) => self.is_taken_back(*id, path)?,
            None => false,
        };
        let (base, is_updated) = match earlier {
            Some((_, file)) if is_taken_back => {
                let base = Base { file, ..Base::default() };
                layer.set_base(path, &base).map_err(|error| self.fork.state_failed(&error))?;
                (base.file, false)
            }
            earlier => (file, matches!(earlier, Some((Settled::Updated(_), _)))),
        };
        Ok(Sides {
            path: path.into(),
            layer,
            base: Side::of_base(base),
            fork,
            workspace,
            is_updated,
        })
    }

    /// Whether an undo or a rewind has last left a path as it was at some time before a change.
    fn is_taken_back(&self, id: ChangeId, path: &Path) -> Result<bool> {
        let changes = self.fork.changes(&Query {
            after: Some(id.saturating_sub(1)),
            path: Some(path),
            ..Query::default()
        })?;
        let (mut since, mut is_taken_back) = (Vec::new(), false);
        for change in changes.iter().rev() {
            let left = change
                .steps
                .iter()
                .find(|it| it.path == path)
                .and_then(|it| Some(&it.after.as_ref()?.version));
            if change.id != id && (change.origin == Origin::Restore || change.reverts.is_some()) {
                is_taken_back = !since.contains(&left);
            } else if !is_taken_back {
                since.push(left);
            }
        }
        Ok(is_taken_back)
    }
}

impl Journal {
    /// What a fork has changed and not merged yet.
    pub fn unmerged(&self, interrupt: Interrupt<'_>) -> Result<Vec<NetStep>> {
        let mut steps = Vec::new();
        Comparer::new(self).each(interrupt, |Sides { path, base, fork, .. }| {
            let step = Step {
                path,
                address: None,
                before: base.file().cloned(),
                after: fork.file().cloned(),
            };
            steps.extend((!fork.is_like(&base)).then_some(NetStep { step, is_contested: false }));
            Ok(())
        })?;
        Ok(steps)
    }

    /// What a fork's file started from, if that is this version.
    pub fn base_content(&self, path: &Path, version: &str) -> Option<Vec<u8>> {
        let base = Comparer::new(self).at(path).ok()?.base;
        (base.file()?.version == version).then_some(base.content)
    }
}
