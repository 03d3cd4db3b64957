//! Lines as paragraphs, headings and lists.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::geometry::{Area, median};
use super::lines::{Line, is_bullet, is_list_number, is_unspaced};
use super::words::Word;
use crate::markdown::fenced;
use crate::model::{Block, Paragraph, Role, Shift, Span};

/// A paragraph goes on in a new line after so many bytes, so that `read` never has to cut one.
const MAX_LINE_BYTES: usize = 1500;

/// What is usual on the pages that are converted together.
#[derive(Default)]
pub(super) struct Conventions {
    body_size: f32,
    /// The words that have a hyphen in the middle of a line, in lower case.
    hyphenated: HashSet<String>,
}

impl Conventions {
    pub(super) fn of<'w>(words: impl Iterator<Item = &'w Word>) -> Self {
        let (mut sizes, mut hyphenated) = (BTreeMap::<u32, usize>::new(), HashSet::default());
        for word in words {
            *sizes.entry((2.0 * word.size).round() as u32).or_default() +=
                word.text.chars().filter(|it| it.is_alphabetic()).count();
            hyphenated.extend(word.text.trim_matches('-').contains('-').then(|| bare(&word.text)));
        }
        // Tables and notes may have more text than the body, in smaller type.
        let most = sizes.values().copied().max().unwrap_or(0);
        Self {
            body_size: sizes
                .iter()
                .rfind(|it| 3 * it.1 >= most)
                .map_or(0.0, |it| *it.0 as f32 / 2.0),
            hyphenated,
        }
    }

    /// The lines of one column.
    pub(super) fn blocks(&self, lines: &[Line<'_>]) -> Vec<Block> {
        let pitches = lines
            .windows(2)
            .map(|it| (it[1].area.bottom - it[0].area.bottom) / it[1].size)
            .filter(|it| (0.9..2.5).contains(it));
        let (pitch, column) =
            (median(pitches).max(1.1), Area::around(lines.iter().map(|it| it.area)));
        let (is_bold, is_code) = (
            |line: &Line<'_>| line.words.iter().all(|it| it.is_bold),
            |line: &Line<'_>| line.words.iter().all(|it| it.is_fixed),
        );
        let goes_on = |a: &Line<'_>, b: &Line<'_>| {
            let is_short = a.area.right < b.area.right.min(column.right) - 2.0 * a.size;
            let is_indented = (0.7..4.0).contains(&((b.area.left - a.area.left) / b.size))
                && a.plain().ends_with(['.', '!', '?', ':'])
                && !starts_an_item(a);
            let is_near = b.area.bottom - a.area.bottom
                < (if lines.len() > 4 { 1.2 * pitch } else { 1.6 }).max(1.35) * b.size
                && (a.size - b.size).abs() < 0.1 * a.size;
            is_code(a) && is_code(b) && b.area.top - a.area.bottom < 2.0 * b.size
                || is_near
                    && is_code(a) == is_code(b)
                    && !is_indented
                    && !is_bullet(&b.words[0].text)
                    && !(starts_an_item(b)
                        && (starts_an_item(a) || a.plain().ends_with(['.', ':', ';'])))
                    && !(is_short && (is_bold(a) != is_bold(b) || starts_an_item(b)))
        };
        let block = |lines: &[Line<'_>]| {
            if lines.len() > 1 && lines.iter().all(is_code) {
                return Block::Markdown(fenced("", &code(lines)));
            }
            let (size, text) = (lines[0].size / self.body_size, lines[0].plain());
            let is_title = lines.len() <= 3
                && lines.iter().map(|it| it.words.len()).sum::<usize>() < 25
                && text.chars().filter(|it| it.is_alphabetic()).count() > 2;
            let role = match () {
                () if is_title && size >= 1.6 => Role::Heading(1),
                () if is_title && size >= 1.18 => Role::Heading(2),
                () if is_title
                    && size > 0.95
                    && lines.len() == 1
                    && is_bold(&lines[0])
                    && !text.ends_with(['.', ',', ':']) =>
                {
                    Role::Heading(3)
                }
                () => Role::Plain,
            };
            Block::Paragraph(self.paragraph(lines, role, column))
        };
        lines.chunk_by(goes_on).map(block).collect()
    }

    /// Lines that have only run out of room in `column` are joined. A bullet makes it an item.
    pub(super) fn paragraph(&self, lines: &[Line<'_>], role: Role, column: Area) -> Paragraph {
        let (mut spans, mut length) = (Vec::<Span>::new(), 0);
        let own = Area::around(lines.iter().map(|it| it.area));
        let room = if lines.len() > 2 && lines.iter().any(Line::is_prose) {
            own.width()
        } else {
            column.right - own.left
        };
        for (index, line) in lines.iter().enumerate() {
            let next = line.spans();
            if let Some((before, end)) =
                index.checked_sub(1).map(|it| &lines[it]).zip(spans.last_mut())
            {
                let first = if line.is_right_to_left() {
                    line.words[line.words.len() - 1]
                } else {
                    line.words[0]
                };
                let first_width = if first.text.starts_with(is_unspaced) {
                    line.size
                } else {
                    first.area.width()
                };
                let used = if line.is_right_to_left() {
                    own.right - before.area.left
                } else {
                    before.area.right - own.left
                };
                let is_wrapped = role != Role::Plain
                    || used + first_width + 2.0 * line.size > room && before.is_prose()
                    || first.text.starts_with(char::is_lowercase);
                let is_split =
                    end.text.strip_suffix('-').is_some_and(|it| it.ends_with(char::is_alphabetic))
                        && first.text.starts_with(char::is_alphabetic);
                match () {
                    () if is_wrapped && is_split => self.join_halves(&mut end.text, &first.text),
                    () if !is_wrapped || length > MAX_LINE_BYTES || is_bullet(&first.text) => {
                        end.text.push('\n');
                        length = 0;
                    }
                    () if end.text.ends_with(is_unspaced)
                        && first.text.starts_with(is_unspaced) => {}
                    () => end.text.push(' '),
                }
            }
            length += next.iter().map(|it| it.text.len()).sum::<usize>();
            spans.extend(next);
        }
        let has_bullet = lines.first().is_some_and(|it| {
            it.words.len() > 1 && is_bullet(&it.words[0].text) && !it.is_right_to_left()
        });
        match spans.first_mut().filter(|_| has_bullet && !matches!(role, Role::Heading(_))) {
            Some(first) => {
                first.text.remove(0);
                Paragraph {
                    role: if role == Role::Plain { Role::Item(0) } else { role },
                    ..Paragraph::of(spans)
                }
            }
            // A list's own number is part of its text.
            None => Paragraph {
                role: if matches!(role, Role::Item(_)) { Role::Plain } else { role },
                ..Paragraph::of(spans)
            },
        }
    }

    /// Drops a hyphen that only splits a word.
    fn join_halves(&self, text: &mut String, rest: &str) {
        let start = text.rsplit(' ').next().unwrap_or_default().trim_end_matches('-');
        let is_one_word = start.chars().count() > 1
            && start.ends_with(char::is_lowercase)
            && rest.starts_with(char::is_lowercase)
            && !start.contains(['-', '/', '@'])
            && !rest.trim_end_matches('-').contains('-');
        if is_one_word && !self.hyphenated.contains(&bare(&format!("{start}-{rest}"))) {
            text.pop();
        }
    }
}

fn bare(word: &str) -> String {
    word.trim_matches(|it: char| !it.is_alphanumeric()).to_lowercase()
}

fn starts_an_item(line: &Line<'_>) -> bool {
    is_bullet(&line.words[0].text) || is_list_number(&line.words[0].text)
}

/// With each word in its column.
fn code(lines: &[Line<'_>]) -> String {
    let left = Area::around(lines.iter().map(|it| it.area)).left;
    let width = median(
        lines
            .iter()
            .flat_map(|it| &it.words)
            .map(|it| it.area.width() / it.text.chars().count() as f32),
    )
    .max(1.0);
    let line = |line: &Line<'_>| {
        let (mut text, mut end) = (String::new(), left);
        for word in &line.words {
            let spaces = (((word.area.left - end) / width).round() as usize)
                .clamp(usize::from(word.shift != Shift::None), 200);
            text.extend([&" ".repeat(spaces), &word.text].map(String::as_str));
            end = word.area.right;
        }
        text + "\n"
    };
    lines.iter().map(line).collect()
}
