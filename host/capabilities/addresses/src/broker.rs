//! How a confined command reaches its session's artifacts.
//!
//! It can open no socket, but it can write in its scratch folder. It leaves a request there and
//! names it in a FIFO, and a thread of the host leaves the reply. That thread serves one session
//! whatever it is told, and trusts nothing in the folder.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use holdall_base::{Code, Error, Result};
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use serde::{Deserialize, Serialize};

use crate::{Artifacts, MAX_ARTIFACT_BYTES, Schemes};

/// Holds the broker's folder.
pub const BROKER_VARIABLE: &str = "HOLDALL_BROKER";
/// Holds the session's name.
pub const SCOPE_VARIABLE: &str = "ARTIFACT_SCOPE";
const FIFO: &str = "requests";
const MAX_MESSAGE_BYTES: u64 = MAX_ARTIFACT_BYTES + 8192;

#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request {
    /// With the name. It is answered with a Markdown link.
    Push(String),
    /// With the address. It is answered with the name and the content.
    Pull(String),
    /// It is answered with a link and a size on each line.
    List,
}

/// It serves until it is dropped.
pub struct Broker {
    folder: PathBuf,
    fifo: File,
    is_over: Arc<AtomicBool>,
}

/// Some text, or a failure's code and message.
type Reply = std::result::Result<String, (String, String)>;

impl Request {
    pub fn answer(&self, content: &[u8], artifacts: &Artifacts<'_>) -> Result<(String, Vec<u8>)> {
        match self {
            Self::Push(name) => Ok((artifacts.push(name, content)?.link(), Vec::new())),
            Self::Pull(address) => artifacts.pull(address),
            Self::List => Ok((
                artifacts
                    .list()?
                    .iter()
                    .map(|it| format!("{}\t{}\n", it.link(), it.bytes))
                    .collect(),
                Vec::new(),
            )),
        }
    }

    /// As [`Request::answer`], through the broker in `folder`. `scope` must be its session.
    pub fn send(
        &self,
        content: &[u8],
        folder: &Path,
        scope: Option<&str>,
    ) -> Result<(String, Vec<u8>)> {
        let exchange = || {
            // This fails once no broker holds the other end.
            let ring = || {
                rustix::fs::open(
                    folder.join(FIFO),
                    OFlags::WRONLY | OFlags::NONBLOCK,
                    Mode::empty(),
                )
                .map(File::from)
            };
            let mut request = tempfile::Builder::new().prefix("r").tempfile_in(folder)?;
            request.write_all(&message(&(scope, self), content)?)?;
            let name = request.path().file_name().unwrap_or_default().to_string_lossy();
            ring()?.write_all(format!("{name}\n").as_bytes())?;
            let reply = request.path().with_extension("reply");
            while !reply.exists() {
                ring()?;
                thread::sleep(Duration::from_millis(2));
            }
            let bytes = fs::read(&reply);
            fs::remove_file(reply).and(split::<Reply>(bytes?))
        };
        let (reply, content) =
            exchange().map_err(|error| Error::io("cannot reach the artifact broker", &error))?;
        reply.map(|text| (text, content)).map_err(|(code, message)| {
            Code::named(&code).unwrap_or(Code::Internal).because(message)
        })
    }
}

impl Broker {
    /// `scratch` is the session's folder, which its commands can change.
    pub fn start(schemes: Arc<Schemes>, session: &str, scratch: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("broker").tempdir_in(scratch)?.keep();
        let flags = OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let dir =
            File::from(rustix::fs::openat(CWD, &folder, flags | OFlags::DIRECTORY, Mode::empty())?);
        rustix::fs::mkfifoat(&dir, FIFO, Mode::RUSR | Mode::WUSR)?;
        let fifo = File::from(rustix::fs::openat(&dir, FIFO, flags | OFlags::RDWR, Mode::empty())?);
        let broker = Self { folder, fifo: fifo.try_clone()?, is_over: Arc::default() };
        let (is_over, session) = (Arc::clone(&broker.is_over), session.to_owned());
        thread::Builder::new().name("broker".into()).spawn(move || {
            let (mut lines, mut line) = (BufReader::new(fifo), Vec::new());
            while (&mut lines).take(64).read_until(b'\n', &mut line).is_ok_and(|it| it > 0)
                && !is_over.load(Relaxed)
            {
                if let Some(name) = str::from_utf8(line.trim_ascii())
                    .ok()
                    .filter(|it| it.chars().all(|it| it.is_ascii_alphanumeric()))
                {
                    let _ = serve(&dir, name, &schemes.artifacts(&session), &session);
                }
                line.clear();
            }
        })?;
        Ok(broker)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A command, or a purge, may have removed its FIFO.
    pub fn is_reachable(&self) -> bool {
        self.folder.join(FIFO).exists()
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.is_over.store(true, Relaxed);
        let _ = rustix::io::ioctl_fionbio(&self.fifo, true).map(|()| (&self.fifo).write(b"\n"));
        let _ = holdall_tree::remove_folder(&self.folder);
    }
}

fn serve(dir: &File, name: &str, artifacts: &Artifacts<'_>, session: &str) -> io::Result<()> {
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let (request, mut bytes) =
        (File::from(rustix::fs::openat(dir, name, flags, Mode::empty())?), Vec::new());
    if request.metadata()?.is_file() {
        request.take(MAX_MESSAGE_BYTES).read_to_end(&mut bytes)?;
    }
    let answer = match split::<(Option<String>, Request)>(bytes) {
        Ok(((scope, _), _)) if scope.as_ref().is_some_and(|it| it != session) => Err(Code::Denied.because("a command reaches only its own session's artifacts. Leave ARTIFACT_SCOPE as it was.")),
        Ok(((_, request), content)) => request.answer(&content, artifacts),
        Err(error) => Err(Error::io("cannot read the request", &error)),
    };
    let (reply, content): (Reply, _) = answer.map_or_else(
        |it| (Err((it.code.name().into(), it.message)), Vec::new()),
        |(text, content)| (Ok(text), content),
    );
    let staged = format!("{name}.staged");
    let file = rustix::fs::openat(
        dir,
        &staged,
        flags | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL,
        Mode::RUSR,
    )?;
    // An empty reply still ends the wait.
    let _ = File::from(file).write_all(&message(&reply, &content)?);
    rustix::fs::renameat(dir, &staged, dir, format!("{name}.reply"))
        .or_else(|_| rustix::fs::unlinkat(dir, &staged, AtFlags::empty()))?;
    Ok(())
}

/// A line of JSON, and then the content.
fn message(header: &impl Serialize, content: &[u8]) -> io::Result<Vec<u8>> {
    Ok([&serde_json::to_vec(header)?[..], b"\n", content].concat())
}

fn split<T: for<'a> Deserialize<'a>>(mut bytes: Vec<u8>) -> io::Result<(T, Vec<u8>)> {
    let content = bytes.split_off(bytes.iter().position(|it| *it == b'\n').map_or(0, |it| it + 1));
    Ok((serde_json::from_slice(&bytes)?, content))
}
