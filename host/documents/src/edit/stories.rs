//! Giving each story its share of the new Markdown.

use holdall_base::Result;
use holdall_text::lines::first_chars;

use super::pairing::changed_lines;
use crate::errors::refused;
use crate::markdown;
use crate::model::{Section, Story};

pub(super) struct Wanted<'a> {
    pub(super) story: &'a Story,
    /// Without its label and indent. None if it stays as it is.
    pub(super) text: Option<String>,
}

/// Has an entry for each story, copies included.
pub(super) fn share_out<'a>(sections: &'a [Section], markdown: &str) -> Result<Vec<Wanted<'a>>> {
    let texts: Vec<_> = sections.iter().map(markdown::section).collect();
    let owned = texts
        .iter()
        .enumerate()
        .flat_map(|(index, text)| text.lines().map(move |line| (index, line.trim_end())));
    let (owners, old): (Vec<_>, Vec<_>) = owned.unzip();
    let new: Vec<_> = markdown.trim_end().lines().map(str::trim_end).chain([""]).collect();
    let story_at = |index: usize| {
        if let Section::Story(story) = &sections[index] { Some(story) } else { None }
    };

    let (mut shares, mut copied) = (vec![Vec::new(); sections.len()], 0);
    for (removed, added) in changed_lines(&old, &new) {
        (copied..removed.start).for_each(|it| shares[owners[it]].push(old[it]));
        copied = removed.end;
        if let Some(fixed) =
            removed.clone().find(|it| story_at(owners[*it]).is_none() && !old[*it].is_empty())
        {
            return Err(cannot_change(old[fixed]));
        }
        // The sections that the lines may belong to, with any that show nothing yet.
        let before = removed.start.checked_sub(1).map_or(0, |it| owners[it]);
        let next_text = (removed.end..old.len()).find(|it| !old[*it].is_empty());
        let near = before..=next_text.map_or(sections.len() - 1, |it| owners[it]);
        let first_removed = removed.clone().find(|it| !old[*it].is_empty()).map(|it| owners[it]);
        let mut owner = first_removed.or_else(|| near.clone().find(|it| story_at(*it).is_some()));
        for (index, line) in new[added.clone()].iter().enumerate() {
            let is_label_of = |it: &usize| {
                story_at(*it)
                    .is_some_and(|it| !it.label.is_empty() && line.starts_with(it.label.trim_end()))
            };
            let is_unlabelled = |it: &usize| shares[*it].iter().all(|it| it.is_empty());
            let is_in_place =
                removed.len() == added.len() && !old[removed.start + index].is_empty();
            owner = match is_in_place {
                true => Some(owners[removed.start + index]),
                false => near.clone().filter(is_unlabelled).find(is_label_of).or(owner),
            };
            match owner {
                Some(owner) => shares[owner].push(line),
                None if line.is_empty() => {}
                None => return Err(cannot_change(line)),
            }
        }
    }
    (copied..old.len()).for_each(|it| shares[owners[it]].push(old[it]));

    let mut wanted = Vec::new();
    for (story, (lines, old)) in
        shares.iter().zip(&texts).enumerate().filter_map(|(index, it)| Some((story_at(index)?, it)))
    {
        let (text, old) = (
            without_label(story, lines)?,
            without_label(story, &old.lines().map(str::trim_end).collect::<Vec<_>>())?,
        );
        let text = Some(text).filter(|it| *it != old);
        wanted.extend(
            [story]
                .into_iter()
                .chain(&story.copies)
                .map(|story| Wanted { story, text: text.clone() }),
        );
    }
    Ok(wanted)
}

fn without_label(story: &Story, lines: &[&str]) -> Result<String> {
    let mut text = String::new();
    for line in lines.iter().skip_while(|it| it.is_empty()) {
        let strip =
            |start: &str| line.strip_prefix(start).or((*line == start.trim_end()).then_some(""));
        let is_another =
            ["- Header:", "- Footer:", "> Speaker notes:"].iter().any(|it| line.starts_with(it))
                || is_note(line);
        let own = strip(&story.label)
            .filter(|_| !story.label.is_empty())
            .or(strip(story.indent).filter(|_| !is_another));
        text.extend([
            own.or(line.is_empty().then_some("")).ok_or_else(|| misplaced(story, line))?,
            "\n",
        ]);
    }
    Ok(text.trim_end().into())
}

fn is_note(line: &str) -> bool {
    line.strip_prefix("[^")
        .is_some_and(|it| it.trim_start_matches(|it: char| it.is_ascii_digit()).starts_with("]:"))
}

fn misplaced(story: &Story, line: &str) -> holdall_base::Error {
    let line = first_chars(line, 60);
    refused(match &*story.label {
        "" => format!(
            "{line:?} would add a note, a header or a footer, and only those that it has can be changed. Add it with a program."
        ),
        label => format!(
            "{line:?} comes after {:?}, so it must start with {:?}. To add to the body, put it before that.",
            label.trim_end(),
            story.indent
        ),
    })
}

pub(super) fn cannot_change(line: &str) -> holdall_base::Error {
    refused(format!(
        "{:?} is not its text, but a marker or a summary of something else, such as a comment, a chart or a picture. Leave that line as it is.",
        first_chars(line, 60)
    ))
}
