//! A file as its own text.

use std::io::Read;

use holdall_sdk::host::seen;
use holdall_sdk::host::types::Content;
use holdall_sdk::{Code, Result, show};
use holdall_text::TextReader;

use super::Reading;
use super::page::{Pager, SMALL_FILE_BYTES};
use crate::View;

pub(super) fn page(
    reading: &Reading<'_>,
    text: TextReader<impl Read>,
    mut note: String,
) -> Result<Vec<Content>> {
    let Reading { request, name, size, .. } = *reading;
    reading.refuse_pages("Use `offset` and `limit`.")?;
    reading.refuse("sheet", reading.sheet.is_some(), "Leave it out.")?;
    let call = reading.call().text("encoding", request.encoding.as_deref());
    let call = call.text("view", (reading.view == View::Raw).then_some("raw"));
    let mut pager = Pager::new(text, request, call, Some(size));
    if size > SMALL_FILE_BYTES
        && request.offset.is_none()
        && pager.limit.is_none()
        && pager.char_offset == 0
    {
        return Err(Code::TooLarge.because(format!(
            "{name} is {}, and a file over 512 KiB needs `offset` or `limit`. Find the place with grep, or start with {}",
            show::size(size),
            pager.call.number("offset", 1).number("limit", 200)
        )));
    }
    let page = pager.page().map_err(|error| reading.failed(error))??;
    seen::note(&reading.file.handle, &page.whole_lines, request.encoding.as_deref());

    let format = pager.lines.source.format();
    if format.guessed {
        note += &format!(
            "[Read as {}, which is a guess. Set `encoding` if it looks wrong.]\n",
            format.encoding.name()
        );
    }
    Ok(vec![Content::Text(if note.is_empty() { page.text } else { note + &page.text })])
}
