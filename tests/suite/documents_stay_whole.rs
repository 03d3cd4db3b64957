//! No text tool leaves a document that its own program cannot open.

use serde_json::json;

use crate::stale::notebook;
use crate::support::{Scratch, assert_has};

#[test]
fn a_notebook_stays_a_notebook() {
    let scratch = Scratch::new().file("a.ipynb", notebook("x = 1"));
    let edit = |new| json!({"file_path": "a.ipynb", "old_string": "\"x = 1", "new_string": new});
    assert_has(
        &scratch.follow(&scratch.fails("unsupported", "edit", edit("\"x = \"a\""))),
        "\"nbformat\"",
    );
    for content in ["# As read shows it\n", "{}", "{\"cells\": 1}"] {
        scratch.fails("unsupported", "write", json!({"file_path": "a.ipynb", "content": content}));
        scratch.fails(
            "unsupported",
            "write",
            json!({"file_path": "new.ipynb", "content": content}),
        );
    }
    let hunk = "*** Begin Patch\n*** Update File: a.ipynb\n@@\n-  \"nbformat\": 4,\n*** End Patch";
    scratch.fails("unsupported", "apply_patch", json!({"patch": hunk}));
    scratch.ok("edit", edit(r#""x = \"a\""#));
    assert_eq!(scratch.text("a.ipynb"), notebook("x = \"a\""));
}

#[test]
fn a_broken_notebook_can_be_mended_in_steps() {
    let scratch = Scratch::new().file("a.ipynb", format!("<<<<\n{}>>>>\n", notebook("x")));
    scratch.run(&["edit", "a.ipynb", "<<<<\n", ""]);
    scratch.run(&["edit", "a.ipynb", ">>>>\n", ""]);
    assert_eq!(scratch.text("a.ipynb"), notebook("x"));
}

#[test]
fn text_is_not_put_in_the_place_of_an_office_file() {
    let (packed, compound) = (
        include_bytes!("../fixtures/media/stock.xlsb"),
        include_bytes!("../fixtures/media/stock.xls"),
    );
    let scratch = Scratch::new()
        .file("a.xlsb", packed)
        .file("a.xls", compound)
        .file("a.rtf", "{\\rtf1 old}")
        .file("a.md", "x");
    for path in ["a.xlsb", "a.xls", "a.rtf", "new.docx"] {
        scratch.fails("unsupported", "write", json!({"file_path": path, "content": "# Title\n"}));
    }
    scratch.fails(
        "unsupported",
        "edit",
        json!({"file_path": "a.rtf", "old_string": "old", "new_string": "a } b"}),
    );
    let patch = |body| json!({"patch": format!("*** Begin Patch\n{body}\n*** End Patch")});
    scratch.fails(
        "unsupported",
        "apply_patch",
        patch("*** Delete File: a.xls\n*** Add File: a.xls\n+x"),
    );
    scratch.fails(
        "unsupported",
        "apply_patch",
        patch("*** Delete File: a.xls\n*** Update File: a.md\n*** Move to: a.xls"),
    );
    scratch.ok("apply_patch", patch("*** Update File: a.xlsb\n*** Move to: b.xlsb"));
    scratch.run(&["edit", "a.rtf", "old", "{\\b new}"]);
}
