//! docx.

use serde_json::json;

use super::{edit, part, refused};
use crate::media::office::{docx, paragraph};
use crate::media::{fixture, markdown};
use crate::support::{Scratch, assert_has};

const SPLIT: &str = r#"<w:p><w:r><w:rPr><w:color w:val="FF0000"/></w:rPr><w:t>The fee is 2</w:t></w:r><w:bookmarkStart w:id="1"/><w:r><w:t xml:space="preserve">40 a </w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>year</w:t></w:r><w:r><w:footnoteReference w:id="2"/></w:r></w:p>"#;

fn body(scratch: &Scratch) -> String {
    part(&scratch.bytes("a.docx"), "word/document.xml")
}

fn table() -> String {
    let row =
        |a, b| format!("<w:tr><w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr>", paragraph(a), paragraph(b));
    format!("<w:tbl>{}{}{}</w:tbl>", row("Item", "Count"), row("Bolts", "40"), row("Nuts", ""))
}

#[test]
fn text_changes_across_runs_and_all_else_stays() {
    let scratch = Scratch::new().file("a.docx", docx(SPLIT));
    let result = scratch.run(&["edit", "a.docx", "240 a", "<300> & more a"]);
    assert_has(&result, "-The fee is 240 a **year**[^1]\n+The fee is <300> & more a **year**[^1]");
    assert_has(
        &body(&scratch),
        r#"<w:color w:val="FF0000"/></w:rPr><w:t xml:space="preserve">&lt;300&gt; &amp; more</w:t>"#,
    );
    assert_has(&body(&scratch), r#"<w:bookmarkStart w:id="1"/>"#);
    assert_eq!(part(&scratch.bytes("a.docx"), "word/top.xml"), part(&docx(SPLIT), "word/top.xml"));
    assert_has(&scratch.run(&["undo"]), "+The fee is 240 a");
    assert_eq!(scratch.bytes("a.docx"), docx(SPLIT));
    assert_has(&scratch.run(&["edit", "a.docx", "240", "1", "--dry-run"]), "+The fee is 1 a");
    assert_eq!(scratch.bytes("a.docx"), docx(SPLIT));
}

#[test]
fn marks_become_formatting_and_links() {
    let scratch = Scratch::new().file("a.docx", docx(SPLIT));
    let new = "The *fee* is 2*3 m<sup>2</sup> [a](https://example.com/?a&b) year";
    assert_has(&edit(&scratch, "a.docx", "The fee is 240 a **year**", new), new);
    assert_has(&body(&scratch), r#"<w:i w:val="1"/><w:color w:val="FF0000"/>"#);
    assert_has(&refused(&scratch, "a.docx", "*fee*", "*fee"), "without its pair");
}

#[test]
fn paragraphs_are_added_split_joined_and_deleted() {
    let scratch = Scratch::new()
        .file("a.docx", docx(&[&paragraph("Start."), SPLIT, &paragraph("End.")].concat()));
    assert_has(
        &edit(&scratch, "a.docx", "240 a", "240.\n\n## Terms\n\n- One\n  - Two\n\nOnce a"),
        "is 240.\n## Terms\n- One\n  - Two\nOnce a **year**[^1]\nEnd.",
    );
    assert_has(
        &edit(&scratch, "a.docx", "Start.\n\nThe", "Start. The"),
        "Start. The fee is 240.\n",
    );
    assert_has(
        &body(&scratch),
        r#"<w:color w:val="FF0000"/></w:rPr><w:t xml:space="preserve"> The fee is 2"#,
    );
    assert!(!edit(&scratch, "a.docx", "Once a **year**[^1]\n\n", "").contains("A note."));
    assert!(!part(&scratch.bytes("a.docx"), "word/notes.xml").contains("A note."));
}

#[test]
fn an_item_joins_its_list_and_word_counts_it() {
    let scratch = Scratch::new().file("a.docx", fixture("misread/list-continued.docx"));
    assert_eq!(
        edit(&scratch, "a.docx", "1. Open", "1. Open\n2. Look"),
        "1. Open\n2. Look\n3. Count\nThen:\n4. Close\n5. Lock"
    );
    assert_eq!(
        edit(&scratch, "a.docx", "1. Open\n", ""),
        "1. Look\n2. Count\nThen:\n3. Close\n4. Lock"
    );
    assert_has(&refused(&scratch, "a.docx", "4. Lock", "9. Lock"), "works those out");
}

#[test]
fn cells_and_rows_change() {
    let scratch = Scratch::new().file("a.docx", docx(&table()));
    assert_has(
        &edit(&scratch, "a.docx", "| Nuts |  |", "| Nuts | 5<br>a\\|b |\n| Pins | 7 |"),
        "| Nuts | 5<br>a\\|b |\n| Pins | 7 |",
    );
    assert_has(&edit(&scratch, "a.docx", "| Bolts | 40 |\n", ""), "|---|---|\n| Nuts");
    assert_has(&refused(&scratch, "a.docx", "| 7 |", "| 7 | 8 |"), "columns cannot be added");
}

#[test]
fn notes_and_headers_change_and_comments_do_not() {
    let scratch = Scratch::new().file("a.docx", docx(SPLIT));
    assert_has(&edit(&scratch, "a.docx", "A note.", "A longer note."), "[^1]: A longer note.");
    assert_has(&edit(&scratch, "a.docx", "Header: Draft", "Header: Final"), "- Header: Final");
    assert_has(&refused(&scratch, "a.docx", "Why?", "How?"), "a comment");
    assert_has(&refused(&scratch, "a.docx", "The fee", "The fee[^2]"), "a note's mark");
}

#[test]
fn tracked_changes_are_revisions_with_ids_of_their_own() {
    let scratch =
        Scratch::new().file("a.docx", docx(&[SPLIT, &table(), &paragraph("End.")].concat()));
    for (old, new) in [("240", "300"), ("| Bolts | 40 |\n", ""), ("End.", "End.\n\nMore.")] {
        scratch.ok("edit", json!({"file_path": "a.docx", "old_string": old, "new_string": new, "track_changes": true}));
    }
    assert_has(
        &markdown(&scratch, json!("a.docx")),
        "is 300 a **year**[^1]\n| Item | Count |\n|---|---|\n| Nuts |  |\nEnd.\nMore.",
    );
    let xml = body(&scratch);
    for kept in
        [r#"">2</w:delText>"#, "<w:delText>Bolts</w:delText>", "<w:trPr><w:del ", "<w:rPr><w:ins "]
    {
        assert_has(&xml, kept);
    }
    let ids: Vec<_> = xml.split("\" w:author").map(|it| it.rsplit('"').next().unwrap()).collect();
    assert_eq!(ids.iter().collect::<std::collections::HashSet<_>>().len(), ids.len());
    scratch.put("a.txt", "x");
    scratch.fails(
        "invalid-argument",
        "edit",
        json!({"file_path": "a.txt", "old_string": "x", "new_string": "y", "track_changes": true}),
    );
}

#[test]
fn an_edit_is_matched_against_what_someone_else_has_saved() {
    let scratch = Scratch::new().file("a.docx", docx(SPLIT));
    markdown(&scratch, json!("a.docx"));
    scratch.put("a.docx", docx(&paragraph("Theirs.")));
    scratch.refused("no-match", &["edit", "a.docx", "240", "300"]);
    assert_has(&edit(&scratch, "a.docx", "Theirs", "Ours"), "Ours.");
}

#[test]
fn other_formats_say_that_they_cannot_be_edited() {
    let scratch = Scratch::new().file("a.odt", fixture("misread/superscript.odt"));
    assert_has(&refused(&scratch, "a.odt", "cells", "bugs"), "only docx, xlsx, pptx and notebooks");
}
