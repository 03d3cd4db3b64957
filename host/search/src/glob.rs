//! Finding files by name.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use crate::ordered::{self, Next};
use crate::page::Page;
use crate::pattern::Pattern;
use crate::tree::{Folder, Result};
use crate::walk::Scope;
use crate::watch::Watch;
use crate::{Coverage, Search, Window};

#[derive(Debug)]
pub struct FoundFile {
    /// Relative to the folder searched.
    pub path: String,
    pub ignored: bool,
}

enum Job {
    Start,
    Enter(Arc<Scope>, usize),
    /// Kept as a path: there may be too many to hold open.
    EnterIgnored(PathBuf),
}

enum Found {
    File(FoundFile),
    IgnoredFolder(PathBuf),
}

type Steps = Vec<Next<Job, Vec<Found>>>;

impl Search<'_> {
    /// Lists the files under `folder` that match a glob. Ignored files come after all others.
    pub fn glob(
        self,
        folder: &Folder,
        pattern: &str,
        window: Window,
    ) -> Result<(Vec<FoundFile>, Coverage)> {
        let pattern = Pattern::new(pattern)?;
        let watch = Watch::new(self);
        let start = Scope::start(&watch, folder)?;
        let worker = |job| {
            let scope = match job {
                Job::Start => Some(Arc::clone(&start)),
                Job::Enter(parent, index) => parent.enter(&watch, index),
                Job::EnterIgnored(path) => start.enter_ignored(&watch, &path),
            };
            scope.map_or_else(Vec::new, |scope| sift(&scope, &pattern))
        };

        let mut page = Page::new(window);
        let (mut files, mut steps) = (Vec::new(), vec![Next::Job(Job::Start)]);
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
                                put_off.push(Next::Job(Job::EnterIgnored(path)))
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

fn sift(scope: &Arc<Scope>, pattern: &Pattern) -> Steps {
    let mut steps = Vec::new();
    scope.each(|entry| {
        if !entry.is_folder {
            if pattern.selects_file(entry.path, entry.name) {
                let path = entry.path.to_string_lossy().into();
                push(&mut steps, Found::File(FoundFile { path, ignored: entry.is_ignored() }));
            }
        } else if pattern.admits_folder(entry.path, entry.name) {
            if entry.is_ignored() && !scope.is_all_ignored() {
                push(&mut steps, Found::IgnoredFolder(entry.path.into()));
            } else {
                steps.push(Next::Job(Job::Enter(Arc::clone(scope), entry.index)));
            }
        }
    });
    steps
}

fn push(steps: &mut Steps, found: Found) {
    match steps.last_mut() {
        Some(Next::Result(run)) => run.push(found),
        _ => steps.push(Next::Result(vec![found])),
    }
}
