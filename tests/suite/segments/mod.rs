//! `read_segments` and `edit_segments`.

mod checkers;
mod editing;
mod lossless;
mod meant;
mod reading;
mod references;

use serde_json::{Value, json};

use crate::support::Scratch;

const READ: &str = "read_segments";
const EDIT: &str = "edit_segments";

/// A file in each language, with its name.
pub(crate) fn samples() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("samples.txt").split("=== ").filter_map(|sample| sample.split_once('\n'))
}

fn sample(name: &str) -> &'static str {
    samples().find(|it| it.0 == name).unwrap().1
}

fn action(path: &str, action: &str, mut more: Value) -> Value {
    (more["file_path"], more["action"]) = (path.into(), action.into());
    more
}

#[track_caller]
fn display(scratch: &Scratch, path: &str, address: &str) -> String {
    scratch.ok(READ, json!({"file_path": path, "view": "segment", "address": address}))
}
