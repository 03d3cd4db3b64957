//! The files of one ranked search, and reading their text.

use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Result, Stamp};
use holdall_render::{Parts, Renderer};
use holdall_text::Document;
use holdall_text::signature::{
    Kind, has_extension, is_named_like_a_document, is_of_an_added_format,
};
use holdall_tree::{FileHandle, Folder, Follow, Grants, Handle};

use crate::{Corpus, Effort, Model, Section, definitions};
use holdall_syntax::{Language, Parser};
use std::sync::Arc;

/// Larger text is data rather than prose, and grep serves it better.
const MAX_TEXT_BYTES: u64 = 16 << 20;
/// The same, for the Markdown of one document.
const MAX_CONVERTED_BYTES: u64 = 64 << 20;
const HEAD_BYTES: usize = 8 << 10;

/// What turns files into text and definitions.
#[derive(Clone)]
pub struct Readers {
    pub renderer: Arc<Renderer>,
    pub parser: Arc<Parser>,
}

pub(crate) struct CorpusFiles {
    grants: Grants,
    pub(crate) files: Vec<(PathBuf, Stamp)>,
    /// The folder, if these are all of its files.
    whole: Option<PathBuf>,
    /// The first folder that was added.
    searched: Option<PathBuf>,
    /// A text that is on no disk.
    held: Option<FileHandle>,
    /// Those of the formats that plugins add.
    added_extensions: String,
}

impl CorpusFiles {
    pub(crate) fn new(grants: Grants) -> Self {
        Self {
            grants,
            files: Vec::new(),
            whole: None,
            searched: None,
            held: None,
            added_extensions: String::new(),
        }
    }

    pub(crate) fn add_folder(
        &mut self,
        folder: &Folder,
        files: Vec<(PathBuf, Stamp)>,
        is_all: bool,
    ) {
        self.files.extend(files.into_iter().map(|(path, stamp)| (folder.path().join(path), stamp)));
        self.searched.get_or_insert_with(|| folder.path().into());
        self.whole = is_all.then(|| folder.path().join(""));
    }

    pub(crate) fn add_file(&mut self, handle: &Handle) {
        let Handle::File(file) = handle else { return };
        let mut stamp = file.opened_as().stamp;
        if !file.path().is_absolute() {
            // It is made anew for each call, so only its content can tell that it is the same.
            let hash = blake3::hash(&content(file, file.size()).unwrap_or_default());
            stamp = Stamp { changed: 0, ..Stamp::from_bytes(hash.into()) };
            self.held = Some(file.clone());
        }
        self.files.push((file.path().into(), stamp));
    }

    /// Takes in the formats that plugins add. Their files' stamps then depend on the plugin too, so
    /// they are indexed again when one is installed, updated or removed.
    pub(crate) fn use_added_formats(&mut self, renderer: &Renderer) {
        self.added_extensions = renderer.added_extensions();
        for (path, stamp) in self.files.iter_mut().filter(|_| !self.added_extensions.is_empty()) {
            let name = path.to_string_lossy();
            let identity = has_extension(&name, &self.added_extensions)
                .then(|| renderer.added_format_identity(&name));
            stamp.identity.0 ^=
                identity.flatten().map_or(0, |it| Stamp::from_bytes(it.into()).size);
        }
    }

    /// Leaves the files that have a grammar.
    pub(crate) fn keep_source(&mut self) {
        self.files.retain(|it| {
            Language::detect(&it.0.to_string_lossy(), "").is_some() || it.0.extension().is_none()
        });
        self.whole = None;
    }

    /// The folder that the files' paths are judged within.
    fn base(&self) -> &Path {
        let first = self.files.first().map_or(Path::new(""), |it| &it.0);
        self.searched.as_deref().or(first.parent()).unwrap_or(first)
    }

    pub(crate) fn with_corpus<T>(
        &self,
        readers: &Readers,
        model: Option<&Model>,
        work: impl FnOnce(Corpus<'_>) -> T,
    ) -> T {
        let read = |path: &Path, effort: Effort<'_>| self.read(path, readers, effort);
        work(Corpus {
            files: &self.files,
            base: self.base(),
            folder: self.whole.as_deref(),
            read: &read,
            model,
        })
    }

    /// As `read` shows it, so that the line numbers agree.
    fn read(
        &self,
        path: &Path,
        Readers { renderer, parser }: &Readers,
        effort: Effort<'_>,
    ) -> Result<Vec<Section>> {
        let open = || self.grants.open_place(&self.grants.locate(path, Follow::No)?);
        let Handle::File(file) = self.held.clone().map_or_else(open, |it| Ok(Handle::File(it)))?
        else {
            return Ok(Vec::new());
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let failed = |error| Error::io("cannot read it", &error);
        let mut bytes = content(&file, HEAD_BYTES as u64).map_err(failed)?;
        if is_of_an_added_format(&name, &bytes, || self.added_extensions.clone()) {
            return converted(&file, &name, renderer, effort);
        }
        let is_document = is_named_like_a_document(&name);
        match Kind::of(&name, &bytes) {
            Some(Kind::Image | Kind::Tar) => return Ok(Vec::new()),
            Some(Kind::Zip | Kind::Compound) if !is_document => return Ok(Vec::new()),
            Some(kind) => match converted(&file, &name, renderer, effort) {
                Err(error) if error.code == Code::Damaged && kind.has_source() => {}
                converted => return converted,
            },
            None => {}
        }
        let is_text = |bytes: &[u8]| holdall_text::Format::detect(bytes, None).is_some();
        if !is_text(&bytes) {
            let is_damaged =
                is_document.then(|| Code::Damaged.because("it is not what its name says."));
            return is_damaged.map_or(Ok(Vec::new()), Err);
        } else if file.size() > MAX_TEXT_BYTES {
            return Err(Code::TooLarge
                .because(format!("it is over {} MiB. Use grep.", MAX_TEXT_BYTES >> 20)));
        } else if file.size() > HEAD_BYTES as u64 {
            bytes = content(&file, file.size()).map_err(failed)?;
        }
        let is_markdown =
            [".md", ".markdown", ".mdx"].iter().any(|it| name.to_lowercase().ends_with(it));
        let Ok(text) = Document::decode(bytes, None).map(|it| it.text().to_owned()) else {
            return Ok(Vec::new());
        };
        Ok(vec![Section {
            place: String::new(),
            source: definitions::parse(parser, &name, &text, effort)?,
            text,
            is_markdown,
        }])
    }
}

fn converted(
    file: &FileHandle,
    name: &str,
    renderer: &Renderer,
    effort: Effort<'_>,
) -> Result<Vec<Section>> {
    let patience =
        holdall_base::Patience { deadline: effort.deadline, interrupt: effort.interrupt };
    let mut document = renderer.open(file.file(), name)?;
    let parts = renderer.parts(&mut document, patience)?;
    let (mut unread, mut bytes) = (0, 0);
    let section = |index: u32| {
        let place = match &parts {
            Parts::Whole => String::new(),
            Parts::Pages(_) => format!("page {}", index + 1),
            Parts::Slides(_) => format!("slide {}", index + 1),
            Parts::Sheets(names) => format!("sheet {:.100}", names[index as usize]),
        };
        let part = renderer.part(&mut document, index, patience)?;
        // The notes on a page that could not be read are ours, and only their lines count.
        let is_note = |line: &str| part.is_unread && line.starts_with(['[', '<']);
        let text: String = part
            .markdown
            .split_inclusive('\n')
            .map(|it| if is_note(it) { "\n" } else { it })
            .collect();
        bytes += text.len() as u64;
        if bytes > MAX_CONVERTED_BYTES {
            return Err(Code::TooLarge.because(format!(
                "its text is over {} MiB. Use grep.",
                MAX_CONVERTED_BYTES >> 20
            )));
        }
        unread += u32::from(part.is_unread && text.trim().is_empty());
        Ok(Section { place, text, is_markdown: true, source: None })
    };
    let sections = (0..parts.count()).map(section).collect::<Result<_>>()?;
    if unread > 0 && unread == parts.count() {
        return Err(
            Code::Unsupported.because("it is a scan, and tesseract is missing or finds no text.")
        );
    }
    Ok(sections)
}

/// Up to so many bytes. The handle's own position is left alone.
fn content(file: &FileHandle, most: u64) -> io::Result<Vec<u8>> {
    let (mut bytes, mut filled) = (vec![0; file.size().min(most) as usize], 0);
    while let read @ 1.. = file.file().read_at(&mut bytes[filled..], filled as u64)? {
        filled += read;
        if filled == bytes.len() {
            break;
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}
