//! The `edit` tool.

use std::borrow::Cow;
use std::iter;
use std::ops::Range;

use holdall_outline::check_still_opens;
use holdall_sdk::host::changes::Basis;
use holdall_sdk::host::render;
use holdall_sdk::{Code, Failure, Found, Opened, Result, find, show};
use holdall_text::Document;
use holdall_text::lines::count_endings;
use holdall_text::signature::Kind;
use memchr::memmem::{self, Finder};

use crate::EditRequest;
use crate::nearest::{describe_nearest, list_lines};
use holdall_changing::{Plan, carry_out, set_content};
use holdall_changing::{Report, Side};
use holdall_changing::{Source, check_size, encode};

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
    refuse_inner_file(&file.path)?;
    let mut source = Source::load(&file, &name)?;
    let mut report = Report::new(request.dry_run);
    report.note(&note);
    let kind = Kind::of(&file.path, source.content.bytes());
    let edited = match kind {
        Some(Kind::Zip | Kind::Compound | Kind::Pdf) => {
            Some(edit_document(request, &file.path, &name, source.content.bytes(), &mut report)?)
        }
        Some(Kind::Notebook) => edit_notebook(request, &file.path, &name, &source, &mut report)?,
        _ => None,
    };
    let content = match edited {
        Some(content) => content,
        None => {
            edit_text(request, &file.path, &name, source.content.document(&name)?, &mut report)?
        }
    };
    Ok(Plan {
        changes: vec![(set_content(&name, Some(source.version), Some(content)), Basis::Amendment)],
        report,
    })
}

/// A file inside an archive or a message can only be read.
fn refuse_inner_file(path: &str) -> Result<()> {
    let mut holders = path
        .match_indices('/')
        .map(|it| &path[..it.0])
        .filter(|it| it.contains('.') && !show::is_address(it));
    match holders.find(|it| Opened::at(it).is_ok_and(|it| it.size.is_some())) {
        Some(holder) => Err(Code::ReadOnly.because(format!(
            "{path} is inside {holder}, where it can only be read. Unpack it with a command first."
        ))),
        None => Ok(()),
    }
}

/// Changes the Markdown that `read` shows, and has the host make the file read so.
fn edit_document(
    request: &EditRequest,
    path: &str,
    name: &str,
    content: &[u8],
    report: &mut Report,
) -> Result<Vec<u8>> {
    let old = render::markdown_of(name, content)?;
    let (spans, new) = (locate(&old, request, name)?, with_lf(&request.new_string));
    check_size(name, spans.len() as u64 * new.len() as u64)?;
    let (mut wanted, mut position) = (String::new(), 0);
    for span in &spans {
        wanted.extend([&old[position..span.start], &new]);
        position = span.end;
    }
    let edited = render::edit(name, content, &(wanted + &old[position..]), request.track_changes)?;
    check_size(name, edited.content.len() as u64)?;
    note_count(request, spans.len(), report);
    report.file(path, None, Side::Markdown(&old), Side::Markdown(&edited.markdown));
    Ok(edited.content)
}

/// None if the edit is meant for its JSON: it is too damaged to have Markdown, or only the JSON has the text.
fn edit_notebook(
    request: &EditRequest,
    path: &str,
    name: &str,
    source: &Source,
    report: &mut Report,
) -> Result<Option<Vec<u8>>> {
    let is_in_json = || {
        source.content.text().is_some_and(|it| with_lf(it).contains(&*with_lf(&request.old_string)))
    };
    let has_markdown = || render::markdown_of(name, source.content.bytes()).is_ok();
    match edit_document(request, path, name, source.content.bytes(), report) {
        Err(failure) if failure.code == Code::NoMatch && is_in_json() => Ok(None),
        Err(failure)
            if matches!(failure.code, Code::Damaged | Code::Unsupported) && !has_markdown() =>
        {
            Ok(None)
        }
        edited => edited.map(Some),
    }
}

fn edit_text(
    request: &EditRequest,
    path: &str,
    name: &str,
    document: &Document,
    report: &mut Report,
) -> Result<Vec<u8>> {
    if request.track_changes == Some(true) {
        return Err(Code::InvalidArgument.because(format!(
            "{name} is not a docx file, and only those keep revisions. Leave `track_changes` out."
        )));
    }
    let (text, new) = (document.text(), &request.new_string);
    let spans = locate(text, request, name)?;
    let removed: usize = spans.iter().map(Range::len).sum();
    check_size(name, (text.len() - removed) as u64 + spans.len() as u64 * new.len() as u64)?;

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
    let new = encode(rewrite, document, name)?;
    check_still_opens(path, Some(document.bytes()), &new.bytes)?;
    note_count(request, spans.len(), report);
    report.file(path, None, Side::Text(text), Side::Text(&new.text));
    Ok(new.bytes)
}

fn note_count(request: &EditRequest, count: usize, report: &mut Report) {
    if request.replace_all == Some(true) {
        report.note(&format!("Replaced {}.\n", show::count(count as u64, "occurrence")));
    }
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
