//! Reading expressions from their text, mostly backwards from a name.

use std::ops::Range;

use crate::rules::Family;

/// A bracket's partner is looked for no further away than this.
const MAX_DISTANCE: usize = 20_000;

pub(crate) fn is_word_char(it: char) -> bool {
    it.is_alphanumeric() || it == '_' || it == '$'
}

/// The names in `Type.method`, `a::b()` and the like.
pub(crate) fn names_in(query: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_between = |it: char| {
        depth += i32::from(matches!(it, '<' | '(' | '['))
            - i32::from(matches!(it, '>' | ')' | ']') && depth > 0);
        depth > 0 || !(is_word_char(it) || matches!(it, '-' | '?' | '!'))
    };
    query.split(is_between).map(|it| it.trim_end_matches('-')).filter(|it| !it.is_empty()).collect()
}

/// The names of a file's folders and its own, as those of a module.
pub(crate) fn path_names(path: &str) -> Vec<&str> {
    let stem = path.rsplit_once('.').map_or(path, |it| it.0);
    stem.split('/').filter(|it| !matches!(*it, "mod" | "index" | "__init__" | "lib")).collect()
}

/// Empty at the top.
pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |it| it.0)
}

/// The word that ends at `end`. It may be empty.
pub(crate) fn word_before(text: &str, end: usize) -> Range<usize> {
    text[..end].trim_end_matches(is_word_char).len()..end
}

pub(crate) fn word_after(text: &str, start: usize) -> Range<usize> {
    start..text.len() - text[start..].trim_start_matches(is_word_char).len()
}

/// Where the code before `at` ends. Space and comments that run to a line's end are passed over.
pub(crate) fn code_end(text: &str, mut at: usize, family: Family) -> usize {
    let sign = if matches!(family, Family::Python | Family::Ruby) { "# " } else { "//" };
    loop {
        let end = text[..at].trim_end().len();
        if !text[end..at].contains('\n') {
            return end;
        }
        let start = text[..end].rfind('\n').map_or(0, |it| it + 1);
        let is_outside_quotes =
            |it: &usize| text[start..start + it].matches(['"', '`']).count().is_multiple_of(2);
        match text[start..end].match_indices(sign).map(|it| it.0).find(is_outside_quotes) {
            Some(comment) => at = start + comment,
            None => return end - usize::from(text[..end].ends_with('\\')),
        }
    }
}

/// The nearest bracket before `at` that is still open there.
pub(crate) fn open_bracket(text: &str, at: usize) -> Option<usize> {
    let (bytes, mut depth, mut index) = (text.as_bytes(), 0, at);
    while index > at.saturating_sub(MAX_DISTANCE) {
        index -= 1;
        match bytes[index] {
            b')' | b']' | b'}' => depth += 1,
            b'(' | b'[' | b'{' if depth == 0 => return Some(index),
            b'(' | b'[' | b'{' => depth -= 1,
            // A string on one line, or a character. A lone `'` may be a lifetime's.
            b'\'' if index >= 2 && bytes[index - 2] == b'\'' => index -= 2,
            b'"' => {
                let line = (index.saturating_sub(MAX_DISTANCE)..index)
                    .rev()
                    .take_while(|it| bytes[*it] != b'\n');
                index = line
                    .into_iter()
                    .find(|it| bytes[*it] == b'"' && (*it == 0 || bytes[it - 1] != b'\\'))
                    .unwrap_or(index);
            }
            _ => {}
        }
    }
    None
}

/// If type arguments end at `end`, where they start, with any `::`.
pub(crate) fn before_type_arguments(text: &str, end: usize) -> usize {
    let mut depth = 0;
    let is_start = |it: char| {
        depth += i32::from(it == '>') - i32::from(it == '<');
        depth <= 0 || matches!(it, '\n' | ';' | '=')
    };
    match text[..end].ends_with('>').then(|| text[..end].rfind(is_start)).flatten() {
        Some(start) if text[start..].starts_with('<') => text[..start].trim_end_matches("::").len(),
        _ => end,
    }
}

/// If the word that starts at `start` is a member of something, where that ends.
pub(crate) fn receiver_end(text: &str, start: usize, family: Family) -> Option<usize> {
    let before = &text[..code_end(text, start, family)];
    // In `use a::{b, c}`.
    if family == Family::Rust && before.ends_with(['{', ',']) {
        let list = before.trim_end_matches(|it: char| {
            is_word_char(it) || it.is_whitespace() || ":,*{}".contains(it)
        });
        return open_bracket(&text[list.len()..], start - list.len())
            .and_then(|it| text[..list.len() + it].strip_suffix("::"))
            .map(str::len);
    }
    let receiver = family
        .accessors()
        .iter()
        .find_map(|it| before.strip_suffix(it))
        .filter(|_| !before.ends_with(".."))?;
    Some(code_end(text, receiver.len(), family))
}

/// Where the chain of names, calls and indices that ends at `end` starts.
pub(crate) fn chain_start(text: &str, mut end: usize, family: Family) -> usize {
    loop {
        end = before_type_arguments(text, text[..end].trim_end_matches(['?', '!']).len());
        if text[..end].ends_with([')', ']', '}']) {
            let Some(open) = open_bracket(text, end - 1) else { return end };
            end = if text[open..].starts_with('{') {
                text[..open].trim_end().len()
            } else {
                text[..open].strip_suffix('.').map_or(open, str::len)
            };
            continue;
        }
        let word = word_before(text, end);
        match receiver_end(text, word.start, family).filter(|_| !word.is_empty()) {
            Some(receiver) => end = receiver,
            None => return word.start,
        }
    }
}

/// The items of a list that starts at `start` and ends at its closing bracket, or at `end`.
pub(crate) fn items(text: &str, Range { start, end }: Range<usize>) -> Vec<Range<usize>> {
    let (mut depth, mut all) = (0, Vec::from_iter(Some(start..end)));
    for (offset, sign) in text[start..end].char_indices() {
        let at = start + offset;
        depth += i32::from("<([{".contains(sign))
            - i32::from(">)]}".contains(sign) && !text[..at].ends_with(['-', '=']));
        if depth < 0 || depth == 0 && matches!(sign, ',' | '|' | '+') {
            all.last_mut().into_iter().for_each(|it| it.end = at);
            if depth < 0 {
                break;
            }
            all.push(at + 1..end);
        }
    }
    all
}
