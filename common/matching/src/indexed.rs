//! A tree as the index knows it. A search gets a version that never changes under it.

use std::ffi::OsStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use holdall_base::Stamp;
use holdall_text::signature::may_be_a_document;
use memchr::memmem::Finder;

use crate::folder::Entry;
use crate::ignores::Ignores;
use crate::needs::Need;
use crate::trigrams::{Probe, TrigramFilter};

/// One folder, whose entries have the type `E`.
pub struct Node<E> {
    pub listing: Arc<Listing<E>>,
    /// One for each entry.
    pub states: Vec<State<E>>,
}

pub struct Listing<E> {
    pub entries: Vec<E>,
    /// The entries' names in ASCII lower case, one after another.
    pub names: Vec<u8>,
    pub ignores: Ignores,
    /// How the system names this folder when it reports a change.
    pub watch: i32,
}

/// What the index knows of one entry.
pub enum State<E> {
    Folder(Arc<Node<E>>),
    File(Arc<IndexedFile>),
    /// Waiting to be indexed. Each change gives it a new number.
    Pending(u64),
    /// It cannot be indexed, and is always searched.
    Opaque,
    Ignored,
}

/// What is known of one version of a file.
pub struct IndexedFile {
    pub stamp: Stamp,
    /// None for a binary file.
    pub filter: Option<TrigramFilter>,
    /// The file has changed, perhaps under another of its names.
    pub is_stale: AtomicBool,
}

impl IndexedFile {
    /// Empty for a binary file.
    pub fn filter_bytes(&self) -> &[u8] {
        self.filter.as_ref().map_or(&[], |filter| &filter.bytes)
    }
}

impl<E: Entry> Node<E> {
    pub fn position(&self, name: &OsStr) -> Option<usize> {
        self.listing.entries.binary_search_by(|entry| entry.name().cmp(name)).ok()
    }

    pub fn child(&self, name: &OsStr) -> Option<&Arc<Self>> {
        match &self.states[self.position(name)?] {
            State::Folder(node) => Some(node),
            _ => None,
        }
    }
}

impl<E> State<E> {
    pub fn file(&self) -> Option<&IndexedFile> {
        match self {
            Self::File(indexed) if !indexed.is_stale.load(Relaxed) => Some(indexed),
            _ => None,
        }
    }
}

// Deriving these would ask that entries can be cloned, and they are only shared.
impl<E> Clone for Node<E> {
    fn clone(&self) -> Self {
        Self { listing: Arc::clone(&self.listing), states: self.states.clone() }
    }
}

impl<E> Clone for State<E> {
    fn clone(&self) -> Self {
        match self {
            Self::Folder(node) => Self::Folder(Arc::clone(node)),
            Self::File(file) => Self::File(Arc::clone(file)),
            Self::Pending(ticket) => Self::Pending(*ticket),
            Self::Opaque => Self::Opaque,
            Self::Ignored => Self::Ignored,
        }
    }
}

/// Rules out files of a known folder, by their names and their filters.
pub(crate) struct Screen {
    names: Need<Finder<'static>>,
    content: Need<Probe>,
    /// Set if the search takes documents: the extensions of the formats that plugins add.
    pub(crate) added_formats: Option<String>,
}

impl Default for Screen {
    fn default() -> Self {
        Self { names: Need::NOTHING, content: Need::NOTHING, added_formats: None }
    }
}

impl Screen {
    pub(crate) fn new(names: &Need<String>, content: &Need<String>) -> Self {
        Self {
            names: names.map(&|text| Need::This(Finder::new(text).into_owned())),
            content: content.map(&|text| Probe::of(text)),
            added_formats: None,
        }
    }

    /// `names` is one name or several, in ASCII lower case.
    pub(crate) fn passes_names(&self, names: &[u8]) -> bool {
        self.names.is_met(&|finder| finder.find(names).is_some())
    }

    pub(crate) fn asks_for_content(&self) -> bool {
        !self.content.is_nothing()
    }

    /// `filter` is as [`IndexedFile::filter_bytes`] gives it.
    pub(crate) fn passes_filter(&self, filter: &[u8]) -> bool {
        filter.is_empty() || self.content.is_met(&|probe| probe.passes(filter))
    }

    /// A filter is of a document's source, and says nothing of its Markdown.
    pub(crate) fn passes_content(&self, entry: &impl Entry, indexed: &IndexedFile) -> bool {
        self.passes_filter(indexed.filter_bytes())
            || self
                .added_formats
                .as_ref()
                .is_some_and(|added| may_be_a_document(&entry.name().to_string_lossy(), added))
    }
}
