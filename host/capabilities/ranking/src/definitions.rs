//! The definitions in a source file, and the names that it uses.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use holdall_base::{Code, Result, locked};
use holdall_syntax::{Input, Language, Outline, Parser};
use holdall_text::lines::{count_endings, first_chars};

use crate::effort::Effort;

/// How many files are parsed at once, in all workspaces. The engine needs room for that many more sandboxes.
pub const MAX_PARSES: u32 = 4;
/// Larger source is generated, and larger data has no keys worth listing.
const MAX_CODE_BYTES: usize = 2 << 20;
const MAX_DATA_BYTES: usize = 64 << 10;
const MAX_SIGNATURE_CHARS: usize = 200;
const MAX_NAME_BYTES: usize = 120;
/// These have a name, and do not define it.
const NOT_DEFINING: [&str; 7] =
    ["impl", "extension", "invocation", "callback", "package", "imports", "item"];
/// A function directly in one of these is a method.
const TYPES: [&str; 11] = [
    "class",
    "struct",
    "enum",
    "impl",
    "trait",
    "interface",
    "protocol",
    "extension",
    "object",
    "companion",
    "singleton",
];

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    /// With the comments above it, from the start of a line.
    pub(crate) bytes: Range<usize>,
    /// That of its name, from 1.
    pub(crate) line: u64,
    pub(crate) kind: String,
    /// With the names around it, joined by dots.
    pub(crate) name: String,
    pub(crate) signature: String,
}

/// What is known of a source file.
#[derive(Default)]
pub(crate) struct Source {
    /// In order of their starts.
    pub(crate) definitions: Vec<Definition>,
    pub(crate) uses: BTreeSet<String>,
}

impl Definition {
    /// The names that it defines, without those around them.
    pub(crate) fn own_names(&self) -> impl Iterator<Item = &str> {
        let last =
            self.name.rsplit(['.', ':']).next().filter(|_| !NOT_DEFINING.contains(&&*self.kind));
        last.into_iter().flat_map(|it| it.split(", ")).filter(|it| !it.is_empty())
    }

    /// As a line, with its bytes counted from `start`.
    pub(crate) fn stored(&self, start: usize) -> String {
        let Self { bytes, line, kind, name, signature } = self;
        format!(
            "{}\t{}\t{line}\t{kind}\t{name}\t{signature}\n",
            bytes.start.saturating_sub(start),
            bytes.end.saturating_sub(start)
        )
    }

    pub(crate) fn from_stored(line: &str) -> Option<Self> {
        let [start, end, line, kind, name, signature] =
            line.splitn(6, '\t').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            bytes: start.parse().ok()?..end.parse().ok()?,
            line: line.parse().ok()?,
            kind: kind.into(),
            name: name.into(),
            signature: signature.into(),
        })
    }
}

/// None for a file that has no grammar, or that its grammar gives up on. It is then searched as prose.
pub(crate) fn parse(
    parser: &Parser,
    name: &str,
    text: &str,
    effort: Effort<'_>,
) -> Result<Option<Source>> {
    static TURNS: [Mutex<()>; MAX_PARSES as usize] =
        [const { Mutex::new(()) }; MAX_PARSES as usize];
    let language = Language::detect(name, text.lines().next().unwrap_or_default());
    let Some(language) = language.filter(|it| {
        text.len() <= if it.is_code() { MAX_CODE_BYTES } else { MAX_DATA_BYTES }
            && it.name != "html"
    }) else {
        return Ok(None);
    };
    let _turn = TURNS
        .iter()
        .find_map(|it| it.try_lock().ok())
        .unwrap_or_else(|| locked(&TURNS[text.len() % TURNS.len()]));
    // A parse has a limit of its own. Cut short by the call's, it would leave the file without its definitions.
    let deadline = effort.deadline + std::time::Duration::from_secs(3600);
    match parser.outline_once(&Input { language, text, deadline, is_cancelled: Arc::new(|| false) })
    {
        Ok(outline) => Ok(Some(Source {
            definitions: definitions(&outline, text, language),
            uses: if language.is_code() { uses(text, language) } else { BTreeSet::new() },
        })),
        Err(error) if error.code == Code::Internal => Err(error),
        Err(_) => Ok(None),
    }
}

fn definitions(outline: &Outline, text: &str, language: &Language) -> Vec<Definition> {
    let mut leads: Vec<_> = outline.comments.iter().chain(&outline.attributes).collect();
    leads.sort_by_key(|it| it.start);
    let on_one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (mut all, mut outer, mut line, mut counted) =
        (Vec::new(), Vec::<(&str, String)>::new(), 1, 0);
    for item in &outline.items {
        outer.truncate(item.depth.into());
        let [owner, name] = [&item.owner, &item.name].map(|it| {
            on_one_line(text.get(it.clone()).unwrap_or_default().trim_matches(['"', '\'']))
        });
        let names = outer
            .last()
            .map(|it| &*it.1)
            .into_iter()
            .chain([&*owner, &*name])
            .filter(|it| !it.is_empty());
        let (whole, is_in_a_type) = (
            names.collect::<Vec<_>>().join("."),
            outer.last().is_some_and(|it| TYPES.contains(&it.0)),
        );
        outer.push((&item.kind, whole.clone()));
        if name.is_empty()
            || name.len() > MAX_NAME_BYTES
            || item.name.start < counted
            || !language.is_code() && item.depth > 2
        {
            continue;
        }
        line += count_endings(&text.as_bytes()[counted..item.name.start]) as u64;
        counted = item.name.start;
        let mut start = item.span.start;
        for lead in leads[..leads.partition_point(|it| it.start < item.span.start)].iter().rev() {
            match text
                .get(lead.end..start)
                .filter(|it| it.trim().is_empty() && it.matches('\n').count() < 2)
            {
                Some(_) => start = lead.start,
                None => break,
            }
        }
        let kind = if is_in_a_type && item.kind == "function" { "method" } else { &item.kind };
        let head = first_chars(
            &text[line_start(text, item.name.start)..item.span.end.max(item.name.end)],
            2 * MAX_SIGNATURE_CHARS,
        );
        all.push(Definition {
            bytes: line_start(text, start)..item.span.end,
            line,
            kind: kind.into(),
            name: whole,
            signature: first_chars(&on_one_line(signature(head)), MAX_SIGNATURE_CHARS).into(),
        });
    }
    all
}

/// In a line that is very long, the place itself.
fn line_start(text: &str, at: usize) -> usize {
    let from = text.floor_char_boundary(at.saturating_sub(MAX_SIGNATURE_CHARS));
    text[from..at].rfind('\n').map_or(if from == 0 { 0 } else { at }, |it| from + it + 1)
}

/// Up to the first brace or line's end that is outside brackets.
fn signature(head: &str) -> &str {
    let mut depth = 0;
    let end = head.find(|it| {
        depth += i32::from(matches!(it, '(' | '[')) - i32::from(matches!(it, ')' | ']'));
        depth <= 0 && matches!(it, '{' | '\n')
    });
    head[..end.unwrap_or(head.len())].trim_end().trim_end_matches([':', ';'])
}

/// The words on lines that are not comments, outside double quotes.
fn uses(text: &str, language: &Language) -> BTreeSet<String> {
    let code = text
        .split("\"\"\"")
        .step_by(2)
        .flat_map(str::lines)
        .filter(|it| !it.trim_start().starts_with("* ") && !it.trim_start().starts_with("/*"));
    let code = code.flat_map(|it| {
        it.split(language.comment.0).next().unwrap_or_default().split('"').step_by(2)
    });
    let words = code.flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'));
    words
        .filter(|it| {
            (2..=MAX_NAME_BYTES).contains(&it.len())
                && !it.starts_with(|it: char| it.is_ascii_digit())
        })
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(Into::into)
        .collect()
}
