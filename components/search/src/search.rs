//! The `search` tool.

use std::fmt::Write;

use holdall_sdk::host::finder::Coverage;
use holdall_sdk::host::ranker::{self, Ranking};
use holdall_sdk::host::state;
use holdall_sdk::{Call, Found, Page, Result, find, show};

use crate::SearchRequest;
use crate::snippet::snippet;

const DEFAULT_LIMIT: u64 = 10;
const MAX_BYTES: usize = 60 * 1024;
/// How far past its passage a hit's call reads.
const LINES_AFTER: u64 = 20;
const MAX_REPEATED_BYTES: usize = 2000;
const MAX_NAMED: usize = 3;
const MAX_REASON_BYTES: usize = 160;

pub(crate) fn search(request: &SearchRequest) -> Result<String> {
    let Found { opened: target, note, .. } = find(request.path.as_deref().unwrap_or("."))?;
    // A whole report would leave no room for the hits.
    let query =
        if request.query.len() > MAX_REPEATED_BYTES { "(the same query)" } else { &request.query };
    let call = Call::to("search")
        .text("query", query)
        .text("path", request.path.as_deref())
        .text("glob", request.glob.as_deref())
        .number("head_limit", request.head_limit);
    let limit = request.head_limit.unwrap_or(DEFAULT_LIMIT);
    let mut page = Page::new(call, request.offset, limit, MAX_BYTES, note);
    let (skip, take) = (page.window().skip, page.window().take);
    let (ranking, lacks_phrases) =
        ranker::search(&target.handle, &request.query, request.glob.as_deref(), skip, take)?;
    let unquoted = if lacks_phrases && ranking.total > 0 {
        "[No file has the quoted words in a row, so the quotes are ignored.]\n"
    } else {
        ""
    };
    page.close_with(unquoted.to_owned() + &notes(&target.path, &ranking));

    for (rank, hit) in (skip.saturating_add(1)..=u64::MAX).zip(&ranking.hits) {
        let (path, (line, excerpt)) = (show::join(&target.path, &hit.path), snippet(hit));
        let place =
            hit.place.as_ref().map(|it| format!(" ({})", show::path(it))).unwrap_or_default();
        let lines = hit.line + hit.text.lines().count() as u64 + LINES_AFTER - line;
        let read = Call::to("read")
            .text("file_path", &*path)
            .number("offset", line)
            .number("limit", lines);
        let shown = show::path(&path);
        if !page
            .add(|text| writeln!(text, "{rank}. {shown}:{line}{place}\n   {excerpt}\n   {read}"))
        {
            break;
        }
    }
    let coverage = Coverage {
        skipped: skip.min(ranking.total),
        more: skip.saturating_add(ranking.hits.len() as u64) < ranking.total,
        timed_out: None,
        passed_ignored: false,
        binary: 0,
        unreadable: 0,
        first_unreadable: None,
    };
    let searched = show::count(ranking.files - ranking.unindexed, "file");
    let nothing = match (ranking.files, &request.glob) {
        (0, Some(_)) => "No file matches `glob`. Widen it, or leave it out.".into(),
        _ => format!("Nothing matches in {searched}. Try other words."),
    };
    page.finish(&target.path, &coverage, &nothing)
}

fn notes(folder: &str, ranking: &Ranking) -> String {
    let mut text = String::new();
    if ranking.unreadable > 0 {
        let named = ranking.first_unreadable.iter().take(MAX_NAMED).map(|(path, reason)| {
            let reason = reason.split(". ").next().unwrap_or_default().trim_end_matches('.');
            let reason = &reason[..reason.floor_char_boundary(MAX_REASON_BYTES)];
            format!("{} ({})", show::path(&show::join(folder, path)), show::path(reason))
        });
        let (count, named) = (show::count(ranking.unreadable, "file"), named.collect::<Vec<_>>());
        let others = if ranking.unreadable > named.len() as u64 {
            "; `holdall index` names all"
        } else {
            ""
        };
        let _ = writeln!(text, "[{count} could not be read: {}{others}]", named.join("; "));
    }
    let remedy =
        "Call again to go on, narrow it with `path`, or ask the user to run `holdall index`.";
    let _ = match (ranking.unindexed, ranking.unembedded) {
        _ if ranking.timed_out => writeln!(
            text,
            "[Partial: there was no time to list every file. Narrow it with `path`.]"
        ),
        (left @ 1.., _) => writeln!(
            text,
            "[Partial: {left} of {} files are not indexed yet. {remedy}]",
            ranking.files
        ),
        (0, Some(left @ 1..)) => {
            writeln!(
                text,
                "[Partial: {} can be found only by words so far. {remedy}]",
                show::count(left, "passage")
            )
        }
        (0, _) => Ok(()),
    };
    if ranking.unembedded.is_none() && is_first_time() {
        let why = ranking
            .model_fault
            .as_deref()
            .unwrap_or("To rank by meaning too, ask the user to run `holdall model pull`.");
        let _ = writeln!(text, "[Ranked by words. {why}]");
    }
    text
}

/// In this session. If that cannot be told, it is.
fn is_first_time() -> bool {
    let is_first = !matches!(state::get("told"), Ok(Some(_)));
    if is_first {
        let _ = state::put("told", Some(&[]));
    }
    is_first
}
