//! A zip file of XML parts.

use std::collections::{BTreeMap, HashMap};
use std::io::{Cursor, Read, Write};

use holdall_base::Result;
use percent_encoding::percent_decode_str;
use roxmltree::Node;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::errors::{MAX_UNPACKED_BYTES, damaged, locked, too_large};
use crate::xml::{self, Element};

const MEDIA: &str = "png jpg jpeg gif bmp tif tiff webp emf wmf wdp mp4 mov wmv avi mp3 m4a wav ttf otf odttf fntdata";

pub(crate) struct Package<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) archive: ZipArchive<Cursor<&'a [u8]>>,
    pub(crate) names: Vec<String>,
    /// Each entry's index, by its name as [`key`] gives it.
    indices: HashMap<String, usize>,
    /// The new text of parts, by their names. None for one that is to go.
    changed: BTreeMap<String, Option<String>>,
    /// See [`crate::pictures`].
    pub(crate) marks_pictures: bool,
}

/// A link from one part to another, or to the outside.
pub(crate) struct Relation {
    pub(crate) id: String,
    /// The last name of its type.
    pub(crate) kind: String,
    /// A part's name, or a URL.
    pub(crate) target: String,
}

/// The relations of one part.
#[derive(Default)]
pub(crate) struct Relations {
    pub(crate) all: Vec<Relation>,
    /// As its package does.
    pub(crate) marks_pictures: bool,
    indices: HashMap<String, usize>,
}

impl Relations {
    pub(crate) fn target(&self, id: Option<&str>) -> Option<&str> {
        Some(&self.all[*self.indices.get(id?)?].target)
    }

    pub(crate) fn of_kind(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.all.iter().filter(move |it| it.kind == kind).map(|it| &*it.target)
    }

    /// Empty if there is none.
    pub(crate) fn first(&self, kind: &str) -> &str {
        self.of_kind(kind).next().unwrap_or_default()
    }
}

impl<'a> Package<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let names: Vec<String> =
            archive.file_names().map(|name| name.map(Into::into).unwrap_or_default()).collect();
        let indices = names.iter().map(|it| key(it)).zip(0..).collect();
        Ok(Self { bytes, archive, names, indices, changed: BTreeMap::new(), marks_pictures: false })
    }

    /// Fails if it unpacks past the limit. Pictures and sound do not count, since they are never unpacked.
    pub(crate) fn open_document(bytes: &'a [u8]) -> Result<Self> {
        let mut package = Self::open(bytes)?;
        let wanted = package.names.iter().enumerate().filter(|(_, name)| !is_media(name));
        let sizes =
            wanted.filter_map(|(index, _)| Some(package.archive.by_index_raw(index).ok()?.size()));
        if sizes.fold(0, u64::saturating_add) > MAX_UNPACKED_BYTES {
            Err(too_large(format!("a document may unpack to {} MiB", MAX_UNPACKED_BYTES >> 20)))
        } else if package.text("META-INF/manifest.xml").contains("encryption-data") {
            Err(locked())
        } else {
            Ok(package)
        }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.changed
            .get(name)
            .map_or_else(|| self.indices.contains_key(&key(name)), Option::is_some)
    }

    pub(crate) fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let index =
            *self.indices.get(&key(name)).ok_or_else(|| damaged(format!("it lacks {name}")))?;
        let part = self.archive.by_index(index).map_err(damaged)?;
        let mut bytes = Vec::with_capacity(part.size().min(64 << 20) as usize);
        part.take(MAX_UNPACKED_BYTES).read_to_end(&mut bytes).map_err(damaged)?;
        Ok(bytes)
    }

    /// For a part that the document needs.
    pub(crate) fn needed_text(&mut self, name: &str) -> Result<String> {
        if let Some(text) = self.changed.get(name) {
            return Ok(text.clone().unwrap_or_default());
        }
        // XML is UTF-8 unless a byte order mark says otherwise.
        String::from_utf8(self.read(name)?)
            .or_else(|it| Ok(encoding_rs::UTF_8.decode(it.as_bytes()).0.into()))
    }

    /// Empty if there is no such part.
    pub(crate) fn text(&mut self, name: &str) -> String {
        self.needed_text(name).unwrap_or_default()
    }

    /// The part that an Office package is about.
    pub(crate) fn main_part(&mut self) -> String {
        self.relations("").first("officeDocument").into()
    }

    pub(crate) fn relations(&mut self, part: &str) -> Relations {
        let relation = |node: Node<'_, '_>| {
            let (target, is_outside) =
                (node.get("Target")?, node.get("TargetMode") == Some("External"));
            Some(Relation {
                id: node.get("Id")?.into(),
                kind: node.get("Type")?.rsplit('/').next()?.into(),
                target: if is_outside { target.into() } else { beside(part, target) },
            })
        };
        let all: Vec<_> = xml::with_root(&self.text(&relations_of(part)), |root| {
            root.children().filter_map(relation).collect()
        });
        Relations {
            indices: all.iter().map(|it| it.id.clone()).zip(0..).collect(),
            all,
            marks_pictures: self.marks_pictures,
        }
    }

    /// Gives a part new text, or removes it. Later reads see that.
    pub(crate) fn set(&mut self, name: &str, text: Option<String>) {
        self.changed.insert(name.into(), text);
    }

    /// The package with its changes. Every other part is copied as it is packed.
    pub(crate) fn save(mut self) -> Result<Vec<u8>> {
        let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
        let mut changed: BTreeMap<_, _> = self.changed.iter().map(|it| (key(it.0), it)).collect();
        let write = |copy: &mut ZipWriter<_>, name: &str, text: &Option<String>| -> Result<()> {
            let Some(text) = text else { return Ok(()) };
            // Parts are written as UTF-8, whatever they were.
            let (declaration, rest) = text.split_at(text.find('>').unwrap_or(0));
            let declaration = declaration.replace("UTF-16", "UTF-8").replace("utf-16", "utf-8");
            copy.start_file(name, SimpleFileOptions::default()).map_err(damaged)?;
            [&declaration, rest]
                .iter()
                .try_for_each(|it| copy.write_all(it.as_bytes()))
                .map_err(damaged)
        };
        for (index, name) in self.names.iter().enumerate() {
            match changed.remove(&key(name)) {
                Some((_, text)) => write(&mut copy, name, text)?,
                None => self
                    .archive
                    .by_index_raw(index)
                    .and_then(|it| copy.raw_copy_file(it))
                    .map_err(damaged)?,
            }
        }
        changed.into_values().try_for_each(|(name, text)| write(&mut copy, name, text))?;
        copy.set_raw_comment(self.archive.comment().into()).map_err(damaged)?;
        Ok(copy.finish().map_err(damaged)?.into_inner())
    }
}

/// The name of what a part refers to by a relative URL.
pub(crate) fn beside(part: &str, target: &str) -> String {
    let folder = part.rsplit_once('/').filter(|_| !target.starts_with('/')).map_or("", |it| it.0);
    let mut names: Vec<_> = folder.split('/').filter(|it| !it.is_empty()).collect();
    for name in target.split(['/', '\\']).filter(|it| !matches!(*it, "" | ".")) {
        if name != ".." || names.pop().is_none() {
            names.push(name);
        }
    }
    names.join("/")
}

pub(crate) fn relations_of(part: &str) -> String {
    let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}_rels/{name}.rels")
}

/// Parts are named as URLs are, and without regard to case.
fn key(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().to_lowercase().replace('\\', "/")
}

fn is_media(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, extension)| MEDIA.split(' ').any(|it| it.eq_ignore_ascii_case(extension)))
}
