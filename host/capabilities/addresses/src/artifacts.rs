//! `artifact://`: saved results, command logs and published files.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Result};
use holdall_store::Blob;
use holdall_tree::{Mount, create_private_folder, replace_file, replace_with_link};

use crate::bucket::Bucket;
use crate::schemes::{files_in, names_in, session_key, store};
use crate::{Address, Context, Resource, Schemes, encode};

pub const MAX_ARTIFACT_BYTES: u64 = 256 << 20;
/// For a session's saved results, of which the oldest go first.
const MAX_RESULTS_BYTES: u64 = 256 << 20;
const MAX_PUBLISHED_BYTES: u64 = 2 << 30;

/// One session's.
pub struct Artifacts<'a> {
    schemes: &'a Schemes,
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
    schemes: &Schemes,
    address: &Address,
    context: &Context<'_>,
) -> Result<Resource> {
    let (artifacts, parts) = (schemes.artifacts(context.session), address.parts());
    let mount = Mount::new("artifact://", artifacts.folder()).own();
    create_private_folder(&mount.folder).map_err(|error| Error::io(address, &error))?;
    schemes.touch(context.session);
    artifacts.gather(&parts)?;
    if parts.is_empty() {
        let lines =
            artifacts.list()?.into_iter().map(|it| format!("{} ({} bytes)", it.address, it.bytes));
        return Ok(Resource::listing(
            "This session's artifacts:",
            lines,
            "This session has no artifacts yet.",
        )
        .over(vec![mount]));
    }
    Ok(Resource::within(mount, &parts))
}

impl Schemes {
    pub fn artifacts<'a>(&'a self, session: &'a str) -> Artifacts<'a> {
        Artifacts { schemes: self, session }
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
        let used: u64 = self.all_in("files")?.iter().map(|it| it.bytes).sum();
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
        let mut earlier = self.all_in("results")?;
        earlier.sort_by_key(|it| std::cmp::Reverse(it.modified));
        let mut total = text.len() as u64;
        for Blob { name, bytes, .. } in earlier {
            total += bytes;
            if total > MAX_RESULTS_BYTES {
                self.bucket().iter().try_for_each(|bucket| bucket.remove(name.as_ref()))?;
                let _ = fs::remove_file(self.folder().join(name));
            }
        }
        self.save(&Path::new("results").join(id_of(text.as_bytes()) + ".txt"), text.as_bytes())
    }

    /// Its stored name, and its content.
    pub fn pull(&self, address: &str) -> Result<(String, Vec<u8>)> {
        let address = Address::parse(address)?.filter(|it| it.scheme() == "artifact");
        let address = address.ok_or_else(|| {
            Code::InvalidArgument.because("give an address that starts with artifact://.")
        })?;
        let parts = address.parts();
        self.gather(&parts)?;
        let content = fs::read(self.folder().join(parts.iter().collect::<PathBuf>()));
        parts
            .last()
            .map(|name| (*name).to_owned())
            .zip(content.ok())
            .ok_or_else(|| address.not_found("artifact://"))
    }

    pub fn list(&self) -> Result<Vec<Artifact>> {
        self.link_logs();
        let all = [
            files_in(&self.folder(), "executions".as_ref()),
            self.all_in("files")?,
            self.all_in("results")?,
        ];
        Ok(all.iter().flatten().map(|it| described(it.name.as_ref(), it.bytes)).collect())
    }

    fn folder(&self) -> PathBuf {
        match self.bucket() {
            Some(bucket) => self.schemes.artifact_copies().join(bucket.session_key),
            None => self.schemes.session_folder(self.session, "artifacts"),
        }
    }

    fn bucket(&self) -> Option<Bucket<'_>> {
        Some(Bucket {
            blobs: self.schemes.blobs.as_deref()?,
            session_key: session_key(self.session),
        })
    }

    /// Puts all that lies at or under an address into the folder.
    fn gather(&self, parts: &[&str]) -> Result<()> {
        if parts.first() == Some(&"executions") {
            self.link_logs();
            return Ok(());
        }
        self.bucket().iter().try_for_each(|bucket| {
            bucket.copy_to(&self.folder(), &parts.iter().collect::<PathBuf>())
        })
    }

    fn save(&self, relative: &Path, content: &[u8]) -> Result<Artifact> {
        self.schemes.journal.reserve_storage(content.len() as u64)?;
        match self.bucket() {
            Some(bucket) => {
                // The age of this folder decides when they expire.
                let _ = create_private_folder(&self.schemes.session_folder(self.session, ""));
                bucket.put(relative, content)?;
            }
            None => store(&self.folder().join(relative), content)?,
        }
        self.schemes.touch(self.session);
        Ok(described(relative, content.len() as u64))
    }

    fn all_in(&self, kind: &str) -> Result<Vec<Blob>> {
        let Some(bucket) = self.bucket() else {
            return Ok(files_in(&self.folder(), kind.as_ref()));
        };
        Ok(bucket.list()?.into_iter().filter(|it| Path::new(&it.name).starts_with(kind)).collect())
    }

    /// A hard link grows with its log, and lets one folder serve reads and searches of all.
    fn link_logs(&self) {
        let (folder, logs) = (self.folder().join("executions"), (self.schemes.logs)(self.session));
        for expired in names_in(&folder)
            .iter()
            .filter(|name| logs.iter().all(|it| name.strip_suffix(".log") != Some(&it.0)))
        {
            let _ = fs::remove_file(folder.join(expired));
        }
        let about = |path: &Path| {
            fs::metadata(path).ok().map(|it| (it.len(), (it.dev(), it.ino()))).unzip()
        };
        for (id, log) in logs {
            let link = folder.join(id + ".log");
            let _ = create_private_folder(&folder).and_then(|()| match log {
                // The folder is then on another file system.
                Some(log) if self.schemes.blobs.is_some() => {
                    match about(&log).0 == about(&link).0 {
                        true => Ok(()),
                        false => replace_file(&link, |copy| {
                            io::copy(&mut File::open(log)?, copy).map(drop)
                        }),
                    }
                }
                Some(log) if about(&log).1 != about(&link).1 => replace_with_link(&link, &log),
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
