#![no_main]
//! The first line names a file, or a part of an Office file. The rest is its content.

use std::io::{Cursor, Write};

use holdall_documents::File;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const DOCX: &[u8] = include_bytes!("../../tests/fixtures/media/misread/list-continued.docx");
const XLSX: &[u8] = include_bytes!("../../tests/fixtures/media/prices.xlsx");
const ODT: &[u8] = include_bytes!("../../tests/fixtures/media/misread/superscript.odt");

/// None if it has no such part.
fn with_part(package: &[u8], name: &str, content: &[u8]) -> Option<Vec<u8>> {
    let mut old = ZipArchive::new(Cursor::new(package)).unwrap();
    let (replaced, mut new) = (old.index_for_name(name)?, ZipWriter::new(Cursor::new(Vec::new())));
    for index in (0..old.len()).filter(|it| *it != replaced) {
        new.raw_copy_file(old.by_index_raw(index).unwrap()).unwrap();
    }
    new.start_file(
        name,
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
    )
    .unwrap();
    new.write_all(content).unwrap();
    Some(new.finish().unwrap().into_inner())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(end) = input.iter().position(|it| *it == b'\n') else { return };
    let (name, content) = (String::from_utf8_lossy(&input[..end]), &input[end + 1..]);
    let packed = [DOCX, XLSX, ODT].iter().find_map(|it| with_part(it, &name, content));
    let _ = File::new(&name, packed.unwrap_or_else(|| content.into())).markdown();
});
