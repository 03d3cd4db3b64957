//! Results that may not fit in one reply.

use std::fmt::Write;
use std::ops::Range;

use holdall_sdk::{Call, Code, Result, budget};

use crate::address::Selection;
use crate::file::{File, numbers};
use crate::shown::Shown;

/// Kept free for the notes at either end, besides the calls in them.
const NOTES_BYTES: usize = 300;

/// A segment's text, and the lines of it that were shown whole.
pub(crate) struct Displayed {
    pub(crate) text: String,
    pub(crate) lines: Range<usize>,
}

/// Shows a selection from line `from` on, in `room` bytes, and records that.
pub(crate) fn segment(
    file: &File<'_>,
    selection: &Selection<'_>,
    from: usize,
    room: usize,
) -> Result<Displayed> {
    let whole = selection.lines();
    let call = file.call("segment").text("address", &*selection.position());
    let room = room.saturating_sub(NOTES_BYTES + 2 * call.to_string().len());
    let mut text = format!("[{}, lines {}]", selection.label(), numbers(&whole));
    let mut end = from;
    while end < whole.end && text.len() + file.lines.get(end).len() + 10 <= room {
        let _ = write!(text, "\n{}|{}", end + 1, file.lines.get(end));
        end += 1;
    }
    let mut next = end;
    if end == from && end < whole.end {
        let line = file.lines.get(end);
        let read = Call::to("read").text("file_path", file.path).number("offset", end as u64 + 1);
        let _ = write!(
            text,
            "\n{}|{}\n… This line is too long for a segment's result. To change it use edit, and to see it {}",
            end + 1,
            &line[..line.floor_char_boundary(room / 4)],
            read.number("limit", 1)
        );
        next += 1;
    }
    if next < whole.end {
        let _ = write!(text, "\n… Continue with {}", call.number("offset", next as u64 + 1));
    }
    Shown::update(file, |shown| shown.add_page(file, whole, from..end))?;
    Ok(Displayed { text, lines: from..end })
}

/// As many rows as fit under a heading, after `offset` of them.
pub(crate) fn rows(
    heading: String,
    rows: &[String],
    offset: Option<u64>,
    call: Call,
) -> Result<String> {
    let skipped = usize::try_from(offset.unwrap_or(0)).unwrap_or(usize::MAX);
    if skipped > 0 && skipped >= rows.len() {
        return Err(Code::InvalidArgument.because(format!(
            "offset {skipped} is past the end: there are {} rows. Start again with {call}",
            rows.len()
        )));
    }
    let (mut text, room) = (heading, budget().saturating_sub(NOTES_BYTES + call.to_string().len()));
    for (index, row) in rows.iter().enumerate().skip(skipped) {
        if index > skipped && text.len() + row.len() > room {
            let call = call.number("offset", index as u64);
            return Ok(format!("{text}\n… {} more rows. Continue with {call}", rows.len() - index));
        }
        text.extend(["\n", row]);
    }
    Ok(text)
}
