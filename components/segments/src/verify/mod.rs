//! The three levels of verification.

mod checker;

use holdall_outline::{Fault, Language, Lines, Verdict, cause_of, check_syntax};
use holdall_sdk::{Opened, Result, budget, show};
use holdall_text::lines::first_chars;

use crate::draft::Draft;
use crate::file::File;
use crate::references::{self, Project, Target};

const MAX_LISTED: usize = 8;
const MESSAGE_CHARS: usize = 300;
/// Their checkers read every import, which settles what level 3 can only judge from manifests.
const RESOLVED_BY_COMPILER: &str = "c cpp go java kotlin csharp";

pub(crate) struct Report {
    pub(crate) text: String,
    /// What to do, if the buffer may not be saved.
    pub(crate) blocked: Option<String>,
}

enum Outcome {
    Ran { verdict: Verdict, remark: String },
    NotRun(String),
}

/// Runs the levels up to `asked`, or all of them.
pub(crate) fn verify(draft: &Draft, opened: &Opened, asked: Option<u8>) -> Result<Report> {
    let (old, new) = (draft.original()?, draft.document()?);
    let file = File::new(&draft.path, new.text())?;
    // With no edit to blame, every error is worth listing.
    let (old_bytes, old_text) =
        if draft.edits.is_empty() { (None, "") } else { (Some(old.bytes()), old.text()) };
    let highest = usize::from(asked.unwrap_or(3));

    let mut outcomes = vec![match check_syntax(&file.language, old_text, new.text()) {
        Ok(Some(verdict)) => Outcome::Ran { verdict, remark: String::new() },
        Err(failure) => Outcome::NotRun(format!("{}.", cause_of(&failure))),
        Ok(None) => Outcome::NotRun(format!("{} has no syntax to check.", file.language.name)),
    }];
    let mut program = None;
    if highest >= 2 {
        let (outcome, name) =
            checker::check(&file, opened, new.bytes(), old_bytes.map(|bytes| (bytes, old_text)))?;
        outcomes.push(outcome);
        program = name;
    }
    if highest >= 3 {
        outcomes.push(references(&file, old_text)?);
    }
    if matches!(outcomes.get(1), Some(Outcome::Ran { verdict, .. }) if verdict.added.is_empty() && verdict.earlier == 0)
    {
        overrule(&mut outcomes, &file.language);
    }

    let titles = ["syntax", program.as_deref().unwrap_or("checker"), "references"];
    let lines = outcomes.iter().zip(titles).enumerate();
    let lines = lines.map(|(index, (outcome, title))| {
        format!("Level {} ({title}): {}", index + 1, outcome.describe(&file, draft))
    });
    let blocked = match outcomes.iter().position(Outcome::fails).filter(|_| !draft.edits.is_empty()) {
        Some(0) => Some("Mend the segment, or undo. If this is valid code that the grammar does not know, make the change with edit.".into()),
        Some(passed) => Some(format!("Mend the segment, or undo. If the error is not real, verify with `level` {passed}.")),
        None if asked.is_some() && matches!(outcomes.last(), Some(Outcome::NotRun(_))) => {
            Some(format!("Level {highest} was asked for. Leave `level` out to run only what can run."))
        }
        None => None,
    };
    Ok(Report { text: lines.collect::<Vec<_>>().join("\n"), blocked })
}

/// A checker that finds nothing wrong knows better than the levels beside it.
fn overrule(outcomes: &mut [Outcome], language: &Language) {
    let covers_references = references::is_among(&language.name, RESOLVED_BY_COMPILER);
    for (level, outcome) in outcomes.iter_mut().enumerate() {
        if let Outcome::Ran { verdict, remark } = outcome
            && let Some(first) = verdict.added.first().filter(|_| level == 0 || covers_references)
        {
            *remark =
                format!(" It doubts line {}, which the checker accepts.", first.lines.start + 1);
            verdict.added.clear();
        }
    }
}

fn references(file: &File<'_>, old: &str) -> Result<Outcome> {
    let project = Project::around(file.path);
    let resolve = |lines: &Lines<'_>| references::all(&project, &file.language, lines, "");
    let Some(found) = resolve(&file.lines)? else {
        return Ok(Outcome::NotRun(format!("{} has no references to check.", file.language.name)));
    };
    let faults = |found: &[references::Reference], lines: &Lines<'_>| -> Vec<Fault> {
        let fault = |it: &references::Reference| {
            Some(
                Fault::at(lines, it.line, format!("{}: {}", it.name, it.target.fault()?))
                    .anywhere(),
            )
        };
        found.iter().filter_map(fault).collect()
    };
    let (after, old_lines) = (faults(&found, &file.lines), Lines::new(old));
    let before = if after.is_empty() {
        Vec::new()
    } else {
        faults(&resolve(&old_lines)?.unwrap_or_default(), &old_lines)
    };
    let remark = match found.iter().filter(|it| matches!(it.target, Target::Unknown(_))).count() {
        0 => String::new(),
        unknown => format!(
            " {} could not be judged; trace lists them.",
            show::count(unknown as u64, "reference")
        ),
    };
    Ok(Outcome::Ran { verdict: Verdict::between((old, before), (file.lines.text, after)), remark })
}

impl Outcome {
    fn fails(&self) -> bool {
        matches!(self, Self::Ran { verdict, .. } if !verdict.added.is_empty())
    }

    fn describe(&self, file: &File<'_>, draft: &Draft) -> String {
        let (Verdict { added, earlier }, remark) = match self {
            Self::NotRun(why) => return format!("not run: {why}"),
            Self::Ran { verdict, remark } => (verdict, remark),
        };
        if added.is_empty() {
            return match *earlier as u64 {
                0 => format!("passed.{remark}"),
                earlier => format!(
                    "passed with no new error; the file has {} from before.{remark}",
                    show::count(earlier, "error")
                ),
            };
        }
        let noun = if draft.edits.is_empty() { "error" } else { "new error" };
        let mut text = format!("failed, with {}.{remark}", show::count(added.len() as u64, noun));
        let listed = MAX_LISTED.min(budget() / (16 * MESSAGE_CHARS)).max(1);
        for Fault { lines, message, .. } in added.iter().take(listed) {
            let segment = file
                .around(&(lines.start..lines.start + 1))
                .map(|it| format!(", in {}", it.label()));
            let message = first_chars(message, MESSAGE_CHARS);
            text +=
                &format!("\n  line {}{}: {message}", lines.start + 1, segment.unwrap_or_default());
        }
        text
    }
}
