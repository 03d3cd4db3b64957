//! History that goes before its time is never a surprise.

use serde_json::json;

use crate::support::{Scratch, assert_has};

const SMALL: &str = "history_max_bytes = 1_000_000";

#[test]
fn the_change_that_drops_others_says_so() {
    let scratch = Scratch::new()
        .file("f", "a")
        .file("g", "a")
        .file("big", "x".repeat(2_000_000))
        .configured(SMALL);
    assert!(!scratch.run(&["edit", "f", "a", "b"]).contains("History"));
    let deleted =
        scratch.run(&["apply_patch", "*** Begin Patch\n*** Delete File: big\n*** End Patch"]);
    assert_has(&deleted, "so change 1 can no longer be undone");
    assert_has(&deleted, "Change 2 is larger than all of history");
    assert_has(&scratch.run(&["edit", "g", "a", "b"]), "so change 2 can no longer be undone");
}

#[test]
fn reads_and_buffers_push_out_no_change() {
    let big = format!("first\n\n{}\n", "x".repeat(3_000_000));
    let scratch =
        Scratch::new().file("f", "a").file("g", "a").file("big.txt", big).configured(SMALL);
    scratch.run(&["edit", "f", "a", "b"]);
    scratch.run(&["edit", "g", "a", "b"]);
    scratch.run(&["read", "big.txt", "--limit", "2"]);
    scratch.ok(
        "edit_segments",
        json!({"file_path": "big.txt", "action": "replace", "address": "1", "text": "new"}),
    );
    scratch.run(&["edit", "g", "b", "c"]);
    scratch.run(&["undo", "--change", "1"]);
    assert_eq!(scratch.text("f"), "a");
}

#[test]
fn a_change_that_cannot_be_undone_says_so() {
    let scratch = Scratch::new().configured("history_max_days = 0");
    assert_has(&scratch.run(&["write", "f", "x"]), "Change 1 cannot be undone");
}
