//! Parsing unified diffs, with git's extended headers.

use holdall_sdk::{Code, Result};
use holdall_text::lines::split_ending;

use super::between::Between;
use super::{Action, Hunk, Line, Section, Sign, UNSIGNED, git_paths, malformed};

const NO_FILE: &str = "/dev/null";

pub(super) fn parse(patch: &str) -> Result<Vec<Section<'_>>> {
    let mut parser = Parser {
        lines: patch.split_inclusive('\n').map(split_ending).collect(),
        at: 0,
        is_counted_out: false,
    };
    let (mut sections, mut between) = (Vec::new(), Between::default());
    while let Some(line) = parser.peek(0) {
        if line.starts_with("diff --git ") || parser.is_at_names() {
            sections.push(parser.section()?);
            between.after_a_file(parser.is_counted_out);
        } else if line.starts_with("Binary files ") && line.ends_with(" differ") {
            return Err(Code::Unsupported.because(format!(
                "the patch says `{line}`, and apply_patch changes text files. Leave that line out."
            )));
        } else {
            parser.at += 1;
            between.pass(parser.at, line)?;
        }
    }
    Ok(sections)
}

/// The file on a `---` or `+++` line. `diff -N` marks an absent one with the epoch, in local time.
fn name_on(line: &str) -> String {
    let stamp = line.split_once('\t').map_or("", |(_, stamp)| stamp);
    let is_epoch = ["1970-01-01 ", "1969-12-31 "].iter().any(|day| stamp.starts_with(day));
    let zone = stamp.rsplit(' ').next().and_then(|zone| zone.parse::<i32>().ok());
    let clock = stamp.get(11..16).and_then(|clock| clock.replace(':', "").parse::<i32>().ok());
    let minutes = |hhmm: i32| (hhmm / 100 * 60 + hhmm % 100).rem_euclid(24 * 60);
    match zone.zip(clock) {
        Some((zone, clock)) if is_epoch && minutes(zone) == minutes(clock) => NO_FILE.into(),
        _ => git_paths::single(&line[4..]),
    }
}

/// What a hunk's header says.
pub(super) struct Range {
    /// The index of its first old line, or of the line that it is inserted before.
    pub(super) start: usize,
    old: usize,
    new: usize,
}

impl Range {
    /// Takes what follows the first `@@`.
    pub(super) fn parse(header: &str) -> Option<Self> {
        let side = |text: &str| {
            let (start, count) = text.split_once(',').unwrap_or((text, "1"));
            start.parse::<usize>().ok().zip(count.parse().ok())
        };
        let mut words = header.split_whitespace();
        let (start, old) = side(words.next()?.strip_prefix('-')?)?;
        let (_, new) = side(words.next()?.strip_prefix('+')?)?;
        Some(Self { start: start.saturating_sub(usize::from(old > 0)), old, new })
    }
}

struct Parser<'a> {
    /// Each with its ending.
    lines: Vec<(&'a str, &'a str)>,
    at: usize,
    /// The last file ended in a hunk with exactly the lines that its header says.
    is_counted_out: bool,
}

#[derive(Default)]
struct Header {
    path: Option<String>,
    action: Option<Action>,
    executable: Option<bool>,
    has_index: bool,
    /// It has `rename from` or `copy from`.
    has_source: bool,
    unsupported: Option<&'static str>,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Option<&'a str> {
        self.lines.get(self.at + ahead).map(|(text, _)| *text)
    }

    fn is_at_names(&self) -> bool {
        let starts = |ahead, prefix| self.peek(ahead).is_some_and(|line| line.starts_with(prefix));
        starts(0, "--- ") && starts(1, "+++ ")
    }

    /// What `git format-patch` ends a mail with. It could also remove the line `- `.
    fn is_at_signature(&self) -> bool {
        self.peek(0) == Some("-- ")
            && self.peek(1).is_some_and(|it| it.starts_with(char::is_alphanumeric))
    }

    fn section(&mut self) -> Result<Section<'a>> {
        let first = self.at + 1;
        // A patch saved with CRLF throughout says nothing about the file's own endings.
        let endings_are_the_files = self.lines[self.at].1 != "\r\n";
        let mut header = self.git_header();
        if self.is_at_names() {
            let name = |ahead| name_on(self.peek(ahead).unwrap_or_default());
            header.take_names(&name(0), &name(1));
            self.at += 2;
        }
        let path = header.path.ok_or_else(|| {
            malformed(first, "the header names no file. Add `---` and `+++` lines.")
        })?;
        if let Some(what) = header.unsupported {
            return Err(Code::Unsupported.because(format!(
                "the patch changes {path} as {what}, and apply_patch changes text files. Leave that file out."
            )));
        }
        if header.has_source
            && !matches!(header.action, Some(Action::MoveTo(_) | Action::CopyTo(_)))
        {
            return Err(malformed(
                first,
                format!("the header does not say where {path} goes. Add `rename to` or `copy to`."),
            ));
        }
        let mut hunks = Vec::new();
        self.is_counted_out = false;
        while self.peek(0).is_some_and(|line| line.starts_with("@@")) {
            hunks.push(self.hunk(header.has_index, endings_are_the_files)?);
        }
        let action = header.action.unwrap_or(Action::Update);
        if action == Action::Update && hunks.is_empty() && header.executable.is_none() {
            return Err(malformed(
                first,
                format!("the update of {path} has no hunks. Start each with `@@`."),
            ));
        }
        let takes_lines_out =
            || hunks.iter().flat_map(|it| &it.lines).any(|it| it.sign == Sign::Removed);
        if action == Action::Add && takes_lines_out() {
            return Err(malformed(
                first,
                format!("{path} is new, and has no lines to remove. Start each with `+`."),
            ));
        }
        Ok(Section { path, action, hunks, executable: header.executable })
    }

    fn git_header(&mut self) -> Header {
        let mut header = Header::default();
        let Some(names) = self.peek(0).and_then(|line| line.strip_prefix("diff --git ")) else {
            return header;
        };
        header.path = git_paths::repeated(names);
        self.at += 1;
        while self.peek(0).is_some_and(|line| header.take_line(line)) {
            self.at += 1;
        }
        header
    }

    /// Git's counts are trusted. A model's are often wrong, and only settle doubtful lines.
    fn hunk(&mut self, is_from_git: bool, endings_are_the_files: bool) -> Result<Hunk<'a>> {
        let first = self.at + 1;
        if self.lines[self.at].0.starts_with("@@@") {
            return Err(malformed(
                first,
                "this is a combined diff of a merge. Give a diff against one parent.",
            ));
        }
        let range = Range::parse(&self.lines[self.at].0[2..]);
        let (mut old, mut new) = range.as_ref().map_or((0, 0), |range| (range.old, range.new));
        let mut hunk =
            Hunk { stated_start: range.map(|range| range.start), is_from_git, ..Hunk::default() };
        let (mut spare_blanks, mut is_miscounted) = (0, hunk.stated_start.is_none());
        self.at += 1;
        while let Some(&(text, ending)) = self.lines.get(self.at) {
            let is_complete = (old, new) == (0, 0);
            let opens_a_hunk = self.peek(2).is_some_and(|line| line.starts_with("@@"));
            let is_next_file = self.is_at_names()
                && (is_complete || !is_from_git && opens_a_hunk && (old, new) != (1, 1));
            if text.starts_with("\\ ") {
                if let Some(last) = hunk.lines.last_mut() {
                    // Git leaves a CR that ends a file in the line's text.
                    last.ending = Some(if last.ending == Some("\r\n") { "\r" } else { "" });
                }
            } else if is_next_file || is_complete && self.is_at_signature() {
                break;
            } else {
                let ending = if ending == "\r\n" && endings_are_the_files { ending } else { "\n" };
                let Some(line) = Line::parse(text, Some(ending)) else { break };
                let is_spare = text.is_empty()
                    && (old == 0 || new == 0 || !is_from_git && (old, new) != (1, 1));
                spare_blanks = if is_spare { spare_blanks + 1 } else { 0 };
                let is_surplus =
                    line.sign != Sign::Added && old == 0 || line.sign != Sign::Removed && new == 0;
                is_miscounted |= is_surplus && !is_spare;
                old = old.saturating_sub(usize::from(line.sign != Sign::Added));
                new = new.saturating_sub(usize::from(line.sign != Sign::Removed));
                hunk.lines.push(line);
            }
            self.at += 1;
        }
        hunk.lines.truncate(hunk.lines.len() - spare_blanks);
        // A miscount is small, or leaves context at the end. This is more like a lost tail.
        let stops_mid_change = self.peek(0).is_none()
            && hunk.lines.last().is_some_and(|line| line.sign != Sign::Context)
            && new > old + 1;
        if hunk.lines.is_empty() || stops_mid_change || is_from_git && (old, new) != (0, 0) {
            let unsigned = self
                .peek(0)
                .filter(|it| !["@@", "diff ", "--- "].iter().any(|start| it.starts_with(start)));
            if unsigned.is_some() {
                return Err(malformed(self.at + 1, UNSIGNED));
            }
            return Err(malformed(
                first,
                "this hunk has fewer lines than its header says, so it may have been cut short. Send it whole.",
            ));
        }
        self.is_counted_out = (old, new) == (0, 0) && !is_miscounted;
        Ok(hunk)
    }
}

impl Header {
    /// Takes in a line, if it is one of git's extended headers.
    fn take_line(&mut self, line: &str) -> bool {
        let after = |prefix| line.strip_prefix(prefix);
        if let Some(mode) = after("new file mode ") {
            self.action = Some(Action::Add);
            self.take_mode(mode);
        } else if let Some(mode) = after("new mode ") {
            self.take_mode(mode);
        } else if after("deleted file mode ").is_some() {
            self.action = Some(Action::Delete);
        } else if let Some(path) = after("rename from ").or(after("copy from ")) {
            (self.path, self.has_source) = (Some(git_paths::single(path)), true);
        } else if let Some(path) = after("rename to ") {
            self.action = Some(Action::MoveTo(git_paths::single(path)));
        } else if let Some(path) = after("copy to ") {
            self.action = Some(Action::CopyTo(git_paths::single(path)));
        } else if let Some(hashes) = after("index ") {
            self.has_index = true;
            self.check_kind(hashes.split(' ').nth(1).unwrap_or_default());
        } else if after("Binary files ").or(after("GIT binary patch")).is_some() {
            if self.action != Some(Action::Delete) {
                self.unsupported = Some("a binary file");
            }
        } else {
            return ["old mode ", "similarity index ", "dissimilarity index "]
                .iter()
                .any(|it| line.starts_with(it));
        }
        true
    }

    fn take_mode(&mut self, mode: &str) {
        self.executable = Some(mode.trim() == "100755");
        self.check_kind(mode);
    }

    fn check_kind(&mut self, mode: &str) {
        match mode.trim() {
            "120000" => self.unsupported = Some("a symbolic link"),
            "160000" => self.unsupported = Some("a submodule"),
            _ => {}
        }
    }

    /// Fills in from the `---` and `+++` lines whatever git's headers have not said.
    fn take_names(&mut self, old: &str, new: &str) {
        let has_prefixes =
            (old == NO_FILE || old.starts_with("a/")) && (new == NO_FILE || new.starts_with("b/"));
        let bare = |name: &str| name[if has_prefixes { 2 } else { 0 }..].to_owned();
        let (path, action) = match (old, new) {
            (NO_FILE, new) => (bare(new), Action::Add),
            (old, NO_FILE) => (bare(old), Action::Delete),
            (old, new) if has_prefixes && bare(old) != bare(new) => {
                (bare(old), Action::MoveTo(bare(new)))
            }
            (_, new) => (bare(new), Action::Update),
        };
        let is_known = self.path.is_some() && matches!(action, Action::MoveTo(_));
        self.path.get_or_insert(path);
        if !is_known {
            self.action.get_or_insert(action);
        }
    }
}
