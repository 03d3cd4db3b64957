//! A text as a list of blocks.

mod code;
pub(crate) mod markdown;

use std::ops::Range;

use holdall_outline::{Language, Lines, Shape};

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub(crate) kind: String,
    /// Counting from 0.
    pub(crate) lines: Range<usize>,
    /// With LF endings, and none at its end.
    pub(crate) text: String,
    /// A hash of what it says, whatever its layout.
    pub(crate) version: String,
    pub(crate) references: Vec<Reference>,
}

/// A local file that a block names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reference {
    pub(crate) role: Role,
    pub(crate) url: String,
    /// It was written between double brackets, so `.md` may be left out.
    pub(crate) is_wiki: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Link,
    /// An image or a transcluded document.
    Embed,
    /// Listed under `sources` in the front matter.
    Upstream,
}

/// What a block's text is compared by.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Markdown,
    Prose,
    Code,
}

pub(crate) fn of(path: &str, text: &str, is_converted: bool) -> (Style, Vec<Block>) {
    let (lines, language) =
        (Lines::new(text), (!is_converted).then(|| Language::detect(path, text)));
    match language.filter(|it| it.shape != Shape::Markdown) {
        Some(language) => code::blocks(path, &language, &lines),
        None => {
            let mut blocks = markdown::blocks(&lines);
            // What a converted document calls an image is inside it.
            blocks.iter_mut().filter(|_| is_converted).for_each(|it| it.references.clear());
            (Style::Markdown, blocks)
        }
    }
}

/// The rows of a table, the items of a list or the lines of code, each with what it is compared by.
/// None for a block that has no such parts.
pub(crate) fn parts<'a>(style: Style, kind: &str, text: &'a str) -> Option<Vec<(&'a str, String)>> {
    match (style, kind) {
        (Style::Markdown, "table" | "list") => Some(markdown::parts(text)),
        (Style::Code, _) | (_, "code" | "front-matter" | "lines") => {
            Some(text.lines().map(|line| (line, line.into())).collect())
        }
        _ => None,
    }
}

impl Block {
    /// `meaning` is what its version is made from, if not its exact text.
    fn new(kind: &str, all: &Lines<'_>, lines: Range<usize>, meaning: Option<&str>) -> Self {
        let text = lines.clone().map(|line| all.get(line)).collect::<Vec<_>>().join("\n");
        let version = crate::digest(meaning.unwrap_or(&text).as_bytes());
        Self { kind: kind.into(), lines, text, version, references: Vec::new() }
    }
}

/// Adds words, so that it makes no difference where their lines were broken.
fn add_words(to: &mut String, words: &str) {
    for letter in words.chars() {
        if letter.is_ascii_whitespace() {
            to.extend((!to.ends_with(' ')).then_some(' '));
            continue;
        }
        if is_unspaced(letter) && to.strip_suffix(' ').is_some_and(|it| it.ends_with(is_unspaced)) {
            to.pop();
        }
        to.push(letter);
    }
}

/// Chinese and Japanese are wrapped with no space.
pub(crate) fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3000}'..='\u{9FFF}' | '\u{FF00}'..='\u{FFEF}')
}
