//! The actions that change the edit buffer.

use std::ops::Range;

use holdall_outline::{Lines, Shape, indent_of};
use holdall_sdk::{Code, Failure, Result};

use super::spacing::{self, Place};
use super::{Outcome, commas, comment, indent, paste};
use crate::address::Selection;
use crate::draft::Draft;
use crate::file::{File, lines_of};
use crate::shown::Shown;
use crate::{Action, EditSegmentsRequest};
use holdall_text::lines::first_chars;

struct Editor<'a> {
    draft: &'a mut Draft,
    file: &'a File<'a>,
    request: &'a EditSegmentsRequest,
}

pub(super) fn change(
    draft: &mut Draft,
    file: &File<'_>,
    request: &EditSegmentsRequest,
) -> Result<Outcome> {
    let mut editor = Editor { draft, file, request };
    let mut note = String::new();
    let lines = match request.action {
        Action::Replace => {
            let (text, target) = (editor.text()?, editor.target("Replaced", false)?);
            let old = file.lines.slice(file.lines.core(target.lines()));
            note = lost_leads(file, old, &text);
            // Such a line is displayed with one carriage return, which is then no part of its ending.
            let is_doubled = old.contains("\r\r\n") && !text.contains("\r\r\n");
            let text = if is_doubled { text.replace("\r\n", "\r\r\n") } else { text };
            editor.overwrite(
                &target,
                &indent::fit(&file.language, &text, spacing::indent_at(file, &target), old)?,
            )?
        }
        Action::Insert => {
            let text = editor.text()?;
            let place = editor.place("Inserted", &text)?;
            editor.insert(&place, &indent::fit(&file.language, &text, &place.indent, "")?)?
        }
        Action::Paste => {
            let text = paste::source(editor.draft, request.source_address.as_deref())?;
            let (indent, lines) = if request.address.is_some()
                && request.after.is_none()
                && request.before.is_none()
            {
                let target = editor.target("Pasted over", false)?;
                (spacing::indent_at(file, &target).to_owned(), editor.overwrite(&target, &text)?)
            } else {
                let place = editor.place("Pasted", &text)?;
                (place.indent.clone(), editor.insert(&place, &text)?)
            };
            if indent != indent_of(&text) {
                note = " It is verbatim, and its indentation is not that of its place.".into();
            }
            lines
        }
        Action::Delete => {
            let target = editor.target("Deleted", true)?;
            editor.remove(&target).map(|(_, removed)| removed.start..removed.start)?
        }
        Action::Move => editor.relocate()?,
        action => {
            let is_off = action == Action::CommentOut;
            let target =
                editor.target(if is_off { "Commented out" } else { "Uncommented" }, false)?;
            let core = file.lines.core(target.lines());
            if core.is_empty() {
                return Err(Code::InvalidArgument.because(
                    "this segment has only blank lines, so nothing would change. Use insert or replace.",
                ));
            }
            let text = if is_off {
                comment::out(file, core.clone())
            } else {
                comment::back(file, core.clone())
            }?;
            editor.draft.replace(core.clone(), &text).map(|()| core)?
        }
    };
    if file.language.name.starts_with("json")
        && !matches!(request.action, Action::CommentOut | Action::Uncomment)
    {
        commas::mend(draft, file.lines.text)?;
    }
    let summary = draft.edits.last().map_or("", |edit| &edit.summary);
    Ok(Outcome { summary: format!("{summary}.{note}"), lines })
}

/// Names the decorators, attributes and comments that start a segment, and that its new text lacks.
fn lost_leads(file: &File<'_>, old: &str, new: &str) -> String {
    let opener = &*file.language.comment.0;
    let is_lead = |line: &&str| {
        line.starts_with(['@', '['])
            || line.starts_with("#[")
            || !opener.is_empty() && [opener, "/*", "*"].iter().any(|it| line.starts_with(it))
    };
    let is_code = file.language.shape == Shape::Grammar
        && !matches!(&*file.language.name, "toml" | "json" | "jsonc" | "css");
    let lost: Vec<_> = old
        .lines()
        .map(str::trim)
        .take_while(is_lead)
        .filter(|it| is_code && !new.contains(it))
        .map(|it| format!("\n-{}", first_chars(it, 120)))
        .take(10)
        .collect();
    if lost.is_empty() {
        String::new()
    } else {
        format!(" These lines at its start are gone:{}\n", lost.concat())
    }
}

impl<'a> Editor<'a> {
    /// As whole lines.
    fn text(&self) -> Result<String> {
        let text = self.request.text.as_deref().filter(|text| !text.trim().is_empty()).ok_or_else(
            || {
                Code::InvalidArgument
                    .because("`text` is required for this action. To remove a segment, use delete.")
            },
        )?;
        let is_numbered = |line: &str| {
            line.split_once('|').is_some_and(|(number, _)| number.parse::<u64>().is_ok())
        };
        if text.lines().all(is_numbered) && !self.file.lines.iter().any(is_numbered) {
            return Err(Code::InvalidArgument.because(
                "every line of `text` starts with a number and `|`. Leave those prefixes out.",
            ));
        }
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        Ok(format!("{text}{}", if text.ends_with('\n') { "" } else { "\n" }))
    }

    /// The segment to change, which must have been displayed.
    fn displayed(&self) -> Result<Selection<'a>> {
        let file = self.file;
        let address = self.request.address.as_deref().ok_or_else(|| {
            Code::InvalidArgument.because(format!(
                "`address` is required for this action. Find one with {}",
                file.call("skeleton")
            ))
        })?;
        let target = file.select(address, self.request.action == Action::Uncomment)?;
        if !Shown::load(file)?.has(file, target.segments()) {
            return Err(Code::Unread.because(format!(
                "{} has not been displayed since it last changed. Read it first with {}",
                target.label(),
                file.call("segment").text("address", &*target.position())
            )));
        }
        Ok(target)
    }

    /// Begins an edit of the segment at `address`.
    fn target(&mut self, verb: &str, is_structural: bool) -> Result<Selection<'a>> {
        let target = self.displayed()?;
        self.draft.begin(format!("{verb} {}", target.label()), target.name(), is_structural)?;
        Ok(target)
    }

    /// Begins an edit that puts `text` after or before a segment.
    fn place(&mut self, verb: &str, text: &str) -> Result<Place> {
        let (place, label) = self.destination(text)?;
        self.draft.begin(format!("{verb} {label}"), String::new(), true).map(|()| place)
    }

    fn destination(&self, text: &str) -> Result<(Place, String)> {
        let (address, is_after) = match (&self.request.after, &self.request.before) {
            (Some(address), None) => (address, true),
            (None, Some(address)) => (address, false),
            (None, None) if self.file.segments.is_empty() => {
                return Ok((Place::default(), "at the start".into()));
            }
            _ => {
                return Err(misplaced(
                    "give one of `after` and `before`, with the address of a neighbour.",
                ));
            }
        };
        let anchor = self.file.select(address, false)?;
        let label = format!("{} {}", if is_after { "after" } else { "before" }, anchor.label());
        Ok((spacing::place(self.file, &anchor, is_after, text), label))
    }

    /// The blank lines around the segment stay, unless the text brings its own.
    fn overwrite(&mut self, target: &Selection<'_>, text: &str) -> Result<Range<usize>> {
        let (whole, given) = (target.lines(), Lines::new(text));
        let (core, given_core) =
            (self.file.lines.core(whole.clone()), given.core(0..given.count()));
        let start = if given_core.start > 0 { whole.start } else { core.start };
        // A reader who joins the lines as displayed leaves out the last one's ending.
        let is_as_displayed = given.count() - given_core.end + 1 == whole.end - core.end;
        let (end, text) = match given_core.end < given.count() && !is_as_displayed {
            true => (whole.end, text),
            false => (core.end, given.slice(0..given_core.end)),
        };
        self.draft.replace(start..end, text)?;
        Ok(start..start + given_core.end)
    }

    fn insert(&mut self, place: &Place, text: &str) -> Result<Range<usize>> {
        let given = lines_of(&self.file.language, text);
        let core = given.core(0..given.count());
        self.draft.replace(place.line..place.line, given.slice(core.clone()))?;
        self.pad(place, place.line..place.line + core.len())
    }

    /// Adds the place's blank lines around new ones, and gives where those then are.
    fn pad(&mut self, place: &Place, lines: Range<usize>) -> Result<Range<usize>> {
        // A blank line after a `|+` scalar would become part of its value.
        let document =
            (self.file.language.name == "yaml").then(|| self.draft.document()).transpose()?;
        let now = Lines::new(document.as_ref().map_or("", |it| it.text()));
        let scalar_to = |end: usize| {
            (0..end.min(now.count()))
                .filter_map(|it| now.kept_scalar_at(it))
                .find(|it| it.end >= end)
        };
        let before = if scalar_to(lines.start).is_some() { 0 } else { place.blanks_before };
        match scalar_to(lines.end) {
            Some(scalar) => self.draft.tidy(lines.end..scalar.end, "")?,
            None => self.draft.tidy(lines.end..lines.end, &"\n".repeat(place.blanks_after))?,
        }
        self.draft.tidy(lines.start..lines.start, &"\n".repeat(before))?;
        Ok(lines.start + before..lines.end + before)
    }

    /// Cuts a segment, and drops the blank lines on one side. Gives all the lines that went.
    fn remove(&mut self, target: &Selection<'_>) -> Result<(crate::draft::Cutting, Range<usize>)> {
        let (core, removed) =
            (self.file.lines.core(target.lines()), spacing::removal(self.file, target));
        self.draft.tidy(core.end..removed.end, "")?;
        let cutting = self.draft.cut(core.clone());
        self.draft.tidy(removed.start..core.start, "")?;
        Ok((cutting, removed))
    }

    fn relocate(&mut self) -> Result<Range<usize>> {
        let (file, target) = (self.file, self.displayed()?);
        let core = file.lines.core(target.lines());
        let text = file.lines.slice(core.clone());
        let (place, label) = self.destination(text)?;
        if core.is_empty() || core.start <= place.anchor.start && place.anchor.end <= core.end {
            return Err(misplaced(
                "a segment cannot move into or beside itself. Name another neighbour.",
            ));
        }
        self.draft.begin(format!("Moved {} {label}", target.label()), target.name(), true)?;
        let (cutting, removed) = self.remove(&target)?;
        let line = if place.line >= removed.end {
            place.line - removed.len()
        } else {
            place.line.min(removed.start)
        };
        self.draft.put(line, cutting);
        let shifted = indent::shift(
            &file.language,
            text,
            spacing::indent_at(file, &target),
            &place.indent,
            "",
        )?;
        if shifted != text {
            self.draft.replace(line..line + core.len(), &shifted)?;
        }
        self.pad(&place, line..line + core.len())
    }
}

fn misplaced(message: &str) -> Failure {
    Code::InvalidArgument.because(message)
}
