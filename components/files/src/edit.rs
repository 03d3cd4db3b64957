//! The `edit` tool.

use std::borrow::Cow;
use std::iter;
use std::ops::Range;

use holdall_outline::check_still_opens;
use holdall_sdk::host::changes::Basis;
use holdall_sdk::{Code, Failure, Found, Result, find, show};
use holdall_text::lines::count_endings;
use memchr::memmem::{self, Finder};

use crate::EditRequest;
use crate::nearest::{describe_nearest, list_lines};
use crate::plan::{Plan, carry_out, set_content};
use crate::report::{Report, Side};
use crate::source::{Source, check_size, encode};

/// An ambiguous match is counted no further than this.
const MAX_COUNTED: usize = 1000;

pub(crate) fn edit(request: &EditRequest) -> Result<String> {
    if with_lf(&request.old_string) == with_lf(&request.new_string) {
        return Err(Code::InvalidArgument.because(
            "`old_string` and `new_string` are the same, line endings aside. Put the changed text in `new_string`.",
        ));
    }
    carry_out(|| plan(request))
}

fn plan(request: &EditRequest) -> Result<Plan> {
    let Found { opened: file, name, note } = find(&request.file_path)?;
    let mut source = Source::load(&file, &name)?;
    let document = &*source.content.document(&name)?;
    let (text, new) = (document.text(), &request.new_string);
    let spans = locate(text, request, &name)?;
    let removed: usize = spans.iter().map(Range::len).sum();
    check_size(&name, (text.len() - removed) as u64 + spans.len() as u64 * new.len() as u64)?;

    let is_within_a_line = !new.contains('\n') && !request.old_string.contains('\n');
    let (mut rewrite, mut position) = (document.rewrite(), 0);
    for span in &spans {
        rewrite.keep(position..span.start);
        // The file's own byte order mark stays, and must not be doubled.
        let follows_the_mark = span.start == 0 && document.format().bom > 0;
        let new = new.strip_prefix('\u{FEFF}').filter(|_| follows_the_mark).unwrap_or(new);
        if is_within_a_line {
            rewrite.swap(span.clone(), new);
        } else {
            rewrite.replace(span.clone(), new);
        }
        position = span.end;
    }
    rewrite.keep(position..text.len());
    let new = encode(rewrite, document, &name)?;
    check_still_opens(&file.path, Some(document.bytes()), &new.bytes)?;

    let mut report = Report::new(request.dry_run);
    report.note(&note);
    if request.replace_all == Some(true) {
        report.note(&format!("Replaced {}.\n", show::count(spans.len() as u64, "occurrence")));
    }
    report.file(&file.path, None, Side::Text(text), Side::Text(&new.text));
    let change = set_content(&name, Some(source.version), Some(new.bytes));
    Ok(Plan { changes: vec![(change, Basis::Amendment)], report })
}

/// The spans of `text` to replace.
fn locate(text: &str, request: &EditRequest, name: &str) -> Result<Vec<Range<usize>>> {
    let (haystack, old) = (with_lf(text), with_lf(&request.old_string));
    if old.is_empty() && !text.is_empty() {
        return Err(Code::InvalidArgument.because(
            "`old_string` is empty. To insert, quote the text beside the place; to replace the whole file, use write.",
        ));
    }
    let finder = Finder::new(old.as_bytes());
    let starts: Vec<usize> = if request.replace_all == Some(true) {
        finder.find_iter(haystack.as_bytes()).collect()
    } else {
        let next = |from: usize| Some(from + finder.find(haystack.as_bytes().get(from..)?)?);
        let overlapping: Vec<usize> =
            iter::successors(next(0), |last| next(last + 1)).take(MAX_COUNTED).collect();
        if overlapping.len() > 1 {
            return Err(ambiguous(&haystack, &overlapping, name));
        }
        overlapping
    };
    if starts.is_empty() {
        return Err(no_match(&haystack, &old, &with_lf(&request.new_string), name));
    }

    // Where each dropped CR's LF stands in the haystack.
    let dropped = memmem::find_iter(text.as_bytes(), "\r\n").enumerate();
    let dropped: Vec<usize> = dropped.map(|(earlier, at)| at - earlier).collect();
    let in_text = |at: usize| at + dropped.partition_point(|&lf| lf < at);
    Ok(starts.into_iter().map(|start| in_text(start)..in_text(start + old.len())).collect())
}

fn with_lf(text: &str) -> Cow<'_, str> {
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").into(),
        None => text.into(),
    }
}

fn line_at(text: &str, position: usize) -> usize {
    count_endings(&text.as_bytes()[..position]) + 1
}

fn ambiguous(text: &str, starts: &[usize], name: &str) -> Failure {
    let at_least = if starts.len() == MAX_COUNTED { "at least " } else { "" };
    Code::Ambiguous.because(format!(
        "`old_string` occurs {at_least}{} times in {name}, at {}. Add surrounding text to make it unique, or set `replace_all`.",
        starts.len(),
        list_lines(starts.iter().map(|&start| line_at(text, start)))
    ))
}

fn no_match(text: &str, old: &str, new: &str, name: &str) -> Failure {
    let is_numbered =
        |line: &str| line.split_once('|').is_some_and(|(number, _)| number.parse::<u64>().is_ok());
    let applied = Some(new).filter(|new| new.trim().len() >= 16).and_then(|new| text.find(new));
    let hint = if old.lines().all(is_numbered) {
        " Leave out the `LINE|` prefixes that read adds.".into()
    } else if let Some(at) = applied {
        format!(
            " `new_string` is there, at line {}, so this edit may have been made already.",
            line_at(text, at)
        )
    } else {
        String::new()
    };
    let (lines, wanted): (Vec<&str>, Vec<&str>) = (text.lines().collect(), old.lines().collect());
    Code::NoMatch.because(format!(
        "`old_string` is not in {name}.{hint} {}",
        describe_nearest(&lines, &wanted)
    ))
}
