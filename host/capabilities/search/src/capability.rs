//! A workspace's searches, and an index for each of its roots.

use holdall_matching::{StoredFilters, Visit};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use holdall_base::{Error, Interrupt, Patience, Result, Stamp};
use holdall_engine::{Call, Capability, Import, import};
use holdall_matching::Coverage;
use holdall_render::Renderer;
use holdall_tree::{Folder, Follow, Grants, Handle, folder_size, remove_folder};

use crate::index::{Index, Tally};
use crate::searched::{Search, Searched};
use crate::wit;

pub(crate) type Answer<T> = (Vec<T>, Coverage);

pub struct FinderOptions {
    /// Holds the indexes. It may be deleted at any time.
    pub folder: PathBuf,
    /// A search returns what it has after this long.
    pub time_limit: Duration,
    /// How much memory each root's index may take. Zero means no index.
    pub index_bytes: u64,
    /// Listing this many entries makes a search start its root's index. After a fifth as many files, a grep reads a stored one.
    pub index_min_files: u64,
    /// False for a process that is too short-lived to start an index.
    pub indexes_in_background: bool,
}

/// Whom a search is for: a call, or a program.
pub struct Seeker<'a> {
    pub grants: &'a Grants,
    /// Whether those are wider than the workspace's own.
    pub has_mounted: bool,
    pub interrupt: Interrupt<'a>,
    /// Told now and then how many folders have been opened.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

pub struct Finder {
    options: FinderOptions,
    grants: Grants,
    renderer: Arc<Renderer>,
    indexes: Vec<Arc<Index>>,
}

/// The stored index of `grep` and `glob`, over all roots.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GrepIndexState {
    pub files: u64,
    /// The size of those files.
    pub file_bytes: u64,
    pub index_bytes: u64,
}

impl Capability for Finder {
    fn imports(&self) -> Vec<Import> {
        vec![import!(wit::finder)]
    }

    fn purge(&self) -> Result<()> {
        self.indexes.iter().for_each(|index| index.stop());
        remove_folder(&self.options.folder)
            .map_err(|error| Error::io("cannot erase the index", &error))
    }
}

impl Finder {
    pub fn new(options: FinderOptions, grants: &Grants, renderer: Arc<Renderer>) -> Self {
        let max_bytes = usize::try_from(options.index_bytes).unwrap_or(usize::MAX);
        let indexes = grants.roots_on_disk().filter(|_| max_bytes > 0).map(|(root, _)| {
            let key = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
            Index::new(grants.clone(), root.into(), options.folder.join(&key[..32]), max_bytes)
        });
        Self { indexes: indexes.collect(), options, grants: grants.clone(), renderer }
    }

    pub fn time_limit(&self) -> Duration {
        self.options.time_limit
    }

    /// For a call: the files under a folder that no ignore rule excludes, or that a glob selects.
    pub fn files(
        &self,
        call: &Call,
        started: Instant,
        folder: &Folder,
        glob: Option<&str>,
    ) -> Result<Answer<(PathBuf, Stamp)>> {
        self.search(call, started, &Handle::Folder(folder.clone()), |search, grants| {
            search.files(&Searched::new(grants, folder.clone()), glob)
        })
    }

    /// Outside any call: the files of a root that no ignore rule excludes.
    pub fn files_of_root(&self, root: &Path, time_limit: Duration) -> Result<Vec<PathBuf>> {
        let Some(folder) = self.grants.locate(root, Follow::No)?.as_folder() else {
            return Ok(Vec::new());
        };
        let known = self.index_of(root).and_then(Index::current);
        let search = Search { known: known.as_ref(), ..Search::plain(time_limit) };
        let (files, coverage) = search.files(&Searched::new(&self.grants, folder), None)?;
        self.note_scan(root, coverage.listed);
        Ok(files.into_iter().map(|(path, _)| root.join(path)).collect())
    }

    /// Runs one search of a call that began to search at `started`.
    pub(crate) fn search<T>(
        &self,
        call: &Call,
        started: Instant,
        target: &Handle,
        run: impl for<'a> FnOnce(Search<'a>, &'a Grants) -> Result<Answer<T>>,
    ) -> Result<Answer<T>> {
        let progress =
            |folders| call.report(folders, None, || format!("{folders} folders searched"));
        let seeker = Seeker {
            grants: call.grants(),
            has_mounted: call.has_mounted(),
            interrupt: &call.interrupt(),
            progress: &progress,
        };
        self.search_for(seeker, started, target, run)
    }

    /// Runs one search, with the root's index if it has one.
    pub fn search_for<T>(
        &self,
        Seeker { grants, has_mounted, interrupt, progress }: Seeker<'_>,
        started: Instant,
        target: &Handle,
        run: impl for<'a> FnOnce(Search<'a>, &'a Grants) -> Result<Answer<T>>,
    ) -> Result<Answer<T>> {
        // An index knows its root under the workspace's own grants, which a mount adds to.
        let is_indexable = matches!(target, Handle::Folder(_)) && !has_mounted;
        let root = grants.root_of(target.path()).filter(|_| is_indexable);
        let index = root.and_then(|root| self.index_of(root));
        let known = index.and_then(Index::current);
        let each = |visit: Visit<'_>| index.is_some_and(|it| it.each_stored(visit));
        let search = Search {
            time_limit: self
                .time_limit()
                .saturating_sub(Duration::from_secs(started.elapsed().as_secs())),
            interrupt,
            progress,
            documents: &|file, name, time_left| {
                let patience = Patience { deadline: Instant::now() + time_left, interrupt };
                Some(
                    self.renderer
                        .open(file, name)
                        .and_then(|mut it| self.renderer.markdown(&mut it, patience)),
                )
            },
            added_formats: &|| self.renderer.added_extensions(),
            known: known.as_ref(),
            stored: known.is_none().then_some(StoredFilters {
                after_files: self.options.index_min_files / 5,
                each: &each,
            }),
        };
        let answer = run(search, grants)?;
        if let (Some(root), None) = (root, &known) {
            self.note_scan(root, answer.1.listed);
        }
        Ok(answer)
    }

    /// Indexes every root, however small it is.
    pub fn build_indexes(&self, progress: &dyn Fn(Tally)) -> Result<GrepIndexState> {
        let tallies = self.indexes.iter().map(|index| index.build(&|| Ok(()), progress));
        Ok(self.sum(&tallies.collect::<Result<Vec<_>>>()?))
    }

    pub fn index_state(&self) -> GrepIndexState {
        self.sum(&self.indexes.iter().filter_map(|it| it.stored()).collect::<Vec<_>>())
    }

    fn sum(&self, tallies: &[Tally]) -> GrepIndexState {
        GrepIndexState {
            files: tallies.iter().map(|it| it.files).sum(),
            file_bytes: tallies.iter().map(|it| it.file_bytes).sum(),
            index_bytes: folder_size(&self.options.folder),
        }
    }

    /// Tells of a search that had no index.
    fn note_scan(&self, root: &Path, listed: u64) {
        if let Some(index) = self.index_of(root)
            && self.options.indexes_in_background
            && (listed >= self.options.index_min_files || index.is_stored())
        {
            index.start();
        }
    }

    fn index_of(&self, root: &Path) -> Option<&Arc<Index>> {
        self.indexes.iter().find(|index| index.root() == root)
    }
}
