//! Parsing the `*** Begin Patch` dialect.

use std::mem;

use holdall_sdk::Result;

use super::between::Between;
use super::{Action, Hunk, Line, Section, Sign, UNSIGNED, malformed};

const END: &str = "*** End Patch";

pub(super) fn parse(patch: &str) -> Result<Vec<Section<'_>>> {
    let (mut parser, mut outside) = (Parser::default(), Between::default());
    let (mut is_open, mut last) = (false, 0);
    // Of lines that have only space around this marker, all but the last may be context.
    let last_end = (1..).zip(patch.lines()).filter(|it| it.1.trim() == END).last().map(|it| it.0);
    for (number, line) in (1..).zip(patch.lines()) {
        last = number;
        if !is_open {
            is_open = line.trim() == "*** Begin Patch";
            if !is_open {
                outside.pass(number, line)?;
            }
        } else if line.trim_end() == END
            || line.trim() == END && (Some(number) == last_end || !parser.takes_as_context(line))
        {
            is_open = false;
            parser.close_section().map_err(|fault| malformed(number, fault))?;
        } else {
            parser.take(line).map_err(|fault| malformed(number, fault))?;
        }
    }
    if is_open {
        return Err(malformed(
            last,
            "the patch stops without `*** End Patch`, so it may have been cut short. Send it whole.",
        ));
    }
    Ok(parser.done)
}

type Step = std::result::Result<(), String>;

#[derive(Default)]
struct Parser<'a> {
    done: Vec<Section<'a>>,
    section: Option<Section<'a>>,
    hunk: Hunk<'a>,
    /// Bare empty lines, which count only if more of the hunk follows them.
    blanks: usize,
}

impl<'a> Parser<'a> {
    fn take(&mut self, line: &'a str) -> Step {
        let marker = if self.takes_as_context(line) { line } else { line.trim_start() };
        if let Some(directive) = marker.strip_prefix("*** ") {
            return self.directive(directive.trim_end());
        } else if line.is_empty() {
            self.blanks += 1;
            return Ok(());
        } else if self.is_from_the_other_dialect(line) {
            return Ok(());
        }
        let action = self.section.as_ref().map(|section| &section.action);
        match (action, Line::parse(line, None)) {
            (None, _) => {
                Err("expected `*** Add File:`, `*** Delete File:` or `*** Update File:`.".into())
            }
            (Some(Action::Add), Some(line @ Line { sign: Sign::Added, .. })) => {
                self.push(line, Sign::Added)
            }
            (Some(Action::Add), _) => {
                Err("each line of a new file starts with `+`. Add it.".into())
            }
            (Some(Action::Delete), Some(line @ Line { sign: Sign::Removed, .. })) => {
                self.push(line, Sign::Removed)
            }
            (Some(Action::Delete), _) => {
                Err("`*** Delete File:` takes no hunks. Remove them.".into())
            }
            (_, Some(line)) => self.push(line, Sign::Context),
            (_, None) => {
                let header = line.strip_prefix("@@");
                self.open_hunk(header.ok_or(UNSIGNED)?);
                Ok(())
            }
        }
    }

    /// A marker may be indented, except where that would make it a line of the file.
    fn takes_as_context(&self, line: &str) -> bool {
        let is_in_an_update = self
            .section
            .as_ref()
            .is_some_and(|it| !matches!(it.action, Action::Add | Action::Delete));
        is_in_an_update && line.starts_with(' ')
    }

    /// Models that know unified diffs too slip in lines that say nothing here.
    fn is_from_the_other_dialect(&self, line: &str) -> bool {
        let name = line.strip_prefix("--- a/").or(line.strip_prefix("+++ b/"));
        let repeats_the_header = self.section.as_ref().is_some_and(|section| {
            section.hunks.is_empty() && self.hunk.lines.is_empty() && name == Some(&section.path)
        });
        repeats_the_header || line.starts_with("\\ No newline")
    }

    fn push(&mut self, line: Line<'a>, sign_of_blanks: Sign) -> Step {
        let blank = Line { sign: sign_of_blanks, text: "", ending: None };
        self.hunk.lines.extend(std::iter::repeat_n(blank, mem::take(&mut self.blanks)));
        self.hunk.lines.push(line);
        Ok(())
    }

    fn open_hunk(&mut self, header: &'a str) {
        if !self.hunk.lines.is_empty() {
            self.close_hunk();
        }
        self.blanks = 0;
        // Models that know both dialects mix them.
        if let Some(range) = super::unified::Range::parse(header) {
            self.hunk.stated_start = Some(range.start);
            return;
        }
        let anchor = header.trim_end().trim_end_matches("@@").trim();
        self.hunk.anchors.extend(Some(anchor).filter(|anchor| !["", "..."].contains(anchor)));
    }

    fn directive(&mut self, directive: &str) -> Step {
        let (keyword, path) = directive.split_once(':').unwrap_or((directive, ""));
        let path = Some(path.trim()).filter(|path| !path.is_empty()).map(String::from);
        let action = match (keyword, &mut self.section) {
            ("Add File", _) => Action::Add,
            ("Delete File", _) => Action::Delete,
            ("Update File", _) => Action::Update,
            ("Move to", Some(section)) if section.action == Action::Update => {
                section.action = Action::MoveTo(path.ok_or("`*** Move to:` needs a path.")?);
                return Ok(());
            }
            ("Move to", _) => {
                return Err(
                    "`*** Move to:` belongs after `*** Update File:`. Put that first.".into()
                );
            }
            ("End of File", Some(_)) => {
                self.hunk.is_at_end = true;
                let blank = Line { sign: Sign::Context, text: "", ending: None };
                let is_update = self.section.as_ref().is_some_and(|it| it.action != Action::Add);
                self.hunk
                    .lines
                    .extend(std::iter::repeat_n(blank, if is_update { self.blanks } else { 0 }));
                self.close_hunk();
                return Ok(());
            }
            _ => {
                return Err(format!(
                    "`*** {keyword}` is no directive. Use `Add File:`, `Delete File:`, `Update File:` or `Move to:`."
                ));
            }
        };
        self.close_section()?;
        let path = path.ok_or_else(|| format!("`*** {keyword}:` needs a path."))?;
        self.section = Some(Section { path, action, hunks: Vec::new(), executable: None });
        Ok(())
    }

    fn close_hunk(&mut self) {
        let hunk = mem::take(&mut self.hunk);
        self.blanks = 0;
        if let Some(section) = self.section.as_mut().filter(|_| !hunk.lines.is_empty()) {
            section.hunks.push(hunk);
        }
    }

    fn close_section(&mut self) -> Step {
        self.close_hunk();
        match self.section.take() {
            Some(Section { action: Action::Update, hunks, path, .. }) if hunks.is_empty() => {
                Err(format!("the update of {path} has no hunks. Add one, or `*** Move to:`."))
            }
            section => {
                self.done.extend(section);
                Ok(())
            }
        }
    }
}
