#![no_main]
//! Any change to a document's Markdown is refused, or gives a document that can be read.

use holdall_documents::{File, Tracking};

const DOCUMENTS: [&[u8]; 5] = [
    include_bytes!("../../tests/fixtures/media/misread/list-continued.docx"),
    include_bytes!("../../tests/fixtures/media/misread/rows-in-control.docx"),
    include_bytes!("../../tests/fixtures/media/misread/form-fields.docx"),
    include_bytes!("../../tests/fixtures/media/misread/number-formats.xlsx"),
    include_bytes!("../../tests/fixtures/media/prices.xlsx"),
];

libfuzzer_sys::fuzz_target!(|input: (u8, bool, u16, u8, &str)| {
    let (choice, is_tracked, start, length, text) = input;
    let file = File::new("a", DOCUMENTS[usize::from(choice) % DOCUMENTS.len()].into());
    let mut markdown = file.markdown().unwrap();
    let start = markdown.floor_char_boundary(usize::from(start) % (markdown.len() + 1));
    markdown.replace_range(start..markdown.floor_char_boundary(start + usize::from(length)), text);
    let tracking = Tracking { is_wanted: Some(is_tracked), time: "2026-01-31T09:00:00Z".into() };
    if let Ok(edited) = file.edited(&markdown, &tracking) {
        edited.markdown().unwrap();
    }
});
