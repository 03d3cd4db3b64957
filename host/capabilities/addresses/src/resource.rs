//! The trait that a scheme implements, and what it gives.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use holdall_base::{Code, Error, Interrupt, Result};
use holdall_tree::{Follow, Grants, Handle, Kind, Mount};

use crate::Address;

/// For what is read whole to make a listing or a view.
const MAX_TEXT_BYTES: u64 = 16 << 20;

/// Resolves the addresses of one scheme.
pub trait Provider: Send + Sync {
    /// A missing source is an error. A `busy` one is shown to the model as the answer.
    fn resolve(&self, address: &Address, context: &Context<'_>) -> Result<Resource>;

    /// Whether any of its addresses can be written.
    fn takes_changes(&self) -> bool {
        false
    }
}

/// The call that asks.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Context<'a> {
    /// A sub-agent has the name of the session that it belongs to.
    pub session: &'a str,
    grants: &'a Grants,
    /// The address is about to be written or deleted.
    pub is_change: bool,
    pub deadline: Instant,
    /// Fails once the call is cancelled or out of time.
    pub interrupt: Interrupt<'a>,
}

#[non_exhaustive]
pub struct Resource {
    pub body: Body,
    pub allows_grep: bool,
    pub allows_glob: bool,
    /// If there are any, searches go through these in place of the body.
    pub members: Option<Vec<Mount>>,
    pub is_text_only: bool,
}

#[non_exhaustive]
pub enum Body {
    /// Text, an image or a document, as a file would hold it.
    Bytes(Vec<u8>),
    /// A file or folder, which need not exist.
    Within(Mount, PathBuf),
}

impl Resource {
    /// It can only be read.
    pub fn of(bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            body: Body::Bytes(bytes.into()),
            allows_grep: false,
            allows_glob: false,
            members: None,
            is_text_only: false,
        }
    }

    /// It can be read, searched, and written if the mount can.
    pub fn within(mount: Mount, names: &[&str]) -> Self {
        Self {
            body: Body::Within(mount, names.iter().collect()),
            allows_grep: true,
            allows_glob: true,
            ..Self::of("")
        }
    }

    #[must_use]
    pub fn with_grep(self) -> Self {
        Self { allows_grep: true, ..self }
    }

    /// Makes it a union, for glob and grep.
    #[must_use]
    pub fn over(self, members: Vec<Mount>) -> Self {
        Self { allows_grep: true, allows_glob: true, members: Some(members), ..self }
    }

    /// Lines under a heading, or `if_empty`.
    pub fn listing(heading: &str, lines: impl IntoIterator<Item = String>, if_empty: &str) -> Self {
        let lines: String = lines.into_iter().map(|line| format!("- {line}\n")).collect();
        Self::of(if lines.is_empty() {
            format!("{if_empty}\n")
        } else {
            format!("{heading}\n{lines}")
        })
    }
}

impl<'a> Context<'a> {
    /// For reading.
    #[doc(hidden)]
    pub fn new(
        session: &'a str,
        grants: &'a Grants,
        deadline: Instant,
        interrupt: Interrupt<'a>,
    ) -> Self {
        Self { session, grants, is_change: false, deadline, interrupt }
    }

    fn open(&self, mount: &Mount, relative: &Path) -> Result<(Grants, Handle)> {
        (self.interrupt)()?;
        let (grants, folder) = self.grants.with_mount(mount, holdall_tree::IfMissing::Fail)?;
        let handle =
            grants.open_place(&grants.locate(&folder.path().join(relative), Follow::Yes)?)?;
        Ok((grants, handle))
    }

    /// The real path of a mount's folder.
    pub(crate) fn location(&self, mount: &Mount) -> Result<PathBuf> {
        self.real_path(mount, Path::new(""))
    }

    pub(crate) fn real_path(&self, mount: &Mount, relative: &Path) -> Result<PathBuf> {
        Ok(self.open(mount, relative)?.1.path().into())
    }

    /// The first `limit` bytes of a file.
    pub(crate) fn head(
        &self,
        mount: &Mount,
        relative: impl AsRef<Path>,
        limit: u64,
    ) -> Result<Vec<u8>> {
        let (name, mut bytes) = (mount.address_of(relative.as_ref()), Vec::new());
        let Handle::File(file) = self.open(mount, relative.as_ref())?.1 else {
            return Err(Code::NotFound.because(format!("{name} is a folder. Name a file.")));
        };
        (&**file.file())
            .take(limit)
            .read_to_end(&mut bytes)
            .map_err(|error| Error::io(name, &error))?;
        Ok(bytes)
    }

    pub(crate) fn text(&self, mount: &Mount, relative: impl AsRef<Path>) -> Result<String> {
        let bytes = self.head(mount, &relative, MAX_TEXT_BYTES + 1)?;
        if bytes.len() as u64 > MAX_TEXT_BYTES {
            let name = mount.address_of(relative.as_ref());
            return Err(Code::TooLarge
                .because(format!("{name} is over {} MiB. Split it.", MAX_TEXT_BYTES >> 20)));
        }
        Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').into())
    }

    /// A folder's entries, by name. Empty if it cannot be read.
    pub(crate) fn entries(&self, mount: &Mount, relative: &Path) -> Vec<(PathBuf, Kind)> {
        let Ok((grants, Handle::Folder(folder))) = self.open(mount, relative) else {
            return Vec::new();
        };
        grants
            .entries(&folder)
            .unwrap_or_default()
            .iter()
            .map(|it| (relative.join(it.name()), it.kind()))
            .collect()
    }

    /// All that is no folder, at any depth.
    pub(crate) fn files(&self, mount: &Mount) -> Vec<PathBuf> {
        let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            for (path, kind) in self.entries(mount, &folder) {
                if kind != Kind::Folder {
                    files.push(path);
                } else if !path.ends_with(".git") {
                    folders.push(path);
                }
            }
        }
        files.sort();
        files
    }
}
