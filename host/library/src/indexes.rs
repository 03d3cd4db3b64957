//! Building the indexes ahead of need, and reporting on them.

use std::path::{Path, PathBuf};

use holdall_ranking::{Model, RankedSearch, SearchIndexState, Stage};
use holdall_search::{Finder, GrepIndexState};

use crate::{Host, Result, Workspace};

/// How far indexing has got.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IndexProgress {
    /// What is counted, such as `files` or `passages`.
    pub unit: &'static str,
    pub done: u64,
    pub total: Option<u64>,
}

impl Workspace {
    /// Indexes every root on a disk for `grep` and `glob`, however small it is.
    pub fn build_grep_index(&self, progress: impl Fn(IndexProgress)) -> Result<GrepIndexState> {
        self.capabilities.get::<Finder>().build_indexes(&|it| {
            progress(IndexProgress { unit: "files", done: it.files, total: None })
        })
    }

    pub fn grep_index_state(&self) -> GrepIndexState {
        self.capabilities.get::<Finder>().index_state()
    }

    /// Indexes a folder for `search`, or every root.
    pub fn build_search_index(
        &self,
        path: Option<&Path>,
        progress: impl Fn(IndexProgress) + Sync,
    ) -> Result<SearchIndexState> {
        self.capabilities.get::<RankedSearch>().build_index(path, &|stage, done, total| {
            let unit = if stage == Stage::Words { "files" } else { "passages" };
            progress(IndexProgress { unit, done, total: Some(total) });
        })
    }

    pub fn search_index_state(&self, path: Option<&Path>) -> Result<SearchIndexState> {
        self.capabilities.get::<RankedSearch>().index_state(path)
    }
}

impl Host {
    /// Where a sentence-embedding model is looked for, unless the settings name a folder.
    pub fn model_dir(&self) -> PathBuf {
        self.0.folders.model()
    }

    /// Fails unless a folder holds a model that `search` can use.
    pub fn check_model(folder: &Path) -> Result<()> {
        Model::load(folder).map(drop)
    }
}
