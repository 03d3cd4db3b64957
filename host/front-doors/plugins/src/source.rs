//! Where a plugin or an index comes from.

use std::fmt;
use std::path::{Path, PathBuf};

use holdall::{Code, Error, Result};
use oci_client::Reference;
use url::Url;

#[derive(Clone)]
pub enum Source {
    /// Its signature lies beside it, with `.minisig` added.
    File(PathBuf),
    /// Likewise.
    Web(Url),
    Registry(Reference),
}

impl Source {
    /// A URL; a file, if it exists or is named like a plugin or an index; or a reference that names its registry.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_in(Path::new(""), text)
    }

    /// A relative path starts at `folder`.
    pub fn parse_in(folder: &Path, text: &str) -> Result<Self> {
        let path = folder.join(text);
        if let Some(url) = web_address(text) {
            Ok(Self::Web(url))
        } else if path.is_file()
            || !text.starts_with("oci://") && (text.ends_with(".wasm") || text.ends_with(".json"))
        {
            std::path::absolute(path).map(Self::File).map_err(|error| Error::io(text, &error))
        } else {
            Self::reference(text).map(Self::Registry)
        }
    }

    /// A bare name is refused, where other tools would pick a registry for the user.
    pub fn reference(text: &str) -> Result<Reference> {
        let bare = text.strip_prefix("oci://").unwrap_or(text);
        let names_a_registry = bare
            .split_once('/')
            .is_some_and(|(host, _)| host.contains(['.', ':']) || host == "localhost");
        bare.parse().ok().filter(|_| names_a_registry).ok_or_else(|| {
            Code::InvalidArgument.because(format!(
                "{text} is not a file, a URL or a reference. Give one such as registry.example.com/team/tool:1.0."
            ))
        })
    }

    /// What an index at this source means by `text`. Only an index that is a file can lead to a file.
    pub fn join(&self, text: &str) -> Result<Self> {
        if text.starts_with("oci://") {
            return Self::reference(text).map(Self::Registry);
        }
        let joined = match (web_address(text), self) {
            (Some(url), _) => Some(Self::Web(url)),
            (None, Self::File(index)) => Some(Self::File(index.with_file_name("").join(text))),
            (None, Self::Web(index)) => {
                index.join(text).ok().and_then(|it| web_address(it.as_str())).map(Self::Web)
            }
            (None, Self::Registry(_)) => None,
        };
        joined.ok_or_else(|| {
            Code::Unsupported.because(format!(
                "the index {self} gives {text:?} as a source, which cannot be reached from there. Ask its keeper to publish with --source."
            ))
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Web(url) => url.fmt(f),
            Self::Registry(reference) => write!(f, "oci://{}", reference.whole()),
        }
    }
}

fn web_address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|it| matches!(it.scheme(), "http" | "https"))
}
