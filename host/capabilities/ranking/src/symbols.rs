//! Looking definitions up by their names, or by how much they are used.

use std::collections::{BTreeSet, HashMap};

use tantivy::Term;

use crate::corpus::Corpus;
use crate::definitions::Definition;
use crate::fault::Fault;
use crate::paths::Aside;
use crate::scoring::Reader;

const MAX_FOUND: usize = 2000;
const MAX_NEAR_NAMES: usize = 10;
const MIN_LIKENESS: f64 = 0.7;
/// A name that more files define than this says little of any one of them.
const MAX_NAMESAKES: u32 = 8;

pub(crate) struct Symbol {
    /// Its index in the corpus.
    pub(crate) file: usize,
    pub(crate) definition: Definition,
    pub(crate) users: u32,
    pub(crate) is_aside: bool,
}

/// With no name, those that are used most.
pub(crate) fn find(
    reader: &Reader<'_>,
    corpus: Corpus<'_>,
    name: Option<&str>,
) -> Result<Vec<Symbol>, Fault> {
    let (view, mut found) = (&reader.chosen.view, Vec::new());
    let names = match name.map(str::to_lowercase) {
        Some(name) if reader.word(view.fields.defines, &name)?.is_empty() => near(reader, &name)?,
        Some(name) => vec![name],
        None => most_used(reader)?,
    };
    let (generated, mut users) = (
        reader.files_of(&reader.term(&Term::from_field_bool(view.fields.generated, true))?),
        HashMap::new(),
    );
    let is_aside = |file: usize| {
        Aside::of(corpus.files[file].0.strip_prefix(corpus.base).unwrap_or(&corpus.files[file].0))
            .is_some()
            || generated.binary_search(&file).is_ok()
    };
    for name in names {
        let (mut passages, mut seen) = (reader.word(view.fields.defines, &name)?, BTreeSet::new());
        passages.sort_by_cached_key(|it| (is_aside(reader.file_of(it.0)), it.0));
        for (address, file) in passages
            .into_iter()
            .map(|it| reader.chosen.passages[it.0])
            .take(MAX_FOUND.saturating_sub(found.len()))
        {
            for definition in view.definitions(address)? {
                let Some(own) = definition
                    .own_names()
                    .find(|it| it.to_lowercase() == name)
                    .filter(|_| seen.insert((file, definition.line)))
                else {
                    continue;
                };
                if !users.contains_key(own) {
                    users.insert(
                        own.to_owned(),
                        reader.word(view.fields.uses, own)?.len().saturating_sub(1) as u32,
                    );
                }
                found.push(Symbol {
                    file,
                    users: users[own],
                    is_aside: is_aside(file),
                    definition,
                });
            }
        }
    }
    found.truncate(MAX_FOUND);
    Ok(found)
}

/// The defined names that are spelt most like this one, or that have it in them.
fn near(reader: &Reader<'_>, name: &str) -> Result<Vec<String>, Fault> {
    let (bare, mut all) = (name.replace('_', ""), Vec::new());
    reader.each_word(reader.chosen.view.fields.defines, |word, _| {
        let is_comparable = 10 * word.len().abs_diff(name.len()) <= 4 * name.len()
            && (word.starts_with(&name[..name.ceil_char_boundary(1)])
                || word.ends_with(&name[name.floor_char_boundary(name.len() - 1)..]));
        let likeness = if is_comparable {
            strsim::normalized_damerau_levenshtein(&word.replace('_', ""), &bare)
        } else {
            0.0
        };
        let as_part = if name.len() > 3 && word.contains(name) {
            MIN_LIKENESS + 0.2 * name.len() as f64 / word.len() as f64
        } else {
            0.0
        };
        all.extend(
            (likeness.max(as_part) >= MIN_LIKENESS)
                .then(|| (likeness.max(as_part), word.to_owned())),
        );
    })?;
    all.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    all.dedup();
    chosen_names(reader, all.into_iter().map(|it| it.1), MAX_NEAR_NAMES)
}

fn most_used(reader: &Reader<'_>) -> Result<Vec<String>, Fault> {
    let (fields, mut uses) = (&reader.chosen.view.fields, HashMap::<String, u32>::new());
    reader.each_word(fields.uses, |word, count| {
        *uses.entry(word.to_lowercase()).or_default() += count
    })?;
    let mut all: Vec<_> = uses.into_iter().collect();
    all.sort_unstable_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    let is_distinct = |it: &String| {
        reader.frequency(fields.defines, it).is_ok_and(|it| (1..=MAX_NAMESAKES).contains(&it))
    };
    chosen_names(reader, all.into_iter().map(|it| it.0).filter(is_distinct), MAX_FOUND / 2)
}

/// The first that the chosen files define. The index may have others.
fn chosen_names(
    reader: &Reader<'_>,
    names: impl Iterator<Item = String>,
    most: usize,
) -> Result<Vec<String>, Fault> {
    let chosen = |name: String| {
        reader
            .word(reader.chosen.view.fields.defines, &name)
            .map(|it| (!it.is_empty()).then_some(name))
            .transpose()
    };
    names.filter_map(chosen).take(most).collect()
}
