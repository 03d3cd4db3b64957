//! Paths and gitignore patterns, as the filters of a Seatbelt profile.
//!
//! Seatbelt's regular expressions have only groups, sets, `|`, `*`, `+` and `?`. A pattern is compiled by the library
//! that the file tools use, and the result is written out with only those.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use globset::GlobBuilder;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Repetition};
use unicode_normalization::UnicodeNormalization;

pub(super) const IS_FOLDER: &str = "(vnode-type DIRECTORY)";
/// Any number of folders.
pub(super) const FOLDERS: &str = "([^/]+/)*";

/// A line of a gitignore file.
struct Pattern {
    /// It matches from the start of a whole path, and has no end.
    regex: String,
    is_exception: bool,
    is_for_folders: bool,
}

pub(super) fn literal(path: &Path) -> String {
    format!("(literal {})", quoted(&path.to_string_lossy()))
}

/// The path, and all below it.
pub(super) fn subpath(path: &Path) -> String {
    format!("(subpath {})", quoted(&path.to_string_lossy()))
}

/// What is in a folder and matches `regex` from there on.
pub(super) fn within(folder: &Path, regex: &str) -> String {
    regex_filter(&format!("{}{regex}", start_of(folder)))
}

pub(super) fn all_of(filters: impl IntoIterator<Item = String>) -> String {
    format!("(require-all {})", filters.into_iter().collect::<Vec<_>>().join(" "))
}

pub(super) fn not(filter: &str) -> String {
    format!("(require-not {filter})")
}

/// Filters for the paths that these lines match.
pub(super) fn matching(root: &Path, lines: &[String]) -> io::Result<Vec<String>> {
    let patterns = patterns(root, lines)?;
    let rules = patterns.iter().enumerate().filter(|(_, it)| !it.is_exception);
    let filter = |(index, rule): (usize, &Pattern)| {
        let exceptions =
            patterns[index..].iter().filter(|it| it.is_exception).map(|it| not(&it.filter()));
        all_of([rule.filter()].into_iter().chain(exceptions))
    };
    Ok(rules.map(filter).collect())
}

/// As [`matching`], with all that is below them. No exception holds there, since a filter cannot tell whether it is
/// about the same folder as the rule.
pub(super) fn covered(root: &Path, lines: &[String]) -> io::Result<Vec<String>> {
    let below = patterns(root, lines)?
        .into_iter()
        .filter(|it| !it.is_exception)
        .map(|it| regex_filter(&format!("{}/", it.regex)));
    Ok(matching(root, lines)?.into_iter().chain(below).collect())
}

impl Pattern {
    fn new(root: &Path, line: &str) -> Option<Self> {
        let line = if line.ends_with("\\ ") { line } else { line.trim_end() };
        let rest = line.strip_prefix('!').unwrap_or(line);
        let path = rest.strip_suffix('/').unwrap_or(rest);
        let start = if path.contains('/') { "" } else { "**/" };
        let end = if path.ends_with("/**") { "/*" } else { "" };
        let glob = format!("{start}{}{end}", path.trim_start_matches('/'));
        let glob =
            GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build().ok()?;
        let parsed = ParserBuilder::new()
            .utf8(false)
            .case_insensitive(true)
            .dot_matches_new_line(true)
            .build()
            .parse(glob.regex());
        let mut regex = start_of(root).into_bytes();
        write(&parsed.ok()?, &mut regex)?;
        Some(Self {
            regex: String::from_utf8(regex).ok()?,
            is_exception: rest != line,
            is_for_folders: path != rest,
        })
    }

    fn filter(&self) -> String {
        let whole = regex_filter(&format!("{}$", self.regex));
        if self.is_for_folders { all_of([whole, IS_FOLDER.into()]) } else { whole }
    }
}

/// Each line in every spelling that is likely: a regular expression ignores case only in ASCII.
fn patterns(root: &Path, lines: &[String]) -> io::Result<Vec<Pattern>> {
    let spellings = |line: &String| {
        let cases = if line.is_ascii() {
            vec![line.clone()]
        } else {
            vec![line.clone(), line.to_lowercase(), line.to_uppercase()]
        };
        cases
            .iter()
            .flat_map(|it| [it.nfc().collect(), it.nfd().collect()])
            .collect::<BTreeSet<String>>()
    };
    let compiled = |line: String| {
        Pattern::new(root, &line).ok_or_else(|| {
            io::Error::other(format!("Seatbelt cannot express the rule {line:?}. Ask the user to write it with only ASCII letters, digits, `.` and `_` between `[` and `]`."))
        })
    };
    lines.iter().flat_map(spellings).map(compiled).collect()
}

/// None for what Seatbelt's syntax lacks.
fn write(hir: &Hir, out: &mut Vec<u8>) -> Option<()> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(bytes) => escape(&bytes.0, out),
        HirKind::Class(class) => write_set(class, out)?,
        HirKind::Capture(group) => write(&group.sub, out)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|it| write(it, out))?,
        HirKind::Repetition(Repetition { min, max, sub, .. }) => {
            write_group([&**sub], out)?;
            out.push(match (min, max) {
                (0, Some(1)) => b'?',
                (0, None) => b'*',
                (1, None) => b'+',
                _ => return None,
            });
        }
        HirKind::Alternation(all) => {
            let (empty, others): (Vec<_>, Vec<_>) =
                all.iter().partition(|it| matches!(it.kind(), HirKind::Empty));
            write_group(others, out)?;
            out.extend((!empty.is_empty()).then_some(b'?'));
        }
    }
    Some(())
}

fn write_group<'a>(
    alternatives: impl IntoIterator<Item = &'a Hir>,
    out: &mut Vec<u8>,
) -> Option<()> {
    for (index, alternative) in alternatives.into_iter().enumerate() {
        out.push(if index == 0 { b'(' } else { b'|' });
        write(alternative, out)?;
    }
    out.push(b')');
    Some(())
}

fn write_set(class: &Class, out: &mut Vec<u8>) -> Option<()> {
    let set = match class {
        Class::Bytes(set) => set.clone(),
        Class::Unicode(set) => set.to_byte_class()?,
    };
    let has = |byte: &u8| set.iter().any(|it| (it.start()..=it.end()).contains(byte));
    let is_negated = has(&u8::MAX);
    let mut listed: Vec<u8> = (0..=u8::MAX).filter(|it| has(it) != is_negated).collect();
    // At the end, a hyphen stands for itself.
    listed.sort_by_key(|it| *it == b'-');
    if listed.iter().any(|it| !(b' '..=b'~').contains(it) || b"[\\]^".contains(it)) {
        return None;
    }
    out.extend(match (is_negated, listed.is_empty()) {
        // Whether `.` matches a line break is not documented.
        (true, true) => b"(/|[^/])".into(),
        (true, false) => [b"[^", &listed[..], b"]"].concat(),
        (false, _) => [b"[", &listed[..], b"]"].concat(),
    });
    Some(())
}

fn start_of(folder: &Path) -> String {
    let mut regex = b"^".to_vec();
    escape(folder.join("").as_os_str().as_encoded_bytes(), &mut regex);
    String::from_utf8_lossy(&regex).into()
}

fn escape(text: &[u8], out: &mut Vec<u8>) {
    for byte in text {
        out.extend(b"\\.+*?()|[]{}^$".contains(byte).then_some(b'\\'));
        out.push(*byte);
    }
}

fn regex_filter(regex: &str) -> String {
    format!("(regex {})", quoted(regex))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
