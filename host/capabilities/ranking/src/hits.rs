//! What is shown of a file that matches.

use std::collections::BTreeSet;
use std::ops::Range;

use holdall_text::lines::count_endings;

use crate::definitions::Definition;
use crate::fault::Fault;
use crate::order::Ranked;
use crate::question::Question;
use crate::view::Chosen;
use crate::words;

/// A file's best passage or, in code, the best definition in that.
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

impl Hit {
    pub(crate) fn of(
        ranked: &Ranked,
        chosen: &Chosen,
        question: &Question<'_>,
    ) -> Result<Self, Fault> {
        let address = chosen.passages[ranked.passage].0;
        let ((text, place, line), mut words) = (chosen.view.stored(address)?, Vec::new());
        let asked: Vec<_> = question.words.keys().collect();
        words::analyser().token_stream(&text).process(&mut |token| {
            words.extend(
                asked
                    .binary_search(&&token.text)
                    .ok()
                    .map(|it| (token.offset_from..token.offset_to, it)),
            );
        });
        let definitions = chosen.view.definitions(address)?;
        // A word counts for the innermost definition that it is in.
        let holder = |at: usize| definitions.iter().rposition(|it| it.bytes.contains(&at));
        let fit = |index: Option<usize>| {
            let is_named = index.is_some_and(|it| {
                definitions[it].line >= line
                    && definitions[it]
                        .own_names()
                        .any(|it| question.names.get(&it.to_lowercase()) >= Some(&0.5))
            });
            words
                .iter()
                .filter(|it| holder(it.0.start) == index)
                .map(|it| it.1)
                .collect::<BTreeSet<_>>()
                .len()
                + 2 * usize::from(is_named)
        };
        let best = (0..definitions.len())
            .map(Some)
            .chain([None])
            .rev()
            .max_by_key(|it| (fit(*it), it.is_some()))
            .flatten()
            .filter(|it| fit(Some(*it)) > 0);
        let Some(index) = best else {
            return Ok(Self { file: ranked.file, place, line, text, words });
        };
        let Definition { bytes, kind, name, .. } = &definitions[index];
        let (start, end) =
            (text.floor_char_boundary(bytes.start), text.floor_char_boundary(bytes.end));
        let own = words
            .iter()
            .filter(|it| holder(it.0.start) == best && it.0.end <= end)
            .map(|(at, id)| (at.start - start..at.end - start, *id));
        Ok(Self {
            file: ranked.file,
            place: format!("{kind} {name}"),
            line: line + count_endings(&text.as_bytes()[..start]) as u64,
            words: own.collect(),
            text: text[start..end].into(),
        })
    }
}
