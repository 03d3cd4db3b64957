//! BM25 over the chosen passages. Files that are not chosen have no part in a score.

use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::Postings;
use tantivy::query::{EnableScoring, PhraseQuery, Query};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocSet, SegmentReader, TERMINATED, Term};

use crate::fault::Fault;
use crate::view::Chosen;

/// How soon repeats of a word stop counting, and how much length counts against a text.
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.75;
const NOT_CHOSEN: u32 = u32::MAX;

/// The index of a chosen passage, and how often it has something. They are in no order.
pub(crate) type Occurrences = Vec<(usize, u32)>;

pub(crate) struct Reader<'a> {
    pub(crate) chosen: &'a Chosen,
    /// For each segment, the index among the chosen of each of its passages.
    segments: Vec<(&'a SegmentReader, Vec<u32>)>,
}

/// The lengths of some texts, in words.
pub(crate) struct Lengths {
    pub(crate) each: Vec<f32>,
    mean: f32,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(chosen: &'a Chosen) -> Self {
        let all = chosen.view.searcher.iter().flat_map(|it| it.segment_readers());
        let mut segments: Vec<_> =
            all.map(|it| (it, vec![NOT_CHOSEN; it.max_doc() as usize])).collect();
        for ((address, _), index) in chosen.passages.iter().zip(0..) {
            segments[address.segment_ord as usize].1[address.doc_id as usize] = index;
        }
        Self { chosen, segments }
    }

    pub(crate) fn file_of(&self, passage: usize) -> usize {
        self.chosen.passages[passage].1
    }

    /// The indices of the files, in order, each once.
    pub(crate) fn files_of(&self, found: &Occurrences) -> Vec<usize> {
        let mut files: Vec<_> = found.iter().map(|it| self.file_of(it.0)).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    /// In the whole index, which is quick to tell.
    pub(crate) fn frequency(&self, field: Field, word: &str) -> Result<u32, Fault> {
        let term = Term::from_field_text(field, word);
        self.segments.iter().map(|it| Ok(it.0.inverted_index(field)?.doc_freq(&term)?)).sum()
    }

    pub(crate) fn word(&self, field: Field, word: &str) -> Result<Occurrences, Fault> {
        self.term(&Term::from_field_text(field, word))
    }

    pub(crate) fn term(&self, term: &Term) -> Result<Occurrences, Fault> {
        let mut found = Vec::new();
        for (segment, indices) in &self.segments {
            let Some(mut postings) = segment
                .inverted_index(term.field())?
                .read_postings(term, IndexRecordOption::WithFreqs)?
            else {
                continue;
            };
            while postings.doc() != TERMINATED {
                let index = indices[postings.doc() as usize];
                found.extend((index != NOT_CHOSEN).then(|| (index as usize, postings.term_freq())));
                postings.advance();
            }
        }
        Ok(found)
    }

    /// The passages whose text has the words in a row. Each counts once.
    pub(crate) fn phrase(&self, words: &[String]) -> Result<Occurrences, Fault> {
        let (field, mut found) = (self.chosen.view.fields.text, Vec::new());
        let Some(searcher) = self.chosen.view.searcher.as_ref().filter(|_| words.len() > 1) else {
            return self.word(field, &words.concat());
        };
        let weight =
            PhraseQuery::new(words.iter().map(|it| Term::from_field_text(field, it)).collect())
                .weight(EnableScoring::disabled_from_searcher(searcher))?;
        for (segment, indices) in &self.segments {
            weight.for_each_no_score(segment, &mut |documents| {
                found.extend(
                    documents
                        .iter()
                        .map(|it| indices[*it as usize])
                        .filter(|it| *it != NOT_CHOSEN)
                        .map(|it| (it as usize, 1)),
                );
            })?;
        }
        Ok(found)
    }

    /// Calls `visit` with each word that the field has in a segment, and in how many passages of that.
    pub(crate) fn each_word(
        &self,
        field: Field,
        mut visit: impl FnMut(&str, u32),
    ) -> Result<(), Fault> {
        for (segment, _) in &self.segments {
            let index = segment.inverted_index(field)?;
            let mut words = index.terms().stream()?;
            while let Some((word, about)) = words.next() {
                visit(str::from_utf8(word).unwrap_or_default(), about.doc_freq);
            }
        }
        Ok(())
    }

    pub(crate) fn lengths(&self, field: Field) -> Result<Lengths, Fault> {
        let norms: Vec<FieldNormReader> = self
            .segments
            .iter()
            .map(|it| it.0.get_fieldnorms_reader(field))
            .collect::<Result<_, _>>()?;
        Ok(Lengths::of(
            self.chosen
                .passages
                .iter()
                .map(|(it, _)| norms[it.segment_ord as usize].fieldnorm(it.doc_id) as f32)
                .collect(),
        ))
    }
}

impl Lengths {
    pub(crate) fn of(each: Vec<f32>) -> Self {
        Self {
            mean: (each.iter().sum::<f32>()
                / each.iter().filter(|it| **it > 0.0).count().max(1) as f32)
                .max(1.0),
            each,
        }
    }

    /// Adds what a word is worth to the score of each text that has it. `count` is how many texts there are.
    pub(crate) fn score(&self, found: &Occurrences, count: usize, weight: f32, scores: &mut [f32]) {
        let weight = weight * rarity(found.len(), count) * (SATURATION + 1.0);
        for &(index, times) in found {
            let length = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * self.each[index] / self.mean;
            scores[index] += weight * times as f32 / (times as f32 + SATURATION * length);
        }
    }
}

/// Of something that so many of `count` texts have.
pub(crate) fn rarity(having: usize, count: usize) -> f32 {
    (1.0 + (count.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}
