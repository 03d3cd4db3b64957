use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use rustix::fs::XattrFlags;
use serde_json::json;

use crate::support::{Client, Scratch, assert_has};

fn overwritten(old: &[u8], content: &str) -> Vec<u8> {
    let scratch = Scratch::new().file("a", old);
    scratch.run(&["write", "a", content]);
    scratch.bytes("a")
}

#[test]
fn a_new_file_gets_its_folders_and_exactly_its_content() {
    let scratch = Scratch::new();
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
    let scratch = Scratch::new().file("a", b"gr\xFCn\n");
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
    let scratch = Scratch::new().file("a", "v1\n");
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
    let scratch = Scratch::new().file("a", "one\ntwo\n");
    scratch.run(&["read", "a"]);
    scratch.put("a", "one\ntwo\ntheirs\n");
    scratch.run(&["edit", "a", "one", "1"]);
    assert_has(
        &scratch.fails("stale", "write", json!({"file_path": "a", "content": ""})),
        "+theirs",
    );
}

#[test]
fn staleness_goes_by_content_and_by_session() {
    let scratch = Scratch::new().file("a", "v1\n");
    let mut client = Client::ready(&scratch);
    client.call("read", json!({"file_path": "a"})).unwrap();
    File::open(scratch.root.join("a")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    client.call("write", json!({"file_path": "a", "content": "v2\n"})).unwrap();
    // This session has read nothing, and the workspace knows the file as it is.
    scratch.run(&["write", "a", "v3\n"]);
    let stale = client.call("write", json!({"file_path": "a", "content": "v4\n"})).unwrap_err();
    assert!(stale.starts_with("stale: "), "{stale}");
}

#[test]
fn modes_and_links_are_kept() {
    let scratch =
        Scratch::new().file("run", "x").chmod("run", 0o755).file("key", "x").chmod("key", 0o600);
    let scratch = scratch.link("link", "key").link("dangling", "new");
    fs::hard_link(scratch.root.join("run"), scratch.root.join("twin")).unwrap();
    assert_has(&scratch.run(&["write", "run", "y"]), "[run had other hard links");
    scratch.run(&["write", "link", "y"]);
    scratch.run(&["write", "dangling", "y"]);
    assert_eq!((scratch.mode("run"), scratch.mode("key")), (0o755, 0o600));
    assert_eq!(["run", "twin", "key", "new"].map(|path| scratch.text(path)), ["y", "x", "y", "y"]);
    assert!(scratch.root.join("link").is_symlink() && scratch.root.join("dangling").is_symlink());
}

#[test]
fn the_owner_and_extended_attributes_are_kept() {
    let scratch = Scratch::new().file("a", "x");
    let path = scratch.root.join("a");
    // Either needs a right or a file system that may be lacking; what did get set must stay.
    let _ = std::os::unix::fs::chown(&path, Some(1234), Some(5678));
    let _ = rustix::fs::setxattr(&path, "user.note", b"kept", XattrFlags::empty());
    let attributes = || {
        let (metadata, mut note) = (fs::metadata(&path).unwrap(), [0; 4]);
        let _ = rustix::fs::getxattr(&path, "user.note", &mut note);
        (metadata.uid(), metadata.gid(), note)
    };
    let before = attributes();
    scratch.run(&["write", "a", "y"]);
    assert_eq!(attributes(), before);
    scratch.run(&["apply_patch", "*** Begin Patch\n*** Delete File: a\n*** End Patch"]);
    scratch.run(&["undo"]);
    assert_eq!(attributes(), before);
}

#[test]
fn what_is_no_file_is_not_written() {
    let scratch = Scratch::new().file("d/a", "").fifo("pipe");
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
    let scratch = Scratch::new().file("a", "x".repeat(11)).file("b", "xx");
    let small = scratch.configured("max_file_bytes = 10");
    small.fails("too-large", "write", json!({"file_path": "new", "content": "x".repeat(11)}));
    small.fails("too-large", "write", json!({"file_path": "a", "content": ""}));
    let growing =
        json!({"file_path": "b", "old_string": "x", "new_string": "yyyyyy", "replace_all": true});
    small.fails("too-large", "edit", growing);
    File::create(scratch.root.join("huge")).unwrap().set_len((64 << 20) + 1).unwrap();
    let refusal =
        scratch.call("edit", &json!({"file_path": "huge", "old_string": "a", "new_string": ""}));
    assert_has(&refusal.unwrap_err(), "up to 64.0 MiB");
}
