//! Ranked search: which files are about a question.
//!
//! A [`Ranker`] keeps one workspace's passages in a tantivy index. It opens no file of a root: each
//! call brings a [`Corpus`], which lists the files that may be searched now and can read them. Only
//! those files, in those versions, are ever in an answer, whatever else the index holds.
//!
//! Source files are cut at their definitions, which the index also lists by name.
//!
//! With a [`Model`], passages are ranked by meaning too.

mod capability;
mod corpus;
mod corpus_files;
mod definitions;
mod effort;
mod fault;
mod hits;
mod import;
mod meaning;
mod mentions;
mod model_slot;
mod order;
mod passages;
mod paths;
mod question;
mod rank;
mod ranker;
mod scoring;
mod searching;
mod stems;
mod symbols;
mod update;
mod view;
mod weights;
mod wit;
mod words;

pub use capability::{RankedSearch, RankingOptions, SearchIndexState};
pub use corpus::{Corpus, Standing};
pub use corpus_files::Readers;
pub use definitions::MAX_PARSES;
pub use effort::{Effort, Pace, Stage};
pub use hits::Hit;
pub use meaning::Model;
pub use model_slot::ModelSlot;
pub use passages::Section;
pub use ranker::Ranker;
pub use searching::Answer;
