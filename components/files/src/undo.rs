//! The `undo` tool.

use holdall_sdk::host::history::{self, ChangedFile, Entry};
use holdall_sdk::{Code, Opened, Result, find};

use crate::UndoRequest;
use holdall_changing::Content;
use holdall_changing::{Report, Side};
use holdall_sdk::host::render;
use holdall_text::signature::is_named_like_a_package;

const MAX_SHOWN_FILES: usize = 50;

pub(crate) fn undo(request: &UndoRequest) -> Result<String> {
    if let Some(point) = &request.to {
        return rewind(request, point);
    }
    // The file may be gone, in which case only the name as given can match.
    let path = request
        .file_path
        .as_ref()
        .map(|path| find(path).map_or_else(|_| path.clone(), |found| found.name));
    let entry = match request.change.filter(|&id| id > 0) {
        Some(id) => named(id, path.as_deref())?,
        None => latest(path.as_deref())?,
    };
    let receipt = history::revert(entry.id)?;
    let outcome = format!("Change {}: undid change {} ({}).", receipt.id, entry.id, entry.tool);
    // Some paths may have needed nothing, so the new change's own entry says what happened.
    Ok(report(
        &history::get(receipt.id).ok().flatten().map_or_else(Vec::new, |it| it.files),
        &outcome,
        &receipt.split_links,
    ))
}

fn rewind(request: &UndoRequest, point: &str) -> Result<String> {
    if request.file_path.is_some() || request.change.is_some_and(|id| id > 0) {
        return Err(Code::InvalidArgument
            .because("`to` takes back every file. Give it without `file_path` and `change`."));
    }
    let Some(receipt) = history::rewind(point)? else {
        return Ok(format!("Nothing was changed: the files are as they were at {point}."));
    };
    let outcome =
        format!("Change {}: rewound to {point}. To take that back, undo this change.", receipt.id);
    Ok(report(
        &history::get(receipt.id).ok().flatten().map_or_else(Vec::new, |it| it.files),
        &outcome,
        &[],
    ))
}

fn report(files: &[ChangedFile], outcome: &str, split_links: &[String]) -> String {
    let mut report = Report::new(None);
    let is_implied = |index: usize| {
        files[index].path.ends_with('/')
            && files.get(index + 1).is_some_and(|it| it.path.starts_with(&files[index].path))
    };
    let files: Vec<_> =
        (0..files.len()).filter(|it| !is_implied(*it)).map(|it| &files[it]).collect();
    let is_alone = files.len() == 1;
    report.leave_out(files.len().saturating_sub(MAX_SHOWN_FILES));
    for file in files.into_iter().take(MAX_SHOWN_FILES) {
        if file.path.ends_with('/') {
            report.folder(&file.path, file.before.is_some(), file.after.is_some());
            continue;
        }
        // The change has landed, so content that cannot be had now only shortens the report.
        let load = |version: &Option<String>| {
            let bytes = history::content(version.as_ref()?).ok().flatten();
            Some(bytes.map_or(Content::Binary(Vec::new()), |bytes| Content::decode(bytes, None)))
        };
        let (old, new) = (load(&file.before), load(&file.after));
        // Converting takes time, so only an edit of one document is shown as that was.
        let markdown = |content: &Option<Content>| {
            render::markdown_of(&file.path, content.as_ref()?.bytes()).ok()
        };
        let documents = (is_alone && is_named_like_a_package(&file.path))
            .then(|| Some([markdown(&old)?, markdown(&new)?]))
            .flatten();
        let [old, new] = match &documents {
            Some(texts) => texts.each_ref().map(|it| Side::Markdown(it)),
            None => [&old, &new].map(|content| match content {
                None => Side::Absent,
                Some(_) if file.is_link => Side::Link,
                Some(content) => content.text().into(),
            }),
        };
        report.file(&file.path, None, old, new);
    }
    report.finish(outcome, split_links)
}

fn named(id: u64, path: Option<&str>) -> Result<Entry> {
    let Some(entry) = history::get(id)? else {
        return Err(Code::NotFound.because(format!(
            "there is no change {id}, or it has expired. Leave `change` out to undo your latest."
        )));
    };
    if entry.reverted {
        return Err(Code::InvalidArgument.because(format!(
            "change {id} has been undone already. To redo it, give the id that its undo returned."
        )));
    }
    if let Some(path) = path {
        let real = Opened::at(path)
            .map_or_else(|_| path.trim_start_matches("./").into(), |file| file.path);
        if !entry.files.iter().any(|file| file.path == real) {
            return Err(Code::InvalidArgument.because(format!(
                "change {id} did not touch {path}. Give either `change` or `file_path`."
            )));
        }
    }
    Ok(entry)
}

/// Passes over undos and what they undid, so that each call goes one further back.
fn latest(path: Option<&str>) -> Result<Entry> {
    let mut before = None;
    while let Some(entry) = history::latest(path, before)? {
        if !entry.reverted && entry.reverts.is_none() {
            return Ok(entry);
        }
        before = Some(entry.id);
    }
    let scope = path.map(|path| format!(" to {path}")).unwrap_or_default();
    Err(Code::NotFound.because(format!(
        "this session has no change{scope} left to undo. For another session's, give its id in `change`."
    )))
}
