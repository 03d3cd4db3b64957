//! The `apply_patch` tool.
//!
//! Either dialect is parsed into [`Section`]s, one per file. Their hunks are given places
//! ([`place`]) and applied ([`splice`]) in an [`overlay`] of the files, which becomes one commit.

mod envelope;
mod git_paths;
mod overlay;
mod place;
mod splice;
mod unified;

use holdall_sdk::{Code, Failure, Result};

use self::overlay::Overlay;
use crate::ApplyPatchRequest;
use crate::plan::carry_out;

pub(crate) fn apply_patch(request: &ApplyPatchRequest) -> Result<String> {
    let sections = parse(&request.patch)?;
    carry_out(|| {
        let mut overlay = Overlay::default();
        sections.iter().try_for_each(|section| overlay.apply(section))?;
        Ok(overlay.into_plan(request.dry_run))
    })
}

fn parse(patch: &str) -> Result<Vec<Section<'_>>> {
    // A line inside a hunk starts with a sign, so the first header of either kind decides.
    let is_header = |line: &&str| {
        ["*** Begin Patch", "diff --git ", "--- "]
            .iter()
            .any(|it| line.trim_start().starts_with(it))
    };
    let sections = match patch.lines().find(is_header) {
        Some(line) if line.trim_start().starts_with('*') => envelope::parse(patch)?,
        Some(_) => unified::parse(patch)?,
        None => Vec::new(),
    };
    if sections.is_empty() {
        return Err(Code::InvalidArgument.because(
            "the patch names no file. Start it with `*** Begin Patch` and `*** Update File: PATH`, or give a unified diff with `---` and `+++` lines.",
        ));
    }
    Ok(sections)
}

fn malformed(line: usize, fault: impl std::fmt::Display) -> Failure {
    Code::InvalidArgument.because(format!("line {line} of the patch: {fault}"))
}

/// What a patch does to one file.
#[derive(Debug)]
struct Section<'a> {
    path: String,
    action: Action,
    hunks: Vec<Hunk<'a>>,
    executable: Option<bool>,
}

#[derive(Debug, PartialEq)]
enum Action {
    Add,
    Delete,
    Update,
    MoveTo(String),
    CopyTo(String),
}

#[derive(Debug, Default)]
struct Hunk<'a> {
    /// Lines that enclose it, outermost first.
    anchors: Vec<&'a str>,
    /// The index of the line at which a unified diff says that it starts.
    stated_start: Option<usize>,
    is_at_end: bool,
    /// Git wrote it, so its line endings are the file's own.
    is_from_git: bool,
    lines: Vec<Line<'a>>,
}

#[derive(Clone, Copy, Debug)]
struct Line<'a> {
    sign: Sign,
    text: &'a str,
    /// None where the dialect does not say.
    ending: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sign {
    Context,
    Removed,
    Added,
}

impl<'a> Line<'a> {
    /// An empty line is context whose space was trimmed away.
    fn parse(signed: &'a str, ending: Option<&'a str>) -> Option<Self> {
        let sign = match signed.bytes().next() {
            None | Some(b' ') => Sign::Context,
            Some(b'-') => Sign::Removed,
            Some(b'+') => Sign::Added,
            Some(_) => return None,
        };
        Some(Self { sign, text: signed.get(1..).unwrap_or_default(), ending })
    }
}

impl<'a> Hunk<'a> {
    /// The lines that must be in the file.
    fn old_lines(&self) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(|line| line.sign != Sign::Added)
    }
}
