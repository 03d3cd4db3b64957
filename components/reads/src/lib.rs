//! The `reads` family: what a reader has seen of a document, and what is new since.
//!
//! The host only logs *readings*: a snapshot, and the lines of it that were shown. Here a text is cut
//! into [`blocks`], each reading is folded into a [`record`], and [`identity`] carries the record's
//! entries from one version of the text to the next. A [`view`] is a document as it is now, with its
//! record and whatever it transcludes. The tools and the reader's [`page`] each print a view.

mod blocks;
mod documents;
mod file;
mod fit;
mod identity;
mod page;
mod record;
mod renames;
mod report;
mod targets;
mod view;

use holdall_sdk::host::records::{self, Reader};
use holdall_sdk::{Result, tool};

use self::exports::holdall::tools::reads as wit;
use self::wit::{Answer, ChangesRequest, Guest, ReadsRequest, Shown};

wit_bindgen::generate!({
    path: "../../wit",
    world: "reads-family",
    with: { "holdall:host/types@1.0.0": holdall_sdk::host::types },
});

holdall_sdk::guest!(Family);

impl Guest for Family {
    fn reads(request: ReadsRequest) -> Result<Answer> {
        tool(|| {
            unless_paused(request.reader, |reader| report::reads(reader, request.path.as_deref()))
        })
    }

    fn changes(request: ChangesRequest) -> Result<Answer> {
        tool(|| {
            unless_paused(request.reader, |reader| {
                documents::changes(reader, request.path.as_deref())
            })
        })
    }

    fn page(path: String) -> Result<Shown> {
        tool(|| page::page(&path))
    }
}

fn unless_paused(
    reader: Option<wit::Reader>,
    answer: impl FnOnce(Reader) -> Result<Answer>,
) -> Result<Answer> {
    match reader {
        Some(wit::Reader::Person) if records::is_paused()? => Ok(Answer {
            paused: Some(true),
            message: Some("The person has paused sharing what they have read. Only they can resume it, so do not assume that they have seen anything.".into()),
            ..Answer::EMPTY
        }),
        Some(wit::Reader::Person) => answer(Reader::Person),
        _ => answer(Reader::Agent),
    }
}

impl Answer {
    const EMPTY: Self = Self {
        paused: None,
        message: None,
        documents: None,
        blocks: None,
        marks: None,
        removed: None,
        links: None,
        upstream: None,
        version: None,
        omitted: None,
        narrow: None,
    };
}

/// A hash, short enough to print. Records hold these, so it must never change.
fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..12].into()
}

fn iso(millis: u64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(millis.cast_signed()).unwrap_or_default())
}
