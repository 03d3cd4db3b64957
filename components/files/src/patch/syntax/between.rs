//! The text before, between and after a patch's files.
//!
//! A commit message, a code fence or a sentence of the model's is passed over. A line that could be
//! part of a change is an error, or the patch would land without it.

use holdall_sdk::Result;

use super::{UNSIGNED, malformed};

/// How the lines start that `diff -r`, svn and cvs put between files.
const REMARKS: [&str; 5] = ["diff ", "Index: ", "====", "Only in ", "Common subdirectories: "];

#[derive(Default)]
pub(super) struct Between {
    stage: Stage,
    is_in_a_fence: bool,
    /// The word that ends the heredoc which the patch is in.
    heredoc: Option<String>,
    /// The first line since the last file that could be a hunk's, had it not lost its sign.
    unsigned: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    /// Before the first file, or after the fence or heredoc around the patch.
    #[default]
    Outside,
    /// The last hunk is known to be complete.
    AfterTheEnd,
    /// The last hunk may have been meant to go on.
    AfterAHunk,
    /// A commit message or a mail's signature, in which anything may stand.
    Message,
}

impl Between {
    pub(super) fn after_a_file(&mut self, is_complete: bool) {
        self.stage = if is_complete { Stage::AfterTheEnd } else { Stage::AfterAHunk };
        self.unsigned = None;
    }

    /// Fails unless the line of that number is no part of any change.
    pub(super) fn pass(&mut self, number: usize, line: &str) -> Result<()> {
        if line.starts_with("@@") {
            return Err(
                self.blame(number, "this hunk has no file. Put `---` and `+++` lines before it.")
            );
        } else if self.stage == Stage::Message || line.trim().is_empty() {
            return Ok(());
        } else if starts_a_message(line) {
            self.stage = Stage::Message;
            return Ok(());
        } else if line.starts_with("*** ") {
            return Err(malformed(
                number,
                "it lies outside `*** Begin Patch` and `*** End Patch`. Move it inside, and use one dialect.",
            ));
        } else if self.looks_signed(line) {
            return Err(self.blame(number, "it looks like part of a change, and is in no hunk. Put it under its file's header, or remove it."));
        }
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        let ends_the_wrapping =
            is_fence && self.is_in_a_fence || self.heredoc.as_deref() == Some(line.trim());
        if self.stage == Stage::AfterAHunk
            && !ends_the_wrapping
            && !REMARKS.iter().any(|it| line.starts_with(it))
        {
            return Err(malformed(number, UNSIGNED));
        }
        self.is_in_a_fence ^= is_fence;
        if self.stage != Stage::Outside {
            self.unsigned.get_or_insert(number);
            self.stage = if ends_the_wrapping { Stage::Outside } else { self.stage };
        } else if let Some((_, word)) = line.split_once("<<") {
            self.heredoc =
                Some(word.trim_matches(|it: char| !it.is_alphanumeric() && it != '_').into());
        }
        Ok(())
    }

    /// In a sentence before the patch, `- ` starts an item of a list, and `---` a rule.
    fn looks_signed(&self, line: &str) -> bool {
        let is_prose = self.unsigned.is_none() && self.stage == Stage::Outside;
        let is_list_or_rule = line.starts_with("- ")
            || line.trim_end().bytes().all(|it| it == b'-') && line.len() > 2;
        line.starts_with(['+', '-']) && !(is_prose && is_list_or_rule)
    }

    /// If a hunk goes on after a line without a sign, that line is the cause.
    fn blame(&self, number: usize, fault: &str) -> holdall_sdk::Failure {
        self.unsigned.map_or_else(|| malformed(number, fault), |first| malformed(first, UNSIGNED))
    }
}

/// As `git format-patch`, `git show` and `hg export` write them.
fn starts_a_message(line: &str) -> bool {
    let hash = line
        .strip_prefix("From ")
        .or(line.strip_prefix("commit "))
        .and_then(|it| it.split(' ').next());
    hash.is_some_and(|it| it.len() >= 7 && it.bytes().all(|it| it.is_ascii_hexdigit()))
        || ["-- ", "# HG changeset patch"].contains(&line)
        || line.starts_with("Subject: ")
}
