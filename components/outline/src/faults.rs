//! Errors in a file, and which of them a change is to blame for.

use std::collections::HashMap;
use std::ops::Range;

use holdall_sdk::host::syntax::{self, Problem};
use holdall_sdk::{Failure, Result};
use holdall_text::LineMap;
use holdall_text::lines::first_chars;

use crate::grammar::range;
use crate::{Language, Lines, Shape, config, python};

const QUOTED_CHARS: usize = 40;

#[derive(Clone)]
pub struct Fault {
    /// Counting from 0.
    pub lines: Range<usize>,
    pub message: String,
    /// The text of its first line, by which it is known again after it has moved. None where the
    /// line is a guess, as for a bracket with no partner.
    source: Option<String>,
}

pub struct Verdict {
    /// Those on changed lines come first.
    pub added: Vec<Fault>,
    /// How many more the new text has, which the change did not cause.
    pub earlier: usize,
}

/// None if the language has no rules to check.
pub fn check_syntax(language: &Language, old: &str, new: &str) -> Result<Option<Verdict>> {
    if matches!(language.shape, Shape::Markdown | Shape::Paragraphs) {
        return Ok(None);
    }
    let after = faults(language, new)?;
    let before = if after.is_empty() { Vec::new() } else { faults(language, old)? };
    Ok(Some(Verdict::between((old, before), (new, after))))
}

/// Why a check did not finish, without the next step, which is for those who asked for a parse.
pub fn cause_of(failure: &Failure) -> &str {
    failure.message.split(". ").next().unwrap_or_default().trim_end_matches('.')
}

pub(crate) fn faults(language: &Language, text: &str) -> Result<Vec<Fault>> {
    let lines = Lines::new(text);
    if language.shape != Shape::Grammar {
        return Ok(config::read(language.shape, &lines).faults);
    }
    let describe = |syntax::Fault { problem, span, token }| {
        let quoted = text.get(range(span)).unwrap_or_default().trim().lines().next();
        let message = match problem {
            Problem::Unexpected => {
                format!("unexpected `{}`", first_chars(quoted.unwrap_or_default(), QUOTED_CHARS))
            }
            Problem::Missing if token.is_empty() => "something is missing".into(),
            Problem::Missing => format!("missing `{token}`"),
            Problem::Unclosed => format!("`{token}` is never closed"),
            Problem::Unopened => format!("`{token}` closes nothing"),
        };
        let around = lines.around(range(span));
        let is_placed = matches!(problem, Problem::Unexpected | Problem::Missing);
        Fault {
            source: is_placed.then(|| lines.get(around.start).trim().into()),
            lines: around,
            message,
        }
    };
    let mut faults: Vec<_> =
        syntax::faults(&language.name, text)?.into_iter().map(describe).collect();
    if language.name == "python" {
        faults.extend(python::faults(&lines));
    }
    Ok(faults)
}

impl Fault {
    pub fn at(lines: &Lines<'_>, line: usize, message: impl Into<String>) -> Self {
        Self {
            lines: line..line + 1,
            message: message.into(),
            source: Some(lines.get(line).trim().into()),
        }
    }

    /// Makes it the same fault as any other with its message.
    #[must_use]
    pub fn anywhere(self) -> Self {
        Self { source: Some(String::new()), ..self }
    }
}

impl Verdict {
    pub fn between((old, before): (&str, Vec<Fault>), (new, after): (&str, Vec<Fault>)) -> Self {
        if after.is_empty() {
            return Self { added: after, earlier: 0 };
        }
        let map = LineMap::between(old, new);
        let mut unmatched = HashMap::<_, usize>::new();
        before.iter().for_each(|it| *unmatched.entry((&it.message, &it.source)).or_default() += 1);
        // Of two alike, the one on a changed line is the new one.
        let (changed, unchanged): (Vec<_>, Vec<_>) =
            after.iter().partition(|it| map.old_line(it.lines.start).is_none());
        let mut added: Vec<&Fault> = unchanged.into_iter().chain(changed).collect();
        added.retain(|it| match unmatched.get_mut(&(&it.message, &it.source)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        });
        // One error hides others from a parser, so mending it brings out what was there all along.
        let has_mended = unmatched.values().any(|&count| count > 0);
        let was_there = |fault: &Fault| {
            let had_fault =
                |line| before.iter().any(|it| it.lines.start == line || it.lines.end == line + 1);
            let old_lines = || fault.lines.clone().map(|line| map.old_line(line));
            fault.source.is_some()
                && (old_lines().all(|it| it.is_some()) || old_lines().flatten().any(had_fault))
        };
        added.retain(|it| !(has_mended && was_there(it)));

        let mut added: Vec<Fault> = added.into_iter().cloned().collect();
        for fault in &mut added {
            // A fault may start far above its cause.
            let cause = fault.lines.clone().find(|&line| map.old_line(line).is_none());
            fault.lines.start = cause.unwrap_or(fault.lines.start);
        }
        added.sort_by_key(|it| {
            (map.old_line(it.lines.start).is_some(), it.lines.len() > 1, it.lines.start)
        });
        Self { earlier: after.len() - added.len(), added }
    }
}
