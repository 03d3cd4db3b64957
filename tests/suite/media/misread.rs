//! Files that are easy to misread, each with the text that it must give.

use serde_json::json;

use super::{fixture, markdown};
use crate::support::Scratch;

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let scratch = Scratch::new().with(&["--media", "none"]);
    for (name, expected) in cases {
        scratch.put(name, fixture(&format!("misread/{name}")));
        let text = markdown(&scratch, json!(name));
        assert!(text.contains(expected), "{name} lacks {expected:?}:\n{text}");
    }
}

#[test]
fn no_number_is_taken_for_a_page_number_and_no_sign_is_lost() {
    check(&[
        ("numbers-at-top.pdf", "Invoice number 4821\nBoxes delivered 36"),
        ("total-at-bottom.pdf", "Total due in euros 950"),
        ("small-label.pdf", "Postcode 8041\nWeight in kg 14"),
        ("printed-page-number.pdf", "\n217"),
        ("minus.pdf", "by -42.50 euros.\nThe order is AB-1234-7."),
    ]);
}

#[test]
fn every_script_is_decoded_and_in_reading_order() {
    check(&[
        ("chinese-gbk.pdf", "仓库本月盘点完成"),
        ("japanese-ucs2.pdf", "倉庫の棚卸しは三月に終わりました"),
        ("arabic-leftward.pdf", "وصلت الشحنة إلى المخزن"),
        ("arabic-brackets.pdf", "الشحنة (صناديق خشب) إلى"),
        ("arabic-scan.pdf", "إلى المخزن يوم الخميس\nتم فحص جميع الصناديق"),
    ]);
}

#[test]
fn a_type_3_font_is_read_or_said_to_be_unreadable() {
    check(&[
        ("type3-numbered-names.pdf", "The depot shipped 48 crates on Monday."),
        ("type3-unit-matrix.pdf", "The depot shipped 48 crates on Monday."),
        ("type3-unmapped.pdf", "-->\n[Some text on this page cannot be decoded."),
        ("type3-beside-text.pdf", "week of spring.\n[Some text on this page cannot be decoded."),
    ]);
}

#[test]
fn ruled_rows_stay_rows() {
    check(&[
        (
            "table-blank-cells.pdf",
            "| 4 March | rent | $320.00 |  |\n| 5 March | refund |  | $45.00 |",
        ),
        ("table-groups.pdf", "| $334.80 |\n| A-18 |  |  |  |  |  |\n|  | 1 | GLASS PANE |"),
    ]);
}

#[test]
fn all_that_word_shows_is_there() {
    let fee = "The fee is 240 euros a year.";
    check(&[
        ("rows-in-control.docx", "| Bolts | 40 |\n| Nuts | 55 |\n| Total | 95 |"),
        ("altchunk-html.docx", "Terms\nThe fee is 240 euros a year.\nSigned"),
        ("altchunk-mht.docx", fee),
        ("form-fields.docx", "[x] Insured\n[ ] Fragile\nDelivery: Courier"),
        ("symbol-characters.docx", "−5 degrees.\nThe side is √2.\n☑ Paid"),
        ("symbol-font-text.docx", "Take 50 μg a day.\nThe gap is 4 ± 1."),
        ("word95.doc", fee),
        ("unused-small-sectors.doc", fee),
        ("stray-sector.doc", fee),
    ]);
}

#[test]
fn lists_have_the_numbers_that_word_shows() {
    check(&[
        ("list-continued.docx", "2. Count\nThen:\n3. Close\n4. Lock"),
        ("list-restarted.docx", "3. Weigh\nNext day:\n1. Close\n2. Lock\n3. Leave"),
        ("list-starts-deep.docx", "1.2 Services\n2. Price\n   2.1 Fees"),
        ("list-legal.docx", " Section 1.01 Goods"),
        ("list-formats.docx", "第一条 Scope\nAnd:\nFirst: Price\nAnd:\n(bb) Fees"),
    ]);
}

#[test]
fn a_superscript_never_runs_into_a_number() {
    let both = "About 10<sup>3</sup> cells in H<sub>2</sub>O";
    check(&[
        ("superscript-style.docx", both),
        ("superscript.odt", both),
        ("superscript.rtf", both),
        ("superscript.doc", "10<sup>3</sup>"),
        ("superscript.xlsx", "10<sup>3</sup>"),
    ]);
}

#[test]
fn a_sheet_is_as_it_is_displayed() {
    check(&[
        (
            "number-formats.xlsx",
            "| 7.5% |\n| 2 | Postcode | 02134 |\n| 3 | Price | € 1,234.50 |\n| 4 | Sales in millions | 4.2 (stored: 4200000) |",
        ),
        ("hidden.xlsx", "| B | C (hidden) |"),
        ("hidden.xlsx", "\n| 3 (hidden) | Old desk |"),
    ]);
}

#[test]
#[ignore = "needs LibreOffice"]
fn the_older_formats_read_as_the_newer_do() {
    let scratch = Scratch::new();
    for (name, formats) in [
        ("number-formats.xlsx", "xls"),
        ("hidden.xlsx", "xls ods"),
        ("superscript.xlsx", "xls ods"),
        // LibreOffice's doc and odt have lost that the list goes on.
        ("list-continued.docx", "rtf"),
        // Its doc restarts for one item only, and it shows that itself.
        ("list-restarted.docx", "rtf odt"),
    ] {
        scratch.put(name, fixture(&format!("misread/{name}")));
        for format in formats.split(' ') {
            super::convert_with_libreoffice(&scratch, name, format);
            let converted = format!("converted/{}.{format}", name.split('.').next().unwrap());
            assert_eq!(
                markdown(&scratch, json!(converted)),
                markdown(&scratch, json!(name)),
                "{converted}"
            );
        }
    }
}
