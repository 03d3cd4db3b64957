//! Read records, as guests reach them: `holdall:host/records`.
//!
//! The journal logs each read. A guest folds those into a record of what the reader has seen of a
//! document, and keeps it through this import.

mod import;
mod wit;

pub use import::ReadRecords;
