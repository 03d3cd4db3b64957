//! A page's form values, comments and links.

use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, String as Text};
use hayro_interpret::hayro_syntax::page::Page;

use crate::markdown::{asides, comment_by};

const MAX_ANCESTORS: usize = 16;
/// Where PDF's own encoding differs from Latin-1: from 0x80 on.
const HIGH_SIGNS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž�€";

/// A link that the page's `text` has already is left out.
pub(super) fn of(page: &Page<'_>, text: &str) -> String {
    let annotations = page.raw().get::<Array<'_>>(b"Annots");
    let entry = |annotation: Dict<'_>| match &*annotation.get::<Name<'_>>(b"Subtype")? {
        b"Widget" => field(annotation),
        b"Link" => string(&annotation.get(b"A")?, b"URI")
            .filter(|url| !text.contains(url))
            .map(|url| ("Link".into(), url)),
        b"Popup" => None,
        _ => Some((
            comment_by(string(&annotation, b"T").as_deref()),
            string(&annotation, b"Contents")?,
        )),
    };
    asides(
        "Fields, comments and links",
        annotations.iter().flat_map(|it| it.iter::<Dict<'_>>()).filter_map(entry),
    )
}

fn field(widget: Dict<'_>) -> Option<(String, String)> {
    let family: Vec<_> =
        std::iter::successors(Some(widget), |it| it.get(b"Parent")).take(MAX_ANCESTORS).collect();
    let names: Vec<_> = family.iter().rev().filter_map(|it| string(it, b"T")).collect();
    let chosen = |field: &Dict<'_>| {
        Some(
            field
                .get::<Array<'_>>(b"V")?
                .iter::<Text<'_>>()
                .map(decoded)
                .collect::<Vec<_>>()
                .join(", "),
        )
    };
    let state = |field: &Dict<'_>| {
        Some(String::from_utf8_lossy(&field.get::<Name<'_>>(b"V")?).into_owned())
    };
    let value =
        family.iter().find_map(|it| string(it, b"V").or_else(|| state(it)).or_else(|| chosen(it)));
    Some((
        format!("Field {}", names.join(".")),
        value.filter(|it| !it.trim().is_empty()).unwrap_or_else(|| "(empty)".into()),
    ))
}

pub(super) fn string(dictionary: &Dict<'_>, key: &[u8]) -> Option<String> {
    dictionary.get(key).map(decoded)
}

fn decoded(text: Text<'_>) -> String {
    let bytes = text.as_bytes();
    let sign = |byte: &u8| {
        byte.checked_sub(0x80)
            .and_then(|it| HIGH_SIGNS.chars().nth(it.into()))
            .unwrap_or(char::from(*byte))
    };
    encoding_rs::Encoding::for_bom(bytes)
        .map_or_else(|| bytes.iter().map(sign).collect(), |it| it.0.decode(bytes).0.into())
}
