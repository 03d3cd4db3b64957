//! Bytes with their signature, from a file or a web server.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use holdall::{Code, Error, Plugin, Result};
use sha2::{Digest, Sha256};
use url::Url;

const MAX_INDEX_BYTES: u64 = 32 << 20;
const MAX_SIGNATURE_BYTES: u64 = 1 << 20;

/// Hears how many bytes have come, and how many there are.
pub type Meter<'a> = &'a dyn Fn(u64, u64);

#[derive(Clone, Copy)]
pub(crate) enum Artifact {
    Plugin,
    Index,
}

pub(crate) struct Signed {
    pub(crate) bytes: Vec<u8>,
    /// In minisign's format.
    pub(crate) signature: Option<String>,
}

impl Artifact {
    fn max_bytes(self) -> u64 {
        match self {
            Self::Plugin => Plugin::MAX_BYTES,
            Self::Index => MAX_INDEX_BYTES,
        }
    }

    pub(crate) fn check_size(self, name: &str, bytes: u64) -> Result<()> {
        match self {
            Self::Plugin => Plugin::check_size(name, bytes),
            Self::Index if bytes <= MAX_INDEX_BYTES => Ok(()),
            Self::Index => Err(Code::TooLarge.because(format!(
                "{name} has {bytes} bytes, and an index may have {} MiB. Split it.",
                MAX_INDEX_BYTES >> 20
            ))),
        }
    }
}

impl Signed {
    pub(crate) fn read(path: &Path, artifact: Artifact) -> Result<Self> {
        let failed = |error| Error::io(path.display(), &error);
        let metadata = fs::metadata(path).map_err(failed)?;
        if !metadata.is_file() {
            return Err(Code::InvalidArgument
                .because(format!("{} is not a file. Name one.", path.display())));
        }
        artifact.check_size(&path.to_string_lossy(), metadata.len())?;
        let signature = match fs::read_to_string(signature_path(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| Error::io(signature_path(path).display(), &error))?),
        };
        Ok(Self { bytes: fs::read(path).map_err(failed)?, signature })
    }

    pub(crate) fn download(url: &Url, artifact: Artifact, meter: Meter<'_>) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(|error| Error::io("cannot download", &error))?;
        let (path, mut beside) = (folder.path().join("download"), url.clone());
        holdall_web::download(url.as_str(), &path, artifact.max_bytes(), |done, total| {
            meter(done, total.unwrap_or(done))
        })?;
        beside.set_path(&format!("{}.minisig", url.path()));
        match holdall_web::download(
            beside.as_str(),
            &signature_path(&path),
            MAX_SIGNATURE_BYTES,
            |_, _| {},
        ) {
            Err(error) if error.code != Code::NotFound => Err(error),
            _ => Self::read(&path, artifact),
        }
    }
}

pub(crate) fn signature_path(file: &Path) -> PathBuf {
    file.with_added_extension("minisig")
}

/// As an OCI registry names it.
pub(crate) fn digest_of(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}
