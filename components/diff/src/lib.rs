//! The `diff` family: a session's net change. The host says which versions differ, and this component prints them.

mod binary;
mod patch;

use holdall_sdk::host::history::{self, Difference};
use holdall_sdk::{Call, Code, Result, budget, show, tool};

use self::exports::holdall::tools::diff::{DiffRequest, Guest};
use self::patch::FilePatch;

wit_bindgen::generate!({
    path: "../../wit",
    world: "diff-family",
    with: { "holdall:host/types@1.0.0": holdall_sdk::host::types },
});

/// Kept free for the last line.
const FRAME_BYTES: usize = 300;
const MAX_LINE_BYTES: usize = 2000;

holdall_sdk::guest!(Family);

impl Guest for Family {
    fn diff(request: DiffRequest) -> Result<String> {
        tool(|| diff(&request))
    }
}

fn diff(request: &DiffRequest) -> Result<String> {
    let since = request.since.as_deref().unwrap_or("start");
    let differences = history::differences(since, request.path.as_deref())?;
    // A caller with no budget is a program, which wants a patch that it can apply, and nothing else.
    let is_for_a_program = budget() == u32::MAX as usize;
    if request.stat == Some(true) {
        let (mut added, mut removed, mut lines) = (0, 0, Vec::new());
        for difference in &differences {
            let patch = FilePatch::of(difference)?;
            let counts =
                patch.counts().inspect(|it| (added, removed) = (added + it.0, removed + it.1));
            lines.push(format!("{}\n", stat_line(difference, counts, patch.is_whole())));
        }
        let total = format!(
            "{} changed since {since} (+{added} -{removed})\n",
            show::count(lines.len() as u64, "file")
        );
        page(request, [total].into_iter().chain(lines).map(Ok), is_for_a_program)
    } else if differences.is_empty() && !is_for_a_program {
        Ok(format!("No changes since {since}."))
    } else {
        page(
            request,
            differences.iter().map(|it| Ok(FilePatch::of(it)?.text(is_for_a_program))),
            is_for_a_program,
        )
    }
}

fn stat_line(
    Difference { path, before, after, is_contested }: &Difference,
    counts: Option<(usize, usize)>,
    is_whole: bool,
) -> String {
    let verb = match (before, after) {
        (None, _) => "Created",
        (_, None) => "Deleted",
        _ => "Updated",
    };
    let size = match counts {
        _ if *is_contested || !is_whole => "someone else has changed it too".into(),
        Some((added, removed)) => format!("+{added} -{removed}"),
        None => "binary".into(),
    };
    format!("{verb} {} ({size})", show::path(path))
}

/// The lines of `pieces` from the request's offset on, as far as they fit.
fn page(
    request: &DiffRequest,
    pieces: impl Iterator<Item = Result<String>>,
    is_for_a_program: bool,
) -> Result<String> {
    let next = |offset| {
        Call::to("diff")
            .text("since", request.since.as_deref())
            .text("path", request.path.as_deref())
            .flag("stat", request.stat)
            .number("offset", offset)
    };
    let (offset, room) = (
        request.offset.unwrap_or(0),
        budget().saturating_sub(FRAME_BYTES + next(0).to_string().len()),
    );
    let (mut text, mut count) = (String::new(), 0);
    for piece in pieces {
        for line in piece?.split_inclusive('\n') {
            count += 1;
            if count <= offset {
                continue;
            }
            let kept = if is_for_a_program {
                line
            } else {
                &line[..line.floor_char_boundary(MAX_LINE_BYTES.min(room / 2))]
            };
            if text.len() + kept.len() > room {
                return Ok(format!(
                    "{text}… Lines {}-{} shown. Continue with {}",
                    offset + 1,
                    count - 1,
                    next(count - 1)
                ));
            }
            text.extend([kept, if kept.len() < line.len() { "…\n" } else { "" }]);
        }
    }
    if offset > 0 && offset >= count {
        return Err(Code::InvalidArgument
            .because(format!("the diff has {count} lines. Start again with {}", next(0))));
    }
    text.truncate(text.len() - usize::from(!is_for_a_program && text.ends_with('\n')));
    Ok(text)
}
