//! `holdall:host/ranker`.

use std::path::Path;
use std::time::Instant;

use holdall_base::Result;
use holdall_engine::State;
use holdall_search::parts_of;
use holdall_tree::Handle;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use crate::corpus_files::CorpusFiles;
use crate::wit::ranker::{Definition, Failure, Hit, Host, Ranking, Word};
use crate::{Corpus, Effort, Pace, RankedSearch, Ranker, Stage, Standing};

const MAX_HITS: u64 = 200;
const MAX_NAMED: usize = 20;

/// Which files a question is about.
enum Scope<'a> {
    /// All, or those that match a glob.
    Text(Option<&'a str>),
    Source,
}

/// Gives a file's path, as the guest is to see it, from its index in the corpus.
type NameOf<'a> = &'a dyn Fn(usize) -> String;
type Answered<T> = std::result::Result<T, Failure>;

impl Host for State {
    fn rank(
        &mut self,
        target: Resource<Descriptor>,
        question: String,
        glob: Option<String>,
        skip: u64,
        take: u64,
    ) -> Answered<Ranking> {
        let (mut ranking, with_phrases) =
            ranked(self, &target, &question, glob.as_deref(), (skip, take))?;
        ranking.total = with_phrases.unwrap_or(ranking.total);
        ranking.hits.truncate(ranking.total.saturating_sub(skip) as usize);
        Ok(ranking)
    }

    fn search(
        &mut self,
        target: Resource<Descriptor>,
        question: String,
        glob: Option<String>,
        skip: u64,
        take: u64,
    ) -> Answered<(Ranking, bool)> {
        let (ranking, with_phrases) =
            ranked(self, &target, &question, glob.as_deref(), (skip, take))?;
        Ok((ranking, with_phrases == Some(0)))
    }

    fn definitions(
        &mut self,
        target: Resource<Descriptor>,
        name: Option<String>,
    ) -> Answered<(Vec<Definition>, Ranking)> {
        let name = name
            .as_deref()
            .map(|it| holdall_text::lines::first_chars(it, 200))
            .filter(|it| !it.is_empty());
        Ok(ask(self, &target, Scope::Source, |ranker, corpus, effort, name_of| {
            let (found, standing) = ranker.definitions(corpus, name, effort)?;
            let definition = |it: crate::symbols::Symbol| {
                let crate::definitions::Definition { line, kind, name, signature, .. } =
                    it.definition;
                Definition {
                    path: name_of(it.file),
                    line,
                    kind,
                    name,
                    signature,
                    users: it.users,
                    is_aside: it.is_aside,
                }
            };
            Ok((found.into_iter().map(definition).collect(), standing))
        })?)
    }
}

/// With how many files have the quoted phrases, if there are any.
fn ranked(
    state: &mut State,
    target: &Resource<Descriptor>,
    question: &str,
    glob: Option<&str>,
    (skip, take): (u64, u64),
) -> Result<(Ranking, Option<u64>)> {
    let window = (usize::try_from(skip).unwrap_or(usize::MAX), take.min(MAX_HITS) as usize);
    let ((hits, total, with_phrases), ranking) =
        ask(state, target, Scope::Text(glob), |ranker, corpus, effort, name_of| {
            let answer = ranker.search(corpus, question, window, effort)?;
            let hits = answer.hits.into_iter().map(|hit| Hit {
                path: name_of(hit.file),
                place: Some(hit.place).filter(|it| !it.is_empty()),
                line: hit.line,
                text: hit.text,
                words: hit
                    .words
                    .into_iter()
                    .map(|(at, id)| Word {
                        start: at.start as u32,
                        end: at.end as u32,
                        id: id as u32,
                    })
                    .collect(),
            });
            Ok(((hits.collect(), answer.total, answer.with_phrases), answer.standing))
        })?;
    Ok((Ranking { hits, total, ..ranking }, with_phrases))
}

/// Lists the files and asks the index. The ranking has no hits, and says what the answer covers.
fn ask<T>(
    state: &mut State,
    target: &Resource<Descriptor>,
    scope: Scope<'_>,
    work: impl FnOnce(&Ranker, Corpus<'_>, Effort<'_>, NameOf<'_>) -> Result<(T, Standing)>,
) -> Result<(T, Ranking)> {
    let (started, search) = (Instant::now(), state.capability::<RankedSearch>());
    let (parts, glob) = (
        parts_of(state, target, "search")?,
        if let Scope::Text(glob) = scope { glob } else { None },
    );
    let mut corpus_files = CorpusFiles::new(state.call.grants().clone());
    let (mut unlisted, mut timed_out, mut starts) = (Vec::new(), false, Vec::new());
    for (number, part) in parts.iter().enumerate() {
        starts.push(corpus_files.files.len());
        if let Handle::Folder(folder) = &part.handle {
            let glob = glob.map(|glob| part.glob(glob));
            let (files, coverage) =
                search.finder.files(&state.call, started, folder, glob.as_deref())?;
            corpus_files.add_folder(folder, files, glob.is_none() && parts.len() == 1);
            timed_out |= coverage.timed_out.is_some();
            unlisted.extend(coverage.first_unreadable.map(|it| (number, it, coverage.unreadable)));
        } else {
            corpus_files.add_file(&part.handle);
        }
        if matches!(scope, Scope::Source) {
            corpus_files.keep_source();
        }
    }

    let (call, in_background) = (&state.call, search.options.in_background);
    let files = corpus_files.files.len() as u64;
    let effort = Effort {
        deadline: started + search.finder.time_limit(),
        interrupt: &call.interrupt(),
        progress: &throttled(|stage, done, total| match stage {
            Stage::Words => call.report(done, None, || format!("{done} of {total} files indexed")),
            Stage::Meaning => {
                call.report(files + done, None, || format!("{done} of {total} passages embedded"))
            }
        }),
        pace: if in_background { Pace::Brisk } else { Pace::Steady },
    };
    let model = if matches!(scope, Scope::Source) { Ok(None) } else { search.options.model.get() };
    let name = |part: usize, path: &Path| parts[part].name(path);
    corpus_files.use_added_formats(&search.readers.renderer);
    let name_of = |file: usize| {
        let (part, path) =
            (starts.partition_point(|start| *start <= file) - 1, &corpus_files.files[file].0);
        name(part, path.strip_prefix(parts[part].handle.path()).unwrap_or(path))
    };
    let usable = model.as_ref().ok().and_then(Option::as_deref);
    let (answer, standing) = corpus_files.with_corpus(&search.readers, usable, |corpus| {
        work(&search.ranker, corpus, effort, &name_of)
    })?;

    let unread = standing.unreadable.iter().map(|(file, why)| (name_of(*file), why.clone()));
    let folders =
        unlisted.iter().map(|(part, (path, why), _)| (name(*part, path.as_ref()), why.clone()));
    let ranking = Ranking {
        hits: Vec::new(),
        total: 0,
        files,
        unindexed: standing.unindexed,
        unembedded: standing.unembedded,
        model_fault: model.as_ref().err().map(|error| error.message.clone()),
        timed_out,
        unreadable: standing.unreadable.len() as u64 + unlisted.iter().map(|it| it.2).sum::<u64>(),
        first_unreadable: folders.chain(unread).take(MAX_NAMED).collect(),
    };
    if !standing.is_complete() && in_background {
        search.finish_in_background(corpus_files, model.ok().flatten());
    }
    Ok((answer, ranking))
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
