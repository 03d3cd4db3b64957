//! In place of the model, in a build without the `embeddings` feature.

use std::path::Path;

use holdall_base::{Code, Result};

pub enum Model {}

impl Model {
    pub fn load(_: &Path) -> Result<Self> {
        Err(Code::Unsupported
            .because("this build has no embedding models. Build it with the `embeddings` feature."))
    }

    pub(crate) fn id(&self) -> &str {
        match *self {}
    }

    pub(crate) fn dimensions(&self) -> usize {
        match *self {}
    }

    pub(crate) fn embed(&self, _: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
        match *self {}
    }
}
