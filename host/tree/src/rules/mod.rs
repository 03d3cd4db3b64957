//! Lists of gitignore patterns.
//!
//! Git lets a pattern that is slightly off match nothing, which in a deny rule is a silent hole. So
//! each is [placed](placing) in its root as its writer must have meant it, or else refused.

mod placing;

use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Result};
use holdall_text::folded;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Patterns that are matched against paths relative to one root.
pub(crate) struct Rules {
    matcher: Gitignore,
    /// As they were placed in the root.
    pub(crate) lines: Vec<String>,
    names_places: bool,
}

impl Rules {
    /// `spellings` are the root's absolute paths, the real one first.
    pub(crate) fn new(patterns: &[String], spellings: &[PathBuf]) -> Result<Self> {
        let (mut builder, mut lines, mut names_places) = (builder(), Vec::new(), false);
        for (index, pattern) in patterns.iter().enumerate() {
            let refuse = |cause: &dyn std::fmt::Display| refusal(pattern, cause);
            if index == 0 && pattern.starts_with('!') {
                return Err(refuse(
                    &"it makes an exception, and no rule comes before it. Drop the `!`",
                ));
            }
            let placed = placing::place(pattern, spellings).map_err(|cause| refuse(&cause))?;
            names_places |= placed.names_a_place;
            for line in placed.lines {
                let line = if line.starts_with('#') { format!("\\{line}") } else { line };
                let added = builder.add_line(None, &folded(&line));
                added.map_err(|error| refuse(&format!("{error}. Write it in gitignore syntax")))?;
                lines.push(line);
            }
        }
        Ok(Self { matcher: build(&builder)?, lines, names_places })
    }

    /// From the [`Rules::lines`] of others.
    pub(crate) fn of_lines(lines: Vec<String>) -> Result<Self> {
        let mut builder = builder();
        for line in &lines {
            builder.add_line(None, &folded(line)).map_err(|error| refusal(line, &error))?;
        }
        Ok(Self { matcher: build(&builder)?, lines, names_places: false })
    }

    /// Rules that match the folders which these name on their way, as `.vscode` in `.vscode/tasks.json`.
    pub(crate) fn for_folders_on_the_way(&self) -> Self {
        let starts = self.lines.iter().filter(|line| !line.starts_with('!')).flat_map(|line| {
            line.trim_end_matches('/').match_indices('/').map(|(at, _)| &line[..at])
        });
        let (mut builder, mut lines) = (builder(), Vec::new());
        for start in starts.filter(|it| !it.is_empty() && !it.ends_with("**")) {
            let line = format!("/{}", folded(start).trim_start_matches('/'));
            // A slash within braces gives a start that is no pattern.
            if !lines.contains(&line) && builder.add_line(None, &line).is_ok() {
                lines.push(line);
            }
        }
        Self {
            matcher: builder.build().unwrap_or_else(|_| Gitignore::empty()),
            lines,
            names_places: false,
        }
    }

    pub(crate) fn none() -> Self {
        Self { matcher: Gitignore::empty(), lines: Vec::new(), names_places: false }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.matcher.is_empty()
    }

    /// Whether a rule may be an absolute path, and so mean something else in another folder.
    pub(crate) fn names_places(&self) -> bool {
        self.names_places
    }

    /// Whether the path itself matches. Its parents are the caller's business.
    pub(crate) fn matches(&self, relative: &Path, is_folder: bool) -> bool {
        !self.is_empty()
            && !relative.as_os_str().is_empty()
            && self.matcher.matched(&*folded(&relative.to_string_lossy()), is_folder).is_ignore()
    }

    /// Whether the path or any folder above it matches.
    pub(crate) fn covers(&self, relative: &Path, is_folder: bool) -> bool {
        let mut paths = relative.ancestors().enumerate();
        paths.any(|(up, path)| self.matches(path, is_folder || up > 0))
    }
}

fn builder() -> GitignoreBuilder {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    builder
}

fn build(builder: &GitignoreBuilder) -> Result<Gitignore> {
    builder
        .build()
        .map_err(|error| Code::InvalidArgument.because(format!("{error}. Give fewer rules.")))
}

fn refusal(pattern: &str, cause: &dyn std::fmt::Display) -> Error {
    Code::InvalidArgument.because(format!("the rule {pattern:?} cannot be used: {cause}."))
}
