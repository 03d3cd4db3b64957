//! glob and grep as data.

use std::path::Path;
use std::time::Instant;

use holdall_addresses::Purpose;
use holdall_search::{
    Coverage, FileMatches, Finder, Query, Search, Searched, Seeker, Unit, Window,
};
use holdall_tree::{Grants, Handle};
use serde::{Deserialize, Serialize};

use super::reading::name_of;
use super::{Api, Work};
use crate::{Code, Result};

const USUAL_LIMIT: u64 = 10_000;
/// An answer ends after the item that takes it past this.
const MAX_BYTES: usize = 16 << 20;
const MAX_LINE_CHARS: usize = 64 << 10;

/// Which files are wanted. The pattern is as the tool `glob` takes it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Glob {
    pub pattern: String,
    /// None means the first root.
    pub path: Option<String>,
    /// How many matches to pass over.
    #[serde(default)]
    pub offset: u64,
    /// None means 10,000.
    pub limit: Option<u64>,
}

/// Which lines are wanted. The pattern and the glob are as the tool `grep` takes them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Grep {
    pub pattern: String,
    /// A file or a folder. None means the first root.
    pub path: Option<String>,
    pub glob: Option<String>,
    #[serde(default)]
    pub literal: bool,
    #[serde(default)]
    pub ignore_case: bool,
    #[serde(default)]
    pub multiline: bool,
    /// How many matches to pass over.
    #[serde(default)]
    pub offset: u64,
    /// None means 10,000.
    pub limit: Option<u64>,
}

/// One page of matches, in the order of their paths.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Found<T> {
    pub matches: Vec<T>,
    /// More follow. Ask again with a higher `offset`.
    pub has_more: bool,
    /// The search stopped at `search_timeout`.
    pub timed_out: bool,
    /// How many files and folders could not be read.
    pub unreadable: u64,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GlobMatch {
    /// Absolute, or an address.
    pub path: String,
    /// An ignore file excludes it. Such files come last.
    pub is_ignored: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GrepMatch {
    /// Absolute, or an address.
    pub path: String,
    /// Counting from 1. In a document it is a line of the Markdown that `read` shows.
    pub line: u64,
    /// Without its ending.
    pub text: String,
    /// The line is over 65,536 characters, and `text` is the part around its first match.
    pub is_cut: bool,
}

impl Glob {
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), ..Self::default() }
    }
}

impl Grep {
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), ..Self::default() }
    }
}

impl Api<'_> {
    pub fn glob(&self, Glob { pattern, path, offset, limit }: &Glob) -> Result<Found<GlobMatch>> {
        self.work("api.glob", |work| {
            let path = path.as_deref().unwrap_or(".");
            let target = work.open(path, Purpose::Glob)?;
            let Handle::Folder(folder) = &target else {
                return Err(Code::InvalidArgument
                    .because(format!("{path} is a file. Set `path` to a folder.")));
            };
            let (files, coverage) = work.search(&target, |search, grants| {
                search.glob(
                    &Searched::new(grants, folder.clone()),
                    pattern,
                    window(*offset, *limit),
                )
            })?;
            let matches = files.into_iter().map(|it| GlobMatch {
                path: work.name_under(&target, &it.path),
                is_ignored: it.ignored,
            });
            Ok(Found::of(matches.collect(), &coverage))
        })
    }

    pub fn grep(&self, request: &Grep) -> Result<Found<GrepMatch>> {
        let Grep { pattern, path, glob, literal, ignore_case, multiline, offset, limit } =
            request.clone();
        let query = Query {
            pattern,
            glob,
            file_type: None,
            ignore_case,
            literal,
            multiline,
            unit: Unit::Line,
            before: 0,
            after: 0,
            max_matches_per_file: u64::MAX,
            max_line_chars: MAX_LINE_CHARS,
        };
        self.work("api.grep", |work| {
            let target = work.open(path.as_deref().unwrap_or("."), Purpose::Grep)?;
            let (files, coverage) = work.search(&target, |search, grants| match &target {
                Handle::Folder(it) => {
                    search.grep(&Searched::new(grants, it.clone()), &query, window(offset, limit))
                }
                Handle::File(it) => search.grep_file(
                    (it.file(), it.size()),
                    &grants.shown(it.path()),
                    &query,
                    window(offset, limit),
                ),
            })?;
            let matches = files.into_iter().flat_map(|FileMatches { path, lines, .. }| {
                let path = work.name_under(&target, &path);
                lines.into_iter().map(move |it| GrepMatch {
                    path: path.clone(),
                    line: it.number,
                    text: it.text,
                    is_cut: it.cut.is_some(),
                })
            });
            Ok(Found::of(matches.collect(), &coverage))
        })
    }
}

impl Work<'_> {
    fn search<T: Send>(
        &self,
        target: &Handle,
        run: impl for<'a> FnOnce(Search<'a>, &'a Grants) -> Result<(Vec<T>, Coverage)> + Send,
    ) -> Result<(Vec<T>, Coverage)> {
        let finder = self.session.workspace().capabilities.get::<Finder>();
        let seeker = Seeker {
            grants: &self.grants,
            has_mounted: self.has_mounted,
            interrupt: self.interrupt,
            progress: &drop,
        };
        self.yielding(|| finder.search_for(seeker, Instant::now(), target, run))
    }

    fn name_under(&self, target: &Handle, relative: &str) -> String {
        let path = if relative.is_empty() {
            target.path().into()
        } else {
            target.path().join(Path::new(relative))
        };
        name_of(&self.grants, &path)
    }
}

impl<T> Found<T> {
    fn of(matches: Vec<T>, coverage: &Coverage) -> Self {
        Self {
            matches,
            has_more: coverage.more,
            timed_out: coverage.timed_out.is_some(),
            unreadable: coverage.unreadable,
        }
    }
}

fn window(skip: u64, limit: Option<u64>) -> Window {
    Window { skip, take: limit.unwrap_or(USUAL_LIMIT), max_bytes: MAX_BYTES }
}
