//! xlsx.

use super::{edit, part, refused};
use crate::media::fixture;
use crate::media::sheets::xlsx;
use crate::support::{Scratch, assert_has};

fn sums() -> Scratch {
    let first = r#"<dimension ref="A1:C3"/><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>Code</t></is></c><c r="B1"><v>1</v></c><c r="C1"><f t="shared" ref="C1:C2" si="0">B1*2</f><v>2</v></c></row>
        <row r="2"><c r="A2" t="inlineStr"><is><t>007</t></is></c><c r="B2"><v>5</v></c><c r="C2"><f t="shared" si="0"/><v>10</v></c></row>
        <row r="3"><c r="A3" s="1"><v>45351</v></c><c r="C3"><f>SUM(C1:C2)</f><v>12</v></c></row></sheetData>"#;
    Scratch::new().file(
        "a.xlsx",
        xlsx(
            first,
            r#"<sheetData><row r="1"><c r="A1"><f>Sales!C3+1</f><v>13</v></c></row></sheetData>"#,
        ),
    )
}

fn sheet(scratch: &Scratch) -> String {
    part(&scratch.bytes("a.xlsx"), "xl/worksheets/a.xml")
}

#[test]
fn a_result_that_depends_on_a_change_is_no_longer_shown() {
    let scratch = sums();
    let text = edit(&scratch, "a.xlsx", "| 5 |", "| 6 |");
    assert_has(
        &text,
        "| 1 | 2 (=B1*2) |\n| 2 | 007 | 6 | (=B2*2) |\n| 3 | 2024-02-29 | | (=SUM(C1:C2)) |\n[A formula with no value",
    );
    assert_has(&text, "| 1 | (=Sales!C3+1) |");
    assert_has(
        &part(&scratch.bytes("a.xlsx"), "xl/workbook.xml"),
        r#"<calcPr fullCalcOnLoad="1">"#,
    );
}

#[test]
fn a_formula_changes_without_those_that_shared_it() {
    let scratch = sums();
    assert_has(
        &edit(&scratch, "a.xlsx", "2 (=B1*2)", "=B1*3"),
        "| (=B1*3) |\n| 2 | 007 | 5 | 10 (=B2*2) |",
    );
    assert_has(&refused(&scratch, "a.xlsx", "10 (=", "11 (="), "gets its value from its formula");
    assert_has(&refused(&scratch, "a.xlsx", "(=B1*3)", "(=SUM(B1)"), "not in pairs");
}

#[test]
fn a_cell_keeps_its_type_and_text_stays_text() {
    let scratch = sums();
    edit(&scratch, "a.xlsx", "007", "42");
    edit(&scratch, "a.xlsx", "Code", "=A2 *x*");
    assert_has(&edit(&scratch, "a.xlsx", "2024-02-29", "2025-01-01"), "| 1 | =A2 *x* |");
    assert_has(&sheet(&scratch), r#"<c r="A2" t="inlineStr"><is><t xml:space="preserve">42</t>"#);
    assert_has(&sheet(&scratch), r#"<c r="A3" s="1"><v>45658</v></c>"#);
    assert_eq!(sheet(&scratch).matches("<f").count(), 3);
    assert_has(&refused(&scratch, "a.xlsx", "| 5 |", "| 1.234,5 |"), "holds a number");
}

#[test]
fn a_value_is_typed_as_it_is_displayed() {
    let scratch = Scratch::new().file("a.xlsx", fixture("misread/number-formats.xlsx"));
    for (old, new, shown) in [
        ("7.5%", "8%", "8.0%"),
        ("€ 1,234.50", "€ 2,000", "€ 2,000.00"),
        ("4.2 (", "4.5 (", "4.5 (stored: 4500000)"),
        ("4500000", "4550000", "4.6 (stored: 4550000)"),
    ] {
        assert_has(&edit(&scratch, "a.xlsx", old, new), &format!("| {shown} |"));
    }
}

#[test]
fn a_row_is_added_at_the_end_with_the_formats_of_the_last() {
    let scratch = sums();
    assert_has(
        &edit(
            &scratch,
            "a.xlsx",
            "12 (=SUM(C1:C2)) |",
            "12 (=SUM(C1:C2)) |\n| 4 | 2024-03-01 | 9 | =B4 |",
        ),
        "| 12 (=SUM(C1:C2)) |\n| 4 | 2024-03-01 | 9 | (=B4) |",
    );
    assert_has(&sheet(&scratch), r#"<row r="4"><c r="A4" s="1"><v>45352</v></c>"#);
    assert_has(&sheet(&scratch), r#"<dimension ref="A1:C4"/>"#);
    assert_has(
        &refused(&scratch, "a.xlsx", "| 3 | 2024", "| 2 | x |\n| 3 | 2024"),
        "added at the end",
    );
}
