//! Text documents, slides, notebooks and archives.

use serde_json::json;

use super::{OFFICE, markdown, open_document, relations, zipped};
use crate::support::{Scratch, assert_has};

pub(super) fn docx(body: &str) -> Vec<u8> {
    let part = |name: &str, inner: &str| {
        format!(
            r#"<w:{name} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{OFFICE}" xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">{inner}</w:{name}>"#
        )
    };
    let related = [
        ("hyperlink", "https://example.com/a"),
        ("footnotes", "notes.xml"),
        ("comments", "comments.xml"),
        ("header", "top.xml"),
    ];
    zipped(&[
        ("_rels/.rels", &relations(&[("officeDocument", "word/document.xml")])),
        ("word/document.xml", &part("document", &format!("<w:body>{body}</w:body>"))),
        ("word/_rels/document.xml.rels", &relations(&related)),
        (
            "word/notes.xml",
            &part(
                "footnotes",
                &format!(r#"<w:footnote w:id="2">{}</w:footnote>"#, paragraph("A note.")),
            ),
        ),
        (
            "word/comments.xml",
            &part(
                "comments",
                &format!(
                    r#"<w:comment w:id="0" w:author="Reviewer">{}</w:comment>"#,
                    paragraph("Why?")
                ),
            ),
        ),
        ("word/top.xml", &part("hdr", &paragraph("Draft"))),
    ])
}

pub(super) fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
}

#[test]
fn a_docx_keeps_its_structure_and_drops_what_was_deleted() {
    let body = format!(
        r#"<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr><w:r><w:t>Title</w:t></w:r></w:p>
        <w:p><w:commentRangeStart w:id="0"/><w:r><w:rPr><w:b/></w:rPr><w:t>Bold</w:t></w:r><w:commentRangeEnd w:id="0"/>
        <w:del><w:r><w:delText>gone</w:delText></w:r></w:del><w:r><w:footnoteReference w:id="2"/></w:r>
        <w:hyperlink r:id="r0"><w:r><w:t>link</w:t></w:r></w:hyperlink>
        <m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath></w:p>
        <w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>{}</w:tc></w:tr><w:tr><w:tc>{}</w:tc><w:tc>{}{}</w:tc></w:tr></w:tbl>"#,
        paragraph("Both"),
        paragraph("a|b"),
        paragraph("one"),
        paragraph("two")
    );
    assert_eq!(
        markdown(&Scratch::new().file("a", docx(&body)), json!("a")),
        "# Title\n**Bold**[^1][link](https://example.com/a)$\\frac{1}{2}$\n\
         | Both | ← |\n|---|---|\n| a\\|b | one<br>two |\n[^1]: A note.\n\
         <!-- Comments -->\n- Comment by Reviewer on \"Bold\": Why?\n<!-- Headers and footers -->\n- Header: Draft"
    );
}

#[test]
fn exponents_symbols_and_deleted_rows_do_not_change_the_meaning() {
    let body = format!(
        r#"<w:p><w:r><w:t>10</w:t></w:r><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r>
        <w:r><w:noBreakHyphen/><w:sym w:font="Symbol" w:char="F06D"/><w:t>g</w:t></w:r></w:p>
        <w:tbl><w:tr><w:trPr><w:del w:id="1"/></w:trPr><w:tc>{}</w:tc></w:tr><w:tr><w:tc>{}</w:tc></w:tr></w:tbl>"#,
        paragraph("Old"),
        paragraph("New")
    );
    assert!(
        markdown(&Scratch::new().file("a", docx(&body)), json!("a"))
            .starts_with("10<sup>6</sup>-μg\nNew\n")
    );
}

#[test]
#[ignore = "needs python-pptx"]
fn a_charts_values_stay_with_their_labels() {
    let script = "import datetime, pptx, pptx.chart.data as data
deck = pptx.Presentation(); shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
bars = data.CategoryChartData(); bars.categories = [datetime.date(2024, m, 1) for m in (1, 2, 3)]; bars.add_series('S', (1, None, 3))
dots = data.XyChartData(); dots.add_series('A').add_data_point(1, 2); dots.add_series('B').add_data_point(3, 4)
shapes.add_chart(51, 0, 0, 9, 9, bars); shapes.add_chart(-4169, 0, 0, 9, 9, dots); deck.save('a')";
    let scratch = Scratch::new();
    crate::support::succeeded(scratch.program("python3").args(["-c", script]).output().unwrap());
    let text = markdown(&scratch, json!("a"));
    assert_has(&text, "| 2024-01-01 | 1 |\n| 2024-02-01 |  |\n| 2024-03-01 | 3 |");
    assert_has(&text, "|  | A | B |\n|---|---|---|\n| 1 | 2 |  |\n| 3 |  | 4 |");
}

#[test]
fn a_document_pages_like_text_and_grep_has_the_same_line_numbers() {
    let body: String = (1..=1500).map(|number| paragraph(&format!("Clause {number}."))).collect();
    let scratch =
        Scratch::new().file("d/a.docx", docx(&body)).file("d/b.docx", &docx(&body)[..500]);
    assert_eq!(markdown(&scratch, json!("d/a.docx")).matches("Clause").count(), 1500);
    assert_has(
        &scratch.run(&["read", "d/a.docx", "--offset", "2399", "--limit", "1"]),
        "2399|Clause 1200.",
    );
    assert_eq!(scratch.run(&["grep", "e 1200", "d/a.docx"]), "d/a.docx:2399:Clause 1200.");
    let found = scratch.run(&["grep", "e 1200", "--glob", "*.docx"]);
    assert!(
        found.starts_with("d/a.docx:2399:Clause 1200.\n") && found.contains("damaged"),
        "{found}"
    );
    assert_has(&scratch.run(&["grep", "e 1200"]), "Skipped 2 binary files");
    scratch.fails("damaged", "read", json!({"file_path": "d/b.docx"}));
    scratch.fails("invalid-argument", "read", json!({"file_path": "d/a.docx", "pages": "2"}));
    scratch.fails("unsupported", "read", json!({"file_path": "d/a.docx", "view": "image"}));
}

#[test]
fn slides_are_numbered_and_chosen_with_their_notes() {
    let spaces = format!(
        r#"xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="{OFFICE}""#
    );
    let slide = |name: &str, more: &str, text: &str| {
        format!(
            "<p:{name} {spaces} {more}><p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:{name}>"
        )
    };
    let list: String = (0..3).map(|it| format!(r#"<p:sldId id="25{it}" r:id="r{it}"/>"#)).collect();
    let pptx = zipped(&[
        ("_rels/.rels", &relations(&[("officeDocument", "ppt/presentation.xml")])),
        (
            "ppt/presentation.xml",
            &format!("<p:presentation {spaces}><p:sldIdLst>{list}</p:sldIdLst></p:presentation>"),
        ),
        (
            "ppt/_rels/presentation.xml.rels",
            &relations(&[("slide", "z.xml"), ("slide", "y.xml"), ("slide", "x.xml")]),
        ),
        ("ppt/z.xml", &slide("sld", "", "First")),
        ("ppt/y.xml", &slide("sld", "", "")),
        ("ppt/x.xml", &slide("sld", r#"show="0""#, "Third")),
        ("ppt/_rels/x.xml.rels", &relations(&[("notesSlide", "n.xml")])),
        ("ppt/n.xml", &slide("notes", "", "Smile")),
    ]);
    let frame = |text| {
        format!("<draw:frame><draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame>")
    };
    let pages = format!(
        "<draw:page>{}</draw:page><draw:page/><draw:page>{}<presentation:notes>{}</presentation:notes></draw:page>",
        frame("First"),
        frame("Third"),
        frame("Smile")
    );
    let scratch =
        Scratch::new().file("a.pptx", pptx).file("a.odp", open_document("presentation", &pages));
    for (path, hidden) in [("a.pptx", " (hidden)"), ("a.odp", "")] {
        let rest = format!(
            "<!-- Slide 2 of 3 -->\n<!-- Slide 3 of 3{hidden} -->\nThird\n> Speaker notes: Smile"
        );
        assert_eq!(
            markdown(&scratch, json!(path)),
            format!("<!-- Slide 1 of 3 -->\nFirst\n{rest}")
        );
        assert_eq!(markdown(&scratch, json!({"file_path": path, "pages": "2-"})), rest);
        scratch.fails("invalid-argument", "read", json!({"file_path": path, "pages": "4"}));
    }
}

#[test]
fn odt_rtf_and_epub_are_read() {
    let odt = "<text:h text:outline-level=\"2\">Plan</text:h><text:p>Go<office:annotation><dc:creator>Reviewer</dc:creator><text:p>When?</text:p></office:annotation></text:p>";
    let rtf = r"{\rtf1\ansi{\fonttbl{\f0 A;}}{\header\pard Top\par}\pard Caf\'e9 {\deleted\b never }opens.\par}";
    let epub = zipped(&[
        ("mimetype", "application/epub+zip"),
        (
            "META-INF/container.xml",
            r#"<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>"#,
        ),
        (
            "a.opf",
            r#"<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>"#,
        ),
        (
            "a.xhtml",
            r#"<html xmlns="http://www.w3.org/1999/xhtml"><body><ol><li>One<ul><li>Inner</li></ul></li></ol></body></html>"#,
        ),
    ]);
    let scratch =
        Scratch::new().file("odt", open_document("text", odt)).file("rtf", rtf).file("epub", epub);
    assert_eq!(
        markdown(&scratch, json!("odt")),
        "## Plan\nGo\n<!-- Comments -->\n- Comment by Reviewer: When?"
    );
    assert_eq!(
        markdown(&scratch, json!("rtf")),
        "Café opens.\n<!-- Headers and footers -->\n- Header: Top"
    );
    assert_eq!(markdown(&scratch, json!({"file_path": "rtf", "view": "raw"})), rtf);
    assert_eq!(markdown(&scratch, json!("epub")), "1. One\n   - Inner");
}

#[test]
fn a_notebook_shows_its_cells_and_sums_up_large_outputs() {
    let outputs = json!([{"text": ["4\n"]}, {"data": {"image/png": "A".repeat(1 << 20)}}, {"ename": "KeyError", "evalue": "k", "traceback": ["\u{1b}[31mline 1"]}]);
    let cells = json!([{"cell_type": "markdown", "source": ["# Sums"]}, {"cell_type": "code", "execution_count": 3, "source": "2 + 2", "outputs": outputs}]);
    let notebook = json!({"cells": cells, "metadata": {"language_info": {"name": "python"}}});
    let scratch =
        Scratch::new().file("a.ipynb", notebook.to_string()).file("b.ipynb", "{\"cells\": [");
    assert_eq!(
        markdown(&scratch, json!("a.ipynb")),
        "<!-- Cell 1 of 2: markdown -->\n# Sums\n<!-- Cell 2 of 2: code, run 3 -->\n```python\n2 + 2\n```\nOutput:\n```\n4\n```\n\
         [Output as image/png, 1025 KiB, is left out.]\nError:\n```\nKeyError: k\nline 1\n```"
    );
    assert_has(&scratch.run(&["read", "b.ipynb"]), "This is its source.]\n1|{\"cells\": [");
}

#[test]
fn archives_list_their_entries() {
    let mut tar = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(3);
    tar.append_data(&mut header, "d/a|b.txt", &b"abc"[..]).unwrap();
    let scratch = Scratch::new()
        .file("zip", zipped(&[("d/a|b.txt", "abc")]))
        .file("tar", tar.into_inner().unwrap());
    for path in ["zip", "tar"] {
        assert_has(
            &markdown(&scratch, json!(path)),
            "Entries: 1 -->\n| Name | Bytes |\n|---|---|\n| d/a\\|b.txt | 3 |",
        );
    }
}

#[test]
fn what_unpacks_or_nests_past_the_limits_is_refused() {
    let mut bomb = docx(&paragraph("x"));
    let entry = bomb.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&(600_u32 << 20).to_le_bytes());
    let nested = docx(&format!("{}{}", "<w:sdt>".repeat(5000), "</w:sdt>".repeat(5000)));
    for bytes in [bomb, nested] {
        Scratch::new().file("a", bytes).fails("too-large", "read", json!({"file_path": "a"}));
    }
}
