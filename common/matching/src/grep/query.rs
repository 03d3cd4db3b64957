//! What to search for.

use std::ops::Deref;

use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use holdall_base::{Code, Error, Result};
use ignore::types::{Types, TypesBuilder};

use super::cost;
use crate::indexed::Screen;
use crate::needs::Need;
use crate::pattern::Pattern;
use crate::walk::Candidate;

const MAX_PATTERN_BYTES: usize = 64 * 1024;
/// Neither compiling nor one match attempt can be interrupted, so their size is bounded.
const MAX_PROGRAM_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub struct Query {
    pub pattern: String,
    /// Search only files that match this glob, whether ignored or not.
    pub glob: Option<String>,
    /// Search only files of this ripgrep type.
    pub file_type: Option<String>,
    pub ignore_case: bool,
    pub literal: bool,
    pub multiline: bool,
    pub unit: Unit,
    pub before: usize,
    pub after: usize,
    pub max_matches_per_file: u64,
    /// A longer line is returned as this many characters around its first match.
    pub max_line_chars: usize,
}

/// What counts as one item of the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A matching line, or a line of context.
    Line,
    /// A file with a match.
    File,
    /// A file with a match, with all its matching lines counted.
    CountedFile,
}

pub(super) struct Compiled<'a> {
    query: &'a Query,
    pub(super) matcher: RegexMatcher,
    /// Whether a CR before a line's LF is part of its ending.
    pub(super) hides_cr: bool,
    /// The most that the matcher is given at once.
    pub(super) most_bytes: usize,
    files: Option<Pattern>,
    types: Option<Types>,
}

impl<'a> Compiled<'a> {
    pub(super) fn new(query: &'a Query) -> Result<Self> {
        if query.pattern.len() > MAX_PATTERN_BYTES {
            return Err(Code::InvalidArgument.because(format!(
                "the pattern is longer than {MAX_PATTERN_BYTES} bytes. Search for a part of it."
            )));
        }
        let most_bytes = cost::most_bytes(&query.pattern, query.literal)?;
        let names_cr = |error: &grep_regex::Error| matches!(error.kind(), ErrorKind::NotAllowed(it) if it == "\r");
        let (matcher, hides_cr) = match matcher(query, true) {
            Err(error) if names_cr(&error) => (matcher(query, false), false),
            built => (built, true),
        };
        Ok(Self {
            query,
            matcher: matcher.map_err(|error| explain(&error))?,
            hides_cr,
            most_bytes,
            files: query.glob.as_deref().map(Pattern::new).transpose()?,
            types: query.file_type.as_deref().map(types).transpose()?,
        })
    }

    /// Whether the glob and the type let an entry through.
    pub(super) fn admits(&self, entry: &Candidate<'_>) -> bool {
        let is_of_type = |types: &Types| types.matched(entry.name, false).is_whitelist();
        self.files.as_ref().is_none_or(|glob| glob.admits(entry))
            && (entry.is_folder || self.types.as_ref().is_none_or(is_of_type))
    }

    /// A glob that only leaves files out does not ask for them.
    pub(super) fn selects_documents(&self) -> bool {
        self.glob.as_ref().is_some_and(|glob| !glob.starts_with('!'))
    }

    pub(super) fn overrides_ignore(&self, entry: &Candidate<'_>) -> bool {
        self.files.as_ref().is_some_and(|glob| glob.overrides_ignore(entry))
    }

    pub(super) fn screen(&self, added_formats: Option<String>) -> Screen {
        let escaped = self.literal.then(|| regex_syntax::escape(&self.pattern));
        let content = Need::of(escaped.as_ref().unwrap_or(&self.pattern), self.ignore_case);
        let names = self.files.as_ref().map_or(Need::NOTHING, Pattern::name_needs);
        let mut screen = Screen::new(&names, &content);
        screen.added_formats = added_formats;
        screen
    }
}

impl Deref for Compiled<'_> {
    type Target = Query;

    fn deref(&self) -> &Query {
        self.query
    }
}

fn matcher(query: &Query, hides_cr: bool) -> std::result::Result<RegexMatcher, grep_regex::Error> {
    let mut builder = RegexMatcherBuilder::new();
    builder
        .multi_line(true)
        .case_insensitive(query.ignore_case)
        .fixed_strings(query.literal)
        .dot_matches_new_line(query.multiline)
        .size_limit(MAX_PROGRAM_BYTES);
    // A multiline search is given text whose CRLFs are LFs already.
    match (query.multiline, hides_cr) {
        (true, _) => &mut builder,
        (false, true) => builder.crlf(true),
        (false, false) => builder.line_terminator(Some(b'\n')),
    }
    .build(&query.pattern)
}

fn explain(error: &grep_regex::Error) -> Error {
    if let ErrorKind::NotAllowed(_) = error.kind() {
        return Code::InvalidArgument
            .because("the pattern has a line break in it. Set `multiline` to match across lines.");
    }
    // The parser's message quotes the pattern as it was wrapped, and ends with the cause.
    let message = error.to_string();
    let cause = message.rsplit("error: ").next().unwrap_or_default().trim_end_matches('.');
    Code::InvalidArgument.because(format!(
        "the pattern is not a valid regular expression: {cause}. Escape its special characters, or set `fixed_strings` to search for plain text."
    ))
}

fn types(name: &str) -> Result<Types> {
    let mut builder = TypesBuilder::new();
    builder.add_defaults().select(name).build().map_err(|_| {
        let extension = format!("*.{}", name.trim_start_matches(['*', '.']));
        let known = builder.definitions();
        let advice = match known.iter().find(|it| it.globs().contains(&extension)) {
            Some(meant) => format!("Use {:?}", meant.name()),
            None => "Use one of ripgrep's, such as py, js, ts, rust, go, c, cpp, java or md".into(),
        };
        Code::InvalidArgument.because(format!(
            "there is no file type {name:?}. {advice}, or set `glob` to {extension:?}."
        ))
    })
}
