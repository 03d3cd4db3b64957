//! The `read` tool. It finds out what a file is, and hands it to [`text`], [`document`] or [`picture`].

mod document;
mod lines;
mod page;
mod picture;
mod range;
mod text;

use std::io::BufRead;

use holdall_sdk::host::types::Content;
use holdall_sdk::host::{render, seen};
use holdall_sdk::{Call, Code, Failure, Found, Opened, Result, find, show};
use holdall_text::signature::{Kind, has_extension, is_named_like_an_image};
use holdall_text::{Binary, Encoding, TextReader, encoding_named};

use self::range::PageRange;
use crate::list::list;
use crate::{ListRequest, ReadRequest, View};

/// A result this short costs no more than the note that it is a repeat.
const SHORT_BYTES: usize = 120;

/// One call. Models often fill in every field, so an empty or zero value counts as absent.
struct Reading<'a> {
    request: &'a ReadRequest,
    file: &'a Opened,
    name: &'a str,
    size: u64,
    view: View,
    pages: Option<PageRange>,
    sheet: Option<&'a str>,
    region: Option<&'a str>,
}

pub(crate) fn read(request: &ReadRequest) -> Result<Vec<Content>> {
    let encoding = request.encoding.as_deref().map(known_encoding).transpose()?;
    if request.char_offset.unwrap_or(0) > 0 && request.limit.is_some_and(|limit| limit > 1) {
        return Err(Code::InvalidArgument
            .because("`char_offset` continues one line. Set `limit` to 1, or leave it out."));
    }
    let is_address = show::is_address(&request.file_path);
    let Found { opened: file, name, note } = match find(&request.file_path) {
        // What is not ready has no lines to page through, and asking was no mistake.
        Err(failure) if is_address && failure.code == Code::Busy => {
            return Ok(vec![Content::Text(failure.message)]);
        }
        found => found?,
    };
    if is_address && file.size.is_none() {
        return Ok(vec![Content::Text(list(&ListRequest { path: Some(name), depth: Some(2) })?)]);
    }
    let reading = Reading {
        request,
        file: &file,
        name: &name,
        size: file.file_size(&name)?,
        view: request.view.unwrap_or(View::Auto),
        pages: given(&request.pages).map(PageRange::parse).transpose()?,
        sheet: given(&request.sheet),
        region: given(&request.region),
    };
    let mut contents = reading.contents(encoding)?;
    if let [Content::Text(text)] = &mut contents[..]
        && text.len() > SHORT_BYTES
        && seen::is_repeat(&reading.identity(), text)
        && request.fresh != Some(true)
    {
        *text = format!(
            "[{} is unchanged since you last read this part of it. If you no longer have that, set `fresh`.]",
            show::path(&name)
        );
    }
    if let Some(Content::Text(first)) = contents.first_mut() {
        first.insert_str(0, &note);
    }
    Ok(contents)
}

impl Reading<'_> {
    fn contents(&self, encoding: Option<&'static Encoding>) -> Result<Vec<Content>> {
        let (name, view) = (self.name, self.view);
        let failed = |error| self.failed(error);
        let mut text = TextReader::new(self.file.reader(), None).map_err(failed)?;
        let head = match &mut text {
            Ok(text) => text.fill_buf().map_err(failed)?,
            Err(Binary(head)) => head,
        };
        // A short binary file can pass for text in some encoding, which would alter its signature.
        let raw = (!head.is_ascii()).then(|| self.file.read_up_to(2048)).transpose()?;
        let kind = Kind::of(&self.file.path, raw.as_deref().unwrap_or(head));
        if encoding.is_some() && kind.is_none_or(Kind::has_source) {
            text = TextReader::new(self.file.reader(), encoding).map_err(failed)?;
        }
        match (kind, text) {
            (Some(Kind::Image), _) => self.noted(picture::image(self)),
            (Some(Kind::Pdf), _) if view == View::Image => self.noted(picture::pages(self)),
            (Some(Kind::Pdf), _) if view == View::Raw && picture::may_attach() => {
                self.noted(picture::attach(self))
            }
            (None, Ok(_)) if view == View::Image => self.noted(picture::image(self)),
            (Some(_), _) if view == View::Image => Err(Code::Unsupported.because(format!(
                "{name} cannot be drawn: only images, SVG and PDF can. Read it as text with {}",
                self.call()
            ))),
            (None, Ok(_)) if view == View::Auto && is_named_like_an_image(name) => {
                Err(Code::Damaged.because(format!(
                    "{name} is {}, and not an image. See what it holds with {}",
                    if self.size == 0 { "empty" } else { "text" },
                    self.call().text("view", "raw")
                )))
            }
            (None, Ok(text)) => text::page(self, text, String::new()),
            (Some(_), Ok(text)) if view == View::Raw => text::page(self, text, String::new()),
            (Some(_), Err(_)) if view == View::Raw => Err(Code::Unsupported.because(format!(
                "{name} is binary, so it has no source to show. Read it as Markdown with {}",
                self.call()
            ))),
            // Its source is better than nothing, and may be what needs mending.
            (Some(kind), Ok(text)) if kind.has_source() => match document::page(self) {
                Err(Failure { code: Code::Damaged | Code::Unsupported, message }) => {
                    text::page(self, text, format!("[{message} This is its source.]\n"))
                }
                result => result,
            },
            (Some(_), _) => document::page(self),
            (None, Err(_))
                if has_extension(&self.file.path, &render::added_extensions().join(" ")) =>
            {
                document::page(self)
            }
            (None, Err(Binary(head))) => Err(not_text(name, self.size, &head)),
        }
    }

    /// Records a read that has no lines.
    fn noted(&self, contents: Result<Vec<Content>>) -> Result<Vec<Content>> {
        contents.inspect(|_| seen::note_converted(&self.file.handle, 0, &[]))
    }

    /// The same for requests that ask for the same lines.
    fn identity(&self) -> String {
        let ReadRequest { offset, limit, char_offset, pages, sheet, .. } = self.request;
        format!(
            "{} {:?}",
            self.file.path,
            (offset.unwrap_or(1).max(1), limit, char_offset, pages, sheet)
        )
    }

    fn call(&self) -> Call {
        Call::to("read").text("file_path", self.name)
    }

    fn failed(&self, error: std::io::Error) -> Failure {
        Code::Io.because(format!("cannot read {} ({error}). Try again.", self.name))
    }

    fn refuse(&self, field: &str, is_given: bool, advice: &str) -> Result<()> {
        if is_given {
            Err(Code::InvalidArgument
                .because(format!("`{field}` does not apply to {}. {advice}", self.name)))
        } else {
            Ok(())
        }
    }

    /// Asking for the first page of something that has no pages is harmless.
    fn refuse_pages(&self, advice: &str) -> Result<()> {
        self.refuse("pages", self.pages.is_some_and(|it| it.first > 1), advice)
    }
}

fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|it| !it.trim().is_empty())
}

fn known_encoding(name: &str) -> Result<&'static Encoding> {
    encoding_named(name).ok_or_else(|| {
        Code::InvalidArgument.because(format!(
            "there is no encoding {name:?}. Use a name such as utf-8, utf-16le, latin1, windows-1251, shift_jis, gbk or euc-kr."
        ))
    })
}

fn not_text(name: &str, size: u64, head: &[u8]) -> Failure {
    let size = show::size(size);
    let kind = match head {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => "UTF-32 text",
        _ => infer::get(head).map_or("unknown type", |kind| kind.mime_type()),
    };
    Code::Unsupported.because(format!(
        "{name} is a binary file ({kind}, {size}), and not an image or a document that read knows. Convert it first, or set `encoding` if it is text after all."
    ))
}
