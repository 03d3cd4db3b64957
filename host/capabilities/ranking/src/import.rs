//! `holdall:host/ranker`.

use std::path::Path;
use std::time::Instant;

use holdall_search::parts_of;
use holdall_tree::Handle;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use crate::corpus_files::CorpusFiles;
use crate::wit::ranker::{Failure, Hit, Host, Ranking, Word};
use crate::{Effort, Pace, RankedSearch, Stage};
use holdall_engine::State;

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
        let search = self.capability::<RankedSearch>();
        let parts = parts_of(self, &target, "search")?;
        let mut corpus_files = CorpusFiles::new(self.call.grants().clone());
        let (mut unlisted, mut timed_out, mut starts) = (Vec::new(), false, Vec::new());
        for (number, part) in parts.iter().enumerate() {
            starts.push(corpus_files.files.len());
            let Handle::Folder(folder) = &part.handle else {
                corpus_files.add_file(&part.handle);
                continue;
            };
            let glob = glob.as_ref().map(|glob| part.glob(glob));
            let (files, coverage) =
                search.finder.files(&self.call, started, folder, glob.as_deref())?;
            corpus_files.add_folder(folder, files, glob.is_none() && parts.len() == 1);
            timed_out |= coverage.timed_out.is_some();
            unlisted.extend(coverage.first_unreadable.map(|it| (number, it, coverage.unreadable)));
        }

        let (call, in_background) = (&self.call, search.options.in_background);
        let files = corpus_files.files.len() as u64;
        let effort = Effort {
            deadline: started + search.finder.time_limit(),
            interrupt: &call.interrupt(),
            progress: &throttled(|stage, done, total| match stage {
                Stage::Words => {
                    call.report(done, None, || format!("{done} of {total} files indexed"))
                }
                Stage::Meaning => call
                    .report(files + done, None, || format!("{done} of {total} passages embedded")),
            }),
            pace: if in_background { Pace::Brisk } else { Pace::Steady },
        };
        let model = search.options.model.get();
        let usable = model.as_ref().ok().and_then(Option::as_deref);
        let window = (usize::try_from(skip).unwrap_or(usize::MAX), take.min(MAX_HITS) as usize);
        let answer = corpus_files.with_corpus(&search.renderer, usable, |corpus| {
            search.ranker.search(corpus, &question, window, effort)
        })?;

        let name = |part: usize, path: &Path| parts[part].name(path);
        let name_of = |file: usize| {
            let (part, path) =
                (starts.partition_point(|start| *start <= file) - 1, &corpus_files.files[file].0);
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
        if !standing.is_complete() && in_background {
            search.finish_in_background(corpus_files, model.ok().flatten());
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
