//! The `read` tool.

mod lines;
mod page;

use holdall_sdk::host::seen;
use holdall_sdk::{Call, Code, Failure, Found, Result, find, show};
use holdall_text::{Binary, Encoding, TextReader, encoding_named};

use self::lines::Lines;
use self::page::{Pager, SMALL_FILE_BYTES};
use crate::ReadRequest;

pub(crate) fn read(request: &ReadRequest) -> Result<String> {
    let encoding = request.encoding.as_deref().map(known_encoding).transpose()?;
    let limit = request.limit.filter(|&limit| limit > 0);
    let char_offset = request.char_offset.unwrap_or(0);
    if char_offset > 0 && limit.is_some_and(|limit| limit > 1) {
        return Err(Code::InvalidArgument
            .because("`char_offset` continues one line. Set `limit` to 1, or leave it out."));
    }

    let Found { opened: file, name, mut note } = find(&request.file_path)?;
    let size = file.file_size(&name)?;
    let failed = |error| Code::Io.because(format!("cannot read {name} ({error}). Try again."));
    let text = TextReader::new(file.reader(), encoding).map_err(failed)?;
    let text = text.map_err(|Binary(head)| not_text(&name, size, &head))?;

    let call =
        Call::to("read").text("file_path", &*name).text("encoding", request.encoding.as_deref());
    if size > SMALL_FILE_BYTES && request.offset.is_none() && limit.is_none() && char_offset == 0 {
        return Err(Code::TooLarge.because(format!(
            "{name} is {}, and a file over 512 KiB needs `offset` or `limit`. Find the place with grep, or start with {}",
            show::size(size),
            call.number("offset", 1).number("limit", 200)
        )));
    }

    let mut pager = Pager {
        lines: Lines::new(text),
        call,
        size,
        offset: request.offset.unwrap_or(1).max(1),
        limit,
    };
    let page = pager.page(char_offset).map_err(failed)??;
    seen::note(&file.handle, &page.whole_lines, request.encoding.as_deref());

    let format = pager.lines.source.format();
    if format.guessed {
        note += &format!(
            "[Read as {}, which is a guess. Set `encoding` if it looks wrong.]\n",
            format.encoding.name()
        );
    }
    Ok(if note.is_empty() { page.text } else { note + &page.text })
}

fn known_encoding(name: &str) -> Result<&'static Encoding> {
    encoding_named(name).ok_or_else(|| {
        Code::InvalidArgument.because(format!(
            "there is no encoding {name:?}. Use a name such as utf-8, utf-16le, latin1, windows-1251, shift_jis, gbk or euc-kr."
        ))
    })
}

fn not_text(name: &str, size: u64, head: &[u8]) -> Failure {
    let kind = match head {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => "UTF-32 text",
        _ => infer::get(head).map_or("unknown type", |kind| kind.mime_type()),
    };
    Code::Unsupported.because(format!(
        "{name} is a binary file ({kind}, {}), and read shows text. Convert it first, or set `encoding` if it is text after all.",
        show::size(size)
    ))
}
