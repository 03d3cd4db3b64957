//! The file formats that plugins add.

use holdall_base::{Patience, Result};

/// They may change while the host runs.
pub trait AddedFormats: Send + Sync {
    fn extensions(&self) -> Vec<String>;

    /// The one for a file of this name, if there is one.
    fn converter(&self, name: &str) -> Option<Result<Converter<'_>>>;
}

/// From a file's bytes to its Markdown. Its errors are worded to follow the file's name.
pub type Convert<'a> = Box<dyn Fn(&[u8], Patience<'_>) -> Result<String> + 'a>;

pub struct Converter<'a> {
    /// It differs if the same bytes may convert differently.
    pub identity: blake3::Hash,
    pub convert: Convert<'a>,
}
