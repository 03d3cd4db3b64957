//! A patch in either dialect, as sections and hunks. Nothing here looks at a file.

mod between;
mod envelope;
mod git_paths;
mod unified;

use holdall_sdk::{Code, Failure, Result};

const UNSIGNED: &str = "each line of a hunk starts with a space, `-` or `+`. Add one.";

pub(crate) fn parse(patch: &str) -> Result<Vec<Section<'_>>> {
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
pub(crate) struct Section<'a> {
    pub(crate) path: String,
    pub(crate) action: Action,
    pub(crate) hunks: Vec<Hunk<'a>>,
    pub(crate) executable: Option<bool>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Action {
    Add,
    Delete,
    Update,
    MoveTo(String),
    CopyTo(String),
}

#[derive(Debug, Default)]
pub(crate) struct Hunk<'a> {
    /// Lines that enclose it, outermost first.
    pub(crate) anchors: Vec<&'a str>,
    /// The index of the line at which a unified diff says that it starts.
    pub(crate) stated_start: Option<usize>,
    pub(crate) is_at_end: bool,
    /// Git wrote it, so its line endings are the file's own.
    pub(crate) is_from_git: bool,
    pub(crate) lines: Vec<Line<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    pub(crate) sign: Sign,
    pub(crate) text: &'a str,
    /// None where the dialect does not say.
    pub(crate) ending: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sign {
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
    pub(crate) fn old_lines(&self) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(|line| line.sign != Sign::Added)
    }
}
