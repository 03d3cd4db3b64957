//! The local files that a document names.

use std::collections::{BTreeMap, HashMap};

use holdall_sdk::{Code, Opened, show};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::blocks::{Block, Reference, Role};
use crate::file::times_of;

/// A larger file is known by its size and time.
const MAX_HASHED_BYTES: u64 = 16 << 20;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Content {
    Missing,
    Hash(String),
    /// It changed between the reading and the first look at it.
    Unknown,
}

#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) path: String,
    pub(crate) content: Content,
    pub(crate) modified: u64,
    /// Since when it has been as it is.
    since: u64,
}

/// Each is looked at once in a call. None is one that may not be read.
#[derive(Default)]
pub(crate) struct Targets(HashMap<String, Option<Target>>);

impl Targets {
    /// What a reference in the document at `from` leads to.
    pub(crate) fn get(&mut self, from: &str, reference: &Reference) -> Option<Target> {
        let mut found = candidates(from, reference)
            .map(|path| self.0.entry(path).or_insert_with_key(|path| look(path)).clone());
        let first = found.next()?;
        let exists =
            |it: &Option<Target>| it.as_ref().is_some_and(|it| it.content != Content::Missing);
        if exists(&first) { first } else { found.find(exists).unwrap_or(first) }
    }

    /// Nothing was noted of them at the reading, so that `read` costs no more. What has not changed
    /// since then was as it is now.
    pub(crate) fn as_at(
        &mut self,
        from: &str,
        block: &Block,
        at: u64,
    ) -> BTreeMap<String, Content> {
        let then = |reference: &Reference| {
            let target = self.get(from, reference)?;
            Some((
                reference.url.clone(),
                if target.since < at { target.content } else { Content::Unknown },
            ))
        };
        block.references.iter().filter_map(then).collect()
    }
}

pub(crate) fn is_local(url: &str) -> bool {
    let has_scheme = url
        .split_once(':')
        .is_some_and(|it| it.0.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it)));
    !(url.is_empty() || has_scheme || url.starts_with(['#', '?']) || url.starts_with("//"))
}

/// From the document's folder, and for what is not a plain link then from the root.
pub(crate) fn candidates(
    from: &str,
    reference: &Reference,
) -> impl Iterator<Item = String> + use<> {
    let name = reference.url.split(['#', '?']).next().unwrap_or_default();
    let mut name = percent_decode_str(name).decode_utf8_lossy().into_owned();
    if reference.is_wiki && !name.rsplit('/').next().is_some_and(|it| it.contains('.')) {
        name += ".md";
    }
    let folder = from.rsplit_once('/').filter(|_| !name.starts_with('/')).map(|it| it.0);
    let beside = folder.map(|it| tidy(&format!("{it}/{name}")));
    let is_loose = reference.is_wiki || reference.role == Role::Upstream || beside.is_none();
    beside.into_iter().chain(is_loose.then(|| tidy(name.trim_start_matches('/'))))
}

/// Without `.` and `..`, as a browser would.
fn tidy(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/').filter(|it| *it != ".") {
        if name != ".." || names.pop_if(|it| !matches!(*it, ".." | "")).is_none() {
            names.push(name);
        }
    }
    if names.is_empty() { ".".into() } else { names.join("/") }
}

fn look(path: &str) -> Option<Target> {
    let file = match Opened::at(path) {
        Ok(file) => file,
        Err(failure) if failure.code == Code::NotFound => {
            // Removing a file changes its folder.
            let folder = Opened::at(path.rsplit_once('/').map_or(".", |it| it.0));
            let since = folder.map_or(u64::MAX, |it| times_of(&it).1);
            return Some(Target {
                path: path.into(),
                content: Content::Missing,
                modified: 0,
                since,
            });
        }
        Err(_) => return None,
    };
    let (modified, changed) = times_of(&file);
    let (hash, since) = match file.size {
        None => ("folder".into(), 0),
        Some(size @ ..=MAX_HASHED_BYTES) => (crate::digest(&file.read_up_to(size).ok()?), changed),
        Some(size) => (format!("{} {modified}", show::size(size)), changed),
    };
    Some(Target { path: file.path, content: Content::Hash(hash), modified, since })
}
