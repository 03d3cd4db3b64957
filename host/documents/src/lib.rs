//! Documents as Markdown, and a change to that Markdown as a change to the document.
//!
//! A [`File`] is a document's bytes. Nothing here opens a file or checks a deadline, so a host runs it
//! in a process that it can confine and kill.
//!
//! Each format has a reader. Those of text and slides build the paragraphs and tables of `model`, which
//! `markdown` writes. Workbooks and PDF have models of their own. For Word and PowerPoint the model
//! remembers the XML that each piece came from, and `edit` follows that back.

mod archive;
mod binary;
mod chart;
mod edit;
mod epub;
mod errors;
mod format;
mod html;
mod legacy;
mod mail;
mod markdown;
mod math;
mod model;
mod notebook;
mod numerals;
mod opendocument;
mod package;
mod parts;
mod pdf;
mod pictures;
mod rtf;
mod sheets;
mod slides;
mod symbols;
mod word;
mod xml;

use std::cell::OnceCell;
use std::sync::Arc;

use hayro_interpret::hayro_syntax::Pdf;
use holdall_base::{Code, Result};
use holdall_text::signature::Kind;

pub use self::edit::Tracking;
pub use self::errors::{MAX_UNPACKED_BYTES, damaged, too_large};
use self::format::Format;
use self::package::Package;
pub use self::parts::{Batch, PAGES_A_BATCH, Part, Parts};

/// How deep an attachment's own attachments are shown.
const MAX_NESTING: u32 = 3;

/// A file's bytes. Errors are worded to follow its name.
#[derive(Default)]
pub struct File {
    bytes: Arc<Vec<u8>>,
    kind: Option<Kind>,
    /// Opened on first use, and kept from one batch of pages to the next.
    pdf: OnceCell<Pdf>,
    tags: OnceCell<pdf::Tags>,
    /// How many messages it is inside.
    nesting: u32,
    /// See [`pictures`].
    marks_pictures: bool,
}

impl File {
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        let kind = Kind::of(name, &bytes[..bytes.len().min(2048)]);
        Self { bytes: bytes.into(), kind, ..Self::default() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn kind(&self) -> Option<Kind> {
        self.kind
    }

    pub fn pdf(&self) -> Result<&Pdf> {
        match self.pdf.get() {
            Some(pdf) => Ok(pdf),
            None if self.kind != Some(Kind::Pdf) => Err(errors::unknown()),
            None => pdf::open(&self.bytes).map(|pdf| self.pdf.get_or_init(|| pdf)),
        }
    }

    /// Where the text that [`File::convert`] gives for a PDF's page lies, so that OCR can leave it out. Each
    /// box is left, top, right and bottom, as shares of the page.
    pub fn typed_areas(&self, page: u32) -> Result<Vec<[f32; 4]>> {
        Ok(pdf::typed_areas(self.pdf()?, page))
    }

    /// The Markdown of the batch with this number.
    pub fn convert(&self, batch: u32) -> Result<Batch> {
        let bytes = self.bytes();
        let package = || {
            let mut package = Package::open_document(bytes)?;
            package.marks_pictures = self.marks_pictures;
            Result::Ok(package)
        };
        let attachment = |name: &str, bytes| self.attachment(name, bytes);
        Ok(match self.format()? {
            Format::Pdf => {
                let pdf = self.pdf()?;
                pdf::convert(pdf, self.tags.get_or_init(|| pdf::Tags::read(pdf)), batch)
            }
            Format::Docx => Batch::whole(markdown::sections(&word::read(&mut package()?)?)),
            Format::Pptx => slides::batch(&slides::read(&mut package()?)?),
            Format::Xlsx => sheets::batch(&sheets::xlsx::read(&mut package()?)?.sheets),
            Format::Xlsb => sheets::batch(&sheets::binary::xlsb(&mut package()?)?),
            Format::Xls => sheets::batch(&sheets::binary::xls(bytes)?),
            Format::Ods => sheets::batch(&sheets::ods::read(&mut package()?)?),
            Format::Odt => Batch::whole(markdown::sections(&opendocument::text(&mut package()?)?)),
            Format::Odp => slides::batch(&opendocument::presentation(&mut package()?)?),
            Format::Doc => Batch::whole(markdown::sections(&legacy::doc(bytes)?)),
            Format::Ppt => slides::batch(&legacy::ppt(bytes)?),
            Format::Epub => Batch::whole(epub::convert(&mut package()?)?),
            Format::Rtf => Batch::whole(markdown::sections(&rtf::read(bytes)?.sections())),
            Format::Notebook => Batch::whole(notebook::convert(bytes)?),
            Format::Eml => Batch::whole(mail::eml(bytes)?.markdown(attachment)),
            Format::Msg => Batch::whole(mail::msg(bytes)?.markdown(attachment)),
            Format::Zip => Batch::whole(archive::list_zip(&mut Package::open(bytes)?)?),
            Format::Tar => Batch::whole(archive::list_tar(bytes)?),
        })
    }

    /// All of it, with no OCR.
    pub fn markdown(&self) -> Result<String> {
        let first = self.convert(0)?;
        let batches = match first.division {
            Parts::Pages(count) => count.div_ceil(PAGES_A_BATCH),
            _ => 1,
        };
        let mut parts = first.parts;
        for batch in 1..batches {
            parts.extend(self.convert(batch)?.parts);
        }
        Ok(parts.into_iter().map(|it| it.markdown).collect())
    }

    /// The pictures in an Office or OpenDocument file: the line of the Markdown on which each stands, counting from 1,
    /// and its path as a [member](File::member).
    pub fn pictures(&self) -> Result<Vec<(u64, String)>> {
        if self.kind != Some(Kind::Zip) {
            return Ok(Vec::new());
        }
        let marking = Self {
            bytes: Arc::clone(&self.bytes),
            kind: self.kind,
            marks_pictures: true,
            ..Self::default()
        };
        marking.markdown().map(|it| pictures::marked_in(&it))
    }

    /// The file, changed so that it reads as `markdown`, but for what is worked out: the numbers of lists,
    /// notes and cells, and the results of formulas.
    pub fn edited(&self, markdown: &str, tracking: &Tracking) -> Result<Self> {
        let (bytes, format) = (self.bytes(), self.format()?);
        if tracking.is_wanted == Some(true) && format != Format::Docx {
            return Err(Code::InvalidArgument.because(
                "is not a docx file, and only those keep revisions. Leave `track_changes` out.",
            ));
        }
        let bytes = match format {
            Format::Docx => edit::docx(bytes, markdown, tracking)?,
            Format::Pptx => edit::pptx(bytes, markdown)?,
            Format::Xlsx => edit::xlsx(bytes, markdown)?,
            Format::Notebook => edit::notebook(bytes, markdown)?,
            _ => {
                return Err(Code::Unsupported.because(
                    "cannot be edited: of documents, only docx, xlsx, pptx and notebooks can. Convert it to one of those first.",
                ));
            }
        };
        Ok(Self { bytes: bytes.into(), kind: self.kind, ..Self::default() })
    }

    /// The file at this path within an archive or a message, or within one that is inside it.
    pub fn member(&self, path: &str) -> Result<Vec<u8>> {
        let found = match self.format()? {
            Format::Eml => mail::eml(&self.bytes)?.take_attachment(path),
            Format::Msg => mail::msg(&self.bytes)?.take_attachment(path),
            Format::Tar => archive::tar_member(&self.bytes, path)?,
            _ if self.kind == Some(Kind::Zip) => {
                archive::zip_member(&mut Package::open(&self.bytes)?, path)?
            }
            _ => {
                return Err(Code::NotFound
                    .because("is not an archive or a message, so no file is inside it."));
            }
        };
        match found {
            Some(archive::Member { bytes, rest: "" }) => Ok(bytes),
            Some(archive::Member { bytes, rest }) => {
                Self::new(&path[..path.len() - rest.len() - 1], bytes).member(rest)
            }
            None => Err(Code::NotFound
                .because(format!("holds no file {path:?}. Read it to see what it holds."))),
        }
    }

    fn format(&self) -> Result<Format> {
        Format::of(self.kind, &self.bytes)
    }

    /// None for what has no text.
    fn attachment(&self, name: &str, bytes: Vec<u8>) -> Option<Result<String>> {
        let inner = Self { nesting: self.nesting + 1, ..Self::new(name, bytes) };
        match inner.kind {
            Some(Kind::Image) => None,
            _ if inner.nesting > MAX_NESTING => {
                Some(Err(too_large(format!("messages are followed {MAX_NESTING} deep"))))
            }
            Some(_) => Some(inner.markdown()),
            None => {
                let text =
                    holdall_text::Document::decode(Arc::unwrap_or_clone(inner.bytes), None).ok()?;
                Some(Ok(markdown::fenced("", text.text())))
            }
        }
    }
}
