//! Some pages of a PDF as a PDF of their own, since the text reader looks at every page it is given.

use std::ops::Range;

use lopdf::{Document, Object, ObjectId, dictionary};

use crate::worker::Input;

/// What a page may take from the folders of pages above it.
const INHERITED: [&[u8]; 4] = [b"Resources", b"MediaBox", b"CropBox", b"Rotate"];
const MAX_ANCESTORS: usize = 64;

/// None for a file that only the more forgiving readers can open.
pub(super) fn of(input: &Input, pages: Range<u32>) -> Option<Vec<u8>> {
    let load = || {
        let mut document = Document::load_mem(super::mended(input)).ok()?;
        super::fonts::spell_out_encodings(&mut document);
        Some(document)
    };
    let source = input.pdf.objects.get_or_init(load).as_ref()?;
    let ids: Vec<_> = source.page_iter().skip(pages.start as usize).take(pages.len()).collect();
    let mut excerpt = Document::with_version("1.7");
    excerpt.max_id = source.objects.keys().next_back().filter(|_| ids.len() == pages.len())?.0;
    let (tree, mut wanted) = (excerpt.new_object_id(), Vec::new());
    for &id in &ids {
        let own = source.get_dictionary(id).ok()?;
        let ancestors = std::iter::successors(Some(own), |it| {
            source.get_dictionary(it.get(b"Parent").ok()?.as_reference().ok()?).ok()
        });
        let mut page = own.clone();
        for key in INHERITED {
            if let Some(value) =
                ancestors.clone().take(MAX_ANCESTORS).find_map(|it| it.get(key).ok())
            {
                page.set(key, value.clone());
            }
        }
        page.set("Parent", tree);
        page.iter().for_each(|(_, value)| references_in(value, &mut wanted));
        excerpt.objects.insert(id, page.into());
    }
    let kids: Vec<Object> = ids.iter().map(|&id| id.into()).collect();
    excerpt.objects.insert(
        tree,
        dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids }.into(),
    );
    while let Some(id) = wanted.pop() {
        let Some(object) = source.objects.get(&id).filter(|_| !excerpt.objects.contains_key(&id))
        else {
            continue;
        };
        // A link leads to another page, and from that to all.
        if !matches!(object.type_name(), Ok(b"Page" | b"Pages" | b"Catalog")) {
            references_in(object, &mut wanted);
            excerpt.objects.insert(id, object.clone());
        }
    }
    let catalog = excerpt.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    excerpt.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    excerpt.save_to(&mut bytes).ok().map(|()| bytes)
}

fn references_in(object: &Object, found: &mut Vec<ObjectId>) {
    match object {
        Object::Reference(id) => found.push(*id),
        Object::Array(items) => items.iter().for_each(|it| references_in(it, found)),
        Object::Dictionary(entries) => entries.iter().for_each(|(_, it)| references_in(it, found)),
        Object::Stream(stream) => stream.dict.iter().for_each(|(_, it)| references_in(it, found)),
        _ => {}
    }
}
