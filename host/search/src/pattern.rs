//! The glob that both tools take.

use std::ffi::OsStr;
use std::path::Path;

use globset::{GlobBuilder, GlobSet};

use crate::tree::{Code, Result};

const MAX_PATTERN_BYTES: usize = 4096;

/// Paths are relative to the folder searched.
pub(crate) struct Pattern {
    whole: GlobSet,
    is_inverted: bool,
    /// The pattern's parts between slashes. With only one, it matches names at any depth.
    parts: Vec<String>,
    /// Matchers for the leading parts that each stand for exactly one name.
    leading: Vec<GlobSet>,
    is_anchored: bool,
}

impl Pattern {
    pub(crate) fn new(given: &str) -> Result<Self> {
        let invalid =
            |fault: &str| Code::InvalidArgument.because(format!("the glob {given:?} {fault}"));
        if given.len() > MAX_PATTERN_BYTES {
            return Err(Code::InvalidArgument.because(format!(
                "the glob is longer than {MAX_PATTERN_BYTES} bytes. Use a shorter one."
            )));
        }
        let positive = given.strip_prefix('!');
        let text = positive.unwrap_or(given);
        if text.starts_with('/') || text.contains("://") {
            return Err(invalid(
                "is absolute. Put the folder in `path`, and the rest in the glob.",
            ));
        }
        if text.split(['/', '{', ',', '}']).any(|part| part == "..") {
            return Err(invalid("has `..` in it. Put the folder to search in `path`."));
        }
        let is_anchored = text.contains('/');
        let parts = text.split('/').filter(|part| !["", "."].contains(part));
        let mut parts: Vec<String> = parts.map(String::from).collect();
        if text.ends_with('/') {
            parts.push("**".into());
        } else if parts.is_empty() {
            return Err(invalid("names nothing. Use `*` for every file."));
        }
        let whole = compile(&parts.join("/")).map_err(|fault| {
            invalid(&format!(
                "is malformed: {fault}. Put a backslash before a literal `{{` or `[`."
            ))
        })?;
        let single = |part: &String| compile(part).ok().filter(|_| !part.contains("**"));
        let leading =
            if is_anchored { parts.iter().map_while(single).collect() } else { Vec::new() };
        Ok(Self { whole, is_inverted: positive.is_some(), parts, leading, is_anchored })
    }

    pub(crate) fn selects_file(&self, path: &Path, name: &OsStr) -> bool {
        self.matches(path, name) != self.is_inverted
    }

    /// Whether a file that it selects could lie in a folder, whose parents have been admitted.
    pub(crate) fn admits_folder(&self, path: &Path, name: &OsStr) -> bool {
        if self.is_inverted {
            return !self.matches(path, name);
        } else if !self.is_anchored {
            return true;
        }
        let depth = path.iter().count();
        let is_too_deep = self.leading.len() == self.parts.len() && depth >= self.parts.len();
        !is_too_deep && self.leading.get(depth - 1).is_none_or(|part| part.is_match(name))
    }

    /// Whether it asks for an ignored entry in so many words.
    pub(crate) fn overrides_ignore(&self, path: &Path, name: &OsStr) -> bool {
        !self.is_inverted
            && (self.matches(path, name) || self.parts.iter().any(|part| name == &**part))
    }

    fn matches(&self, path: &Path, name: &OsStr) -> bool {
        self.whole.is_match(if self.is_anchored { path } else { Path::new(name) })
    }
}

/// `Glob::compile_matcher` panics on a pattern that is too complex; building a set reports it.
fn compile(text: &str) -> std::result::Result<GlobSet, String> {
    let mut builder = GlobBuilder::new(text);
    let glob = builder.literal_separator(true).empty_alternates(true).build();
    let set = glob.and_then(|glob| GlobSet::new([glob]));
    set.map_err(|error| error.kind().to_string())
}
