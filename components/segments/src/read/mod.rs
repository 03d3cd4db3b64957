//! The `read_segments` tool.

mod search;
mod skeleton;
mod status;
mod touches;
mod trace;

use holdall_sdk::host::seen;
use holdall_sdk::{Code, Found, Result, budget, find, show};

use crate::address::Selection;
use crate::display::{self, Displayed};
use crate::draft::Draft;
use crate::file::{File, Saved, numbers};
use crate::{ReadSegmentsRequest, View, kept};

pub(crate) fn read_segments(request: &ReadSegmentsRequest) -> Result<String> {
    let ReadSegmentsRequest { file_path, view, address, query, offset } = request;
    let view = view.unwrap_or(if query.is_some() { View::Search } else { View::Skeleton });
    let draft: Option<Draft> = kept::load(kept::DRAFT)?;
    if view == View::Status {
        return status::status(draft.as_ref());
    }
    let Found { opened, note, .. } = find(file_path)?;
    let path = &opened.path;
    let draft = draft.filter(|draft| draft.path == *path && !draft.edits.is_empty());
    let saved = draft.is_none().then(|| Saved::load(&opened)).transpose()?;
    let edited = draft.as_ref().map(Draft::document).transpose()?;
    let text = saved
        .as_ref()
        .map(Saved::text)
        .or(edited.as_ref().map(|it| it.text().into()))
        .unwrap_or_default();
    if draft.is_none() && kept::load::<String>(kept::OPENED)?.as_ref() != Some(path) {
        kept::save(kept::OPENED, path)?;
    }
    let file = File::new(path, &text)?;
    let selection = address.as_deref().map(|address| file.select(address, false)).transpose()?;
    let heading = format!(
        "{note}{}: {}, {}{}",
        show::path(path),
        file.language.name,
        show::count(file.lines.count() as u64, "line"),
        if draft.is_some() { ", as in the edit buffer" } else { "" }
    );
    // The skeleton of what has no parts would say nothing new.
    let is_leaf =
        |it: &Selection<'_>| it.siblings[it.run.clone()].iter().all(|it| it.children.is_empty());
    let wants_text =
        request.view.is_none() && query.is_none() && selection.as_ref().is_some_and(is_leaf);
    match if wants_text { View::Segment } else { view } {
        View::Search => search::search(&file, heading, selection.as_ref(), request),
        View::Trace => trace::trace(&file, heading, *offset),
        View::Segment => {
            let selection = selection.ok_or_else(|| {
                let call = file.call("skeleton");
                Code::InvalidArgument
                    .because(format!("`address` is required for this view. Find one with {call}"))
            })?;
            let from = first_line(*offset, &selection.lines())?;
            let note = if draft.is_some() { note + "[As in the edit buffer.]\n" } else { note };
            let Displayed { text, lines } = display::segment(&file, &selection, from, budget())?;
            if let Some(saved) = saved.as_ref().filter(|_| !lines.is_empty()) {
                let lines = [(lines.start as u64 + 1, lines.end as u64)];
                seen::note(&opened.handle, &lines, saved.asked_encoding.as_deref());
            }
            Ok(note + &text)
        }
        _ => skeleton::skeleton(
            &file,
            heading,
            selection.as_ref(),
            view == View::FullSkeleton,
            *offset,
        ),
    }
}

fn first_line(offset: Option<u64>, lines: &std::ops::Range<usize>) -> Result<usize> {
    match offset.and_then(|offset| offset.checked_sub(1)) {
        Some(line) if line >= lines.end as u64 => Err(Code::InvalidArgument.because(format!(
            "offset {} is past this segment, which has lines {}. Leave it out.",
            line + 1,
            numbers(lines)
        ))),
        line => Ok(lines.start.max(line.unwrap_or(0) as usize)),
    }
}
