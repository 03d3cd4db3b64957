//! Clearing a change to a large file without parsing all of it.

use std::ops::Range;

use crate::faults::faults;
use crate::{Language, Shape, indent_of};

/// A smaller file is parsed whole in about the time of a commit.
const MIN_BYTES: usize = 16 << 10;

/// Whether the outermost statements around a change are sound by themselves, before it and after.
/// That all but proves that it adds no error. False says nothing.
pub fn is_plainly_sound(language: &Language, old: &str, new: &str) -> bool {
    // Any piece of these is valid as text.
    if language.shape != Shape::Grammar
        || matches!(&*language.name, "php" | "html")
        || new.len() < MIN_BYTES
    {
        return false;
    }
    let changed = changed(old.as_bytes(), new.as_bytes());
    let margin = indent_of(new).len();
    let starts_a_statement = |&at: &usize| {
        let line = &new[at..];
        indent_of(line).len() <= margin
            && line.trim_start_matches([' ', '\t']).starts_with(char::is_alphabetic)
    };
    // One more on each side, in case the change joins or parts statements.
    let starts =
        memchr::memrchr_iter(b'\n', &new.as_bytes()[..changed.start]).map(|ending| ending + 1);
    let start = starts.filter(starts_a_statement).nth(1).unwrap_or(0);
    let ends = memchr::memchr_iter(b'\n', &new.as_bytes()[changed.end..])
        .map(|ending| changed.end + ending + 1);
    let after = new.len() - ends.filter(starts_a_statement).nth(1).unwrap_or(new.len());
    let is_sound = |text: &str| {
        faults(language, &text[start..text.len() - after]).is_ok_and(|it| it.is_empty())
    };
    (start + after) * 4 > new.len() * 3 && is_sound(new) && is_sound(old)
}

/// The bytes of `new` between what the two start and end with.
fn changed(old: &[u8], new: &[u8]) -> Range<usize> {
    fn same<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len()).sum()
    }
    let start = same(old.chunks(64).zip(new.chunks(64)));
    start..new.len() - same(old[start..].rchunks(64).zip(new[start..].rchunks(64)))
}
