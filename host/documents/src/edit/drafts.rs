//! Reading new lines of Markdown as paragraphs and rows.

use holdall_base::Result;

use super::stories::cannot_change;
use crate::markdown::is_misleading;
use crate::model::{Paragraph, Role};

/// A letter or a roman number is no longer than this. A word that ends a sentence mostly is.
const MAX_NUMERAL_CHARS: usize = 4;

pub(super) struct Draft {
    pub(super) role: Role,
    pub(super) is_numbered: bool,
    /// With its marks, and `\n` for a line break.
    pub(super) text: String,
}

pub(super) enum Drafted {
    Paragraph(Draft),
    /// Its cells, and whether it comes straight after the line before it.
    Row(Vec<String>, bool),
}

/// What is known of the place that the lines go to.
pub(super) struct Context<'a> {
    /// The paragraphs that they replace or lie between, each with its indent.
    pub(super) near: Vec<(&'a Paragraph, usize)>,
    /// The items that the first line may be inside: each one's indent and depth.
    pub(super) parents: Vec<(usize, u8)>,
    /// A paragraph of the story for each kind of number that it has.
    pub(super) numbered: &'a [&'a Paragraph],
}

pub(super) fn parse(lines: &[&str], mut context: Context<'_>) -> Result<Vec<Drafted>> {
    let (mut drafts, mut is_after_text) = (Vec::new(), true);
    for line in lines {
        let own = line.trim_start();
        if own.starts_with("<!--") || own.starts_with("```") {
            return Err(cannot_change(own));
        } else if own.starts_with('|') {
            drafts.extend((!is_rule(own)).then(|| Drafted::Row(cells(own), is_after_text)));
        } else if !own.is_empty() {
            let draft = context.draft(line);
            match drafts.last_mut().filter(|_| is_after_text) {
                Some(Drafted::Paragraph(last)) if continues(last.role, draft.role) => {
                    last.text.extend([
                        "\n",
                        if last.role == Role::Plain {
                            &*draft.text
                        } else {
                            draft.text.trim_start()
                        },
                    ]);
                }
                _ => drafts.push(Drafted::Paragraph(draft)),
            }
        }
        is_after_text = !own.is_empty();
    }
    Ok(drafts)
}

fn continues(before: Role, line: Role) -> bool {
    matches!(
        (before, line),
        (Role::Plain | Role::Item(_) | Role::Quote, Role::Plain) | (Role::Quote, Role::Quote)
    )
}

pub(super) fn is_rule(line: &str) -> bool {
    line.contains("---") && line.chars().all(|it| "|-: ".contains(it))
}

/// The cells of a table's line, with `\n` for `<br>`.
pub(super) fn cells(line: &str) -> Vec<String> {
    let mut cells = vec![String::new()];
    for piece in line.trim().strip_prefix('|').unwrap_or(line).split_inclusive('|') {
        let Some(cell) = cells.last_mut() else { break };
        match (piece.strip_suffix("\\|"), piece.strip_suffix('|')) {
            (Some(text), _) => cell.extend([
                text.strip_suffix('\\').unwrap_or(text),
                if text.ends_with('\\') { "\\|" } else { "|" },
            ]),
            (_, Some(text)) => {
                *cell += text;
                cells.push(String::new());
            }
            _ => *cell += piece,
        }
    }
    cells.pop_if(|it| it.trim().is_empty());
    cells.iter().map(|it| it.trim().replace("<br>", "\n")).collect()
}

impl Context<'_> {
    fn draft(&mut self, line: &str) -> Draft {
        let (own, indent) = (line.trim_start(), indent_of(line));
        let draft = |role, is_numbered, text: &str| Draft { role, is_numbered, text: text.into() };
        let level = own.len() - own.trim_start_matches('#').len();
        if let Some(title) = own[level..].strip_prefix(' ').filter(|_| (1..=6).contains(&level)) {
            let role = Role::Heading(level as u8);
            let mut examples = self
                .numbered
                .iter()
                .filter(|it| it.role == role)
                .filter_map(|it| it.number.as_deref());
            let rest = examples.find_map(|it| after_number(title, it));
            self.parents.clear();
            return draft(role, rest.is_some(), &rest.unwrap_or(title).replace("<br>", "\n"));
        }
        if let Some((is_numbered, text)) = self.item(own, indent) {
            self.parents.retain(|it| it.0 < indent);
            let as_before = self.near.iter().find_map(|it| {
                if let Role::Item(depth) = it.0.role {
                    (it.1 == indent).then_some(depth)
                } else {
                    None
                }
            });
            let depth = as_before.unwrap_or(self.parents.last().map_or(0, |it| (it.1 + 1).min(8)));
            self.parents.push((indent, depth));
            return draft(Role::Item(depth), is_numbered, text);
        }
        match (own.strip_prefix("> "), own.strip_prefix('\\')) {
            (Some(text), _) if !self.is_typed(|it| it.starts_with("> ")) => {
                draft(Role::Quote, false, text)
            }
            (_, Some(text)) if is_misleading(text) => draft(Role::Plain, false, text),
            _ => draft(
                Role::Plain,
                false,
                if self.near.iter().any(|it| it.0.keeps_indent) { line } else { own },
            ),
        }
    }

    /// If the line starts an item: whether that has a number, and its text.
    fn item<'l>(&self, line: &'l str, indent: usize) -> Option<(bool, &'l str)> {
        let is_item = |it: &&Paragraph| matches!(it.role, Role::Item(_));
        let near: Vec<_> = self.near.iter().map(|it| it.0).filter(is_item).collect();
        let elsewhere = self.numbered.iter().copied().filter(is_item).filter(|_| indent > 0);
        let numbers = near.iter().copied().chain(elsewhere).filter_map(|it| it.number.as_deref());
        let (example, text) = numbers
            .chain(["-", "*", "1.", "1)"])
            .find_map(|it| Some((it, after_number(line, it)?)))?;
        let is_numbered = !matches!(example, "-" | "*");
        let has_such_items = near.iter().any(|it| it.number.is_some() == is_numbered);
        (has_such_items || !self.is_typed(|it| after_number(it, example).is_some()))
            .then_some((is_numbered, text))
    }

    /// Whether the plain paragraphs here start in such a way, so that it is their text and no mark of ours.
    fn is_typed(&self, starts_so: impl Fn(&str) -> bool) -> bool {
        self.near
            .iter()
            .filter(|it| it.0.role == Role::Plain)
            .any(|it| it.0.plain_text().lines().any(|it| starts_so(it.trim_start())))
    }
}

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The text after a number of the same shape as `example`, such as `(c)` for `(b)`.
pub(super) fn after_number<'l>(line: &'l str, example: &str) -> Option<&'l str> {
    let end = line
        .match_indices(' ')
        .map(|it| it.0)
        .chain([line.len()])
        .nth(example.matches(' ').count())?;
    let number = &line[..end];
    let is_like = if example.chars().all(char::is_alphabetic) {
        // Such as 第一条, whose shape is that of any word.
        number.chars().next() == example.chars().next()
            && number.chars().last() == example.chars().last()
    } else {
        shape(number) == shape(example)
            && number.chars().count() < example.chars().count() + MAX_NUMERAL_CHARS
    };
    is_like.then(|| line[end..].trim_start())
}

/// With one sign for each run of digits, and of letters.
pub(super) fn shape(number: &str) -> Vec<char> {
    let class = |it: char| match it {
        _ if it.is_numeric() => '9',
        _ if it.is_alphabetic() => 'a',
        _ => it,
    };
    let mut shape: Vec<_> = number.chars().map(class).collect();
    shape.dedup_by(|a, b| a == b && a.is_alphanumeric());
    shape
}
