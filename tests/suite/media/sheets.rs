//! Workbooks.

use serde_json::json;

use super::{OFFICE, fixture, markdown, open_document, relations, zipped};
use crate::support::{Scratch, assert_has};

pub(super) fn xlsx(first: &str, second: &str) -> Vec<u8> {
    let part = |name: &str, inner: &str| {
        format!(
            r#"<{name} xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="{OFFICE}">{inner}</{name}>"#
        )
    };
    let sheets = r#"<sheets><sheet name="Sales" sheetId="1" r:id="r0"/><sheet name="Far" sheetId="2" state="hidden" r:id="r1"/></sheets>"#;
    let comments = r#"<authors><author>Reviewer</author></authors><commentList><comment ref="B1" authorId="0"><text><t>Check</t></text></comment></commentList>"#;
    zipped(&[
        ("_rels/.rels", &relations(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", &part("workbook", sheets)),
        (
            "xl/_rels/workbook.xml.rels",
            &relations(&[("worksheet", "worksheets/a.xml"), ("worksheet", "worksheets/b.xml")]),
        ),
        (
            "xl/styles.xml",
            &part("styleSheet", r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>"#),
        ),
        ("xl/worksheets/a.xml", &part("worksheet", first)),
        ("xl/worksheets/_rels/a.xml.rels", &relations(&[("comments", "../comments.xml")])),
        ("xl/comments.xml", &part("comments", comments)),
        ("xl/worksheets/b.xml", &part("worksheet", second)),
    ])
}

#[test]
fn cells_keep_their_positions_dates_and_formulas_whatever_the_declared_range() {
    let first = r#"<sheetData><row r="1"><c r="B1" t="inlineStr"><is><t>a|b&#10;c</t></is></c></row>
        <row r="4"><c r="A4" s="1"><v>45351</v></c><c r="C4"><f>1+1</f><v>2</v></c></row></sheetData>
        <mergeCells><mergeCell ref="B1:C1"/></mergeCells>"#;
    let second = r#"<dimension ref="A1:XFD1048576"/><sheetData><row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row></sheetData>"#;
    let scratch = Scratch::new().file("a", xlsx(first, second));
    let far = "<!-- Sheet 2 of 2: Far (hidden) -->\n|  | A | XFD |\n|---|---|---|\n| 1 | 1 | |\n| 1048576 | | 2 |";
    assert_eq!(
        markdown(&scratch, json!("a")),
        format!(
            "<!-- Sheet 1 of 2: Sales -->\n|  | A | B | C |\n|---|---|---|---|\n| 1 | | a\\|b<br>c | |\n| 4 | 2024-02-29 | | 2 (=1+1) |\n\
             Merged cells: B1:C1\n<!-- Beside the cells -->\n- Comment by Reviewer in B1: Check\n{far}"
        )
    );
    for sheet in ["far", "2"] {
        assert_eq!(markdown(&scratch, json!({"file_path": "a", "sheet": sheet})), far);
    }
    assert_has(
        &scratch.fails("not-found", "read", json!({"file_path": "a", "sheet": "x"})),
        r#"["Sales", "Far"]"#,
    );
}

#[test]
fn ods_xls_and_xlsb_read_alike() {
    let rows = r#"<table:table table:name="Stock"><table:table-row/><table:table-row><table:table-cell/>
        <table:table-cell office:date-value="2024-02-29"/><table:table-cell office:value="4"/><table:table-cell table:number-columns-repeated="16000"/></table:table-row>
        <table:table-row><table:table-cell table:number-columns-repeated="2"/><table:table-cell table:formula="of:=[.C2]*2"/></table:table-row>
        <table:table-row table:number-rows-repeated="1000000"><table:table-cell table:number-columns-repeated="16000"/></table:table-row></table:table>"#;
    let scratch = Scratch::new()
        .file("ods", open_document("spreadsheet", rows))
        .file("xls", fixture("stock.xls"));
    for path in ["ods", "xls"] {
        let expected = "<!-- Sheet 1 of 1: Stock -->\n|  | B | C |\n|---|---|---|\n| 2 | 2024-02-29 | 4 |\n| 3 | | (=C2*2) |";
        assert_eq!(markdown(&scratch, json!(path)), expected, "{path}");
    }
    scratch.put("xlsb", fixture("stock.xlsb"));
    assert_has(&markdown(&scratch, json!("xlsb")), "| 1 | Day | Count |\n| 2 | 2024-02-29 | 4 |");
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_workbook_that_unfolds_to_a_huge_one_takes_little_memory() {
    let table = |inner: &str| format!(r#"<table:table table:name="S">{inner}</table:table>"#);
    let cell = format!(
        r#"<table:table-cell table:number-columns-repeated="100"><text:p>{}</text:p></table:table-cell>"#,
        "x".repeat(32_000)
    );
    let rows =
        format!(r#"<table:table-row table:number-rows-repeated="100">{cell}</table:table-row>"#);
    let scratch = Scratch::new()
        .file("a.ods", open_document("spreadsheet", &table(&rows)))
        .file("b.xls", fixture("stock.xls"));
    let mut client = crate::support::Client::ready(&scratch);
    let refusal = client.call("read", json!({"file_path": "a.ods"})).unwrap_err();
    assert!(refusal.starts_with("too-large: ") && refusal.contains("448 MiB"), "{refusal}");
    client.call("read", json!({"file_path": "b.xls"})).unwrap();
    assert!(client.peak_mib() < 512);
}
