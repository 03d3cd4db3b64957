//! What a question says of a file's path and of its name.

use std::collections::HashMap;
use std::path::Path;

use tantivy::tokenizer::TextAnalyzer;

use crate::paths::module_of;
use crate::question::Question;
use crate::weights::file::IN_A_ROW;
use crate::words::is_compound;

/// What a word counts for if one side has it cut short, as in `config` for `configuration`.
const CUT_SHORT: f32 = 0.6;
/// A word of a report counts in full only with this weight, as when it is in the first line and again later.
const FULL_WEIGHT: f32 = 3.0;

/// The paths that a question has, by their last names.
pub(crate) struct Mentions<'q> {
    /// Each is the names up to that one, and how far into the question's paths it comes, from 0 to 1.
    by_name: HashMap<&'q str, Vec<(&'q [&'q str], f32)>>,
}

impl<'q> Mentions<'q> {
    pub(crate) fn of(question: &'q Question<'_>) -> Self {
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
    pub(crate) fn weight(&self, path: &Path) -> f32 {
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

/// How much of a file's or a folder's name the question has, from 0 to 1, and more if it has the words in a row.
pub(crate) fn share_of(name: &str, analyser: &mut TextAnalyzer, question: &Question<'_>) -> f32 {
    let (mut parts, mut found, mut is_whole) = (Vec::new(), 0.0, false);
    analyser.token_stream(name).process(&mut |token| {
        let best = likeness(&token.text, question);
        if is_compound(token) {
            is_whole |= best >= 1.0;
        } else {
            parts.push(token.text.clone());
            found += best;
        }
    });
    if is_whole {
        return 1.0 + IN_A_ROW;
    }
    let is_in_a_row =
        parts.len() > 1 && parts.windows(2).all(|pair| question.pairs.iter().any(|it| it == pair));
    // Half of a name says less than half, and two words say more than one.
    let share = (found / parts.len().max(1) as f32).powf(1.5) * (0.7 + 0.15 * f32::min(found, 2.0));
    share + IN_A_ROW * f32::from(is_in_a_row)
}

/// How well the question has one word, from 0 to 1.
fn likeness(own: &str, question: &Question<'_>) -> f32 {
    let is_start = |short: &str, long: &str| short.len() >= 3 && long.starts_with(short);
    let of = |(word, weight): (&String, &f32)| {
        let fit = if word == own {
            1.0
        } else {
            CUT_SHORT * f32::from(is_start(own, word) || is_start(word, own))
        };
        fit * if question.is_report { (weight / FULL_WEIGHT).min(1.0) } else { 1.0 }
    };
    question.words.iter().map(of).fold(0.0, f32::max)
}
