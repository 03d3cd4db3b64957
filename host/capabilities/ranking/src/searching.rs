//! Bringing the index up to date, and asking it.

use std::panic::{self, AssertUnwindSafe};

use holdall_base::{Result, locked};
use holdall_tree::remove_folder;

use crate::corpus::{Corpus, Standing};
use crate::effort::Effort;
use crate::fault::Fault;
use crate::hits::Hit;
use crate::ranker::{FORMAT, Ranker};
use crate::scoring::Reader;
use crate::symbols::{self, Symbol};
use crate::{order, question, rank};

/// A window of the ranking.
pub struct Answer {
    pub hits: Vec<Hit>,
    /// How many files are ranked in all.
    pub total: u64,
    /// How many of those, from the first on, have the quoted phrases. None if the question has none.
    pub with_phrases: Option<u64>,
    pub standing: Standing,
}

impl Ranker {
    /// Indexes what is missing, until the deadline. What is done by then is kept.
    pub fn update(&self, corpus: Corpus<'_>, effort: Effort<'_>) -> Result<Standing> {
        self.mending(effort, || Ok(self.catch_up(corpus, effort)?.1))
    }

    /// Updates, and ranks the files. It passes over `skip` of them, and gives at most `take`.
    pub fn search(
        &self,
        corpus: Corpus<'_>,
        question: &str,
        (skip, take): (usize, usize),
        effort: Effort<'_>,
    ) -> Result<Answer> {
        let question = question::Question::new(question)?;
        self.mending(effort, || {
            let (chosen, standing) = self.catch_up(corpus, effort)?;
            let reader = Reader::new(&chosen);
            let mut scores = rank::by_words(&reader, corpus.files.len(), &question)?;
            if let Some(model) = corpus.model {
                let sense = model.embed(&[question.text])?.concat();
                scores.add_meaning(&reader, &locked(&self.vectors), &sense)?;
            }
            let all = order::of(scores, &reader, corpus, &question)?;
            let hits = all.iter().skip(skip).take(take).map(|it| Hit::of(it, &chosen, &question));
            let with_phrases = (!question.phrases.is_empty())
                .then(|| all.partition_point(|it| it.has_phrases) as u64);
            Ok(Answer {
                hits: hits.collect::<std::result::Result<_, _>>()?,
                total: all.len() as u64,
                with_phrases,
                standing,
            })
        })
    }

    /// Updates, and finds the definitions of a name. With no name, it finds those that are used most.
    pub(crate) fn definitions(
        &self,
        corpus: Corpus<'_>,
        name: Option<&str>,
        effort: Effort<'_>,
    ) -> Result<(Vec<Symbol>, Standing)> {
        self.mending(effort, || {
            let (chosen, standing) = self.catch_up(corpus, effort)?;
            Ok((symbols::find(&Reader::new(&chosen), corpus, name)?, standing))
        })
    }

    /// A damaged index is erased, and the work is done once more.
    fn mending<T>(
        &self,
        effort: Effort<'_>,
        work: impl Fn() -> std::result::Result<T, Fault>,
    ) -> Result<T> {
        let attempt = || {
            let panicked = || Err(Fault::Index("it cannot be decoded".into()));
            panic::catch_unwind(AssertUnwindSafe(&work)).unwrap_or_else(|_| panicked())
        };
        let outcome = match attempt() {
            Err(Fault::Index(cause)) => {
                tracing::info!("building the search index again: {cause}");
                let turn = self.take_turn(effort.interrupt)?;
                *locked(&self.view) = None;
                remove_folder(&self.folder.join(FORMAT)).map_err(|error| self.failed(&error))?;
                drop(turn);
                attempt()
            }
            other => other,
        };
        outcome.map_err(|fault| match fault {
            Fault::Index(cause) => self.failed(&cause),
            Fault::Other(error) => error,
        })
    }
}
