//! Finding files by name.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use holdall_base::Result;

use crate::folder::Folder;
use crate::indexed::Screen;
use crate::needs::Need;
use crate::ordered::{self, Next};
use crate::page::Page;
use crate::pattern::Pattern;
use crate::walk::{Allowance, Scope};
use crate::watch::Watch;
use crate::{Coverage, Search, Window};

#[derive(Debug)]
pub struct FoundFile {
    /// Relative to the folder searched.
    pub path: String,
    pub ignored: bool,
}

enum Task<F: Folder> {
    Start,
    Enter(Arc<Scope<F>>, usize),
    /// Kept as a path: there may be too many to hold open.
    EnterIgnored(PathBuf),
}

enum Found {
    File(FoundFile),
    IgnoredFolder(PathBuf),
}

type Steps<F> = Vec<Next<Task<F>, Vec<Found>>>;

impl<F: Folder> Search<'_, F> {
    /// Lists the files under `folder` that match a glob. Ignored files come after all others.
    pub fn glob(
        self,
        folder: &F,
        pattern: &str,
        window: Window,
    ) -> Result<(Vec<FoundFile>, Coverage)> {
        let pattern = Pattern::new(pattern)?;
        let watch = self.start_watch();
        let start = Scope::start(&watch, folder, self.known)?;
        let screen = Screen::new(&pattern.name_needs(), &Need::NOTHING);
        let sifter = Sifter { watch: &watch, pattern, screen };
        let worker = |task| {
            let scope = match task {
                Task::Start => Some(Arc::clone(&start)),
                Task::Enter(parent, index) => parent.enter(&watch, index),
                Task::EnterIgnored(path) => start.enter_ignored(&watch, &path),
            };
            let mut steps = Vec::new();
            if let Some(scope) = scope {
                sifter.sift(&scope, &mut Allowance::default(), &mut steps);
            }
            steps
        };

        let mut page = Page::new(window);
        let (mut files, mut steps) = (Vec::new(), vec![Next::Task(Task::Start)]);
        for ignored_are_due in [false, true] {
            let mut put_off = Vec::new();
            ordered::run(
                &watch,
                steps,
                || worker,
                |found| {
                    for found in found {
                        match found {
                            Found::IgnoredFolder(path) => {
                                put_off.push(Next::Task(Task::EnterIgnored(path)))
                            }
                            Found::File(ref file) if file.ignored && !ignored_are_due => {
                                push(&mut put_off, found)
                            }
                            Found::File(file) if page.admit(file.path.len()) => files.push(file),
                            Found::File(_) if page.overflowed => return ControlFlow::Break(()),
                            Found::File(_) => {}
                        }
                    }
                    ControlFlow::Continue(())
                },
            );
            steps = if page.overflowed { Vec::new() } else { put_off };
        }
        Ok((files, watch.coverage(&page)?))
    }
}

struct Sifter<'a> {
    watch: &'a Watch<'a>,
    pattern: Pattern,
    screen: Screen,
}

impl Sifter<'_> {
    fn sift<F: Folder>(
        &self,
        scope: &Arc<Scope<F>>,
        allowance: &mut Allowance,
        steps: &mut Steps<F>,
    ) {
        scope.each(&self.screen, |entry| {
            if !self.pattern.admits(&entry) {
                return;
            }
            if !entry.is_folder {
                let path = entry.path.to_string_lossy().into();
                push(steps, Found::File(FoundFile { path, ignored: entry.is_ignored() }));
            } else if entry.is_ignored() && !scope.is_all_ignored() {
                push(steps, Found::IgnoredFolder(entry.path.into()));
            } else if let Some(known) = scope.enter_known(self.watch, entry.index, allowance) {
                self.sift(&known, allowance, steps);
            } else {
                steps.push(Next::Task(Task::Enter(Arc::clone(scope), entry.index)));
            }
        });
    }
}

fn push<F: Folder>(steps: &mut Steps<F>, found: Found) {
    match steps.last_mut() {
        Some(Next::Result(run)) => run.push(found),
        _ => steps.push(Next::Result(vec![found])),
    }
}
