//! A component with its signature, and where it comes from.

use std::fmt;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use holdall::{Code, Error, Plugin, Result};
use oci_client::Reference;
use sha2::{Digest, Sha256};

pub struct Package {
    /// Stands in for a manifest's name, if the component has no manifest.
    pub name: String,
    pub wasm: Vec<u8>,
    /// In minisign's format.
    pub signature: Option<String>,
}

#[derive(Clone)]
pub enum Source {
    /// Its signature lies beside it, with `.minisig` added.
    File(PathBuf),
    Registry(Reference),
}

impl Package {
    pub fn read(path: &Path) -> Result<Self> {
        let failed = |error| Error::io(path.display(), &error);
        let metadata = fs::metadata(path).map_err(failed)?;
        if !metadata.is_file() {
            return Err(Code::InvalidArgument
                .because(format!("{} is not a file. Name a .wasm file.", path.display())));
        }
        Plugin::check_size(&path.to_string_lossy(), metadata.len())?;
        let mut wasm = Vec::with_capacity(metadata.len() as usize);
        File::open(path).and_then(|mut file| file.read_to_end(&mut wasm)).map_err(failed)?;
        let signature = match fs::read_to_string(signature_path(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| Error::io(signature_path(path).display(), &error))?),
        };
        Ok(Self {
            name: plain_name(&path.file_stem().unwrap_or_default().to_string_lossy()),
            wasm,
            signature,
        })
    }

    /// It has been granted nothing.
    pub fn plugin(&self) -> Result<Plugin> {
        Plugin::new(&self.name, self.wasm.clone())
    }

    /// As an OCI registry names it.
    pub fn digest(&self) -> String {
        digest_of(&self.wasm)
    }
}

impl Source {
    /// A file if it exists or ends in `.wasm`, and otherwise a reference that names its registry.
    pub fn parse(text: &str) -> Result<Self> {
        if Path::new(text).exists() || text.ends_with(".wasm") {
            return std::path::absolute(text)
                .map(Self::File)
                .map_err(|error| Error::io(text, &error));
        }
        Self::reference(text).map(Self::Registry)
    }

    /// A bare name is refused, where other tools would pick a registry for the user.
    pub fn reference(text: &str) -> Result<Reference> {
        let bare = text.strip_prefix("oci://").unwrap_or(text);
        let names_a_registry = bare
            .split_once('/')
            .is_some_and(|(host, _)| host.contains(['.', ':']) || host == "localhost");
        bare.parse().ok().filter(|_| names_a_registry).ok_or_else(|| {
            Code::InvalidArgument.because(format!(
                "{text} is neither a file nor a reference. Give one such as registry.example.com/team/tool:1.0."
            ))
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Registry(reference) => write!(f, "oci://{}", reference.whole()),
        }
    }
}

pub(crate) fn signature_path(component: &Path) -> PathBuf {
    component.with_added_extension("minisig")
}

pub(crate) fn digest_of(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

/// A file's or repository's name, made fit to be a plugin's.
pub(crate) fn plain_name(name: &str) -> String {
    name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "-")
}
