//! Building the indexes ahead of need, and reporting on them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use holdall_ranking::{Job, Pace, Stage};
use holdall_search::{Search, Tally};
use holdall_workspace::{Follow, folder_size, remove_folder};

use super::{Indexes, Shelf};
use crate::{Error, Result, Workspace};

const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// How far indexing has got.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IndexProgress {
    /// What is counted, such as `files` or `passages`.
    pub unit: &'static str,
    pub done: u64,
    pub total: Option<u64>,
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

/// The index of `search`, beside the files as they are now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchIndexState {
    pub files: u64,
    /// How many of those are new or have changed.
    pub unindexed: u64,
    pub passages: u64,
    /// How many of those have no vector. None without a model.
    pub unembedded: Option<u64>,
    /// Paths, with the reasons.
    pub unreadable: Vec<(String, String)>,
    pub index_bytes: u64,
}

impl Workspace {
    /// Indexes every root for `grep` and `glob`, however small it is.
    pub fn build_grep_index(&self, progress: impl Fn(IndexProgress)) -> Result<GrepIndexState> {
        let report =
            |it: Tally| progress(IndexProgress { unit: "files", done: it.files, total: None });
        let tallies = self.indexes.roots.iter().map(|index| index.build(&|| Ok(()), &report));
        Ok(self.indexes.grep_state(tallies.collect::<Result<_>>()?))
    }

    pub fn grep_index_state(&self) -> GrepIndexState {
        self.indexes.grep_state(self.indexes.roots.iter().filter_map(|it| it.stored()).collect())
    }

    /// Indexes a folder for `search`, or every root.
    pub fn build_search_index(
        &self,
        path: Option<&Path>,
        progress: impl Fn(IndexProgress) + Sync,
    ) -> Result<SearchIndexState> {
        self.update_search_index(path, NO_LIMIT, &|stage, done, total| {
            let unit = if stage == Stage::Words { "files" } else { "passages" };
            progress(IndexProgress { unit, done, total: Some(total) });
        })
    }

    pub fn search_index_state(&self, path: Option<&Path>) -> Result<SearchIndexState> {
        self.update_search_index(path, Duration::ZERO, &|_, _, _| {})
    }

    fn update_search_index(
        &self,
        path: Option<&Path>,
        time: Duration,
        progress: &(dyn Fn(Stage, u64, u64) + Sync),
    ) -> Result<SearchIndexState> {
        let (grants, interrupt) = (self.inner.grants(), &|| Ok(()));
        let roots = || self.roots().map(|(root, _)| root.into()).collect();
        let paths: Vec<PathBuf> = path.map_or_else(roots, |it| vec![it.into()]);
        let mut shelf = Shelf::new(grants.clone());
        for path in &paths {
            let place = grants.locate(path, Follow::Yes)?;
            match place.as_folder() {
                Some(folder) => shelf.add_folder(
                    &folder,
                    Search::plain(NO_LIMIT)
                        .files(&holdall_search::Searched::new(grants, folder.clone()), None)?
                        .0,
                    paths.len() == 1,
                ),
                None => shelf.add_file(&grants.open_place(&place)?),
            }
        }
        // One root may lie in another.
        shelf.files.sort_by(|a, b| a.0.cmp(&b.0));
        shelf.files.dedup_by(|a, b| a.0 == b.0);

        let (model, ranker) = (self.host.0.model.get()?, &self.indexes.ranker);
        let job =
            Job { deadline: Instant::now() + time, interrupt, progress, pace: Pace::Thorough };
        let standing =
            self.indexes.with_corpus(&shelf, model.as_deref(), |it| ranker.update(it, job))?;
        let unreadable = standing
            .unreadable
            .into_iter()
            .map(|(file, why)| (grants.shown(&shelf.files[file].0), why));
        Ok(SearchIndexState {
            files: standing.files,
            unindexed: standing.unindexed,
            passages: standing.passages,
            unembedded: standing.unembedded,
            unreadable: unreadable.collect(),
            index_bytes: ranker.size(),
        })
    }
}

impl Indexes {
    pub(crate) fn purge(&self) -> Result<()> {
        self.roots.iter().for_each(|index| index.stop());
        self.ranker.purge(&|| Ok(()))?;
        remove_folder(&self.folder.join("grep"))
            .map_err(|error| Error::io("cannot erase the index", &error))
    }

    fn grep_state(&self, tallies: Vec<Tally>) -> GrepIndexState {
        GrepIndexState {
            files: tallies.iter().map(|it| it.files).sum(),
            file_bytes: tallies.iter().map(|it| it.file_bytes).sum(),
            index_bytes: folder_size(&self.folder.join("grep")),
        }
    }
}
