//! A zip file of XML parts.

use std::io::{Cursor, Read, Write};

use holdall_base::Result;
use roxmltree::{Document, Node, ParsingOptions};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::{MAX_UNPACKED_BYTES, damaged, too_large};

const MEDIA: &str = "png jpg jpeg gif bmp tif tiff webp emf wmf wdp mp4 mov wmv avi mp3 m4a wav ttf otf odttf fntdata";

pub(super) struct Package<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) archive: ZipArchive<Cursor<&'a [u8]>>,
    pub(super) names: Vec<String>,
}

/// A link from one part to another.
pub(super) struct Relation {
    pub(super) id: String,
    /// The last name of its type.
    pub(super) kind: String,
    pub(super) part: String,
}

impl<'a> Package<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let names =
            archive.file_names().map(|name| name.map(Into::into).unwrap_or_default()).collect();
        Ok(Self { bytes, archive, names })
    }

    /// Pictures and sound do not count, since they are never unpacked.
    pub(super) fn check_size(&mut self) -> Result<()> {
        let wanted = self.names.iter().enumerate().filter(|(_, name)| !is_media(name));
        let sizes =
            wanted.filter_map(|(index, _)| Some(self.archive.by_index_raw(index).ok()?.size()));
        match sizes.fold(0, u64::saturating_add) {
            ..=MAX_UNPACKED_BYTES => Ok(()),
            _ => {
                Err(too_large(format!("a document may unpack to {} MiB", MAX_UNPACKED_BYTES >> 20)))
            }
        }
    }

    /// Empty if there is no such part.
    pub(super) fn text(&mut self, name: &str) -> String {
        let mut bytes = Vec::new();
        let _ = self
            .archive
            .by_name(name)
            .map(|part| part.take(MAX_UNPACKED_BYTES).read_to_end(&mut bytes));
        String::from_utf8(bytes).unwrap_or_default()
    }

    /// The part that an Office package is about.
    pub(super) fn main_part(&mut self) -> String {
        self.related("", "officeDocument").pop().unwrap_or_default()
    }

    pub(super) fn relations(&mut self, part: &str) -> Vec<Relation> {
        let folder = part.rsplit_once('/').map_or("", |it| it.0);
        let relation = |node: Node<'_, '_>| {
            let target = node.attribute("Target")?;
            let mut names: Vec<_> =
                folder.split('/').filter(|it| !it.is_empty() && !target.starts_with('/')).collect();
            for name in target.split('/').filter(|it| !matches!(*it, "" | ".")) {
                if name != ".." || names.pop().is_none() {
                    names.push(name);
                }
            }
            Some(Relation {
                id: node.attribute("Id")?.into(),
                kind: node.attribute("Type")?.rsplit('/').next()?.into(),
                part: names.join("/"),
            })
        };
        with_xml(&self.text(&relations_of(part)), |root| {
            root.children().filter_map(relation).collect()
        })
    }

    pub(super) fn related(&mut self, part: &str, kind: &str) -> Vec<String> {
        self.relations(part).into_iter().filter(|it| it.kind == kind).map(|it| it.part).collect()
    }

    /// A copy with some parts changed, and with a token in place of each picture.
    pub(super) fn lightened(&mut self, changed: &[(String, String)]) -> Result<Vec<u8>> {
        let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let mut written: Vec<_> = changed.iter().map(|(name, text)| (name, &**text)).collect();
        for (index, name) in self.names.iter().enumerate() {
            if is_media(name) {
                written.push((name, "-"));
            } else if changed.iter().all(|it| it.0 != *name) {
                self.archive
                    .by_index_raw(index)
                    .and_then(|part| copy.raw_copy_file(part))
                    .map_err(damaged)?;
            }
        }
        for (name, text) in written {
            copy.start_file(name, stored).map_err(damaged)?;
            copy.write_all(text.as_bytes()).map_err(damaged)?;
        }
        Ok(copy.finish().map_err(damaged)?.into_inner())
    }
}

pub(super) fn relations_of(part: &str) -> String {
    let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}_rels/{name}.rels")
}

fn is_media(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, extension)| MEDIA.split(' ').any(|it| it.eq_ignore_ascii_case(extension)))
}

pub(super) fn xml(text: &str) -> Result<Document<'_>> {
    Document::parse_with_options(
        text,
        ParsingOptions { allow_dtd: true, ..ParsingOptions::default() },
    )
    .map_err(damaged)
}

/// For a part that the document can do without.
pub(super) fn with_xml<T: Default>(text: &str, read: impl FnOnce(Node<'_, '_>) -> T) -> T {
    xml(text).map(|document| read(document.root_element())).unwrap_or_default()
}

/// Names are compared without their namespaces, of which each format has several.
pub(super) fn named<'a, 'i>(
    node: Node<'a, 'i>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'i>> {
    node.descendants().filter(move |it| it.tag_name().name() == name)
}

pub(super) fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().rfind(|it| it.name() == name).map(|it| it.value())
}

/// The current text of an element, with a line for each paragraph.
pub(super) fn text_in(node: Node<'_, '_>) -> String {
    fn append(node: Node<'_, '_>, text: &mut String) {
        for child in node.children() {
            match child.tag_name().name() {
                "" if child.is_text()
                    && matches!(
                        node.tag_name().name(),
                        "t" | "text" | "p" | "h" | "span" | "a"
                    ) | !is_office(node) =>
                {
                    *text += child.text().unwrap_or_default();
                }
                "del" | "moveFrom" | "Fallback" | "pPr" | "rPh" | "annotation" | "creator"
                | "date" | "creator-initials" => {}
                "tab" | "s" => text.push(' '),
                "br" | "line-break" => text.push('\n'),
                name => {
                    append(child, text);
                    text.extend(matches!(name, "p" | "h").then_some('\n'));
                }
            }
        }
    }
    // Office keeps field codes and offsets as text too. OpenDocument keeps only what is shown.
    fn is_office(node: Node<'_, '_>) -> bool {
        node.tag_name().namespace().is_none_or(|it| !it.contains("opendocument"))
    }
    let mut text = String::new();
    append(node, &mut text);
    text.trim().into()
}
