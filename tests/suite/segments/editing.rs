//! The actions of `edit_segments`. Each call is a new process, so the buffers outlast restarts.

use serde_json::{Value, json};

use super::{EDIT, READ, action, display};
use crate::support::{Scratch, assert_has};

const TEXT: &str = "class A:\n    def one(self):\n        return 1\n\n    def two(self):\n        return 2\n\n\ndef three():\n    return 3\n";

fn opened() -> Scratch {
    let scratch = Scratch::new().file("a.py", TEXT);
    display(&scratch, "a.py", "1-2");
    scratch
}

#[track_caller]
fn edit(scratch: &Scratch, name: &str, more: Value) -> String {
    scratch.ok(EDIT, action("a.py", name, more))
}

#[track_caller]
fn saved(scratch: &Scratch) -> String {
    edit(scratch, "verify", json!({"commit": true}));
    scratch.text("a.py")
}

#[test]
fn a_change_needs_a_display_then_a_verification_and_can_be_undone() {
    let scratch = Scratch::new().file("a.py", TEXT);
    let replace = action(
        "a.py",
        "replace",
        json!({"address": "one", "text": "def one(self):\n    return 10"}),
    );
    scratch.ok(READ, json!({"file_path": "a.py"}));
    scratch.follow(&scratch.fails("unread", EDIT, replace.clone()));
    assert_has(&scratch.ok(EDIT, replace.clone()), "3|        return 10");
    assert_has(&edit(&scratch, "diff", json!({})), "-        return 1\n+        return 10");
    assert_has(&scratch.ok(READ, json!({"file_path": "a.py", "view": "status"})), "A.one");
    scratch.fails("unverified", EDIT, action("a.py", "commit", json!({})));

    let report = edit(&scratch, "verify", json!({}));
    assert_has(&report, "Level 1 (syntax): passed.\nLevel 2 (checker): not run");
    scratch.ok(EDIT, replace);
    scratch.fails("unverified", EDIT, action("a.py", "commit", json!({})));
    scratch.fails("unverified", EDIT, action("a.py", "verify", json!({"level": 2})));
    scratch.follow(&edit(&scratch, "verify", json!({"level": 1})));
    assert_eq!(scratch.text("a.py"), TEXT.replace("return 1", "return 10"));
    scratch.ok("undo", json!({}));
    assert_eq!(scratch.text("a.py"), TEXT);
}

#[test]
fn a_segment_that_someone_changed_must_be_displayed_again() {
    let scratch = opened().file("a.py", TEXT.replace("return 2", "return 20"));
    scratch.fails("unread", EDIT, action("a.py", "delete", json!({"address": "two"})));
    edit(&scratch, "delete", json!({"address": "one"}));
    scratch.put("a.py", TEXT);
    scratch.fails("stale", EDIT, action("a.py", "verify", json!({"commit": true})));
}

#[test]
fn inserts_moves_and_deletes_keep_indentation_and_spacing() {
    let scratch = opened();
    edit(&scratch, "insert", json!({"after": "two", "text": "def four(self):\n    return 4"}));
    edit(&scratch, "move", json!({"address": "one", "after": "three"}));
    edit(&scratch, "delete", json!({"address": "two"}));
    assert_eq!(
        saved(&scratch),
        "class A:\n    def four(self):\n        return 4\n\n\ndef three():\n    return 3\n\n\ndef one(self):\n    return 1\n"
    );
}

#[test]
fn json_members_get_their_commas() {
    let scratch = Scratch::new().file("a.json", "{\n  \"a\": 1,\n  \"b\": 2\n}\n");
    display(&scratch, "a.json", "a");
    scratch
        .ok(EDIT, action("a.json", "move", json!({"address": "a", "after": "b", "commit": true})));
    assert_eq!(scratch.text("a.json"), "{\n  \"b\": 2,\n  \"a\": 1\n}\n");
}

#[test]
fn a_broken_edit_cannot_be_saved_and_older_errors_do_not_block() {
    let scratch = Scratch::new().file("a.py", format!("{TEXT}\n\ndef broken(:\n    pass\n"));
    display(&scratch, "a.py", "A");
    for body in ["    return (1", "    x = 1\n        y = 2", "    if x:\n    return 1"] {
        let text = format!("def one(self):\n{body}");
        let refusal = scratch.fails(
            "unverified",
            EDIT,
            action("a.py", "replace", json!({"address": "one", "text": text, "commit": true})),
        );
        assert_has(&refusal, "Level 1 (syntax): failed");
        edit(&scratch, "undo", json!({}));
        display(&scratch, "a.py", "A");
    }
    let report = edit(
        &scratch,
        "replace",
        json!({"address": "one", "text": "def one(self): ...", "commit": true}),
    );
    assert_has(&report, "passed with no new error");
}

#[test]
fn replacements_undo_in_any_order_and_the_rest_last_first() {
    let scratch = opened();
    edit(&scratch, "replace", json!({"address": "one", "text": "def one(self):\n    return 10"}));
    edit(&scratch, "delete", json!({"address": "two"}));
    edit(&scratch, "insert", json!({"before": "A", "text": "import os"}));
    edit(&scratch, "replace", json!({"address": "three", "text": "def three():\n    return 30"}));
    scratch.fails("invalid-argument", EDIT, action("a.py", "undo", json!({"address": "two"})));
    edit(&scratch, "undo", json!({"address": "one"}));
    edit(&scratch, "undo", json!({"address": "1"}));
    edit(&scratch, "undo", json!({"address": "two"}));
    assert_eq!(saved(&scratch), TEXT.replace("return 3", "return 30"));
}

#[test]
fn one_file_is_edited_at_a_time_and_the_last_read_is_the_clipboard() {
    let scratch = opened()
        .file("b.py", "def five():\n    return 5\n")
        .file("c.py", "def six():\n    return 6\n");
    edit(&scratch, "paste", json!({"source_address": "c.py#six", "address": "three"}));
    display(&scratch, "b.py", "five");
    scratch.fails("busy", EDIT, action("b.py", "delete", json!({"address": "five"})));
    assert_has(&display(&scratch, "a.py", "six"), "edit buffer");
    scratch.put("b.py", "def five():\n    return 55\n");
    edit(&scratch, "paste", json!({"after": "six"}));
    assert!(
        saved(&scratch)
            .ends_with("\n\n\ndef six():\n    return 6\n\n\ndef five():\n    return 55\n")
    );

    edit(&scratch, "delete", json!({"address": "five"}));
    let other = scratch.with(&["--session", "other"]);
    assert!(!display(&other, "a.py", "five").contains("edit buffer"));
    edit(&scratch, "discard", json!({}));
    display(&scratch, "b.py", "five");
    scratch.ok(EDIT, action("b.py", "delete", json!({"address": "five"})));
}

#[test]
fn what_is_commented_out_keeps_its_name() {
    let scratch = opened();
    edit(&scratch, "comment_out", json!({"address": "two", "commit": true}));
    assert!(!scratch.text("a.py").contains("\n    def two"));
    edit(&scratch, "uncomment", json!({"address": "two"}));
    assert_eq!(saved(&scratch), TEXT);
}

#[test]
fn commenting_out_can_be_reversed_even_where_it_hides_what_the_file_is() {
    let broken = "function outer() {\n  function inner(a: b) {\n  }\n}\n";
    for (path, text) in
        [("a.conf", "[Unit]\nAfter=a\n"), ("run", "#!/bin/sh\n\nls\n"), ("a.js", broken)]
    {
        let scratch = Scratch::new().file(path, text);
        display(&scratch, path, "1");
        let address = if path == "run" {
            "1"
        } else if path == "a.js" {
            "inner"
        } else {
            "1.1"
        };
        scratch.ok(EDIT, action(path, "comment_out", json!({"address": address})));
        display(&scratch, path, "1");
        scratch.ok(EDIT, action(path, "uncomment", json!({"address": "1"})));
        assert!(scratch.ok(EDIT, action(path, "diff", json!({}))).ends_with("(+0 -0)"), "{path}");
    }
}

#[test]
fn blank_lines_are_not_said_to_be_commented_out_or_in() {
    let scratch = Scratch::new().file("__init__.py", "\n");
    display(&scratch, "__init__.py", "1");
    for name in ["comment_out", "uncomment"] {
        scratch.fails(
            "invalid-argument",
            EDIT,
            action("__init__.py", name, json!({"address": "1"})),
        );
    }
}

#[test]
fn a_file_that_may_not_change_is_refused_at_the_first_edit() {
    let scratch = opened().configured("protected = ['a.py']");
    scratch.fails("denied", EDIT, action("a.py", "delete", json!({"address": "two"})));
}

#[test]
fn the_plain_tools_warn_of_a_new_syntax_error() {
    let scratch = Scratch::new().file("a.py", TEXT);
    let replace = |old, new| {
        scratch.ok("edit", json!({"file_path": "a.py", "old_string": old, "new_string": new}))
    };
    assert!(!replace("return 1", "return 10").contains("syntax"));
    assert_has(&replace("return 2", "return (2"), "syntax error");
    assert!(!replace("return 3", "return 30").contains("syntax"));
    assert_has(
        &scratch.ok("write", json!({"file_path": "b.json", "content": "{\"a\": }"})),
        "syntax error",
    );
    let patch = "*** Begin Patch\n*** Add File: c.go\n+package main\n+func main() {\n*** End Patch";
    assert_has(&scratch.ok("apply_patch", json!({"patch": patch})), "syntax error");
}
