use std::path::Path;

use serde_json::json;

use super::new_scratch;
use crate::support::{assert_has};

fn overwritten(old: &[u8], content: &str) -> Vec<u8> {
    let scratch = new_scratch().file("a", old);
    scratch.run(&["write", "a", content]);
    scratch.bytes("a")
}

#[test]
fn a_new_file_gets_its_folders_and_exactly_its_content() {
    let scratch = new_scratch();
    assert_eq!(
        scratch.run(&["write", "d/e/a", "k=2\n"]),
        "Change 1.\nCreated d/e/a (+1 -0)\n@@ -0,0 +1,1 @@\n+k=2"
    );
    assert_eq!(scratch.text("d/e/a"), "k=2\n");
    scratch.ok("write", json!({"file_path": "b", "content": "\0\r\n\n"}));
    assert_eq!(scratch.text("b"), "\0\r\n\n");
    scratch.ok("write", json!({"file_path": "c", "content": ""}));
    assert_eq!(scratch.tree().len(), 5);
}

#[test]
fn overwriting_keeps_the_encoding_the_bom_and_the_endings() {
    assert_eq!(overwritten(b"\xEF\xBB\xBFk=1\n", "k=2\n"), b"\xEF\xBB\xBFk=2\n");
    assert_eq!(overwritten(b"\xEF\xBB\xBFk=1\n", "\u{feff}k=2\n"), b"\xEF\xBB\xBFk=2\n");
    assert_eq!(overwritten(b"a\r\nb\r\n", "a\nc\nd\n"), b"a\r\nc\r\nd\r\n");
    assert_eq!(overwritten(b"\xFF\xFEa\0\r\0\n\0", "😀\n"), b"\xFF\xFE\x3D\xD8\x00\xDE\r\0\n\0");
    assert_eq!(overwritten(b"gr\xFCn\n", "schön\n"), b"sch\xF6n\n");
}

#[test]
fn text_that_the_encoding_cannot_hold_is_refused() {
    let scratch = new_scratch().file("a", b"gr\xFCn\n");
    assert_has(
        &scratch.fails("unsupported", "write", json!({"file_path": "a", "content": "語"})),
        "U+8A9E",
    );
    scratch.fails(
        "unsupported",
        "edit",
        json!({"file_path": "a", "old_string": "gr", "new_string": "語"}),
    );
}

#[test]
fn a_file_that_changed_since_it_was_read_is_stale_until_the_change_is_seen() {
    let scratch = new_scratch().file("a", "v1\n");
    scratch.run(&["read", "a"]);
    scratch.put("a", "v2\n");
    let stale = scratch.fails("stale", "write", json!({"file_path": "a", "content": "v3\n"}));
    assert_has(&stale, "-v1\n+v2\n");
    scratch.run(&["write", "a", "v3\n"]);
    scratch.put("a", "v4\n");
    assert_has(
        &scratch.fails("stale", "write", json!({"file_path": "a", "content": ""})),
        "-v3\n+v4\n",
    );
}

#[test]
fn an_edit_does_not_hide_a_change_that_was_never_seen() {
    let scratch = new_scratch().file("a", "one\ntwo\n");
    scratch.run(&["read", "a"]);
    scratch.put("a", "one\ntwo\ntheirs\n");
    scratch.run(&["edit", "a", "one", "1"]);
    assert_has(
        &scratch.fails("stale", "write", json!({"file_path": "a", "content": ""})),
        "+theirs",
    );
}

#[test]
fn modes_and_links_are_kept() {
    let scratch =
        new_scratch().file("run", "x").chmod("run", 0o755).file("key", "x").chmod("key", 0o600);
    let scratch = scratch.link("link", "key").link("dangling", "new");
    scratch.run(&["write", "run", "y"]);
    scratch.run(&["write", "link", "y"]);
    scratch.run(&["write", "dangling", "y"]);
    assert_eq!((scratch.mode("run"), scratch.mode("key")), (0o755, 0o600));
    assert_eq!(["run", "key", "new"].map(|path| scratch.text(path)), ["y"; 3]);
    let tree = scratch.tree();
    assert_eq!(["link", "dangling"].map(|it| &*tree[Path::new(it)].1), [b"key", b"new"]);
}

#[test]
fn what_is_no_file_is_not_written() {
    let scratch = new_scratch().file("d/a", "").fifo("pipe");
    let fails =
        |code, path: &str| scratch.fails(code, "write", json!({"file_path": path, "content": "x"}));
    fails("invalid-argument", "d");
    fails("invalid-argument", "new/");
    fails("unsupported", "pipe");
    fails("not-found", "d/a/b");
    fails("invalid-argument", &format!("new/{}", "n".repeat(300)));
    fails("invalid-argument", &format!("{}x", "n/".repeat(2047)));
    scratch.fails("invalid-argument", "write", json!({"file_path": "d/a"}));
    scratch.run(&["write", "d/a", "still possible"]);
}

#[test]
fn the_size_limit_is_stated_and_can_be_set() {
    let scratch = new_scratch().file("a", "x".repeat(11)).file("b", "xx");
    let small = scratch.configured("max_file_bytes = 10");
    small.fails("too-large", "write", json!({"file_path": "new", "content": "x".repeat(11)}));
    small.fails("too-large", "write", json!({"file_path": "a", "content": ""}));
    let growing =
        json!({"file_path": "b", "old_string": "x", "new_string": "yyyyyy", "replace_all": true});
    small.fails("too-large", "edit", growing);
}
