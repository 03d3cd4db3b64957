//! From scores to an order of files.
//!
//! A file's score adds up its best passage, its text as a whole, and what the question says of its path and its
//! definitions. Among source files, its name and its kind count too.

use std::path::Path;

use holdall_syntax::Language;
use tantivy::Term;

use crate::corpus::Corpus;
use crate::fault::Fault;
use crate::mentions::{Mentions, share_of};
use crate::paths::{Aside, module_of, version_of};
use crate::question::Question;
use crate::rank::{Scores, scale};
use crate::scoring::Reader;
use crate::weights::{factor, file};
use crate::words;

/// The paths of so many of the best files are compared with the question.
const MAX_COMPARED: usize = 500;

/// A file, by its index in the corpus, with its best passage.
pub(crate) struct Ranked {
    pub(crate) file: usize,
    pub(crate) passage: usize,
    pub(crate) has_phrases: bool,
    score: f32,
}

struct Ordering<'a> {
    reader: &'a Reader<'a>,
    corpus: Corpus<'a>,
    question: &'a Question<'a>,
}

/// The files that match, the best first.
pub(crate) fn of(
    mut scores: Scores,
    reader: &Reader<'_>,
    corpus: Corpus<'_>,
    question: &Question<'_>,
) -> Result<Vec<Ranked>, Fault> {
    [&mut scores.passages, &mut scores.wholes].into_iter().for_each(|it| scale(it));
    let (ordering, mentions) = (Ordering { reader, corpus, question }, Mentions::of(question));
    let whole = if question.is_report { file::WHOLE_FOR_A_REPORT } else { file::WHOLE };
    let most_defined = scores.definitions.iter().copied().fold(1.0, f32::max);
    let mut all = best_passages(&scores, reader);
    for own in &mut all {
        own.score += whole * scores.wholes[own.file]
            + file::DEFINITION * scores.definitions[own.file] / most_defined
            + file::MESSAGE * scores.messages[own.file].min(2.0)
            + file::PATH * mentions.weight(ordering.path_of(own));
    }
    ordering.sort(&mut all);
    let compared = all.len().min(MAX_COMPARED);
    if 4 * all[..compared].iter().filter(|it| ordering.is_code(it)).count() > compared {
        ordering.add_names_and_sizes(&mut all[..compared]);
        ordering.weigh_kinds(&mut all, compared)?;
        ordering.sort(&mut all);
    }
    Ok(all)
}

/// One for each file that matches. A file's passages are next to each other.
fn best_passages(scores: &Scores, reader: &Reader<'_>) -> Vec<Ranked> {
    let mut all = Vec::<Ranked>::new();
    for (passage, score) in scores.passages.iter().copied().enumerate() {
        let has_phrases = scores.has_phrases.get(passage) == Some(&true);
        let own = Ranked { file: reader.file_of(passage), passage, has_phrases, score };
        match all.last_mut().filter(|it| it.file == own.file) {
            Some(best) if (best.has_phrases, best.score) < (own.has_phrases, own.score) => {
                *best = own
            }
            Some(_) => {}
            None => all.extend((score > 0.0).then_some(own)),
        }
    }
    all
}

impl<'a> Ordering<'a> {
    fn add_names_and_sizes(&self, best: &mut [Ranked]) {
        let (mut sizes, mut analyser) = (vec![0.0_f32; self.corpus.files.len()], words::analyser());
        self.reader.chosen.passages.iter().for_each(|it| sizes[it.1] += 1.0);
        let weight = if self.question.is_report { file::NAME_FOR_A_REPORT } else { file::NAME };
        for own in best {
            let names = module_of(self.path_of(own));
            let mut shares =
                names.iter().rev().take(3).map(|it| share_of(it, &mut analyser, self.question));
            own.score += weight * shares.next().unwrap_or_default()
                + file::FOLDER_NAME * shares.fold(0.0, f32::max)
                + file::SIZE * sizes[own.file].ln_1p();
        }
    }

    /// The first `compared` show which versions there are.
    fn weigh_kinds(&self, all: &mut [Ranked], compared: usize) -> Result<(), Fault> {
        let (reader, question) = (self.reader, self.question);
        let generated = reader.files_of(
            &reader.term(&Term::from_field_bool(reader.chosen.view.fields.generated, true))?,
        );
        let mut versions: Vec<_> =
            all[..compared].iter().filter_map(|it| version_of(self.path_of(it))).collect();
        versions.sort_unstable();
        versions.dedup();
        let is_outdated = |(folder, number): (&Path, u32)| {
            versions.iter().any(|it| it.0 == folder && it.1 > number)
                && !question.text.contains(&format!("v{number}"))
        };
        for own in all {
            let path = self.path_of(own);
            let aside = Aside::of(path)
                .or_else(|| version_of(path).is_some_and(is_outdated).then_some(Aside::Outdated))
                .or_else(|| generated.binary_search(&own.file).is_ok().then_some(Aside::Generated))
                .or_else(|| (!self.is_code(own)).then_some(Aside::NotCode));
            own.score *= match aside.map(|it| (it, question.asks_for.contains(&it))) {
                Some((Aside::NotCode, true)) => factor::PROSE_ASKED_FOR,
                Some((_, true)) => factor::ASKED_FOR,
                Some((Aside::NotCode | Aside::Outdated, _)) => factor::NOT_CURRENT_CODE,
                Some((Aside::Foreign, _)) => factor::FOREIGN,
                Some(_) => factor::ASIDE,
                None => 1.0,
            };
            own.score *=
                if path.extension().is_some_and(|it| it == "h") { factor::HEADER } else { 1.0 };
        }
        Ok(())
    }

    fn sort(&self, all: &mut [Ranked]) {
        all.sort_unstable_by(|a, b| {
            b.has_phrases
                .cmp(&a.has_phrases)
                .then(b.score.total_cmp(&a.score))
                .then_with(|| self.path_of(a).cmp(self.path_of(b)))
        });
    }

    /// From the folder that is searched.
    fn path_of(&self, ranked: &Ranked) -> &'a Path {
        let path = &self.corpus.files[ranked.file].0;
        path.strip_prefix(self.corpus.base).unwrap_or(path)
    }

    fn is_code(&self, ranked: &Ranked) -> bool {
        Language::detect(&self.path_of(ranked).to_string_lossy(), "").is_some_and(Language::is_code)
    }
}
