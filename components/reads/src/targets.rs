//! The local files that a document names.

use std::collections::{BTreeMap, HashMap};

use holdall_sdk::host::records;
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
pub(crate) struct Targets {
    by_path: HashMap<String, Option<Target>>,
    /// The files with each name that has been looked for everywhere, by that name in lower case.
    by_name: HashMap<String, Vec<String>>,
    /// The names that the next look takes in too.
    expected: Vec<String>,
}

impl Targets {
    /// What a reference in the document at `from` leads to.
    pub(crate) fn get(&mut self, from: &str, reference: &Reference) -> Option<Target> {
        let exists =
            |it: &Option<Target>| it.as_ref().is_some_and(|it| it.content != Content::Missing);
        let near: Vec<_> = candidates(from, reference).map(|path| self.at(path)).collect();
        if let Some(found) = near.iter().find(|it| exists(it)) {
            return found.clone();
        }
        let elsewhere = spellings(reference)
            .into_iter()
            .filter(|_| reference.is_wiki)
            .find_map(|it| self.anywhere(&it));
        elsewhere.map_or_else(|| near.into_iter().next()?, |path| self.at(path))
    }

    /// Lets one walk of the roots serve for all the links of a document.
    pub(crate) fn expect(&mut self, blocks: &[Block]) {
        let loose = blocks.iter().flat_map(|it| &it.references).filter(|it| it.is_wiki);
        self.expected.extend(loose.flat_map(spellings).map(|it| file_name(&it)));
    }

    fn at(&mut self, path: String) -> Option<Target> {
        self.by_path.entry(path).or_insert_with_key(|path| look(path)).clone()
    }

    /// As in Obsidian, a name in double brackets is that of a file in any folder, in any case.
    fn anywhere(&mut self, ending: &str) -> Option<String> {
        let name = file_name(ending);
        if !self.by_name.contains_key(&name) {
            let names: Vec<_> = self.expected.drain(..).chain([name.clone()]).collect();
            self.by_name.extend(names.iter().map(|it| (it.clone(), Vec::new())));
            for path in records::named(&names).unwrap_or_default() {
                self.by_name.entry(file_name(&path)).or_default().push(path);
            }
        }
        let ending = format!("/{}", ending.trim_start_matches('/').to_lowercase());
        self.by_name[&name]
            .iter()
            .find(|it| format!("/{}", it.to_lowercase()).ends_with(&ending))
            .cloned()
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
    let mut all = Vec::new();
    for name in spellings(reference) {
        let folder = from.rsplit_once('/').filter(|_| !name.starts_with('/')).map(|it| it.0);
        all.extend(folder.map(|it| tidy(&format!("{it}/{name}"))));
        let is_loose = reference.is_wiki || reference.role == Role::Upstream || folder.is_none();
        all.extend(is_loose.then(|| tidy(name.trim_start_matches('/'))));
    }
    all.into_iter()
}

/// The paths that it may mean, the likeliest first. `[[Release 1.2]]` has a dot, and no extension.
fn spellings(reference: &Reference) -> Vec<String> {
    let name = reference.url.split(['#', '?']).next().unwrap_or_default();
    let name = percent_decode_str(name).decode_utf8_lossy().into_owned();
    match (reference.is_wiki, file_name(&name).contains('.')) {
        (false, _) => vec![name],
        (true, false) => vec![name + ".md"],
        (true, true) => vec![name.clone(), name + ".md"],
    }
}

/// In lower case.
fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().to_lowercase()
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
