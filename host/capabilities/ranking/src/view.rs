//! The index as it is on disk at one moment.
//!
//! Each tantivy document is a passage, with a key that names its file and that file's stamp. A file
//! with no passage has one empty document. So one commit changes the text and the record of what is
//! indexed, and no crash can part them.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_base::Stamp;
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing,
    TextOptions, Value,
};
use tantivy::{DocAddress, DocSet, Index, ReloadPolicy, Searcher, TERMINATED, TantivyDocument};

use crate::corpus::Corpus;
use crate::definitions::Definition;
use crate::fault::Fault;
use crate::words;

pub(crate) const HASH_FIELD: &str = "hash";

pub(crate) struct Fields {
    pub(crate) key: Field,
    pub(crate) text: Field,
    pub(crate) title: Field,
    pub(crate) name: Field,
    /// For an unreadable file, the reason.
    pub(crate) place: Field,
    pub(crate) line: Field,
    /// Of the text. Its vector is kept under this.
    pub(crate) hash: Field,
    /// The definitions that the passage is in or has, a line each.
    pub(crate) definitions: Field,
    /// The names that are defined in the passage, in lower case.
    pub(crate) defines: Field,
    /// The names that a source file uses. They are with its first passage.
    pub(crate) uses: Field,
    /// Whether the file says that a program wrote it.
    pub(crate) generated: Field,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Text,
    Empty,
    Unreadable,
}

pub(crate) struct Record {
    pub(crate) stamp: Stamp,
    pub(crate) outcome: Outcome,
    pub(crate) documents: Vec<DocAddress>,
}

pub(crate) struct View {
    pub(crate) fields: Fields,
    /// None until something is indexed.
    pub(crate) searcher: Option<Searcher>,
    pub(crate) records: HashMap<Vec<u8>, Record>,
    /// The index's files. Their checksums have been verified.
    pub(crate) files: HashSet<(OsString, Stamp)>,
}

/// The part of a view that a corpus has asked for.
pub(crate) struct Chosen {
    pub(crate) view: Arc<View>,
    /// Each passage, with the index of its file in the corpus.
    pub(crate) passages: Vec<(DocAddress, usize)>,
    pub(crate) unreadable: Vec<(DocAddress, usize)>,
    pub(crate) missing: Vec<usize>,
}

impl Fields {
    pub(crate) fn new() -> (Self, Schema) {
        let mut schema = Schema::builder();
        let indexed = |record| {
            let indexing = TextFieldIndexing::default().set_tokenizer(words::NAME);
            TextOptions::default().set_indexing_options(indexing.set_index_option(record))
        };
        let fields = Self {
            key: schema.add_bytes_field("key", INDEXED),
            text: schema
                .add_text_field("text", indexed(IndexRecordOption::WithFreqsAndPositions) | STORED),
            title: schema.add_text_field("title", indexed(IndexRecordOption::WithFreqs)),
            name: schema.add_text_field("name", indexed(IndexRecordOption::WithFreqs)),
            place: schema.add_text_field("place", STORED),
            line: schema.add_u64_field("line", STORED),
            hash: schema.add_u64_field(HASH_FIELD, FAST),
            definitions: schema.add_text_field("definitions", STORED),
            defines: schema.add_text_field("defines", STRING),
            uses: schema.add_text_field("uses", STRING),
            generated: schema.add_bool_field("generated", INDEXED),
        };
        (fields, schema.build())
    }
}

pub(crate) fn key(path: &[u8], stamp: Stamp, outcome: Outcome) -> Vec<u8> {
    [path, &stamp.to_bytes(), &[outcome as u8]].concat()
}

fn parse_key(key: &[u8]) -> Option<(&[u8], Stamp, Outcome)> {
    let (outcome, rest) = key.split_last()?;
    let (path, stamp) = rest.split_last_chunk()?;
    let outcome =
        [Outcome::Text, Outcome::Empty, Outcome::Unreadable].get(usize::from(*outcome))?;
    Some((path, Stamp::from_bytes(*stamp), *outcome))
}

impl View {
    pub(crate) fn open(
        folder: &Path,
        files: HashSet<(OsString, Stamp)>,
        earlier: Option<&Self>,
    ) -> Result<Self, Fault> {
        let ((fields, schema), mut records) = (Fields::new(), HashMap::new());
        if !files.iter().any(|(name, _)| name == "meta.json") {
            return Ok(Self { fields, searcher: None, records, files });
        }
        let index = Index::open_in_dir(folder)?;
        if index.schema() != schema {
            return Err(Fault::Index("it has other fields".into()));
        }
        let in_use: HashSet<PathBuf> = index.load_metas()?.list_segment_files();
        let is_new = |file: &_| earlier.is_none_or(|it| !it.files.contains(file));
        for (name, _) in files.iter().filter(|it| in_use.contains(Path::new(&it.0)) && is_new(it)) {
            if !index.directory().validate_checksum(name.as_ref()).unwrap_or(false) {
                return Err(Fault::Index(format!("{} is damaged", name.display())));
            }
        }
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        let searcher = tantivy::IndexReader::searcher(&reader);
        for (ordinal, segment) in (0..).zip(searcher.segment_readers()) {
            let keys = segment.inverted_index(fields.key)?;
            let mut stream = keys.terms().stream()?;
            while let Some((key, info)) = stream.next() {
                let (path, stamp, outcome) =
                    parse_key(key).ok_or_else(|| Fault::Index("a key is damaged".into()))?;
                let mut postings =
                    keys.read_postings_from_terminfo(info, IndexRecordOption::Basic)?;
                let all = std::iter::successors(Some(postings.doc()), |_| Some(postings.advance()));
                let alive =
                    all.take_while(|it| *it != TERMINATED).filter(|it| !segment.is_deleted(*it));
                let documents: Vec<_> = alive.map(|it| DocAddress::new(ordinal, it)).collect();
                if !documents.is_empty() {
                    let new = || Record { stamp, outcome, documents: Vec::new() };
                    records.entry(path.to_vec()).or_insert_with(new).documents.extend(documents);
                }
            }
        }
        Ok(Self { fields, searcher: Some(searcher), records, files })
    }

    pub(crate) fn choose(self: Arc<Self>, corpus: Corpus<'_>) -> Chosen {
        let (mut passages, mut unreadable, mut missing) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (path, stamp)) in corpus.files.iter().enumerate() {
            let record = self.records.get(path.as_os_str().as_encoded_bytes());
            let Some(record) = record.filter(|it| it.stamp == *stamp) else {
                missing.push(index);
                continue;
            };
            let documents = record.documents.iter().map(|&address| (address, index));
            match record.outcome {
                Outcome::Text => passages.extend(documents),
                Outcome::Unreadable => unreadable.extend(documents),
                Outcome::Empty => {}
            }
        }
        Chosen { view: self, passages, unreadable, missing }
    }

    /// A document's text, place and line.
    pub(crate) fn stored(&self, address: DocAddress) -> Result<(String, String, u64), Fault> {
        let Some(searcher) = &self.searcher else { return Ok(Default::default()) };
        let document: TantivyDocument = searcher.doc(address)?;
        let text = |field| document.get_first(field).and_then(|it| it.as_str().map(String::from));
        let line = document.get_first(self.fields.line).and_then(|it| it.as_u64());
        let [text, place] =
            [self.fields.text, self.fields.place].map(|it| text(it).unwrap_or_default());
        Ok((text, place, line.unwrap_or(1)))
    }

    pub(crate) fn definitions(&self, address: DocAddress) -> Result<Vec<Definition>, Fault> {
        let Some(searcher) = &self.searcher else { return Ok(Vec::new()) };
        let document: TantivyDocument = searcher.doc(address)?;
        let stored = document.get_first(self.fields.definitions).and_then(|it| it.as_str());
        Ok(stored.unwrap_or_default().lines().filter_map(Definition::from_stored).collect())
    }

    /// Gives the hash of a passage's text.
    pub(crate) fn hashes(&self) -> Result<impl Fn(DocAddress) -> u64 + use<>, Fault> {
        let segments = self.searcher.iter().flat_map(Searcher::segment_readers);
        let columns = segments.map(|it| it.fast_fields().u64(HASH_FIELD));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        Ok(move |it: DocAddress| columns[it.segment_ord as usize].first(it.doc_id).unwrap_or(0))
    }
}

/// Without tantivy's locks and drafts, whose names start with a dot.
pub(crate) fn files_in(folder: &Path) -> HashSet<(OsString, Stamp)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let kept = entries.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    kept.filter_map(|it| Some((it.file_name(), Stamp::of(&it.metadata().ok()?)))).collect()
}
