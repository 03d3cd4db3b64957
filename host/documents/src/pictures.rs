//! Finding where a document's pictures stand in its Markdown.
//!
//! The document is converted once more, with a mark after each picture that names its part. No mark has a line break,
//! so the lines are those of the plain Markdown.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use roxmltree::Node;

use crate::package::Relations;
use crate::xml::Element;

/// Unicode keeps it for a program's own use.
const MARK: char = '\u{FDD0}';

/// What follows a picture that is stored in this part.
pub(crate) fn mark(part: &str) -> String {
    format!("{MARK}{}{MARK}", utf8_percent_encode(part, NON_ALPHANUMERIC))
}

/// For a `pic` or an `imagedata` of Office. It is empty unless pictures are being looked for.
pub(crate) fn mark_of(picture: Node<'_, '_>, relations: &Relations) -> String {
    let id = picture.find("blip").and_then(|it| it.get("embed")).or(picture.relation());
    relations.target(id).filter(|_| relations.marks_pictures).map(mark).unwrap_or_default()
}

/// Each marked picture's line, counting from 1, and its part.
pub(crate) fn marked_in(markdown: &str) -> Vec<(u64, String)> {
    let parts = |(line, number): (&str, u64)| {
        line.split(MARK)
            .skip(1)
            .step_by(2)
            .map(|it| (number, percent_decode_str(it).decode_utf8_lossy().into()))
            .collect::<Vec<_>>()
    };
    markdown.lines().zip(1..).flat_map(parts).collect()
}
