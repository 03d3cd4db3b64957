//! The changes that make a story read as a new text.

use std::collections::HashSet;
use std::ops::Range;

use holdall_base::Result;

use super::change::{Change, Form, NewParagraph, Place};
use super::drafts::{self, Context, Draft, Drafted, after_number, indent_of, shape};
use super::pairing::{changed_lines, origins, pair};
use super::stories::cannot_change;
use super::{rewrite, tables};
use crate::errors::refused;
use crate::markdown::{self, Content, Unit};
use crate::model::{Block, Paragraph, Role, Story};

/// Text is looked for in no more paragraphs than this, in case it has moved.
const MAX_SOURCES: usize = 8;

struct Planner<'a> {
    story: &'a Story,
    units: Vec<Unit<'a>>,
    /// A paragraph for each kind of number.
    numbered: Vec<&'a Paragraph>,
    /// The story is a slide, whose empty placeholders may be filled.
    has_placeholders: bool,
    filled: HashSet<*const Paragraph>,
    changes: Vec<Change<'a>>,
}

pub(super) fn changes<'a>(
    story: &'a Story,
    text: &str,
    has_placeholders: bool,
) -> Result<Vec<Change<'a>>> {
    let units = markdown::units(&story.blocks);
    let mut kinds = HashSet::new();
    let numbered = units.iter().filter_map(paragraph_of).filter(|it| {
        it.number
            .as_ref()
            .is_some_and(|number| kinds.insert((format!("{:?}", it.role), shape(number))))
    });
    let mut planner = Planner {
        story,
        numbered: numbered.collect(),
        units,
        has_placeholders,
        filled: HashSet::new(),
        changes: Vec::new(),
    };
    let lines: Vec<_> = text.lines().collect();
    let (mut unit, mut line) = (0, 0);
    for (kept, kept_lines) in planner
        .unchanged(&lines)
        .into_iter()
        .chain([(planner.units.len(), lines.len()..lines.len())])
    {
        planner.replace(unit..kept, &lines[line..kept_lines.start])?;
        (unit, line) = (kept + 1, kept_lines.end);
    }
    Ok(planner.changes)
}

fn paragraph_of<'a>(unit: &Unit<'a>) -> Option<&'a Paragraph> {
    if let Content::Paragraph(paragraph) = unit.content { Some(paragraph) } else { None }
}

impl<'a> Planner<'a> {
    /// The index of each unit that stays as it is, with its lines in the new text.
    fn unchanged(&self, new: &[&str]) -> Vec<(usize, Range<usize>)> {
        // Blank lines would match anywhere, so only the others are compared.
        let owned = self
            .units
            .iter()
            .enumerate()
            .flat_map(|(index, unit)| unit.text.lines().map(move |it| (index, it.trim_end())));
        let (owners, old): (Vec<_>, Vec<_>) = owned.filter(|it| !it.1.is_empty()).unzip();
        let (numbers, filled): (Vec<_>, Vec<_>) =
            new.iter().copied().enumerate().filter(|it| !it.1.is_empty()).unzip();
        let origins = origins(&changed_lines(&old, &filled), filled.len());
        let mut kept = Vec::new();
        for (index, first) in
            origins.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?)))
        {
            if first > 0 && owners[first - 1] == owners[first] {
                continue;
            }
            let unit = &self.units[owners[first]];
            let lines = numbers[index]..numbers[index] + unit.text.lines().count();
            let count = owners[first..].iter().take_while(|it| **it == owners[first]).count();
            let is_same = new
                .get(lines.clone())
                .is_some_and(|it| it.iter().copied().eq(unit.text.lines().map(str::trim_end)))
                && origins[index..]
                    .iter()
                    .zip(first..first + count)
                    .all(|(origin, old)| *origin == Some(old));
            // A line of text straight before or after a paragraph is part of it.
            let starts_a_unit = |line: &str| {
                let examples = self
                    .numbered
                    .iter()
                    .filter_map(|it| it.number.as_deref())
                    .chain(["-", "*", "1.", "1)"]);
                line.is_empty()
                    || line.starts_with(['#', '|'])
                    || examples.into_iter().any(|it| after_number(line.trim_start(), it).is_some())
            };
            let is_apart = paragraph_of(unit).is_none_or(|paragraph| {
                let before = lines.start.checked_sub(1).map_or("", |it| new[it]);
                (paragraph.role != Role::Plain
                    || before.is_empty()
                    || before.starts_with(['#', '|']))
                    && (matches!(paragraph.role, Role::Heading(_))
                        || starts_a_unit(new.get(lines.end).unwrap_or(&"")))
            });
            kept.extend((is_same && is_apart).then_some((owners[first], lines)));
        }
        kept
    }

    /// Puts new lines in the place of some units.
    fn replace(&mut self, old: Range<usize>, lines: &[&str]) -> Result<()> {
        if old.is_empty() && lines.iter().all(|it| it.is_empty()) {
            return Ok(());
        } else if let Some(fixed) =
            self.units[old.clone()].iter().find(|it| matches!(it.content, Content::Markdown))
        {
            return Err(cannot_change(fixed.text.lines().next().unwrap_or_default()));
        }
        let drafts = drafts::parse(lines, self.context(&old))?;
        let table_of = |unit: &Unit<'a>| {
            if let Content::Row(table, _) = unit.content {
                Some(std::ptr::from_ref(table))
            } else {
                None
            }
        };
        let mut old_groups: Vec<_> = self.units[old.clone()]
            .chunk_by(|a, b| table_of(a) == table_of(b))
            .map(|it| (table_of(&it[0]).is_some(), it.len()))
            .rev()
            .collect();
        let goes_on = |a: &Drafted, b: &Drafted| {
            matches!(
                (a, b),
                (Drafted::Paragraph(_), Drafted::Paragraph(_))
                    | (Drafted::Row(..), Drafted::Row(_, true))
            )
        };
        let mut new_groups: Vec<_> = drafts.chunk_by(goes_on).rev().collect();
        // Paragraphs and tables may take turns on both sides.
        let mut start = old.start;
        while !old_groups.is_empty() || !new_groups.is_empty() {
            let is_table = |group: &[Drafted]| matches!(group[0], Drafted::Row(..));
            let are_alike =
                old_groups.last().map(|it| it.0) == new_groups.last().map(|it| is_table(it));
            let takes_old = are_alike || old_groups.len() > new_groups.len();
            let count = old_groups.pop_if(|_| takes_old).map_or(0, |it| it.1);
            let group = new_groups.pop_if(|_| are_alike || !takes_old).unwrap_or_default();
            let units = start..start + count;
            if group.first().is_some_and(|_| is_table(group))
                || count > 0 && table_of(&self.units[start]).is_some()
            {
                let is_joined_to_next =
                    new_groups.is_empty() && lines.last().is_some_and(|it| !it.is_empty());
                let beside = self.place(start, Role::Plain, false);
                self.changes.extend(tables::changes(
                    &self.units,
                    units,
                    group,
                    is_joined_to_next,
                    beside,
                )?);
            } else {
                self.replace_paragraphs(
                    units,
                    group
                        .iter()
                        .filter_map(|it| {
                            if let Drafted::Paragraph(draft) = it { Some(draft) } else { None }
                        })
                        .collect(),
                )?;
            }
            start += count;
        }
        Ok(())
    }

    fn context(&self, old: &Range<usize>) -> Context<'_> {
        let with_indent = |unit: &Unit<'a>| Some((paragraph_of(unit)?, indent_of(&unit.text)));
        let mut parents = Vec::<(usize, u8)>::new();
        for (paragraph, indent) in self.units[..old.start].iter().rev().map_while(with_indent) {
            let Role::Item(depth) = paragraph.role else { break };
            if parents.first().is_none_or(|it| indent < it.0) {
                parents.insert(0, (indent, depth));
            }
            if indent == 0 {
                break;
            }
        }
        let around =
            [old.start.wrapping_sub(1), old.end].into_iter().filter_map(|it| self.units.get(it));
        Context {
            near: self.units[old.clone()].iter().chain(around).filter_map(with_indent).collect(),
            parents,
            numbered: &self.numbered,
        }
    }

    fn replace_paragraphs(&mut self, units: Range<usize>, drafts: Vec<&Draft>) -> Result<()> {
        let old: Vec<_> = self.units[units.clone()].iter().filter_map(paragraph_of).collect();
        let texts: Vec<_> = self.units[units.clone()].iter().map(|it| &*it.text).collect();
        let (mut next, mut is_before) = (units.start, false);
        for (from, to) in pair(&texts, &drafts.iter().map(|it| &*it.text).collect::<Vec<_>>()) {
            let sources = &old[(next - units.start).saturating_sub(MAX_SOURCES / 2)..];
            let sources = if old.len() == drafts.len() && from.is_some() {
                Vec::from_iter(from.map(|it| old[it]))
            } else {
                sources.iter().copied().take(MAX_SOURCES).collect()
            };
            let change = match (from.map(|it| old[it]), to.map(|it| drafts[it])) {
                (Some(paragraph), None) => Some(Change::Remove(paragraph)),
                (Some(paragraph), Some(draft)) => {
                    self.rewritten(paragraph, draft, &sources, next)?
                }
                (None, Some(draft)) if let Some(empty) = self.vacancy(draft, next) => {
                    self.rewritten(empty, draft, &sources, next)?
                }
                (None, Some(draft)) => {
                    let (form, place) =
                        (self.form(draft, next), self.place(next, draft.role, is_before)?);
                    is_before = place.is_before;
                    Some(Change::Insert(
                        place,
                        NewParagraph {
                            runs: rewrite::runs(&draft.text, &sources, form.like)?,
                            form,
                        },
                    ))
                }
                (None, None) => None,
            };
            self.changes.extend(change);
            (next, is_before) = if from.is_some() { (next + 1, false) } else { (next, is_before) };
        }
        Ok(())
    }

    fn rewritten(
        &self,
        paragraph: &'a Paragraph,
        draft: &Draft,
        sources: &[&'a Paragraph],
        at: usize,
    ) -> Result<Option<Change<'a>>> {
        let form = Some(self.form(draft, at)).filter(|_| !is_like(paragraph, draft));
        let rewrite =
            rewrite::rewrite(paragraph, &draft.text, sources, form.and_then(|it| it.like))?;
        Ok((form.is_some() || !rewrite.is_empty())
            .then_some(Change::Rewrite(paragraph, rewrite, form)))
    }

    /// An empty paragraph that the draft should fill, where it has nothing of its kind to go beside.
    fn vacancy(&mut self, draft: &Draft, at: usize) -> Option<&'a Paragraph> {
        let is_beside_its_kind = [at.wrapping_sub(1), at]
            .iter()
            .filter_map(|it| paragraph_of(self.units.get(*it)?))
            .any(|it| it.role == draft.role);
        let has_text = self.units.iter().any(|it| {
            paragraph_of(it)
                .is_some_and(|it| !self.has_placeholders || !matches!(it.role, Role::Heading(_)))
        });
        let is_title = |role| matches!(role, Role::Heading(_));
        let is_wanted = if is_title(draft.role) && self.has_placeholders {
            !is_beside_its_kind
        } else {
            !has_text && (self.has_placeholders || self.units.is_empty())
        };
        let mut empty = self
            .story
            .blocks
            .iter()
            .filter_map(
                |it| if let Block::Paragraph(paragraph) = it { Some(paragraph) } else { None },
            )
            .filter(|it| it.is_blank());
        let found = empty.find(|it| {
            is_wanted && (!self.has_placeholders || is_title(it.role) == is_title(draft.role))
        })?;
        self.filled.insert(found).then_some(found)
    }

    /// Where a paragraph goes that comes before the unit `next`. `is_before` if the one before it went before that.
    fn place(&self, next: usize, role: Role, is_before: bool) -> Result<Place> {
        let node = |unit: &Unit<'a>| match unit.content {
            Content::Paragraph(paragraph) => paragraph.origin,
            Content::Row(table, index) => table.rows[index].origin,
            Content::Markdown => None,
        };
        let filled = self.changes.iter().rev().find_map(|it| {
            if let Change::Rewrite(paragraph, ..) = it {
                paragraph.origin.filter(|_| paragraph.is_blank())
            } else {
                None
            }
        });
        let fit = |index: usize| {
            let unit = self.units.get(index).filter(|it| node(it).is_some())?;
            Some(paragraph_of(unit).map_or(0, |it| {
                if it.role == role { 3 } else { 1 + u8::from(!matches!(it.role, Role::Heading(_))) }
            }))
        };
        let after = filled
            .or_else(|| self.units[..next].iter().rev().find_map(node))
            .map(|node| Place { node, is_before: false });
        let before =
            self.units[next..].iter().find_map(node).map(|node| Place { node, is_before: true });
        let prefers_before = is_before || filled.is_none() && fit(next) > fit(next.wrapping_sub(1));
        let any = || {
            self.story.blocks.iter().find_map(|it| {
                if let Block::Paragraph(it) = it {
                    Some(Place { node: it.origin?, is_before: false })
                } else {
                    None
                }
            })
        };
        let place = if prefers_before { before.or(after) } else { after.or(before) };
        place
            .or_else(any)
            .ok_or_else(|| refused("there is no text box here to add to. Add one with a program."))
    }

    /// Models it on the nearest paragraph of its kind. A numbered item joins only a list that it is beside.
    fn form(&self, draft: &Draft, at: usize) -> Form<'a> {
        let is_item = |role| matches!(role, Role::Item(_));
        let within = |it: &Option<&'a Paragraph>| {
            !is_item(draft.role) || !draft.is_numbered || it.is_some_and(|it| is_item(it.role))
        };
        let side = |units: &mut dyn Iterator<Item = &Unit<'a>>,
                    is_wanted: &dyn Fn(&Paragraph) -> bool| {
            units
                .map(paragraph_of)
                .take_while(within)
                .enumerate()
                .find_map(|(distance, it)| Some((distance, it.filter(|it| is_wanted(it))?)))
        };
        let nearest = |is_wanted: &dyn Fn(&Paragraph) -> bool| {
            let sides = [
                side(&mut self.units[..at].iter().rev(), is_wanted),
                side(&mut self.units[at..].iter(), is_wanted),
            ];
            sides.into_iter().flatten().min_by_key(|it| it.0).map(|it| it.1)
        };
        let at_any_depth = |it: &Paragraph| {
            is_item(it.role) && is_item(draft.role) && it.number.is_some() == draft.is_numbered
        };
        let like = nearest(&|it| is_like(it, draft)).or_else(|| nearest(&at_any_depth));
        Form { role: draft.role, is_numbered: draft.is_numbered, like }
    }
}

fn is_like(paragraph: &Paragraph, draft: &Draft) -> bool {
    match (paragraph.role, draft.role) {
        (Role::Heading(old), Role::Heading(new)) => old.min(6) == new,
        (old, new) => old == new && paragraph.number.is_some() == draft.is_numbered,
    }
}
