//! A source file as segments, and the syntax errors in it.
//!
//! [`Language::detect`] says what a file is. Each kind of language has a finder of *parts*: byte
//! ranges with a kind and a name, which may leave gaps and share lines. [`segments`] turns those
//! into a tree of whole lines in which every line is in exactly one leaf.
//!
//! [`Verdict`] tells the errors that a change added from those that were there before.

mod config;
pub mod disabled;
mod documents;
mod faults;
mod grammar;
mod language;
mod lines;
mod markdown;
mod part;
mod python;
mod tile;
mod window;

use std::borrow::Cow;
use std::ops::Range;

pub use documents::check_still_opens;
pub use faults::{Fault, Verdict, cause_of, check_syntax};
use holdall_sdk::Result;
pub use language::{Language, Shape, is_among};
pub use lines::{Lines, block_scalar_header, indent_of};
pub use window::is_plainly_sound;

use self::part::Parts;

#[derive(Debug)]
pub struct Segment {
    pub kind: Cow<'static, str>,
    /// Empty if it has none.
    pub name: String,
    /// What sets it apart from others of its name.
    pub detail: String,
    /// Counting from 0, with the blank lines after it.
    pub lines: Range<usize>,
    /// None, or segments that together have all its lines.
    pub children: Vec<Segment>,
}

pub fn segments(language: &Language, lines: &Lines<'_>) -> Result<Vec<Segment>> {
    let marked = disabled::marked_lines(language, lines);
    let restored = (!marked.is_empty()).then(|| disabled::restore_all(language, lines));
    // What was commented out keeps its name and place, unless it would break the rest of the file.
    let stays_inside = |Verdict { added, .. }| {
        added
            .iter()
            .all(|fault| marked.get(fault.lines.clone()).is_some_and(|it| !it.contains(&false)))
    };
    if let Some(text) = restored
        && check_syntax(language, lines.text, &text).is_ok_and(|it| it.is_none_or(stays_inside))
    {
        let lines = Lines::new(&text);
        return Ok(tile::tile(parts(language, &lines)?, &lines, language, &marked));
    }
    Ok(tile::tile(parts(language, lines)?, lines, language, &marked))
}

fn parts(language: &Language, lines: &Lines<'_>) -> Result<Parts> {
    Ok(match language.shape {
        Shape::Grammar => grammar::parts(language, lines.text)?,
        Shape::Markdown => markdown::parts(lines.text),
        Shape::Paragraphs => Parts::default(),
        _ => config::read(language.shape, lines).parts,
    })
}
