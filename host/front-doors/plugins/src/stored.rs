//! A JSON file of the plugin folder, which several processes may change.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use holdall::{Code, Error, Result};
use holdall_base::Stamp;
use holdall_tree::{create_private_folder, save_file};
use serde::{Deserialize, Serialize};

#[derive(Clone)]
pub(crate) struct StoredFile {
    pub(crate) path: PathBuf,
    /// The newest that this release reads, and the one that it writes.
    pub(crate) format: u32,
    /// What to do after moving a damaged one aside.
    pub(crate) remedy: &'static str,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

impl StoredFile {
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Keeps other writers out for as long as the result is held.
    pub(crate) fn lock(&self) -> Result<File> {
        let folder = create_private_folder(self.folder()).and_then(|()| File::open(self.folder()));
        folder
            .and_then(|it| it.lock().map(|()| it))
            .map_err(|error| Error::io(self.folder().display(), &error))
    }

    pub(crate) fn stamp(&self) -> Option<Stamp> {
        self.path.metadata().ok().map(|it| Stamp::of(&it))
    }

    /// One that does not exist has its format and nothing else.
    pub(crate) fn read(&self) -> Result<String> {
        match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(format!("{{\"format\":{}}}", self.format))
            }
            read => read.map_err(|error| Error::io(self.path.display(), &error)),
        }
    }

    pub(crate) fn parse<'a, T: Deserialize<'a>>(&self, text: &'a str) -> Result<T> {
        let path = self.path.display();
        let damaged = |error| {
            Code::Damaged.because(format!(
                "{path} is damaged ({error}). Move it aside, and {}.",
                self.remedy
            ))
        };
        if serde_json::from_str::<Header>(text).map_err(damaged)?.format > self.format {
            return Err(Code::Unsupported
                .because(format!("{path} is from a later release. Upgrade Holdall.")));
        }
        serde_json::from_str(text).map_err(damaged)
    }

    /// Gives the text that it wrote.
    pub(crate) fn save(&self, value: &impl Serialize) -> Result<String> {
        let text = serde_json::to_string_pretty(value).map_err(Into::into);
        text.and_then(|it| save_file(&self.path, it.as_bytes()).map(|()| it))
            .map_err(|error| Error::io(self.path.display(), &error))
    }
}
