//! Files that other programs made, and must open again.

use serde_json::json;

use super::{edit, refused};
use crate::media::{convert_with_libreoffice, markdown};
use crate::support::{Scratch, assert_has, succeeded};

#[track_caller]
fn python(scratch: &Scratch, script: &str) -> String {
    succeeded(scratch.program("python3").args(["-c", script]).output().unwrap())
}

#[test]
#[ignore = "needs python-pptx and LibreOffice"]
fn a_slides_text_table_and_notes_change() {
    let scratch = Scratch::new();
    python(
        &scratch,
        "import pptx
deck = pptx.Presentation(); slide = deck.slides.add_slide(deck.slide_layouts[1])
slide.shapes.title.text = 'Plan'; slide.placeholders[1].text = 'One\\nTwo'
table = slide.shapes.add_table(2, 2, 0, 0, 900000, 900000).table
for index, cell in enumerate(table.iter_cells()): cell.text = 'abcd'[index]
deck.slides.add_slide(deck.slide_layouts[1]); deck.save('a.pptx')",
    );
    edit(&scratch, "a.pptx", "- One\n- Two", "- **First**\n  - Inner");
    edit(&scratch, "a.pptx", "| c | d |", "| c | 4 |\n| e | f |\n\n> Speaker notes: Smile");
    let text = edit(&scratch, "a.pptx", "2 of 2 -->", "2 of 2 -->\n\n## Next\n\n- Go");
    assert_eq!(
        text,
        "<!-- Slide 1 of 2 -->\n## Plan\n- **First**\n  - Inner\n| a | b |\n|---|---|\n| c | 4 |\n| e | f |\n> Speaker notes: Smile\n<!-- Slide 2 of 2 -->\n## Next\n- Go"
    );
    assert_has(&refused(&scratch, "a.pptx", "- Go", "- Go\n\n<!-- Slide 3 of 3 -->"), "a marker");
    let script = "import pptx; a, b = pptx.Presentation('a.pptx').slides; print(a.notes_slide.notes_text_frame.text, b.shapes.title.text)";
    assert_eq!(python(&scratch, script).trim(), "Smile Next");
    convert_with_libreoffice(&scratch, "a.pptx", "odp");
    assert_has(&markdown(&scratch, json!("converted/a.odp")), "> Speaker notes: Smile");
}

#[test]
#[ignore = "needs XlsxWriter and LibreOffice"]
fn a_spreadsheet_calculates_what_an_edit_left_open() {
    let scratch = Scratch::new();
    python(
        &scratch,
        "import xlsxwriter
with xlsxwriter.Workbook('a.xlsx') as book:
    sheet = book.add_worksheet(); sheet.add_table('A1:A3', {'data': [[1], [2]], 'name': 'T', 'columns': [{'header': 'N'}]})
    sheet.write_formula('C1', '=SUM(T[N])', None, 3)",
    );
    assert_has(
        &edit(&scratch, "a.xlsx", "| 3 | 2 | |", "| 3 | 2 | |\n| 4 | 40 | |"),
        "| (=SUM(T[N])) |",
    );
    convert_with_libreoffice(&scratch, "a.xlsx", "csv");
    assert_has(&scratch.text("converted/a.csv"), "N,,43\n");
}

#[test]
#[ignore = "needs python-docx and LibreOffice"]
fn after_any_edit_a_docx_reads_as_was_asked_and_opens() {
    let scratch = Scratch::new();
    python(
        &scratch,
        "import docx
d = docx.Document(); d.add_heading('Title of it', 1); d.sections[0].header.paragraphs[0].text = 'Top line'
for n in range(6):
    p = d.add_paragraph(f'Para {n} starts ', 'List Bullet' if n % 3 else None); p.add_run('bo').bold = True; p.add_run('ld words').bold = True; p.add_run(' and ends.')
for index, cell in enumerate(d.add_table(2, 2)._cells): cell.text = f'cell {index}'
d.save('a.docx')",
    );
    let (original, mut random) = (scratch.bytes("a.docx"), fastrand::Rng::with_seed(21));
    for round in 0..12 {
        let old = markdown(&scratch, json!("a.docx"));
        let line = random
            .choice(
                old.lines()
                    .filter(|it| !it.contains("--") && old.matches(it).count() == 1)
                    .collect::<Vec<_>>(),
            )
            .unwrap();
        let word = random
            .choice(
                line.split(|it: char| !it.is_alphanumeric())
                    .filter(|it| it.len() > 1 && *it != "Header")
                    .collect::<Vec<_>>(),
            )
            .unwrap();
        let new = line.replacen(word, &format!("é{round} x"), 1);
        scratch.ok("edit", json!({"file_path": "a.docx", "old_string": line, "new_string": new, "track_changes": random.bool()}));
        assert_eq!(markdown(&scratch, json!("a.docx")), old.replace(line, &new));
    }
    python(&scratch, "import docx; docx.Document('a.docx')");
    convert_with_libreoffice(&scratch, "a.docx", "odt");
    assert_has(&markdown(&scratch, json!("converted/a.odt")), "é11 x");
    scratch.ok("undo", json!({"to": "start"}));
    assert_eq!(scratch.bytes("a.docx"), original);
}
