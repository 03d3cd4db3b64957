//! Lists of gitignore patterns.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{Code, Result};

/// Patterns that are matched against paths relative to one root.
pub(crate) struct Rules(Gitignore);

impl Rules {
    /// A pattern may also start with `./`, or with one of the root's absolute `spellings`. Git
    /// would let either match nothing, which in a deny rule is a silent hole.
    pub(crate) fn new(patterns: &[String], spellings: &[PathBuf]) -> Result<Self> {
        let invalid = |error| {
            Code::InvalidArgument.because(format!("{error}. Write the rule in gitignore syntax."))
        };
        let mut builder = GitignoreBuilder::new(".");
        // The file system may ignore case, and then `.ENV` opens `.env`.
        builder.case_insensitive(true).map_err(invalid)?;
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            let prefixes = spellings.iter().filter_map(|root| root.to_str());
            let anchored = prefixes
                .chain(["."])
                .filter_map(|prefix| pattern.strip_prefix(prefix))
                .find(|rest| rest.starts_with('/'));
            let line = anchored.unwrap_or(pattern);
            let escape = if line.starts_with('#') { "\\" } else { "" };
            builder.add_line(None, &format!("{escape}{line}")).map_err(invalid)?;
        }
        builder.build().map(Self).map_err(invalid)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the path itself matches. Its parents are the caller's business.
    pub(crate) fn matches(&self, relative: &Path, is_folder: bool) -> bool {
        !relative.as_os_str().is_empty() && self.0.matched(relative, is_folder).is_ignore()
    }

    /// Whether the path or any folder above it matches.
    pub(crate) fn covers(&self, relative: &Path, is_folder: bool) -> bool {
        let mut paths = relative.ancestors().enumerate();
        paths.any(|(up, path)| self.matches(path, is_folder || up > 0))
    }
}
