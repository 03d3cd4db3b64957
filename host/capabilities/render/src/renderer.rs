//! What the host asks for.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use holdall_base::{Code, Error, Patience, Result, Stamp, locked};
use holdall_documents::{Batch, PAGES_A_BATCH, Tracking};
use holdall_processes::Runner;
use holdall_text::signature::is_of_an_added_format;

use crate::added::{AddedFormats, Converter};
use crate::cache::Cache;
use crate::ocr::Ocr;
use crate::source::{Content, Source, read_all};
use crate::worker::{Pool, Task};
use crate::{Fit, MAX_FILE_BYTES, Part, Parts, Picture, View};

/// What the model providers take as a document.
const MAX_ATTACHED: (u64, u32) = (20 << 20, 100);
const MAX_REMEMBERED: usize = 4096;

pub struct Options {
    /// A program that calls [`render_if_asked`](crate::render_if_asked).
    pub helper: Option<PathBuf>,
    pub cache_dir: PathBuf,
    /// Zero turns the cache off.
    pub cache_bytes: u64,
    /// As tesseract's `-l` takes them.
    pub ocr_languages: String,
    pub added_formats: Box<dyn AddedFormats>,
}

/// One workspace's workers and cache. Making one starts nothing.
pub struct Renderer {
    pool: Pool,
    cache: Cache,
    ocr: Ocr,
    added_formats: Box<dyn AddedFormats>,
    hashes: Mutex<HashMap<Stamp, blake3::Hash>>,
    /// The latest pictures and attachments that it gave, which need no second look.
    vouched: Mutex<VecDeque<blake3::Hash>>,
}

/// A file that is being read part by part, within one call.
pub struct Document {
    source: Source,
    /// The batch that was asked for last, with its number.
    current: Option<(u32, Arc<Batch>)>,
    /// A page that OCR read.
    recognised: Option<Arc<Batch>>,
}

impl Renderer {
    pub fn new(options: Options, runner: Arc<Runner>) -> Self {
        Self {
            pool: Pool::new(options.helper),
            cache: Cache::new(options.cache_dir, options.cache_bytes),
            ocr: Ocr { runner, languages: options.ocr_languages },
            added_formats: options.added_formats,
            hashes: Mutex::default(),
            vouched: Mutex::default(),
        }
    }

    pub fn open(&self, file: &File, name: &str) -> Result<Document> {
        let failed = |error| Error::io(format!("cannot read {name}"), &error);
        let about = file.metadata().map_err(failed)?;
        if about.len() > MAX_FILE_BYTES {
            return Err(Code::TooLarge.because(format!(
                "{name} is over {} MiB, the limit for an image or a document. Split it or shrink it first.",
                MAX_FILE_BYTES >> 20
            )));
        }
        let stamp = Stamp::of(&about);
        let known = locked(&self.hashes).get(&stamp).copied();
        let source = match known {
            Some(hash) => Source {
                name: name.into(),
                hash,
                content: Content::Unread(file.try_clone().map_err(failed)?),
            },
            None => {
                let is_settled = stamp.unsettled_for().is_zero();
                let source = Source::of(name, read_all(file).map_err(failed)?);
                let mut hashes = locked(&self.hashes);
                if hashes.len() == MAX_REMEMBERED {
                    hashes.clear();
                }
                hashes.extend(is_settled.then_some((stamp, source.hash)));
                source
            }
        };
        Ok(Document { source, current: None, recognised: None })
    }

    /// Those of the formats that plugins add, with spaces between them.
    pub fn added_extensions(&self) -> String {
        self.added_formats.extensions().join(" ")
    }

    /// Tells one plugin's reading of files with this name from another's.
    pub fn added_format_identity(&self, name: &str) -> Option<blake3::Hash> {
        Some(self.added_formats.converter(name)?.ok()?.identity)
    }

    pub fn draw(
        &self,
        document: &Document,
        view: View,
        fit: Fit,
        patience: Patience<'_>,
    ) -> Result<Picture> {
        let picture: Picture = self.pool.ask(&document.source, Task::Draw(view, fit), patience)?;
        self.vouch_for(&picture.bytes);
        Ok(picture)
    }

    pub fn recognise(
        &self,
        document: &Document,
        view: View,
        patience: Patience<'_>,
    ) -> Result<String> {
        Ok(self.read_by_ocr(&document.source, view, patience)?.parts[0].markdown.clone())
    }

    /// A PDF's own bytes.
    pub fn attach(&self, document: &Document, patience: Patience<'_>) -> Result<Arc<Vec<u8>>> {
        self.checked_pdf(&document.source, patience)
    }

    /// An image from any tool, within the limits, with its type.
    pub fn conform_image(
        &self,
        bytes: Vec<u8>,
        patience: Patience<'_>,
    ) -> Result<(Vec<u8>, &'static str)> {
        let bytes = match self.is_vouched_for(&bytes) {
            true => bytes,
            false => {
                self.pool
                    .ask::<Picture>(
                        &Source::of("the image", bytes),
                        Task::Draw(View::default(), Fit::default()),
                        patience,
                    )?
                    .bytes
            }
        };
        let format = image::guess_format(&bytes)
            .map_err(|error| Code::Internal.because(error.to_string()))?;
        Ok((bytes, format.to_mime_type()))
    }

    /// Fails unless a model could take this PDF from any tool.
    pub fn check_pdf(&self, bytes: &[u8], patience: Patience<'_>) -> Result<()> {
        if self.is_vouched_for(bytes) {
            Ok(())
        } else {
            self.checked_pdf(&Source::of("the file", bytes.into()), patience).map(drop)
        }
    }

    pub fn parts(&self, document: &mut Document, patience: Patience<'_>) -> Result<Parts> {
        let number = document.current.as_ref().map_or(0, |it| it.0);
        Ok(self.batch(document, number, patience)?.division.clone())
    }

    /// With a page that has no text layer, this waits for OCR.
    pub fn part<'d>(
        &self,
        document: &'d mut Document,
        index: u32,
        patience: Patience<'_>,
    ) -> Result<&'d Part> {
        let is_paged = matches!(self.parts(document, patience)?, Parts::Pages(_));
        let (number, within) =
            if is_paged { (index / PAGES_A_BATCH, index % PAGES_A_BATCH) } else { (0, index) };
        self.batch(document, number, patience)?;
        let Document { source, current, recognised } = document;
        let part = current.as_ref().and_then(|(_, batch)| batch.parts.get(within as usize));
        let part = part.ok_or_else(|| {
            Code::InvalidArgument.because(format!("{} has no part {index}.", source.name))
        })?;
        if !part.is_unread {
            return Ok(part);
        }
        let has_text =
            part.markdown.lines().any(|it| !it.is_empty() && !it.starts_with(['[', '<']));
        let (more, for_all) = if has_text { ("more ", " for the rest") } else { ("", "") };
        let (note, text) =
            match self.read_by_ocr(source, View { page: index, region: None }, patience) {
                Ok(read) if read.parts[0].markdown.is_empty() => {
                    (format!("OCR finds no {more}text on this page."), String::new())
                }
                Ok(read) => (
                    format!(
                        "{} was read by OCR.",
                        if has_text { "The rest of this page" } else { "This page" }
                    ),
                    format!("{}\n\n", read.parts[0].markdown),
                ),
                Err(error) if matches!(error.code, Code::Timeout | Code::Cancelled) => {
                    return Err(error);
                }
                Err(error) => (
                    format!("This page has no text layer{for_all}, and {}", error.message),
                    String::new(),
                ),
            };
        let page = Part {
            markdown: format!("{}[{note}]\n\n{text}", part.markdown),
            is_unread: text.is_empty(),
        };
        Ok(&recognised.insert(Arc::new(Batch { division: Parts::Whole, parts: vec![page] })).parts
            [0])
    }

    /// All of a document.
    pub fn markdown(&self, document: &mut Document, patience: Patience<'_>) -> Result<String> {
        let mut text = String::new();
        for index in 0..self.parts(document, patience)?.count() {
            text += &self.part(document, index, patience)?.markdown;
        }
        Ok(text)
    }

    /// As [`Renderer::markdown`], for a document that need not be in a file, and with no OCR.
    pub(crate) fn markdown_of(
        &self,
        name: &str,
        content: Vec<u8>,
        patience: Patience<'_>,
    ) -> Result<String> {
        self.pool.ask(&Source::of(name, content), Task::Markdown, patience)
    }

    /// The bytes of a document that is changed to read as `markdown`, and how it does read.
    pub(crate) fn edit(
        &self,
        name: &str,
        content: Vec<u8>,
        markdown: String,
        track_changes: Option<bool>,
        patience: Patience<'_>,
    ) -> Result<(Vec<u8>, String)> {
        let tracking =
            Tracking { is_wanted: track_changes, time: format!("{:.0}", jiff::Timestamp::now()) };
        self.pool.ask(&Source::of(name, content), Task::Edit(markdown, tracking), patience)
    }

    /// The file at this path inside an archive or a message.
    pub fn unpack(
        &self,
        document: &Document,
        path: &str,
        patience: Patience<'_>,
    ) -> Result<Vec<u8>> {
        self.pool.ask(&document.source, Task::Unpack(path.into()), patience)
    }

    /// The line of the Markdown on which each of a document's pictures stands, and its path for [`Renderer::unpack`].
    pub fn pictures(
        &self,
        document: &Document,
        patience: Patience<'_>,
    ) -> Result<Vec<(u64, String)>> {
        self.pool.ask(&document.source, Task::Pictures, patience)
    }

    /// Whether a worker is kept from the file system.
    pub fn is_sealed(&self, patience: Patience<'_>) -> Result<bool> {
        self.pool.ask(&Source::of("a file", Vec::new()), Task::Probe, patience)
    }

    pub fn purge(&self) -> Result<()> {
        self.cache
            .purge()
            .map_err(|error| Error::io("cannot erase the converted documents", &error))
    }

    fn batch<'d>(
        &self,
        document: &'d mut Document,
        number: u32,
        patience: Patience<'_>,
    ) -> Result<&'d Batch> {
        let batch = match document.current.take().filter(|it| it.0 == number) {
            Some((_, kept)) => kept,
            None => self.convert(&document.source, number, patience)?,
        };
        Ok(&document.current.insert((number, batch)).1)
    }

    fn convert(&self, source: &Source, number: u32, patience: Patience<'_>) -> Result<Arc<Batch>> {
        let Source { name, hash, .. } = source;
        let is_added = is_of_an_added_format(name, &source.head(), || self.added_extensions());
        let converter =
            is_added.then(|| self.added_formats.converter(name)).flatten().transpose()?;
        let piece = converter
            .as_ref()
            .map_or_else(|| number.to_string(), |it| it.identity.to_hex()[..32].into());
        if let Some(known) = self.cache.get(*hash, &piece) {
            return Ok(known);
        }
        let batch = Arc::new(match converter {
            Some(Converter { convert, .. }) => Batch::whole(
                convert(&source.bytes()?, patience)
                    .map_err(|it| it.code.because(format!("{name} {}", it.message)))?,
            ),
            None => self.pool.ask(source, Task::Convert(number), patience)?,
        });
        self.cache.put(*hash, &piece, &batch);
        Ok(batch)
    }

    /// As a batch of one part.
    fn read_by_ocr(
        &self,
        source: &Source,
        view: View,
        patience: Patience<'_>,
    ) -> Result<Arc<Batch>> {
        let piece = blake3::hash(format!("{view:?} {}", self.ocr.languages).as_bytes()).to_hex();
        if let Some(known) =
            self.cache.get(source.hash, &piece[..16]).filter(|it| it.parts.len() == 1)
        {
            return Ok(known);
        }
        let text = self
            .ocr
            .read(|turns| self.pool.ask(source, Task::Scan(view, turns), patience), patience)?;
        let batch = Arc::new(Batch { division: Parts::Whole, parts: vec![text.into()] });
        self.cache.put(source.hash, &piece[..16], &batch);
        Ok(batch)
    }

    fn checked_pdf(&self, source: &Source, patience: Patience<'_>) -> Result<Arc<Vec<u8>>> {
        let (bytes, (max_bytes, max_pages)) = (source.bytes()?, MAX_ATTACHED);
        if bytes.len() as u64 > max_bytes
            || self.pool.ask::<u32>(source, Task::CountPages, patience)? > max_pages
        {
            return Err(Code::TooLarge.because(format!(
                "{} is over {} MiB or {max_pages} pages, the limits for sending a PDF whole. Read its text, or its pages as images.",
                source.name,
                max_bytes >> 20
            )));
        }
        self.vouch_for(&bytes);
        Ok(bytes)
    }

    fn vouch_for(&self, bytes: &[u8]) {
        let (hash, mut vouched) = (blake3::hash(bytes), locked(&self.vouched));
        vouched.truncate(MAX_REMEMBERED);
        vouched.push_front(hash);
    }

    fn is_vouched_for(&self, bytes: &[u8]) -> bool {
        let hash = blake3::hash(bytes);
        locked(&self.vouched).contains(&hash)
    }
}
