//! `edit` on documents.

mod notebooks;
mod programs;
mod sheets;
mod word;

use std::io::{Cursor, Read};

use serde_json::json;

use super::markdown;
use crate::support::Scratch;

/// Gives how the file then reads.
#[track_caller]
fn edit(scratch: &Scratch, path: &str, old: &str, new: &str) -> String {
    scratch.ok("edit", json!({"file_path": path, "old_string": old, "new_string": new}));
    markdown(scratch, json!(path))
}

/// Gives the reason, once the file is seen to be as it was.
#[track_caller]
fn refused(scratch: &Scratch, path: &str, old: &str, new: &str) -> String {
    let before = scratch.bytes(path);
    let reason = scratch.fails(
        "unsupported",
        "edit",
        json!({"file_path": path, "old_string": old, "new_string": new}),
    );
    assert_eq!(scratch.bytes(path), before);
    reason
}

fn part(package: &[u8], name: &str) -> String {
    let mut text = String::new();
    zip::ZipArchive::new(Cursor::new(package))
        .unwrap()
        .by_name(name)
        .unwrap()
        .read_to_string(&mut text)
        .unwrap();
    text
}
