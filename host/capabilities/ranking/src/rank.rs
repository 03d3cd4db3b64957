//! From the scores of passages to an order of files.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use holdall_base::Stamp;
use tantivy::DocAddress;
use tantivy::query::{EnableScoring, Query};

use crate::fault::Fault;
use crate::meaning::Vectors;
use crate::question::Question;
use crate::view::Chosen;
use crate::words;

/// Texts on different topics seldom have a higher cosine than this.
const UNRELATED: f32 = 0.2;

/// A file's best passage.
#[derive(Debug)]
pub struct Hit {
    /// Its index in the corpus.
    pub file: usize,
    pub place: String,
    /// The number of the line in which `text` starts.
    pub line: u64,
    pub text: String,
    /// Where in `text` the question's words are, each with a number that tells it from the others.
    pub words: Vec<(Range<usize>, usize)>,
}

/// One score for each of the chosen passages. Zero means that it does not match.
pub(crate) struct Scores(Vec<f32>);

pub(crate) fn by_words(chosen: &Chosen, question: &Question<'_>) -> Result<Scores, Fault> {
    scores(chosen, &*question.query(&chosen.view.fields)).map(Scores)
}

impl Scores {
    /// Each kind of score is scaled so that its best is 1, and the two count alike.
    pub(crate) fn add_meaning(
        &mut self,
        chosen: &Chosen,
        question: &Question<'_>,
        vectors: &Vectors,
        sense: &[f32],
    ) -> Result<(), Fault> {
        let hash_of = chosen.view.hashes()?;
        let nearness = |&(address, _): &(DocAddress, usize)| {
            vectors.cosine(hash_of(address), sense).map_or(0.0, |it| (it - UNRELATED).max(0.0))
        };
        let mut near: Vec<f32> = chosen.passages.iter().map(nearness).collect();
        if question.required(&chosen.view.fields).is_some() {
            near.iter_mut().zip(&self.0).filter(|it| *it.1 == 0.0).for_each(|it| *it.0 = 0.0);
        }
        let best = |scores: &[f32]| scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let (best_words, best_near) = (best(&self.0), best(&near));
        self.0
            .iter_mut()
            .zip(near)
            .for_each(|(it, near)| *it = *it / best_words + near / best_near);
        Ok(())
    }

    /// Some files in order, and how many there are in all.
    pub(crate) fn window(
        &self,
        chosen: &Chosen,
        files: &[(PathBuf, Stamp)],
        question: &Question<'_>,
        (skip, take): (usize, usize),
    ) -> Result<(Vec<Hit>, u64), Fault> {
        // A file's passages are next to each other.
        let mut best = Vec::<(f32, DocAddress, usize)>::new();
        for (&score, &(address, file)) in self.0.iter().zip(&chosen.passages) {
            match best.last_mut() {
                Some(last) if last.2 == file && last.0 < score => *last = (score, address, file),
                Some(last) if last.2 == file => {}
                _ => best.extend((score > 0.0).then_some((score, address, file))),
            }
        }
        best.sort_unstable_by(|a, b| {
            b.0.total_cmp(&a.0).then_with(|| files[a.2].0.cmp(&files[b.2].0))
        });
        let numbers: HashMap<_, _> = question.words.iter().zip(0..).collect();
        let mut analyser = words::analyser();
        let hits = best.iter().skip(skip).take(take).map(|&(_, address, file)| {
            let ((text, place, line), mut words) = (chosen.view.stored(address)?, Vec::new());
            analyser.token_stream(&text).process(&mut |token| {
                words.extend(
                    numbers.get(&token.text).map(|&it| (token.offset_from..token.offset_to, it)),
                );
            });
            Ok(Hit { file, place, line, text, words })
        });
        Ok((hits.collect::<Result<_, Fault>>()?, best.len() as u64))
    }
}

fn scores(chosen: &Chosen, query: &dyn Query) -> Result<Vec<f32>, Fault> {
    let Some(searcher) = &chosen.view.searcher else { return Ok(Vec::new()) };
    let weight = query.weight(EnableScoring::enabled_from_searcher(searcher))?;
    let mut by_segment = Vec::new();
    for segment in searcher.segment_readers() {
        let mut scores = vec![0.0; segment.max_doc() as usize];
        weight.for_each(segment, &mut |document, score| scores[document as usize] = score)?;
        by_segment.push(scores);
    }
    let score = |(it, _): &(DocAddress, _)| by_segment[it.segment_ord as usize][it.doc_id as usize];
    Ok(chosen.passages.iter().map(score).collect())
}
