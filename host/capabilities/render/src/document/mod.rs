//! Documents as Markdown.
//!
//! anydoc reads the body of most formats into its model, which [`markdown`] writes. Each format's
//! module adds what that model lacks, such as comments, headers and where a slide starts.

mod archive;
mod legacy;
mod markdown;
mod notebook;
mod office_xml;
mod opendocument;
mod package;
pub(crate) mod pdf;
mod rtf;
mod sheets;
mod slides;
mod word;

use anydoc::model::Document;
use anydoc::{ConvertError, Format};
use holdall_base::{Code, Result};
use holdall_text::signature::Kind;

use self::package::Package;
use crate::types::Batch;
use crate::worker::Input;
use crate::{Parts, damaged, locked, too_large};

pub(crate) fn convert(input: &Input, batch: u32) -> Result<Batch> {
    let bytes = &input.bytes[..];
    match input.kind {
        Some(Kind::Pdf) => pdf::convert(input, batch),
        Some(Kind::Rtf) => rtf::convert(bytes).map(whole),
        Some(Kind::Notebook) => notebook::convert(bytes).map(whole),
        Some(Kind::Tar) => archive::tar(bytes).map(whole),
        Some(Kind::Zip) => packed(bytes),
        Some(Kind::Compound) => legacy::convert(bytes),
        Some(Kind::Image) | None => Err(unknown()),
    }
}

fn packed(bytes: &[u8]) -> Result<Batch> {
    let mut package = Package::open(bytes)?;
    let Some(format) = Format::from_bytes(bytes) else {
        return archive::zip(&mut package).map(whole);
    };
    package.check_size()?;
    if package.text("META-INF/manifest.xml").contains("encryption-data") {
        return Err(locked());
    }
    match format {
        Format::Docx => word::convert(&mut package).map(whole),
        Format::Pptx => slides::convert(&mut package),
        Format::Excel => sheets::excel::packed(&mut package),
        Format::Ods => sheets::ods::convert(&mut package),
        Format::Odp => opendocument::presentation(&mut package),
        Format::Odt => opendocument::text(&mut package).map(whole),
        _ => Ok(whole(markdown::document(&parse(&package.lightened(&[])?, format)?))),
    }
}

fn parse(bytes: &[u8], format: Format) -> Result<Document> {
    anydoc::to_document(bytes, format).map_err(|error| match error {
        ConvertError::Encrypted => locked(),
        ConvertError::ResourceLimit { detail, .. } => too_large(detail),
        ConvertError::Unsupported(what) => Code::Unsupported
            .because(format!("cannot be read ({what}). Save it in a newer format first.")),
        other => damaged(other),
    })
}

fn whole(markdown: String) -> Batch {
    let markdown = if markdown.trim().is_empty() {
        "[The document has no text.]"
    } else {
        markdown.trim_end()
    };
    Batch { division: Parts::Whole, parts: vec![format!("{markdown}\n").into()] }
}

/// What is beside the body, such as `Comment by Ann`, each on a line under a marker.
fn asides(title: &str, asides: impl IntoIterator<Item = (String, String)>) -> String {
    let mut rows: Vec<String> = Vec::new();
    let mut seen = std::collections::HashSet::new();
    for (label, text) in asides.into_iter().filter(|(_, text)| !text.trim().is_empty()) {
        let row =
            format!("- {}: {}\n", markdown::on_one_line(&label), markdown::on_one_line(&text));
        rows.extend(seen.insert(row.clone()).then_some(row));
    }
    if rows.is_empty() { String::new() } else { format!("<!-- {title} -->\n\n{}\n", rows.concat()) }
}

fn comment_by(author: Option<&str>) -> String {
    author
        .filter(|it| !it.is_empty())
        .map_or_else(|| "Comment".into(), |author| format!("Comment by {author}"))
}

fn unknown() -> holdall_base::Error {
    Code::Unsupported
        .because("is not a kind of document that can be read. Convert it to PDF or docx first.")
}
