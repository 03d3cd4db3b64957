//! `holdall:host/render`: documents as text, by the `converter` component.

use std::cell::RefCell;
use std::rc::Rc;

use holdall_base::{Code, Error, Result, Stamp};
use holdall_system::File;
use holdall_tree::{Content, FileHandle, FilePart};

use crate::Portable;
use crate::errors::{Answer, absent};
use crate::exports::wasi::filesystem::types::DescriptorBorrow;
use crate::filesystem::Lent;
use crate::holdall::tools::documents::{self, Division, Document};
use crate::host::render::{Edited, Fit, Guest, Media, Parts, Picture, Piece, Takes, View};
use crate::workspace::Call;

const MAX_FILE_BYTES: u64 = 256 << 20;

thread_local! {
    static LAST: RefCell<Option<Opened>> = const { RefCell::new(None) };
}

/// The document that was read last, whose next part or page is likely to be asked for.
struct Opened {
    document: Rc<Document>,
    name: String,
    hash: blake3::Hash,
    /// Set if it tells that the file is unchanged.
    stamp: Option<Stamp>,
}

impl Guest for Portable {
    fn model_takes() -> Takes {
        Takes::empty()
    }

    fn draw(_: DescriptorBorrow<'_>, _: View, _: Fit) -> Answer<Picture> {
        absent("image decoders")
    }

    fn recognise(_: DescriptorBorrow<'_>, _: View) -> Answer<String> {
        absent("image decoders")
    }

    fn attach(_: DescriptorBorrow<'_>) -> Answer<Media> {
        absent("way to send a PDF whole")
    }

    fn added_extensions() -> Vec<String> {
        Vec::new()
    }

    fn parts_of(file: DescriptorBorrow<'_>) -> Answer<Parts> {
        Ok(match with_lent(file.get(), Document::parts)? {
            Division::Whole => Parts::Whole,
            Division::Pages(count) => Parts::Pages(count),
            Division::Slides(count) => Parts::Slides(count),
            Division::Sheets(names) => Parts::Sheets(names),
        })
    }

    fn markdown(file: DescriptorBorrow<'_>, part: u32, offset: u32) -> Answer<Piece> {
        let (mut text, is_unread) = with_lent(file.get(), |it| noted_part(it, part))?;
        text.drain(..text.floor_char_boundary(offset as usize));
        Ok(Piece { text, more: false, is_unread })
    }

    fn markdown_of(name: String, content: Vec<u8>) -> Answer<String> {
        Ok(Document::new(&name, &content).markdown().map_err(about(&name))?)
    }

    fn edit(
        name: String,
        content: Vec<u8>,
        markdown: String,
        track_changes: Option<bool>,
    ) -> Answer<Edited> {
        let edited = Document::new(&name, &content).edited(&markdown, track_changes);
        let (content, markdown) = edited.map_err(about(&name))?;
        Ok(Edited { content, markdown })
    }
}

/// All the Markdown of a document, with the lines that `read` shows.
pub(crate) fn whole(file: &File, name: &str) -> Result<String> {
    let document = Document::new(name, &content(file, name)?);
    let count = match document.parts().map_err(about(name))? {
        Division::Whole => 1,
        Division::Pages(count) | Division::Slides(count) => count,
        Division::Sheets(names) => names.len() as u32,
    };
    (0..count).map(|index| Ok(noted_part(&document, index).map_err(about(name))?.0)).collect()
}

pub(crate) fn unpack(holder: &FileHandle, name: &str, path: &str) -> Result<Vec<u8>> {
    open(holder, name)?.member(path).map_err(about(name))
}

fn noted_part(
    document: &Document,
    index: u32,
) -> std::result::Result<(String, bool), documents::Error> {
    let (text, is_unread) = document.part(index)?;
    let note = if is_unread {
        "[This page may have text that only OCR could read, and the bundle has no OCR.]\n\n"
    } else {
        ""
    };
    Ok((text + note, is_unread))
}

fn with_lent<T>(
    file: &Lent,
    work: impl FnOnce(&Document) -> std::result::Result<T, documents::Error>,
) -> Result<T> {
    let name = Call::current().grants().shown(file.0.path());
    work(&*open(file.file()?, &name)?).map_err(about(&name))
}

fn open(file: &FileHandle, name: &str) -> Result<Rc<Document>> {
    // A file from within an archive has no stamp of its own.
    let stamp = Some(file.opened_as().stamp)
        .filter(|it| file.path().has_root() && it.unsettled_for().is_zero());
    let opened = match LAST.take().filter(|it| it.name == name) {
        Some(last) if stamp.is_some() && last.stamp == stamp => last,
        last => {
            let bytes = content(file.file(), name)?;
            let hash = blake3::hash(&bytes);
            let same = last.filter(|it| it.hash == hash).map(|it| it.document);
            let document = same.unwrap_or_else(|| Document::new(name, &bytes).into());
            Opened { document, name: name.into(), hash, stamp }
        }
    };
    Ok(LAST.with_borrow_mut(|last| Rc::clone(&last.insert(opened).document)))
}

fn content(file: &File, name: &str) -> Result<Vec<u8>> {
    let failed = |error| Error::io(format!("cannot read {name}"), &error);
    match file.size().map_err(failed)? {
        size @ ..=MAX_FILE_BYTES => {
            Ok(FilePart::new(file.clone().into(), 0..size).whole().map_err(failed)?.into())
        }
        _ => Err(Code::TooLarge.because(format!(
            "{name} is over {} MiB, the limit for a document. Split it or shrink it first.",
            MAX_FILE_BYTES >> 20
        ))),
    }
}

fn about(name: &str) -> impl Fn(documents::Error) -> Error {
    move |it| {
        Code::named(&it.code).unwrap_or(Code::Internal).because(format!("{name} {}", it.message))
    }
}
