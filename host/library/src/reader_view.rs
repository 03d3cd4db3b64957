//! A workspace as the person who reads it sees it. Nothing here is a tool, so no agent can call it.

use std::path::Path;
use std::time::{Duration, Instant};

use holdall_base::Patience;
use holdall_render::{Document, Renderer, Rendering};
use holdall_search::Finder;
use holdall_tree::{FileHandle, Follow, Handle};
use serde_json::json;

use crate::{CallOptions, Changed, Code, Result, Session, Workspace};

/// For a listing, or for work on a document.
const PATIENCE: Duration = Duration::from_secs(10);

/// What a page for reading needs: the documents, their marks, and a way to say what was on screen.
/// Grants and deny rules hold for it as they do for tools.
#[derive(Clone)]
pub struct Person {
    session: Session,
}

impl Workspace {
    /// The person whose record `reads` and `changes` give for `reader: person`.
    pub fn person(&self) -> Person {
        Person { session: Session::new(self.clone(), "reader".into()) }
    }
}

impl Person {
    pub fn workspace(&self) -> &Workspace {
        self.session.workspace()
    }

    /// Merges a fork, as a change of the session `reader`.
    pub fn merge_fork(&self, name: &str) -> Result<Changed> {
        self.session.merge_fork(name)
    }

    /// The files of every root that no ignore rule excludes, as tools name them.
    pub fn files(&self) -> Result<Vec<String>> {
        let (workspace, mut all) = (self.session.workspace(), Vec::new());
        let (grants, finder) = (workspace.journal.grants(), workspace.capabilities.get::<Finder>());
        for (root, _) in grants.roots() {
            all.extend(finder.files_of_root(root, PATIENCE)?.iter().map(|it| grants.shown(it)));
        }
        all.sort_unstable();
        all.dedup();
        Ok(all)
    }

    /// A document's blocks, as HTML and with their marks: the JSON of `shown` in `wit/reads.wit`.
    #[doc(hidden)]
    pub fn page(&self, path: &str) -> Result<String> {
        self.ask("page", json!({"path": path}))
    }

    /// The JSON that `changes` gives, whether or not sharing is paused.
    #[doc(hidden)]
    pub fn changes(&self) -> Result<String> {
        self.ask("changes", json!({"reader": "person"}))
    }

    /// Records that some lines have been read: inclusive ranges, counting from 1. In a call of their own, ranges such as
    /// `(5, 4)` stand for the removed blocks that are shown before line 5. Fails with
    /// `stale` unless the file still has the version that [`Person::page`] gave.
    pub fn note_read(&self, path: &str, version: &str, lines: Vec<(u64, u64)>) -> Result<()> {
        self.session.workspace().journal.note_person_read(&self.open(path)?, version, lines)
    }

    /// The whole of a file, if it has no more than `max_bytes`.
    pub fn bytes(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>> {
        let file = self.open(path)?;
        if file.size() > max_bytes {
            return Err(Code::TooLarge.because(format!("{path} is over {} MiB.", max_bytes >> 20)));
        }
        let bytes = file.snapshot().map_err(|error| crate::Error::io(path, &error))?;
        bytes.ok_or_else(|| Code::Stale.because(format!("{path} is being written. Try again.")))
    }

    /// The pictures in an Office file: the line of its Markdown on which each stands, and its name.
    pub fn pictures_in(&self, path: &str) -> Result<Vec<(u64, String)>> {
        self.with_document(path, |renderer, document, patience| {
            renderer.pictures(document, patience)
        })
    }

    /// The bytes of one that [`Person::pictures_in`] has named.
    pub fn picture_in(&self, path: &str, name: &str) -> Result<Vec<u8>> {
        let grants = self.workspace().journal.grants();
        // A file inside an archive is under the deny rules too.
        if grants.denies(
            &grants.locate(Path::new(path), Follow::Yes)?.path().join(name.trim_start_matches('/')),
            false,
        ) {
            return Err(Code::Denied.because(format!("{path}/{name} is off limits by your rules.")));
        }
        self.with_document(path, |renderer, document, patience| {
            renderer.unpack(document, name, patience)
        })
    }

    /// A text that differs once any of the files has changed.
    #[doc(hidden)]
    pub fn fingerprint<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> String {
        let mut hasher = blake3::Hasher::new();
        for path in paths {
            hasher.update(&self.open(path).map_or([0; 32], |it| it.opened_as().stamp.to_bytes()));
        }
        hasher.finalize().to_hex()[..16].into()
    }

    pub fn is_sharing_paused(&self) -> Result<bool> {
        self.session.workspace().journal.is_sharing_paused()
    }

    /// While it is paused, tools learn nothing of what this person has read.
    pub fn pause_sharing(&self, is_paused: bool) -> Result<()> {
        self.session.workspace().journal.pause_sharing(is_paused)
    }

    fn ask(&self, function: &str, arguments: serde_json::Value) -> Result<String> {
        Ok(self
            .session
            .run(function, arguments, CallOptions::default(), &Default::default(), true)?
            .text())
    }

    fn with_document<T>(
        &self,
        path: &str,
        work: impl FnOnce(&Renderer, &Document, Patience<'_>) -> Result<T>,
    ) -> Result<T> {
        let renderer = &self.workspace().capabilities.get::<Rendering>().renderer;
        let patience = Patience { deadline: Instant::now() + PATIENCE, interrupt: &|| Ok(()) };
        work(renderer, &renderer.open(self.open(path)?.file(), path)?, patience)
    }

    fn open(&self, path: &str) -> Result<FileHandle> {
        let grants = self.session.workspace().journal.grants();
        match grants.open_place(&grants.locate(Path::new(path), Follow::Yes)?)? {
            Handle::File(file) => Ok(file),
            Handle::Folder(_) => Err(Code::InvalidArgument.because(format!("{path} is a folder."))),
        }
    }
}
