//! Making sure that an edited document reads as it should.

use std::collections::{BTreeMap, HashSet};

use holdall_base::Result;
use holdall_text::lines::{first_chars, shared_ends};

use super::drafts::{after_number, shape};
use super::stories::Wanted;
use crate::errors::refused;
use crate::markdown::{self, CellText, Content};
use crate::model::{Section, Story};

/// Compares the parts that were to change. Spacing, marks and the numbers of lists and notes do not count.
pub(super) fn reads_as(sections: &[Section], wanted: &[Wanted<'_>]) -> Result<()> {
    let changed: HashSet<_> =
        wanted.iter().filter(|it| it.text.is_some()).map(|it| &*it.story.part).collect();
    let stories = sections
        .iter()
        .filter_map(|it| if let Section::Story(story) = it { Some(story) } else { None });
    let stories: Vec<_> = stories
        .flat_map(|it| [it].into_iter().chain(&it.copies))
        .filter(|it| changed.contains(&*it.part))
        .collect();
    let wanted: Vec<_> = wanted.iter().filter(|it| changed.contains(&*it.story.part)).collect();

    let mut shapes = HashSet::new();
    let mut numbers: Vec<_> = stories
        .iter()
        .copied()
        .chain(wanted.iter().map(|it| it.story))
        .flat_map(numbers_in)
        .collect();
    numbers.extend(["1.", "1)"].map(String::from));
    numbers.retain(|it| shapes.insert(shape(it)));

    let mut texts = BTreeMap::<_, [String; 2]>::new();
    for Wanted { story, text } in wanted {
        texts.entry(&story.part).or_default()[0] +=
            &essence(&text.clone().unwrap_or_else(|| markdown::blocks(&story.blocks)), &numbers);
    }
    for story in stories {
        texts.entry(&story.part).or_default()[1] +=
            &essence(&markdown::blocks(&story.blocks), &numbers);
    }
    match texts.values().find(|[expected, actual]| expected != actual) {
        None => Ok(()),
        Some([expected, actual]) => {
            let start =
                expected.floor_char_boundary(shared_ends(expected, actual).0.saturating_sub(10));
            let [expected, actual] = [expected, actual].map(|it| first_chars(&it[start..], 40));
            Err(refused(format!(
                "it would then read {actual:?} and not {expected:?}, spaces aside. Make the edit in smaller steps."
            )))
        }
    }
}

fn numbers_in(story: &Story) -> Vec<String> {
    let paragraphs =
        markdown::units(&story.blocks).into_iter().flat_map(|unit| match unit.content {
            Content::Paragraph(paragraph) => vec![paragraph],
            Content::Row(table, row) => table.rows[row]
                .cells
                .iter()
                .flat_map(|it| CellText::of(it).paragraphs)
                .map(|it| it.1)
                .collect(),
            Content::Markdown => Vec::new(),
        });
    paragraphs.filter_map(|it| it.number.clone()).collect()
}

fn essence(markdown: &str, numbers: &[String]) -> String {
    let mut text = String::new();
    let plain = ["<sup>", "</sup>", "<sub>", "</sub>", "[Hidden: ", "*", "~", "`", "\\"]
        .iter()
        .fold(markdown.replace("<br>", "\n"), |text, mark| text.replace(mark, ""));
    for piece in plain.split(['\n', '|']).filter(|it| !it.chars().all(|it| "-: ".contains(it))) {
        let mut rest = piece.trim_start_matches(['#', '>', '-', ' ']);
        while let Some(shorter) =
            numbers.iter().find_map(|it| after_number(rest, it)).filter(|it| it.len() < rest.len())
        {
            rest = shorter;
        }
        for (index, part) in rest.split("[^").enumerate() {
            let part = if index == 0 {
                part
            } else {
                part.trim_start_matches(|it: char| it.is_ascii_digit())
            };
            // A link may be split in two, or show its URL alone.
            let parts = part.split("](").enumerate().map(|(index, it)| {
                if index == 0 { it } else { it.split_once(')').map_or(it, |it| it.1) }
            });
            text.extend(
                parts
                    .flat_map(str::chars)
                    .filter(|it| !it.is_whitespace() && !"[]←↑".contains(*it)),
            );
        }
    }
    text
}
