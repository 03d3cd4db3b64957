//! The glob that both tools take.

use std::ffi::OsStr;
use std::path::Path;

use globset::{Glob, GlobBuilder, GlobSet};
use holdall_base::{Code, Result};

use crate::needs::Need;
use crate::walk::Candidate;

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
        let joined = as_alternatives(text);
        let text = joined.as_deref().unwrap_or(text);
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

    /// What the name of every file that it selects must contain.
    pub(crate) fn name_needs(&self) -> Need<String> {
        // With a slash inside braces or brackets, the last part need not be the name.
        let parts: Option<Vec<_>> = self.parts.iter().map(|part| parse(part).ok()).collect();
        let has_one_name = |last: &Glob| !(self.is_anchored && last.glob().contains('['));
        let last = parts.and_then(|mut parts| parts.pop()).filter(has_one_name);
        last.filter(|_| !self.is_inverted).map_or(Need::NOTHING, |it| Need::of(it.regex(), false))
    }

    /// Whether it selects a file, or one that could lie in a folder whose parents it has admitted.
    pub(crate) fn admits(&self, &Candidate { path, name, is_folder, .. }: &Candidate<'_>) -> bool {
        if self.is_inverted || !is_folder {
            return self.matches(path, name) != self.is_inverted;
        } else if !self.is_anchored {
            return true;
        }
        let depth = path.iter().count();
        let is_too_deep = self.leading.len() == self.parts.len() && depth >= self.parts.len();
        !is_too_deep && self.leading.get(depth - 1).is_none_or(|part| part.is_match(name))
    }

    /// Whether it asks for an ignored entry in so many words.
    pub(crate) fn overrides_ignore(&self, &Candidate { path, name, .. }: &Candidate<'_>) -> bool {
        !self.is_inverted
            && (self.matches(path, name) || self.parts.iter().any(|part| name == &**part))
    }

    fn matches(&self, path: &Path, name: &OsStr) -> bool {
        self.whole.is_match(if self.is_anchored { path } else { Path::new(name) })
    }
}

/// One glob for a list such as `*.py,*.md`. None for a name that only has a comma in it.
fn as_alternatives(text: &str) -> Option<String> {
    let mut depth = 0;
    let is_between = |it: char| {
        depth += i32::from(matches!(it, '{' | '[')) - i32::from(matches!(it, '}' | ']'));
        it == ',' && depth == 0
    };
    let globs: Vec<_> = text.split(is_between).map(str::trim).collect();
    let is_list = globs.len() > 1
        && globs[1..].iter().any(|it| it.contains('*'))
        && !text.contains("\\,")
        && globs.iter().all(|it| it.contains(|it| it != '*'));
    let anchored = |glob: &&str| {
        if text.contains('/') && !glob.contains('/') {
            format!("**/{glob}")
        } else {
            glob.trim_start_matches("./").into()
        }
    };
    is_list.then(|| format!("{{{}}}", globs.iter().map(anchored).collect::<Vec<_>>().join(",")))
}

/// `Glob::compile_matcher` panics on a pattern that is too complex; building a set reports it.
fn compile(text: &str) -> std::result::Result<GlobSet, String> {
    parse(text).and_then(|glob| GlobSet::new([glob])).map_err(|error| error.kind().to_string())
}

fn parse(text: &str) -> std::result::Result<Glob, globset::Error> {
    GlobBuilder::new(text).literal_separator(true).empty_alternates(true).build()
}
