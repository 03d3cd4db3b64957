//! Saying what a change did.

use std::fmt::Write;

use holdall_outline::{Language, cause_of, check_syntax, is_plainly_sound};
use holdall_sdk::{Call, budget, show};
use holdall_text::{Diff, DiffLimits};

/// The caller wrote the change, and needs only to see that it landed where it should.
const SHORT_DIFF_BYTES: usize = 4 * 1024;
const SHORT_LINE_CHARS: usize = 240;
const FULL_LINE_CHARS: usize = 2000;
/// Kept free for the first and last lines.
const FRAME_BYTES: usize = 600;
const MAX_WARNINGS: usize = 3;
/// A larger file would take a second or more to parse.
const MAX_CHECKED_BYTES: usize = 2 << 20;

pub struct Report {
    text: String,
    is_dry_run: bool,
    diff_bytes_left: usize,
    /// Files for which not even a heading fitted.
    unlisted: u64,
    /// About syntax errors that the change brings.
    warnings: Vec<String>,
    /// Where to read on from the first diff that was cut.
    continuation: Option<Call>,
}

/// A file's text on one side of a change.
#[derive(Clone, Copy)]
pub enum Side<'a> {
    Absent,
    Binary,
    Link,
    Text(&'a str),
    /// What `read` shows of a document.
    Markdown(&'a str),
}

impl<'a> From<Option<&'a str>> for Side<'a> {
    fn from(text: Option<&'a str>) -> Self {
        text.map_or(Self::Binary, Self::Text)
    }
}

impl Report {
    pub fn new(dry_run: Option<bool>) -> Self {
        let is_dry_run = dry_run == Some(true);
        let room = budget().saturating_sub(FRAME_BYTES);
        let diff_bytes_left = if is_dry_run { room } else { SHORT_DIFF_BYTES.min(room / 2) };
        Self {
            text: String::new(),
            is_dry_run,
            diff_bytes_left,
            unlisted: 0,
            warnings: Vec::new(),
            continuation: None,
        }
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// Adds lines as they are, while they leave most of the result for the diffs.
    pub fn note(&mut self, lines: &str) {
        let room = (budget() / 4).saturating_sub(self.text.len());
        let fitting = &lines[..lines.floor_char_boundary(room)];
        self.text += &fitting[..fitting.rfind('\n').map_or(0, |end| end + 1)];
        if fitting.len() < lines.len() && room > 0 {
            self.text += "… More notes do not fit.\n";
        }
    }

    /// Adds one file, which has come to `path` from `origin` if it moved or was copied.
    pub fn file(&mut self, path: &str, origin: Option<&str>, old: Side<'_>, new: Side<'_>) {
        match (old, new) {
            (Side::Text(old), Side::Text(new)) => self.warn_of_syntax(path, old, new),
            (Side::Absent, Side::Text(new)) => self.warn_of_syntax(path, "", new),
            _ => {}
        }
        let warned: usize = self.warnings.iter().map(String::len).sum();
        let room = budget().saturating_sub(FRAME_BYTES + self.text.len() + warned + path.len());
        let verb = match (origin, old, new) {
            (Some(origin), ..) => format!("{origin} to"),
            (None, Side::Absent, _) => "Created".into(),
            (None, _, Side::Absent) => "Deleted".into(),
            (None, ..) => "Updated".into(),
        };
        let heading = format!("{verb} {}", show::path(path));
        let Some(room) = room.checked_sub(heading.len() + 80) else {
            self.unlisted += 1;
            return;
        };
        let text = |side| match side {
            Side::Absent => Some(""),
            Side::Binary | Side::Link => None,
            Side::Text(text) | Side::Markdown(text) => Some(text),
        };
        let Some((old_text, new_text)) = text(old).zip(text(new)) else {
            let is_link = matches!((old, new), (Side::Link, _) | (_, Side::Link));
            let _ = writeln!(self.text, "{heading} ({})", if is_link { "link" } else { "binary" });
            return;
        };
        let line_chars = if self.is_dry_run { FULL_LINE_CHARS } else { SHORT_LINE_CHARS };
        let diff = Diff::between(
            old_text,
            new_text,
            DiffLimits { bytes: self.diff_bytes_left.min(room), line_chars },
        );
        self.diff_bytes_left -= diff.text.len();
        let _ = write!(self.text, "{heading} (+{} -{})\n{}", diff.added, diff.removed, diff.text);
        if let Some(line) = diff.stopped_at {
            self.text += "… The diff is cut here.\n";
            if !self.is_dry_run && !new_text.is_empty() && self.continuation.is_none() {
                let line = line.min(holdall_text::lines::count(new_text));
                self.continuation =
                    Some(Call::to("read").text("file_path", path).number("offset", line as u64));
            }
        }
    }

    /// Adds a folder, given whether it was there before and is after.
    pub fn folder(&mut self, path: &str, was: bool, is: bool) {
        let verb = if !was {
            "Created"
        } else if !is {
            "Deleted"
        } else {
            "Updated"
        };
        let line = format!("{verb} {}\n", show::path(path));
        if self.text.len() + line.len() + FRAME_BYTES > budget() {
            self.unlisted += 1
        } else {
            self.text += &line
        }
    }

    /// Counts files that are not shown.
    pub fn leave_out(&mut self, count: usize) {
        self.unlisted += count as u64;
    }

    fn warn_of_syntax(&mut self, path: &str, old: &str, new: &str) {
        if self.warnings.len() == MAX_WARNINGS || new.len().max(old.len()) > MAX_CHECKED_BYTES {
            return;
        }
        let language = Language::detect(path, new);
        if is_plainly_sound(&language, old, new) {
            return;
        }
        // A change must not fail for want of a warning.
        let verdict = check_syntax(&language, old, new).unwrap_or_else(|failure| {
            let (path, cause) = (show::path(path), cause_of(&failure));
            self.warnings.push(format!("[The syntax check of {path} was skipped: {cause}.]\n"));
            None
        });
        self.warnings.extend(verdict.as_ref().and_then(|it| it.added.first()).map(|fault| {
            format!(
                "[Warning: this brings a syntax error to {}, at line {}: {}.]\n",
                show::path(path),
                fault.lines.start + 1,
                fault.message
            )
        }));
    }

    pub fn finish(self, outcome: &str, split_links: &[String]) -> String {
        let mut text = format!("{outcome}\n{}", self.text);
        if self.unlisted > 0 {
            let _ = writeln!(text, "… And {}.", show::count(self.unlisted, "more file"));
        }
        text.extend(self.warnings);
        if let Some(first) = split_links.first() {
            let others = match split_links.len() as u64 - 1 {
                0 => String::new(),
                others => format!(" and {}", show::count(others, "other file")),
            };
            let _ = writeln!(
                text,
                "[{}{others} had other hard links, which keep the old content.]",
                show::path(first)
            );
        }
        if let Some(call) = self.continuation {
            let _ = writeln!(text, "To see the rest as it now stands, continue with {call}");
        }
        text.pop();
        text
    }
}
