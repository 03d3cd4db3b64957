//! `artifact://`: saved results, command logs and published files.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use holdall_workspace::{Code, Error, Mount, Result, create_private_folder};

use crate::library::{names_in, store};
use crate::{Address, Context, Library, Resource, encode};

pub const MAX_ARTIFACT_BYTES: u64 = 256 << 20;
/// For a session's saved results, of which the oldest go first.
const MAX_RESULTS_BYTES: u64 = 256 << 20;
const MAX_PUBLISHED_BYTES: u64 = 2 << 30;

/// One session's.
pub struct Artifacts<'a> {
    library: &'a Library,
    session: &'a str,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Artifact {
    pub name: String,
    pub address: String,
    pub bytes: u64,
}

pub(crate) fn resolve(
    library: &Library,
    address: &Address,
    context: &Context<'_>,
) -> Result<Resource> {
    let (artifacts, parts) = (library.artifacts(context.session), address.parts());
    let mount = Mount::new("artifact://", artifacts.folder()).own();
    create_private_folder(&mount.folder).map_err(|error| Error::io(address, &error))?;
    library.touch(context.session);
    if parts.is_empty() {
        let lines =
            artifacts.list().into_iter().map(|it| format!("{} ({} bytes)", it.address, it.bytes));
        return Ok(Resource::listing(
            "This session's artifacts:",
            lines,
            "This session has no artifacts yet.",
        )
        .over(vec![mount]));
    } else if parts[0] == "executions" {
        artifacts.link_logs();
    }
    Ok(Resource::within(mount, &parts))
}

impl Library {
    pub fn artifacts<'a>(&'a self, session: &'a str) -> Artifacts<'a> {
        Artifacts { library: self, session }
    }
}

impl Artifact {
    /// As Markdown.
    pub fn link(&self) -> String {
        let name = self.name.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        format!("[{name}]({})", self.address)
    }
}

impl Artifacts<'_> {
    /// Publishes a file. The same name and content give the same address, and nothing is replaced.
    pub fn push(&self, name: &str, content: &[u8]) -> Result<Artifact> {
        let is_plain = !name.contains(['/', '\\'])
            && !name.contains(char::is_control)
            && !name.starts_with(".holdall-");
        if !is_plain || matches!(name, "" | "." | "..") || name.len() > 255 {
            return Err(Code::InvalidArgument.because(format!(
                "{name:?} is not the name of a file. Give one without folders."
            )));
        }
        let used: u64 = self.all_in(Path::new("files")).iter().map(|it| it.bytes).sum();
        if content.len() as u64 > MAX_ARTIFACT_BYTES.min(MAX_PUBLISHED_BYTES.saturating_sub(used)) {
            let limits = format!(
                "{} MiB, and a session's together {} GiB",
                MAX_ARTIFACT_BYTES >> 20,
                MAX_PUBLISHED_BYTES >> 30
            );
            return Err(Code::TooLarge
                .because(format!("an artifact may have {limits}. Compress it, or split it.")));
        }
        self.save(&Path::new("files").join(id_of(content)).join(name), content)
    }

    /// Keeps the whole of a result that was cut.
    pub fn save_result(&self, text: &str) -> Result<Artifact> {
        let folder = self.folder().join("results");
        let dated = |name: String| Some((fs::metadata(folder.join(&name)).ok()?, name));
        let mut earlier: Vec<_> = names_in(&folder).into_iter().filter_map(dated).collect();
        earlier.sort_by_key(|(about, _)| std::cmp::Reverse(about.modified().ok()));
        let mut total = text.len() as u64;
        for (about, name) in earlier {
            total += about.len();
            let _ = (total > MAX_RESULTS_BYTES).then(|| fs::remove_file(folder.join(name)));
        }
        self.save(&Path::new("results").join(id_of(text.as_bytes()) + ".txt"), text.as_bytes())
    }

    /// Its stored name, and its content.
    pub fn pull(&self, address: &str) -> Result<(String, Vec<u8>)> {
        let address = Address::parse(address)?.filter(|it| it.scheme() == "artifact");
        let address = address.ok_or_else(|| {
            Code::InvalidArgument.because("give an address that starts with artifact://.")
        })?;
        self.link_logs();
        let parts = address.parts();
        let content = fs::read(self.folder().join(parts.iter().collect::<PathBuf>()));
        parts
            .last()
            .map(|name| (*name).to_owned())
            .zip(content.ok())
            .ok_or_else(|| address.not_found("artifact://"))
    }

    pub fn list(&self) -> Vec<Artifact> {
        self.link_logs();
        self.all_in(Path::new(""))
    }

    fn folder(&self) -> PathBuf {
        self.library.session_folder(self.session, "artifacts")
    }

    fn save(&self, relative: &Path, content: &[u8]) -> Result<Artifact> {
        store(&self.folder().join(relative), content)?;
        self.library.touch(self.session);
        Ok(described(relative, content.len() as u64))
    }

    fn all_in(&self, relative: &Path) -> Vec<Artifact> {
        let path = self.folder().join(relative);
        match fs::metadata(&path) {
            Ok(about) if about.is_file() => vec![described(relative, about.len())],
            _ => {
                names_in(&path).iter().flat_map(|name| self.all_in(&relative.join(name))).collect()
            }
        }
    }

    /// A hard link grows with its log, and lets one folder serve reads and searches of all.
    fn link_logs(&self) {
        let (folder, logs) = (self.folder().join("executions"), (self.library.logs)(self.session));
        for expired in names_in(&folder)
            .iter()
            .filter(|name| logs.iter().all(|it| name.strip_suffix(".log") != Some(&it.0)))
        {
            let _ = fs::remove_file(folder.join(expired));
        }
        let inode = |path: &Path| fs::metadata(path).ok().map(|it| it.ino());
        for (id, log) in logs {
            let link = folder.join(id + ".log");
            let _ = create_private_folder(&folder).and_then(|()| match log {
                Some(log) if inode(&log) != inode(&link) => {
                    let fresh = folder.join(format!(".holdall-commit-{}", std::process::id()));
                    fs::hard_link(log, &fresh).and_then(|()| fs::rename(fresh, link))
                }
                Some(_) => Ok(()),
                None => File::create_new(link).map(drop),
            });
        }
    }
}

fn described(relative: &Path, bytes: u64) -> Artifact {
    let names: Vec<_> = relative.iter().map(|it| it.to_string_lossy()).collect();
    let parts: Vec<_> = names.iter().map(|it| encode(it)).collect();
    Artifact {
        name: names.last().cloned().unwrap_or_default().into(),
        address: format!("artifact://{}", parts.join("/")),
        bytes,
    }
}

fn id_of(content: &[u8]) -> String {
    blake3::hash(content).to_hex()[..12].into()
}
