//! Listing the files that a grep would search, with their stamps.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use holdall_base::{Result, Stamp};

use crate::folder::Folder;
use crate::indexed::Screen;
use crate::needs::Need;
use crate::ordered::{self, Next};
use crate::page::Page;
use crate::pattern::Pattern;
use crate::walk::{Scope, note_failure};
use crate::{Coverage, Search, Window};

impl<F: Folder> Search<'_, F> {
    /// The files under `folder` that no ignore rule excludes, or that a glob selects. Their paths
    /// are relative to it.
    pub fn files(
        self,
        folder: &F,
        glob: Option<&str>,
    ) -> Result<(Vec<(PathBuf, Stamp)>, Coverage)> {
        let (glob, watch) = (glob.map(Pattern::new).transpose()?, self.start_watch());
        let names = glob.as_ref().map_or(Need::NOTHING, Pattern::name_needs);
        let screen = Screen::new(&names, &Need::NOTHING);
        let sift = |scope: Arc<Scope<F>>| {
            let (mut steps, mut files) = (Vec::new(), Vec::new());
            scope.each(&screen, |entry| {
                let (index, path) = (entry.index, entry.path);
                if glob.as_ref().is_some_and(|it| !it.admits(&entry)) {
                    return;
                }
                let is_asked_for = glob.as_ref().is_some_and(|it| it.overrides_ignore(&entry));
                if !is_asked_for && entry.is_ignored() {
                    return watch.note_ignored();
                } else if entry.is_folder {
                    return steps.push(Next::Task((Arc::clone(&scope), index)));
                }
                match scope.folder().and_then(|folder| folder.stamp(scope.entry(index))) {
                    Ok(stamp) => files.push((path.to_owned(), stamp)),
                    Err(error) => note_failure(&watch, path, &error),
                }
            });
            steps.insert(0, Next::Result(files));
            steps
        };
        let worker = |(parent, index): (Arc<Scope<F>>, usize)| {
            parent.enter(&watch, index).map_or_else(Vec::new, sift)
        };
        let mut all = Vec::new();
        let take = |files| {
            all.extend(files);
            ControlFlow::Continue(())
        };
        ordered::run(&watch, sift(Scope::start(&watch, folder, self.known)?), || worker, take);
        let whole = Page::new(Window { skip: 0, take: u64::MAX, max_bytes: usize::MAX });
        Ok((all, watch.coverage(&whole)?))
    }
}
