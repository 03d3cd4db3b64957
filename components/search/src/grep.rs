//! The `grep` tool.

use std::fmt::{self, Write};

use holdall_sdk::host::finder::{self, Coverage, FileMatches, FoundLine, Query, Unit};
use holdall_sdk::{Call, Code, Found, Page, Result, budget, find, show};

use crate::links;
use crate::{GrepRequest, OutputMode};

const DEFAULT_LIMIT: u64 = 250;
const MAX_BYTES: usize = 200 * 1024;
const MAX_MATCHES_PER_FILE: u32 = 1000;
const MAX_LINE_CHARS: usize = 2000;

pub(crate) fn grep(request: &GrepRequest) -> Result<String> {
    let Found { opened: target, name, note } = find(request.path.as_deref().unwrap_or("."))?;
    let (target, glob) = match request.glob.as_ref().and_then(|it| links::named_in(&target, it)) {
        Some((linked, rest)) => (linked, Some(rest)),
        None => (target, request.glob.clone()),
    };
    let query = Query { glob, ..query(request) };
    let limit = request.head_limit.unwrap_or(DEFAULT_LIMIT);
    let mut page = Page::new(call(request), request.offset, limit, MAX_BYTES, note);
    let (files, coverage) = finder::grep(&target.handle, &query, page.window())?;
    if target.size.is_some() && coverage.binary > 0 {
        return Err(Code::Unsupported.because(format!(
            "{name} is a binary file, and grep searches text. read gives its type."
        )));
    }

    let shows_gaps = query.before > 0 || query.after > 0;
    for (index, file) in files.iter().enumerate() {
        let path = show::join(&target.path, &file.path);
        let shown = show::path(&path);
        let fits = match query.unit {
            Unit::File => page.add(|text| writeln!(text, "{shown}")),
            Unit::CountedFile => page.add(|text| writeln!(text, "{shown}:{}", file.count)),
            Unit::Line => file.lines.iter().enumerate().all(|(position, line)| {
                let follows_a_gap = match position.checked_sub(1) {
                    Some(previous) => file.lines[previous].number + 1 < line.number,
                    None => index > 0,
                };
                page.add(|text| {
                    if shows_gaps && follows_a_gap {
                        text.push_str("--\n");
                    }
                    write_line(text, &path, &shown, line)?;
                    if position + 1 == file.lines.len() {
                        write_cap(text, &path, file)
                    } else {
                        Ok(())
                    }
                })
            }),
        };
        if !fits {
            break;
        }
    }
    let skipped = if files.is_empty() { links::skipped_in(&target) } else { String::new() };
    page.finish(&target.path, &coverage, &(no_matches(&coverage) + &skipped))
}

fn query(request: &GrepRequest) -> Query {
    Query {
        pattern: request.pattern.clone(),
        glob: request.glob.clone(),
        file_type: request.type_.clone(),
        ignore_case: request.ignore_case == Some(true),
        literal: request.fixed_strings == Some(true),
        multiline: request.multiline == Some(true),
        unit: match request.output_mode {
            None | Some(OutputMode::Content) => Unit::Line,
            Some(OutputMode::FilesWithMatches) => Unit::File,
            Some(OutputMode::Count) => Unit::CountedFile,
        },
        before: request.before.or(request.context).unwrap_or(0),
        after: request.after.or(request.context).unwrap_or(0),
        max_matches_per_file: MAX_MATCHES_PER_FILE,
        // Even a line of four-byte characters must leave room for its notes.
        max_line_chars: MAX_LINE_CHARS.min(budget() / 8) as u32,
    }
}

fn call(request: &GrepRequest) -> Call {
    let mode = request.output_mode.map(|mode| match mode {
        OutputMode::Content => "content",
        OutputMode::FilesWithMatches => "files_with_matches",
        OutputMode::Count => "count",
    });
    Call::to("grep")
        .text("pattern", &*request.pattern)
        .text("path", request.path.as_deref())
        .text("glob", request.glob.as_deref())
        .text("type", request.type_.as_deref())
        .text("output_mode", mode)
        .flag("ignore_case", request.ignore_case)
        .flag("fixed_strings", request.fixed_strings)
        .flag("multiline", request.multiline)
        .number("context", request.context.map(u64::from))
        .number("before", request.before.map(u64::from))
        .number("after", request.after.map(u64::from))
        .number("head_limit", request.head_limit)
}

fn write_line(text: &mut String, path: &str, shown: &str, line: &FoundLine) -> fmt::Result {
    let mark = if line.matches { ':' } else { '-' };
    writeln!(text, "{shown}{mark}{}{mark}{}", line.number, line.text)?;
    let Some((start, length)) = line.cut else { return Ok(()) };
    let end = start + line.text.chars().count() as u64;
    let (verb, next) = if end < length { ("Continue", end) } else { ("Read it from its start", 0) };
    let call = read_from(path, line.number).number("limit", 1).number("char_offset", next);
    writeln!(
        text,
        "… Line {} has {length} characters, shown from char_offset {start}. {verb} with {call}",
        line.number
    )
}

fn write_cap(text: &mut String, path: &str, file: &FileMatches) -> fmt::Result {
    let Some(next) = file.capped_at else { return Ok(()) };
    writeln!(
        text,
        "… Only the first {MAX_MATCHES_PER_FILE} matches in a file are shown. Narrow the pattern, or continue with {}",
        read_from(path, next)
    )
}

fn read_from(path: &str, line: u64) -> Call {
    Call::to("read").text("file_path", path).number("offset", line)
}

fn no_matches(coverage: &Coverage) -> String {
    let mut text = String::from("No matches.");
    if coverage.passed_ignored {
        text.push_str("\n[Ignored paths were skipped. To include them, name one in `path`, or set `glob` to \"**\".]");
    }
    if coverage.binary > 0 {
        let _ = write!(
            text,
            "\n[Skipped {}. Documents are searched if `path` or `glob` selects them.]",
            show::count(coverage.binary, "binary file")
        );
    }
    text
}
