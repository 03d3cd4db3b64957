//! Edits that change what they name, and nothing beside it.

use serde_json::{Value, json};

use super::{EDIT, action, display};
use crate::support::{Scratch, assert_has};

/// Gives the result, and the file's new text.
fn saved(name: &str, text: &str, verb: &str, mut fields: Value) -> (String, String) {
    let scratch = Scratch::new().file(name, text);
    for address in ["address", "after"].iter().filter_map(|it| fields[it].as_str()) {
        display(&scratch, name, address);
    }
    fields["commit"] = true.into();
    (scratch.ok(EDIT, action(name, verb, fields)), scratch.text(name))
}

#[test]
fn each_name_in_a_go_group_is_a_segment() {
    for (keyword, rest) in [("const", "= 1"), ("var", "int"), ("type", "int")] {
        let text = format!("package a\n\n{keyword} (\n\tLow {rest}\n\tMid {rest}\n)\n");
        assert_has(&display(&Scratch::new().file("a.go", &text), "a.go", "Mid"), "Mid");
        assert_eq!(
            saved("a.go", &text, "delete", json!({"address": "Low"})).1,
            text.replace(&format!("\tLow {rest}\n"), "")
        );
    }
}

#[test]
fn a_decorator_that_goes_is_named() {
    let request = json!({"address": "rate", "text": "def rate():\n    return 2"});
    assert_has(
        &saved("a.py", "@functools.cache\ndef rate():\n    return 1\n", "replace", request).0,
        "gone:\n-@functools.cache",
    );
}

#[test]
fn a_block_scalar_keeps_its_lines() {
    let (text, request) = (
        "job:\n  run: |\n    make\n  shell: bash\n",
        json!({"address": "job.run", "text": "run: |\n  a: 1\n  b: 2"}),
    );
    assert_eq!(saved("a.yml", text, "replace", request).1, text.replace("make", "a: 1\n    b: 2"));
    let request = json!({"after": "job.run", "text": "note: >\n  one\n  two"});
    assert_eq!(
        saved("a.yml", text, "insert", request).1,
        text.replace("make", "make\n  note: >\n    one\n    two")
    );
    let request = json!({"address": "a", "after": "b"});
    assert_has(
        &saved("a.yml", "a: |+\n  x\n\n\nb: 1\n\nc: 2\n", "move", request).1,
        "a: |+\n  x\n\n\nc: 2\n",
    );
}

#[test]
fn an_ampersand_in_jsx_is_no_error() {
    let scratch = Scratch::new().file("a.tsx", "const a = <h1>Tea</h1>;\n");
    let edit = |old: &str, new: &str| {
        scratch.ok("edit", json!({"file_path": "a.tsx", "old_string": old, "new_string": new}))
    };
    assert!(!edit("<h1>Tea", "<h1 id=\"x?a=1&b=2\">Tea & cake").contains("Warning"));
    assert_has(&edit("= <", "= & <"), "Warning");
}
