//! Finding lines.

mod cost;
mod file;
mod query;
mod sink;
mod stoppable;
mod stored;

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use holdall_base::{Error, Result};
use holdall_text::signature::may_be_a_document;

use self::file::Reader;
use self::query::Compiled;
pub use self::query::{Query, Unit};
use self::stored::RuledOut;
use crate::folder::{Entry as _, Folder};
use crate::indexed::Screen;
use crate::ordered::{self, Next};
use crate::page::Page;
use crate::walk::{Allowance, Scope, note_failure};
use crate::watch::Watch;
use crate::{Coverage, Search, Window};

/// Files go to a thread this many at a time, which keeps the threads off their shared lock.
const BATCH: usize = 16;

#[derive(Debug, Default)]
pub struct FileMatches {
    /// Relative to the folder searched; empty if a file was.
    pub path: String,
    /// The file's lines within the window, when the unit is [`Unit::Line`].
    pub lines: Vec<FoundLine>,
    /// Its matching lines, when the unit is [`Unit::CountedFile`].
    pub count: u64,
    /// The first matching line past the query's cap for one file, if `lines` runs up to it.
    pub capped_at: Option<u64>,
}

#[derive(Debug)]
pub struct FoundLine {
    pub number: u64,
    /// Decoded, and without its ending.
    pub text: String,
    /// False for context.
    pub matches: bool,
    /// If `text` is part of the line: where it starts, and the line's length, in characters.
    pub cut: Option<(u64, u64)>,
}

enum Task<F: Folder> {
    Enter(Arc<Scope<F>>, usize),
    Search(Arc<Scope<F>>, Vec<usize>),
}

/// What a thread found in one file, without knowing where in the answer that falls.
enum Hit<F: Folder> {
    /// The file's first page. `has_more` if that was full.
    Collected { found: FileMatches, has_more: bool },
    /// The answer had not reached its window, so the lines were only counted.
    Counted { scope: Arc<Scope<F>>, index: usize, lines: u64 },
}

impl<F: Folder> Search<'_, F> {
    /// Searches the files under a folder that no ignore rule excludes.
    pub fn grep(
        self,
        folder: &F,
        query: &Query,
        window: Window,
    ) -> Result<(Vec<FileMatches>, Coverage)> {
        self.run_grep(query, window, |grep, page| grep.folder(folder, page))
    }

    /// Searches one file, which is given with its size and its name.
    pub fn grep_file(
        self,
        file: (&F::File, u64),
        name: &str,
        query: &Query,
        window: Window,
    ) -> Result<(Vec<FileMatches>, Coverage)> {
        self.run_grep(query, window, |grep, page| grep.file(file, name, page))
    }

    fn run_grep(
        self,
        query: &Query,
        window: Window,
        run: impl FnOnce(&Grep<'_, F>, &mut Page) -> Result<Vec<FileMatches>>,
    ) -> Result<(Vec<FileMatches>, Coverage)> {
        let (compiled, watch) = (Compiled::new(query)?, self.start_watch());
        let mut page = Page::new(window);
        let added_formats = compiled.selects_documents().then(self.added_formats);
        let grep = Grep {
            search: &self,
            query: &compiled,
            screen: self
                .known
                .map_or_else(Screen::default, |_| compiled.screen(added_formats.clone())),
            added_formats,
            ruled_out: RuledOut::default(),
            watch: &watch,
            window,
            is_skipping: AtomicBool::new(window.skip > 0 && query.unit == Unit::Line),
        };
        let found = run(&grep, &mut page)?;
        Ok((found, watch.coverage(&page)?))
    }
}

struct Grep<'a, F: Folder> {
    search: &'a Search<'a, F>,
    query: &'a Compiled<'a>,
    screen: Screen,
    /// Set if a walk takes documents: the extensions of the formats that plugins add.
    added_formats: Option<String>,
    ruled_out: RuledOut,
    watch: &'a Watch<'a>,
    window: Window,
    is_skipping: AtomicBool,
}

impl<F: Folder> Grep<'_, F> {
    fn reader(&self) -> Reader<'_, F> {
        Reader::new(self.query, self.watch, self.search.documents)
    }

    fn file(
        &self,
        (file, size): (&F::File, u64),
        name: &str,
        page: &mut Page,
    ) -> Result<Vec<FileMatches>> {
        let mut reader = self.reader();
        let found = match reader.convert(file, name, self.search.added_formats) {
            Some(markdown) => reader.search_text(&markdown?, page),
            None => reader.search(file, size, page),
        };
        Ok(found.map_err(|error| Error::io(name, &error))?.into_iter().collect())
    }

    fn folder(&self, folder: &F, page: &mut Page) -> Result<Vec<FileMatches>> {
        let start = self.sift(&Scope::start(self.watch, folder, self.search.known)?);
        let hire = || {
            let mut reader = self.reader();
            move |task| match task {
                Task::Enter(parent, index) => {
                    let scope = parent.enter(self.watch, index);
                    scope.map_or_else(Vec::new, |scope| self.sift(&scope))
                }
                Task::Search(scope, batch) => {
                    let hits = self.search_batch(&mut reader, &scope, &batch);
                    (!hits.is_empty()).then_some(Next::Result(hits)).into_iter().collect()
                }
            }
        };
        let mut files = Vec::new();
        ordered::run(self.watch, start, hire, |hits| {
            for hit in hits {
                files.extend(self.place(hit, page));
                if page.overflowed {
                    return ControlFlow::Break(());
                }
            }
            if page.left_to_skip() == 0 {
                self.is_skipping.store(false, Relaxed);
            }
            ControlFlow::Continue(())
        });
        Ok(files)
    }

    fn sift(&self, scope: &Arc<Scope<F>>) -> Vec<Next<Task<F>, Vec<Hit<F>>>> {
        let mut tasks = Vec::new();
        self.sift_into(scope, &mut Allowance::default(), &mut tasks);
        tasks.into_iter().map(Next::Task).collect()
    }

    fn sift_into(
        &self,
        scope: &Arc<Scope<F>>,
        allowance: &mut Allowance,
        tasks: &mut Vec<Task<F>>,
    ) {
        scope.each(&self.screen, |entry| {
            if !self.query.admits(&entry) {
                return;
            } else if entry.is_ignored() && !self.query.overrides_ignore(&entry) {
                return self.watch.note_ignored();
            } else if !self.query.selects_documents() && scope.is_known_binary(entry.index) {
                return self.watch.note_binary();
            } else if let Some(known) = scope.enter_known(self.watch, entry.index, allowance) {
                return self.sift_into(&known, allowance, tasks);
            }
            match tasks.last_mut() {
                _ if entry.is_folder => tasks.push(Task::Enter(Arc::clone(scope), entry.index)),
                Some(Task::Search(of, batch)) if Arc::ptr_eq(of, scope) && batch.len() < BATCH => {
                    batch.push(entry.index)
                }
                _ => tasks.push(Task::Search(Arc::clone(scope), vec![entry.index])),
            }
        });
    }

    fn search_batch(
        &self,
        reader: &mut Reader<'_, F>,
        scope: &Arc<Scope<F>>,
        batch: &[usize],
    ) -> Vec<Hit<F>> {
        let mut hits = Vec::new();
        let by_line = self.query.unit == Unit::Line;
        // If this batch alone fills a page, the rest of it cannot be wanted.
        let mut own_page =
            Page::new(Window { skip: if by_line { 0 } else { self.window.skip }, ..self.window });
        for &index in batch {
            if own_page.overflowed || self.watch.should_stop() {
                break;
            }
            if self.is_skipping.load(Relaxed) {
                let mut counter = Page::new(Window { take: 0, ..self.window });
                self.search_entry(reader, scope, index, &mut counter);
                let lines = counter.skipped + u64::from(counter.overflowed);
                hits.extend((lines > 0).then(|| Hit::Counted {
                    scope: Arc::clone(scope),
                    index,
                    lines,
                }));
            } else if by_line {
                let found = self.search_entry(reader, scope, index, &mut own_page);
                let has_more = own_page.overflowed;
                if found.is_some() || has_more {
                    hits.push(Hit::Collected { found: found.unwrap_or_default(), has_more });
                }
            } else {
                let mut unbounded = Page::new(Window { skip: 0, take: 1, ..self.window });
                let found = self.search_entry(reader, scope, index, &mut unbounded);
                hits.extend(found.map(|found| {
                    own_page.admit(found.path.len());
                    Hit::Collected { found, has_more: false }
                }));
            }
        }
        hits
    }

    fn is_ruled_out(&self, scope: &Scope<F>, index: usize) -> bool {
        let entry = scope.entry(index);
        // A filter is of a document's source, and says nothing of its Markdown.
        let is_a_document = || {
            self.added_formats
                .as_ref()
                .is_some_and(|it| may_be_a_document(&entry.name().to_string_lossy(), it))
        };
        let stamp = || scope.folder().and_then(|it| it.stamp(entry)).ok();
        self.search
            .stored
            .is_some_and(|it| self.ruled_out.has(&it, || self.query.screen(None), stamp))
            && !is_a_document()
    }

    fn search_entry(
        &self,
        reader: &mut Reader<'_, F>,
        scope: &Scope<F>,
        index: usize,
        page: &mut Page,
    ) -> Option<FileMatches> {
        if self.is_ruled_out(scope, index) {
            return None;
        }
        let search = |(file, size): (F::File, u64)| {
            let converted = self.added_formats.as_ref().and_then(|added| {
                let name = scope.path(index).to_string_lossy().into_owned();
                may_be_a_document(&name, added)
                    .then(|| reader.convert(&file, &name, || added.clone()))?
            });
            match converted {
                Some(markdown) => {
                    reader.search_text(&markdown.map_err(|it| io::Error::other(it.message))?, page)
                }
                None => reader.search(&file, size, page),
            }
        };
        let failed = |error: &io::Error| note_failure(self.watch, &scope.path(index), error);
        let found = scope.open_file(index).and_then(search);
        let mut found = found.inspect_err(failed).ok()??;
        found.path = scope.path(index).to_string_lossy().into();
        Some(found)
    }

    /// Counts a hit into the answer, and returns what falls in the window.
    fn place(&self, hit: Hit<F>, page: &mut Page) -> Option<FileMatches> {
        match hit {
            Hit::Counted { lines, .. } if lines <= page.left_to_skip() => {
                page.skipped += lines;
                None
            }
            Hit::Counted { scope, index, .. } => {
                self.search_entry(&mut self.reader(), &scope, index, page)
            }
            Hit::Collected { found, .. } if self.query.unit != Unit::Line => {
                page.admit(found.path.len()).then_some(found)
            }
            Hit::Collected { mut found, has_more } => {
                found.lines.retain(|line| page.admit(line.text.len()));
                page.overflowed |= has_more;
                found.capped_at = found.capped_at.filter(|_| !page.overflowed);
                (!found.lines.is_empty()).then_some(found)
            }
        }
    }
}
