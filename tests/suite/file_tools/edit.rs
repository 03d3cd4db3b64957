use std::thread;

use serde_json::{Value, json};

use super::new_scratch;
use crate::support::{assert_has, numbered};

fn edit(old: &str, new: &str) -> Value {
    json!({"file_path": "a", "old_string": old, "new_string": new})
}

fn edited(content: impl AsRef<[u8]>, old: &str, new: &str) -> Vec<u8> {
    let scratch = new_scratch().file("a", content);
    scratch.ok("edit", edit(old, new));
    scratch.bytes("a")
}

#[test]
fn the_result_is_a_change_id_and_a_short_diff() {
    let scratch = new_scratch().file("a", numbered(20));
    let diff =
        "Updated a (+1 -1)\n@@ -8,5 +8,5 @@\n line 8\n line 9\n-line 10\n+ten\n line 11\n line 12";
    let dry_run = scratch.run(&["edit", "a", "line 10", "ten", "--dry-run"]);
    assert_eq!(dry_run, format!("Dry run: nothing was changed.\n{diff}"));
    assert_eq!(scratch.text("a"), numbered(20));
    assert_eq!(scratch.run(&["edit", "a", "line 10", "ten"]), format!("Change 1.\n{diff}"));
}

#[test]
fn only_line_endings_are_matched_loosely() {
    assert_eq!(edited("a\r\nb\r\n", "a\nb", "a\nc"), b"a\r\nc\r\n");
    assert_eq!(edited("a\nb\n", "a\r\nb", "a\r\nc"), b"a\nc\n");
    assert_eq!(edited("a\r\nb\nc\r\nd\n", "a\nb\nc", "a\nb\nx"), b"a\r\nb\nx\r\nd\n");
    assert_eq!(edited("a\r\n", "a", "a\nb"), b"a\r\nb\r\n");
    assert_eq!(edited("a\nb", "a", "c"), b"c\nb");
}

#[test]
fn bytes_outside_the_span_stay() {
    assert_eq!(edited(b"n=1\n# gr\xFCn\n", "n=1", "n=2"), b"n=2\n# gr\xFCn\n");
    let damaged = |value: &str| ["é語é語 ".as_bytes(), b"\xFF", value.as_bytes()].concat();
    assert_eq!(edited(damaged("n=1"), "n=1", "n=2"), damaged("n=2"));
}

#[test]
fn matching_is_by_character() {
    // In Shift JIS the second byte of 表 is a backslash.
    let text = encoding_rs::SHIFT_JIS.encode("これは表示のための日本語の文です。\n").0;
    new_scratch().file("a", text).fails("no-match", "edit", edit("\\", "/"));
}

#[test]
fn new_text_is_written_literally_and_may_be_empty() {
    let text = r#"$1 ${0} \n \\ "'& "#;
    assert_eq!(edited("x", "x", text), text.as_bytes());
    assert_eq!(edited("a b", " b", ""), b"a");
    let scratch = new_scratch().file("a", "x");
    scratch.fails("invalid-argument", "edit", json!({"file_path": "a", "old_string": "x"}));
    scratch.fails(
        "invalid-argument",
        "edit",
        json!({"file_path": "a", "old_string": "x", "new_string": null}),
    );
    scratch.fails("invalid-argument", "edit", edit("", "y"));
    scratch.fails("invalid-argument", "edit", edit("x", "x"));
}

#[test]
fn no_match_shows_the_nearest_with_its_whitespace() {
    let scratch = new_scratch().file("a", "all:\n\techo x\n");
    assert_has(&scratch.fails("no-match", "edit", edit("all:\n    echo x", "y")), "file:  →echo·x");
    assert_has(&scratch.fails("no-match", "edit", edit("1|all:", "y")), "prefixes");
}

#[test]
fn several_matches_give_their_lines() {
    let scratch = new_scratch().file("a", "x\naaa\nx\n");
    let ambiguous = scratch.fails("ambiguous", "edit", edit("x", "y"));
    assert_has(&ambiguous, "lines 1, 3");
    assert_has(&ambiguous, "replace_all");
    scratch.fails("ambiguous", "edit", edit("aa", "b"));
    assert_has(&scratch.run(&["edit", "a", "x", "y", "--replace-all"]), "Replaced 2 occurrences");
    assert_eq!(scratch.text("a"), "y\naaa\ny\n");
}

#[test]
fn a_binary_or_missing_file_is_refused() {
    new_scratch().file("a", b"x\0\0\x01").fails("unsupported", "edit", edit("x", "y"));
    new_scratch().fails("not-found", "edit", edit("x", "y"));
}

/// The edit of one line of twenty. Every other one goes through a link.
fn one_of_twenty(number: usize) -> Value {
    let path = if number.is_multiple_of(2) { "a" } else { "link" };
    json!({"file_path": path, "old_string": format!("line {number}\n"), "new_string": format!("done {number}\n")})
}

#[test]
fn twenty_callers_at_once_all_land() {
    let scratch = &new_scratch().file("a", numbered(20)).link("link", "a");
    thread::scope(|scope| {
        for number in 1..=20 {
            scope.spawn(move || scratch.ok("edit", one_of_twenty(number)));
        }
    });
    assert_eq!(scratch.text("a"), numbered(20).replace("line", "done"));
    assert_eq!(scratch.tree().len(), 2);
}

#[test]
fn one_stray_byte_does_not_turn_utf8_into_something_else() {
    assert_eq!(edited(b"caf\xC3\xA9\na\xFFb\n", "caf", "é"), b"\xC3\xA9\xC3\xA9\na\xFFb\n");
}

#[test]
fn a_byte_order_mark_is_not_doubled() {
    assert_eq!(edited("\u{feff}abc\n", "abc", "\u{feff}x"), "\u{feff}x\n".as_bytes());
}

#[test]
fn a_given_encoding_holds_until_the_file_is_converted() {
    let scratch = new_scratch().file("a", b"\xE4\xE0 x\n");
    scratch.run(&["read", "a", "--encoding", "windows-1251"]);
    scratch.ok("edit", edit("x", "я"));
    assert_eq!(scratch.bytes("a"), b"\xE4\xE0 \xFF\n");
    scratch.put("a", "да x\n");
    scratch.ok("edit", edit("x", "я"));
    assert_eq!(scratch.text("a"), "да я\n");
}
