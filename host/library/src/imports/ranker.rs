//! `holdall:host/ranker`.

use std::path::Path;
use std::time::Instant;

use holdall_ranking::{Job, Pace, Stage};
use holdall_workspace::{Handle, Mount};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use super::State;
use super::finder::within;
use super::wit::ranker::{Failure, Hit, Host, Ranking, Word};
use crate::indexes::Shelf;

const MAX_HITS: u64 = 200;
const MAX_NAMED: usize = 20;

impl Host for State {
    fn rank(
        &mut self,
        target: Resource<Descriptor>,
        question: String,
        glob: Option<String>,
        skip: u64,
        take: u64,
    ) -> Result<Ranking, Failure> {
        let started = Instant::now();
        let parts = self.parts(&target, "search")?;
        let mut shelf = Shelf::new(self.call.grants().clone());
        let (mut unlisted, mut timed_out, mut starts) = (Vec::new(), false, Vec::new());
        for (number, part) in parts.iter().enumerate() {
            starts.push(shelf.files.len());
            let Handle::Folder(folder) = &part.handle else {
                shelf.add_file(&part.handle);
                continue;
            };
            let glob = glob.as_ref().map(|glob| within(glob, &part.below));
            let (files, coverage) = self.search(started, &part.handle, |it, grants| {
                it.files(&holdall_search::Searched::new(grants, folder.clone()), glob.as_deref())
            })?;
            shelf.add_folder(folder, files, glob.is_none() && parts.len() == 1);
            timed_out |= coverage.timed_out.is_some();
            unlisted.extend(coverage.first_unreadable.map(|it| (number, it, coverage.unreadable)));
        }

        let (call, workspace) = (&self.call, self.call.session.workspace());
        let files = shelf.files.len() as u64;
        let job = Job {
            deadline: started + self.search_time(),
            interrupt: &call.interrupt(),
            progress: &throttled(|stage, done, total| match stage {
                Stage::Words => {
                    call.report(done, None, || format!("{done} of {total} files indexed"))
                }
                Stage::Meaning => call
                    .report(files + done, None, || format!("{done} of {total} passages embedded")),
            }),
            pace: if call.settings().index_in_background { Pace::Brisk } else { Pace::Steady },
        };
        let (model, indexes) = (workspace.host.0.model.get(), &workspace.indexes);
        let usable = model.as_ref().ok().and_then(Option::as_deref);
        let window = (usize::try_from(skip).unwrap_or(usize::MAX), take.min(MAX_HITS) as usize);
        let answer = indexes.with_corpus(&shelf, usable, |corpus| {
            indexes.ranker.search(corpus, &question, window, job)
        })?;

        let name = |part: usize, path: &Path| {
            let member = parts[part].member.as_ref();
            member.map_or_else(|| path.to_string_lossy().into(), |it| Mount::address_of(it, path))
        };
        let name_of = |file: usize| {
            let (part, path) =
                (starts.partition_point(|start| *start <= file) - 1, &shelf.files[file].0);
            name(part, path.strip_prefix(parts[part].handle.path()).unwrap_or(path))
        };
        let standing = answer.standing;
        let hits = answer.hits.into_iter().map(|hit| Hit {
            path: name_of(hit.file),
            place: Some(hit.place).filter(|it| !it.is_empty()),
            line: hit.line,
            text: hit.text,
            words: (hit.words.into_iter())
                .map(|(at, id)| Word { start: at.start as u32, end: at.end as u32, id: id as u32 })
                .collect(),
        });
        let unread = standing.unreadable.iter().map(|(file, why)| (name_of(*file), why.clone()));
        let folders =
            unlisted.iter().map(|(part, (path, why), _)| (name(*part, path.as_ref()), why.clone()));
        let ranking = Ranking {
            hits: hits.collect(),
            total: answer.total,
            files,
            unindexed: standing.unindexed,
            unembedded: standing.unembedded,
            model_fault: model.as_ref().err().map(|error| error.message.clone()),
            timed_out,
            unreadable: standing.unreadable.len() as u64
                + unlisted.iter().map(|it| it.2).sum::<u64>(),
            first_unreadable: folders.chain(unread).take(MAX_NAMED).collect(),
        };
        if !standing.is_complete() && call.settings().index_in_background {
            indexes.finish_in_background(shelf, model.ok().flatten());
        }
        Ok(ranking)
    }
}

/// Passes on a report every half second at most.
fn throttled(report: impl Fn(Stage, u64, u64) + Sync) -> impl Fn(Stage, u64, u64) + Sync {
    let last = std::sync::Mutex::new(None::<Instant>);
    move |stage, done, total| {
        let mut last = holdall_base::locked(&last);
        if last.is_none_or(|it| it.elapsed().as_millis() >= 500) {
            *last = Some(Instant::now());
            report(stage, done, total);
        }
    }
}
