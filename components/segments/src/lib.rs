//! The `segments` family.
//!
//! A [`file::File`] is a text with its segments, from the disk or from the edit buffer, which is a
//! [`draft::Draft`]. [`address`] picks segments out of it, and [`shown`] knows which of them the
//! session has seen. All that lasts between calls is in [`kept`].

mod address;
mod display;
mod draft;
mod edit;
mod file;
mod kept;
mod read;
mod references;
mod shown;
mod verify;

use holdall_allocator as _;
use holdall_sdk::{Result, tool};

use self::exports::holdall::tools::segments::{
    Action, EditSegmentsRequest, Guest, ReadSegmentsRequest, View,
};

wit_bindgen::generate!({
    path: "../../wit",
    world: "segments-family",
    with: { "holdall:host/types@1.0.0": holdall_sdk::host::types },
});

holdall_sdk::guest!(Family);

impl Guest for Family {
    fn read_segments(request: ReadSegmentsRequest) -> Result<String> {
        tool(|| read::read_segments(&request))
    }

    fn edit_segments(request: EditSegmentsRequest) -> Result<String> {
        tool(|| edit::edit_segments(&request))
    }
}
