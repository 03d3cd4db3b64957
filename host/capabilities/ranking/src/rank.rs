//! Looking a question up: a score for each passage, and what each file has of it.

use std::collections::HashMap;

use crate::fault::Fault;
use crate::meaning::Vectors;
use crate::question::Question;
use crate::scoring::{Lengths, Occurrences, Reader, rarity};
use crate::weights::passage;

/// Texts on different topics seldom have a higher cosine than this.
const UNRELATED: f32 = 0.2;
/// Of a long question, only so many of the most telling words, pairs and pieces of messages are looked up.
const MAX_WORDS: usize = 150;
const MAX_PAIRS: usize = 60;
/// So many words of a message in a row are unlikely to be there by chance.
const MESSAGE_WORDS: usize = 4;

/// Zero means no match.
pub(crate) struct Scores {
    pub(crate) passages: Vec<f32>,
    /// For each file: its text as a whole, and the names and messages of the question that it has.
    pub(crate) wholes: Vec<f32>,
    pub(crate) definitions: Vec<f32>,
    pub(crate) messages: Vec<f32>,
    /// For each passage, whether it has all the quoted phrases. Empty if there are none.
    pub(crate) has_phrases: Vec<bool>,
    /// The weight of each word that was looked up, by its rarity among the files.
    telling: HashMap<String, f32>,
}

pub(crate) fn by_words(
    reader: &Reader<'_>,
    files: usize,
    question: &Question<'_>,
) -> Result<Scores, Fault> {
    let (fields, count) = (&reader.chosen.view.fields, reader.chosen.passages.len());
    let per_file = || vec![0.0; files];
    let mut own = Scores {
        passages: vec![0.0; count],
        wholes: per_file(),
        definitions: per_file(),
        messages: per_file(),
        has_phrases: Vec::new(),
        telling: HashMap::new(),
    };
    let (text, title, name) =
        (reader.lengths(fields.text)?, reader.lengths(fields.title)?, reader.lengths(fields.name)?);
    let mut file_lengths = per_file();
    text.each
        .iter()
        .enumerate()
        .for_each(|(index, length)| file_lengths[reader.file_of(index)] += length);
    let file_lengths = Lengths::of(file_lengths);

    let mut words = Vec::new();
    for (word, weight) in &question.words {
        let frequency = reader
            .frequency(fields.text, word)?
            .max(reader.frequency(fields.name, word)?.min(1)) as usize;
        words.extend((frequency > 0).then(|| (word, *weight, weight * rarity(frequency, count))));
    }
    words.sort_by(|a, b| b.2.total_cmp(&a.2));
    words.truncate(MAX_WORDS);
    for (word, weight, _) in &words {
        let (found, in_titles) =
            (reader.word(fields.text, word)?, reader.word(fields.title, word)?);
        text.score(&found, count, *weight, &mut own.passages);
        title.score(&in_titles, count, weight * passage::TITLE, &mut own.passages);
        name.score(
            &reader.word(fields.name, word)?,
            count,
            weight * passage::FILE_NAME,
            &mut own.passages,
        );
        let in_files = by_file(reader, found.into_iter());
        file_lengths.score(&in_files, files, *weight, &mut own.wholes);
        own.telling.insert((*word).clone(), weight * rarity(in_files.len(), files));
    }
    for pair in own.most_telling(question.pairs.iter().map(|it| &it[..])) {
        text.score(&reader.phrase(pair)?, count, passage::PAIR, &mut own.passages);
    }
    for piece in own.most_telling(
        question
            .messages
            .iter()
            .filter(|it| it.len() > 2)
            .flat_map(|it| it.windows(MESSAGE_WORDS.min(it.len()))),
    ) {
        let found = reader.phrase(piece)?;
        text.score(&found, count, 1.0, &mut own.passages);
        let having = reader.files_of(&found);
        having.iter().for_each(|it| own.messages[*it] += 1.0 / having.len() as f32);
    }
    for (name, sureness) in &question.names {
        let found = reader.word(fields.defines, name)?;
        let (having, weight) =
            (reader.files_of(&found), sureness * passage::DEFINITION * rarity(found.len(), count));
        found.iter().for_each(|it| own.passages[it.0] += weight);
        having
            .iter()
            .for_each(|it| own.definitions[*it] += sureness / (having.len() as f32).sqrt());
    }
    if !question.phrases.is_empty() {
        let mut counts = vec![0; count];
        question.phrases.iter().try_for_each(|it| {
            reader.phrase(it).map(|found| found.iter().for_each(|it| counts[it.0] += 1))
        })?;
        own.has_phrases = counts.into_iter().map(|it| it == question.phrases.len()).collect();
    }
    Ok(own)
}

/// With the index of a file in the place of a passage's.
fn by_file(reader: &Reader<'_>, found: impl Iterator<Item = (usize, u32)>) -> Occurrences {
    let mut all: Vec<_> = found.map(|(passage, times)| (reader.file_of(passage), times)).collect();
    all.sort_unstable();
    all.chunk_by(|a, b| a.0 == b.0).map(|it| (it[0].0, it.iter().map(|it| it.1).sum())).collect()
}

/// Makes the best 1.
pub(crate) fn scale(scores: &mut [f32]) {
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    scores.iter_mut().for_each(|it| *it /= best);
}

impl Scores {
    fn most_telling<'q>(&self, runs: impl Iterator<Item = &'q [String]>) -> Vec<&'q [String]> {
        let weight = |run: &[String]| run.iter().filter_map(|it| self.telling.get(it)).sum::<f32>();
        let mut runs: Vec<_> = runs.collect();
        runs.sort_by(|a, b| weight(b).total_cmp(&weight(a)).then(a.cmp(b)));
        runs.dedup();
        runs.truncate(MAX_PAIRS);
        runs
    }

    /// Words and meaning count alike.
    pub(crate) fn add_meaning(
        &mut self,
        reader: &Reader<'_>,
        vectors: &Vectors,
        sense: &[f32],
    ) -> Result<(), Fault> {
        let hash_of = reader.chosen.view.hashes()?;
        let nearness = |(address, _): &(_, usize)| {
            vectors.cosine(hash_of(*address), sense).map_or(0.0, |it| (it - UNRELATED).max(0.0))
        };
        let mut near: Vec<f32> = reader.chosen.passages.iter().map(nearness).collect();
        [&mut near, &mut self.passages].into_iter().for_each(|it| scale(it));
        self.passages.iter_mut().zip(near).for_each(|(it, near)| *it += near);
        Ok(())
    }
}
