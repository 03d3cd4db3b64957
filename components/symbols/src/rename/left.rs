//! Saying what a rename was unsure of, and where the old name still stands.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use holdall_sdk::host::finder::Unit;
use holdall_sdk::show;

use super::Renaming;
use crate::project::whole_word;
use crate::scan::is_word_char;
use crate::survey::Mention;

/// So many places of each kind are shown with their text, and so many more by their line.
const MAX_QUOTED: usize = 10;
const MAX_LISTED: usize = 60;

/// The text of lines, by path and number.
type Lines = BTreeMap<(String, u64), String>;

impl Renaming<'_> {
    pub(super) fn account(&self, files: usize) -> String {
        let (project, own) = (&self.survey.project, self.thing.first());
        let places = show::count((self.sure.len() + self.by_name.len()) as u64, "place");
        let mut text = format!(
            "Renamed {} ({}) to {}: {places} in {}.\n",
            self.thing.title(),
            own.address(),
            self.new,
            show::count(files as u64, "file")
        );
        if self.thing.may_be_known_to_a_library(project) {
            text += "[Unsure: a library may know this member by its old name, through a base type, an interface or reflection.]\n";
        }
        text += &project.unread_note();
        list(
            &mut text,
            "Unsure, and left as it was; each may need the new name",
            &lines(&self.unsure),
        );
        list(
            &mut text,
            "Renamed by name only, since the type there is unknown and nothing else has this member",
            &lines(&self.by_name),
        );
        list(&mut text, "Left in strings, comments and other text", &self.outside_code());
        text
    }

    /// The lines that have the word more often than their code does.
    fn outside_code(&self) -> Lines {
        let (project, own, word) =
            (&self.survey.project, self.thing.first(), self.survey.project.word());
        let mut in_code = HashMap::<_, usize>::new();
        for Mention { place, .. } in self
            .survey
            .mentions
            .iter()
            .filter(|it| !it.is_label && it.place.file.family == own.file.family)
        {
            *in_code.entry((place.file.path.clone(), place.line() as u64)).or_default() += 1;
        }
        // A local name is of no concern outside its function.
        let scope = own
            .home()
            .filter(|_| own.is_local())
            .map(|it| own.file.scopes[it].span)
            .map(|it| own.file.line_of(it.start as usize)..=own.file.line_of(it.end as usize));
        let mut left = Lines::new();
        for file in project.grep(&whole_word(word), None, Unit::Line) {
            for line in file.lines.iter().filter(|it| {
                scope.as_ref().is_none_or(|scope| {
                    file.path == own.file.path && scope.contains(&(it.number as usize))
                })
            }) {
                let count = line
                    .text
                    .split(|it| !is_word_char(it) || it == '$')
                    .filter(|it| *it == word)
                    .count();
                if count > in_code.get(&(file.path.clone(), line.number)).copied().unwrap_or(0) {
                    left.insert((project.shown(&file.path), line.number), line.text.trim().into());
                }
            }
        }
        left
    }
}

fn lines(mentions: &[&Mention]) -> Lines {
    mentions
        .iter()
        .map(|Mention { place, .. }| {
            (
                (place.file.shown.clone(), place.line() as u64),
                place.file.line_around(place.span().start).into(),
            )
        })
        .collect()
}

fn list(text: &mut String, heading: &str, lines: &Lines) {
    if lines.is_empty() {
        return;
    }
    let _ = writeln!(text, "{heading} ({}):", lines.len());
    for (index, ((path, number), line)) in lines.iter().take(MAX_LISTED).enumerate() {
        let quoted =
            if index < MAX_QUOTED { holdall_text::lines::first_chars(line, 120) } else { "" };
        let _ = writeln!(text, "{}", format!("{}:{number}: {quoted}", show::path(path)).trim_end());
    }
    if lines.len() > MAX_LISTED {
        let _ = writeln!(
            text,
            "… And {} more. grep for the old name shows all.",
            lines.len() - MAX_LISTED
        );
    }
}
