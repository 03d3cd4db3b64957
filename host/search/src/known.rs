//! A tree as the index knows it. A search gets a version that never changes under it.

use std::ffi::OsStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use holdall_text::signature::is_named_like_a_document;
use memchr::memmem::Finder;

use crate::ignores::Ignores;
use crate::needs::Need;
use crate::sieve::{Probe, Sieve};
use crate::tree::{Entry, Stamp};

/// One folder.
#[derive(Clone)]
pub struct Node {
    pub(crate) listing: Arc<Listing>,
    /// One for each entry.
    pub(crate) states: Vec<State>,
}

pub(crate) struct Listing {
    pub(crate) entries: Vec<Entry>,
    /// The entries' names in ASCII lower case, one after another.
    pub(crate) names: Vec<u8>,
    pub(crate) ignores: Ignores,
    pub(crate) watch: i32,
}

#[derive(Clone)]
pub(crate) enum State {
    Folder(Arc<Node>),
    File(Arc<Print>),
    /// Waiting to be indexed. Each change gives it a new number.
    Pending(u64),
    /// It cannot be indexed, and is always searched.
    Opaque,
    Ignored,
}

/// What is known of one version of a file.
pub(crate) struct Print {
    pub(crate) stamp: Stamp,
    /// None for a binary file.
    pub(crate) sieve: Option<Sieve>,
    /// The file has changed, perhaps under another of its names.
    pub(crate) is_stale: AtomicBool,
}

impl Node {
    pub(crate) fn position(&self, name: &OsStr) -> Option<usize> {
        self.listing.entries.binary_search_by(|entry| entry.name().cmp(name)).ok()
    }

    pub(crate) fn child(&self, name: &OsStr) -> Option<&Arc<Self>> {
        match &self.states[self.position(name)?] {
            State::Folder(node) => Some(node),
            _ => None,
        }
    }
}

impl State {
    pub(crate) fn print(&self) -> Option<&Print> {
        match self {
            Self::File(print) if !print.is_stale.load(Relaxed) => Some(print),
            _ => None,
        }
    }
}

/// Rules out files of a known folder, by their names and their sieves.
pub(crate) struct Screen {
    names: Need<Finder<'static>>,
    content: Need<Probe>,
    pub(crate) takes_documents: bool,
}

impl Default for Screen {
    fn default() -> Self {
        Self { names: Need::NOTHING, content: Need::NOTHING, takes_documents: false }
    }
}

impl Screen {
    pub(crate) fn new(names: &Need<String>, content: &Need<String>) -> Self {
        Self {
            names: names.map(&|text| Need::This(Finder::new(text).into_owned())),
            content: content.map(&|text| Probe::of(text)),
            takes_documents: false,
        }
    }

    /// `names` is one name or several, in ASCII lower case.
    pub(crate) fn passes_names(&self, names: &[u8]) -> bool {
        self.names.is_met(&|finder| finder.find(names).is_some())
    }

    /// A sieve is of a document's source, and says nothing of its Markdown.
    pub(crate) fn passes_content(&self, entry: &Entry, print: &Print) -> bool {
        self.content.is_nothing()
            || print
                .sieve
                .as_ref()
                .is_none_or(|sieve| self.content.is_met(&|probe| sieve.may_contain(probe)))
            || self.takes_documents && is_named_like_a_document(&entry.name().to_string_lossy())
    }
}
