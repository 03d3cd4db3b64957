//! From a question to an order of files.
//!
//! A file's score adds up its best passage, its text as a whole, and what the question says of its path and its
//! definitions. Each of those is scaled so that the best is 1.

use std::collections::HashMap;
use std::path::Path;

use holdall_syntax::Language;
use tantivy::Term;

use crate::corpus::Corpus;
use crate::fault::Fault;
use crate::meaning::Vectors;
use crate::paths::{Aside, module_of};
use crate::question::Question;
use crate::scoring::{Lengths, Occurrences, Reader, rarity};
use crate::words;

fn w(name: &str, usual: f32) -> f32 {
    std::fs::read_to_string("/tmp/weights")
        .unwrap_or_default()
        .split_whitespace()
        .find_map(|it| it.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
        .unwrap_or(usual)
}
/// Texts on different topics seldom have a higher cosine than this.
const UNRELATED: f32 = 0.2;
/// Of a long question, only so many of the most telling words, pairs and pieces of messages are looked up.
const MAX_WORDS: usize = 150;
const MAX_PAIRS: usize = 60;
/// So many words of a message in a row are unlikely to be there by chance.
const MESSAGE_WORDS: usize = 4;
/// The paths of so many of the best files are compared with the question.
const MAX_COMPARED: usize = 500;

/// Zero means no match.
pub(crate) struct Scores {
    passages: Vec<f32>,
    /// For each file: its text as a whole, and the names and messages of the question that it has.
    wholes: Vec<f32>,
    definitions: Vec<f32>,
    messages: Vec<f32>,
    /// For each passage, whether it has all the quoted phrases. Empty if there are none.
    has_phrases: Vec<bool>,
    /// The weight of each word that was looked up, by its rarity among the files.
    telling: HashMap<String, f32>,
}

/// A file, by its index in the corpus, with its best passage.
pub(crate) struct Ranked {
    pub(crate) file: usize,
    pub(crate) passage: usize,
    pub(crate) has_phrases: bool,
    score: f32,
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
    let (wt, wn, wp, wd, wft) =
        (w("title", 0.5), w("name", 0.5), w("pair", 0.1), w("defpass", 1.0), w("ftitle", 2.0));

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
        title.score(&in_titles, count, weight * wt, &mut own.passages);
        name.score(&reader.word(fields.name, word)?, count, weight * wn, &mut own.passages);
        let in_files = by_file(
            reader,
            found.into_iter().chain(in_titles.into_iter().map(|it| (it.0, it.1 * wft as u32))),
        );
        file_lengths.score(&in_files, files, *weight, &mut own.wholes);
        own.telling.insert((*word).clone(), weight * rarity(in_files.len(), files));
    }
    for pair in own.most_telling(question.pairs.iter().map(|it| &it[..])) {
        text.score(&reader.phrase(pair)?, count, wp, &mut own.passages);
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
            (reader.files_of(&found), sureness * wd * rarity(found.len(), count));
        found.iter().for_each(|it| own.passages[it.0] += weight);
        having.iter().for_each(|it| {
            own.definitions[*it] += sureness / (having.len() as f32).powf(w("defpow", 0.5))
        });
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

fn scale(scores: &mut [f32]) {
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

    /// The files that match, the best first.
    pub(crate) fn order(
        mut self,
        reader: &Reader<'_>,
        corpus: Corpus<'_>,
        question: &Question<'_>,
    ) -> Result<Vec<Ranked>, Fault> {
        [&mut self.passages, &mut self.wholes].into_iter().for_each(|it| scale(it));
        let path_of = |file: usize| {
            corpus.files[file].0.strip_prefix(corpus.base).unwrap_or(&corpus.files[file].0)
        };
        let is_code = |file: usize| {
            Language::detect(&path_of(file).to_string_lossy(), "").is_some_and(Language::is_code)
        };
        // A file's passages are next to each other.
        let mut all = Vec::<Ranked>::new();
        for (passage, score) in self.passages.iter().copied().enumerate() {
            let own = Ranked {
                file: reader.file_of(passage),
                passage,
                has_phrases: self.has_phrases.get(passage) == Some(&true),
                score,
            };
            match all.last_mut().filter(|it| it.file == own.file) {
                Some(best) if (best.has_phrases, best.score) < (own.has_phrases, own.score) => {
                    *best = own
                }
                Some(_) => {}
                None => all.extend((score > 0.0).then_some(own)),
            }
        }
        let sort = |all: &mut [Ranked]| {
            all.sort_unstable_by(|a, b| {
                b.has_phrases
                    .cmp(&a.has_phrases)
                    .then(b.score.total_cmp(&a.score))
                    .then_with(|| path_of(a.file).cmp(path_of(b.file)))
            })
        };
        let p = if question.is_report { "r" } else { "q" };
        let g = |name: &str, usual| w(&format!("{p}{name}"), usual);
        let (ww, wdf, wm, wstem, wfold, wpath, wsize) = (
            g("whole", 0.7),
            g("def", 0.5),
            w("msg", 0.3),
            g("stem", 0.6),
            g("folder", 0.15),
            w("path", 0.6),
            g("size", 0.0),
        );
        let (pen, notcode) = (w("pen", 0.4), g("notcode", 0.6));
        let mut mentioned = Mentions::of(question);
        let top = self.definitions.iter().copied().fold(1.0, f32::max);
        for own in &mut all {
            own.score += ww * self.wholes[own.file]
                + wdf * self.definitions[own.file] / top
                + wm * self.messages[own.file].min(2.0)
                + wpath * mentioned.weight(path_of(own.file));
        }
        sort(&mut all);

        let generated = reader.files_of(
            &reader.term(&Term::from_field_bool(reader.chosen.view.fields.generated, true))?,
        );
        let compared = all.len().min(MAX_COMPARED);
        let is_about_code =
            4 * all[..compared].iter().filter(|it| is_code(it.file)).count() > compared;
        let mut sizes = vec![0.0_f32; corpus.files.len()];
        reader.chosen.passages.iter().for_each(|it| sizes[it.1] += 1.0);
        let mut analyser = words::analyser();
        for (rank, own) in all.iter_mut().enumerate().filter(|_| is_about_code) {
            let path = path_of(own.file);
            if let Some((stem, folders)) = module_of(path).split_last().filter(|_| rank < compared)
            {
                let mut share = |name: &str| self.share_of(name, &mut analyser, question);
                own.score += wstem * share(stem)
                    + wfold * folders.iter().rev().take(2).map(|it| share(it)).fold(0.0, f32::max);
                own.score += wsize * sizes[own.file].ln_1p();
            }
            let aside = Aside::of(path)
                .or(generated.binary_search(&own.file).is_ok().then_some(Aside::Generated))
                .or((!is_code(own.file)).then_some(Aside::NotCode));
            own.score *= match aside {
                Some(aside) if question.asks_for.contains(&aside) && aside != Aside::NotCode => 1.3,
                Some(aside) if question.asks_for.contains(&aside) => 0.9,
                Some(Aside::NotCode | Aside::Outdated) => notcode,
                Some(_) => pen,
                None => 1.0,
            };
        }
        sort(&mut all);
        Ok(all)
    }

    /// How much of a file's or a folder's name the question has, from 0 to 1. Either may have a word cut short.
    fn share_of(
        &self,
        name: &str,
        analyser: &mut tantivy::tokenizer::TextAnalyzer,
        question: &Question<'_>,
    ) -> f32 {
        let (mut parts, mut found, mut is_whole) = (0.0, 0.0, false);
        analyser.token_stream(name).process(&mut |token| {
            let is_start = |short: &str, long: &str| short.len() >= 3 && long.starts_with(short);
            let weight = |word: &String, weight: f32| if question.is_report { (weight / 3.0).min(1.0) } else { 1.0 } * if *word == token.text { 1.0 } else { 0.6 };
            let alike = question.words.iter().filter(|(word, _)| **word == token.text || is_start(&token.text, word) || is_start(word, &token.text));
            let best = alike.map(|it| weight(it.0, *it.1)).fold(0.0, f32::max);
            match words::is_compound(token) {
                true => is_whole |= best >= 1.0,
                false => (parts, found) = (parts + 1.0, found + best),
            }
        });
        if is_whole {
            1.0
        } else {
            (found / f32::max(parts, 1.0)).powf(1.5) * (0.7 + 0.15 * f32::min(found, 2.0))
        }
    }
}

/// The paths that a question has, by their last names.
struct Mentions<'q> {
    /// Each is the names up to that one, and how far into the question's paths it comes, from 0 to 1.
    by_name: HashMap<&'q str, Vec<(&'q [&'q str], f32)>>,
}

impl<'q> Mentions<'q> {
    fn of(question: &'q Question<'_>) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (index, path) in question.paths.iter().enumerate() {
            let lateness = (index + 1) as f32 / question.paths.len() as f32;
            (0..path.len()).for_each(|end| {
                by_name
                    .entry(path[end])
                    .or_default()
                    .push((&path[..(end + 2).min(path.len())], lateness))
            });
        }
        Self { by_name }
    }

    /// From 0 to 1. A file's name with its extension counts, and more so with its folder. The last frames of a trace count most.
    fn weight(&mut self, path: &Path) -> f32 {
        if self.by_name.is_empty() {
            return 0.0;
        }
        let (module, extension) = (module_of(path), path.extension().and_then(|it| it.to_str()));
        let Some((stem, folders)) = module.split_last() else { return 0.0 };
        let weight = |(names, lateness): &(&[&str], f32)| {
            let at = names.iter().rposition(|it| it == stem).unwrap_or(0);
            let (has_extension, has_folder) = (
                names.get(at + 1).copied() == extension,
                at > 0 && folders.last() == Some(&names[at - 1]),
            );
            (0.6 * f32::from(has_extension)
                + 0.4 * f32::from(has_folder)
                + 0.2 * f32::from(has_folder && !has_extension))
                * (0.6 + 0.4 * lateness)
        };
        self.by_name.get(stem).into_iter().flatten().map(weight).fold(0.0, f32::max)
    }
}
