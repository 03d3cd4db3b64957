//! The `files` family.
//!
//! Each tool has a module. Those that change files load a [`source::Source`], work out a
//! [`plan::Plan`], and leave committing, retrying and reporting to [`plan::carry_out`].

mod edit;
mod list;
mod nearest;
mod patch;
mod read;
mod undo;
mod write;

use holdall_allocator as _;
use holdall_sdk::host::types::Content;
use holdall_sdk::{Result, tool};

use self::exports::holdall::tools::files::{
    ApplyPatchRequest, EditRequest, Guest, ListRequest, ReadRequest, UndoRequest, View,
    WriteRequest,
};

wit_bindgen::generate!({
    path: "../../wit",
    world: "files-family",
    with: { "holdall:host/types@1.0.0": holdall_sdk::host::types },
});

holdall_sdk::guest!(Family);

impl Guest for Family {
    fn read(request: ReadRequest) -> Result<Vec<Content>> {
        tool(|| read::read(&request))
    }

    fn list(request: ListRequest) -> Result<String> {
        tool(|| list::list(&request))
    }

    fn write(request: WriteRequest) -> Result<String> {
        tool(|| write::write(&request))
    }

    fn edit(request: EditRequest) -> Result<String> {
        tool(|| edit::edit(&request))
    }

    fn apply_patch(request: ApplyPatchRequest) -> Result<String> {
        tool(|| patch::apply_patch(&request))
    }

    fn undo(request: UndoRequest) -> Result<String> {
        tool(|| undo::undo(&request))
    }
}
