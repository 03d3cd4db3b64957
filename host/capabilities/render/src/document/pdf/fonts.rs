//! Compact fonts that keep their encoding to themselves, as TeX's do. The text reader would take
//! their codes for ASCII, and give `2` for `∈`.

use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Page;
use lopdf::{Dictionary, Document, Object, dictionary};

pub(super) fn lack_encodings(page: &Page<'_>) -> bool {
    let fonts = &page.resources().fonts;
    fonts.keys().filter_map(|name| fonts.get::<Dict<'_>>(&*name)).any(|font| {
        let is_compact =
            font.get::<Dict<'_>>(b"FontDescriptor").is_some_and(|it| it.contains_key(b"FontFile3"));
        is_compact && !font.contains_key(b"Encoding") && !font.contains_key(b"ToUnicode")
    })
}

/// Copies each such font's encoding out of its program.
pub(super) fn spell_out_encodings(document: &mut Document) {
    let fonts = document
        .objects
        .iter()
        .filter_map(|(id, object)| Some((*id, encoding_of(document, object.as_dict().ok()?)?)));
    for (id, encoding) in fonts.collect::<Vec<_>>() {
        let _ = document.get_dictionary_mut(id).map(|font| font.set("Encoding", encoding));
    }
}

fn encoding_of(document: &Document, font: &Dictionary) -> Option<Dictionary> {
    if font.has(b"Encoding") || font.has(b"ToUnicode") {
        return None;
    }
    let descriptor = font.get_deref(b"FontDescriptor", document).ok()?.as_dict().ok()?;
    let program = descriptor
        .get_deref(b"FontFile3", document)
        .ok()?
        .as_stream()
        .ok()?
        .get_plain_content()
        .ok()?;
    let table = ttf_parser::cff::Table::parse(&program)?;
    let named = |code: u8| {
        let name = table.glyph_name(table.glyph_index(code).filter(|glyph| glyph.0 != 0)?)?;
        Some([Object::from(i64::from(code)), Object::Name(name.into())])
    };
    Some(
        dictionary! { "Type" => "Encoding", "Differences" => (0..=u8::MAX).filter_map(named).flatten().collect::<Vec<_>>() },
    )
}
