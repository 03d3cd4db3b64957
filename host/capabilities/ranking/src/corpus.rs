//! The files that a search is given.

use std::path::{Path, PathBuf};

use holdall_base::{Result, Stamp};

use crate::effort::Effort;
use crate::meaning::Model;
use crate::passages::Section;

/// What may be searched.
#[derive(Clone, Copy)]
pub struct Corpus<'a> {
    /// Real paths, or the addresses of texts that are on no disk.
    pub files: &'a [(PathBuf, Stamp)],
    /// The folder that was asked about. What is above it does not make a file a test or an example.
    pub base: &'a Path,
    /// What is indexed under this folder, and no longer exists, is dropped.
    pub folder: Option<&'a Path>,
    /// Gives a file's text, or nothing for a binary file.
    pub read: &'a (dyn Fn(&Path, Effort<'_>) -> Result<Vec<Section>> + Sync),
    pub model: Option<&'a Model>,
}

/// How much of a corpus an answer speaks for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub files: u64,
    pub unindexed: u64,
    pub passages: u64,
    /// None without a model.
    pub unembedded: Option<u64>,
    /// By index in the corpus, with the reasons.
    pub unreadable: Vec<(usize, String)>,
}

impl Standing {
    pub fn is_complete(&self) -> bool {
        self.unindexed == 0 && self.unembedded.unwrap_or(0) == 0
    }
}
