//! The folders and manifests around a file.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use holdall_sdk::host::finder::{self, Query, Unit, Window};
use holdall_sdk::{Code, Opened, show};

use super::Target;

/// As much of a manifest or an imported file as is read.
const MAX_TEXT_BYTES: u64 = 4 << 20;

pub(crate) struct Project {
    pub(super) path: String,
    /// The file's own folder, and those above it as far as the grant goes.
    pub(super) folders: Vec<String>,
    listings: RefCell<BTreeMap<String, Rc<[String]>>>,
    texts: RefCell<BTreeMap<String, Rc<str>>>,
}

impl Project {
    pub(crate) fn around(path: &str) -> Self {
        let mut folders = vec![parent(path).to_owned()];
        while let Some(above) =
            folders.last().filter(|it| !matches!(&***it, "." | "/")).map(|it| parent(it))
            && (!above.starts_with('/') || Opened::at(above).is_ok())
        {
            folders.push(above.into());
        }
        Self { path: path.into(), folders, listings: RefCell::default(), texts: RefCell::default() }
    }

    pub(super) fn folder(&self) -> &str {
        &self.folders[0]
    }

    fn root(&self) -> &str {
        &self.folders[self.folders.len() - 1]
    }

    /// Empty for what is no folder.
    pub(super) fn names_in(&self, folder: &str) -> Rc<[String]> {
        let list = || {
            let entries = Opened::at(folder).and_then(|it| it.entries(".")).unwrap_or_default();
            entries.into_iter().map(|entry| entry.name).collect()
        };
        self.listings.borrow_mut().entry(folder.into()).or_insert_with(list).clone()
    }

    /// The paths of a folder's entries whose names are wanted.
    pub(super) fn paths_in(&self, folder: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        self.names_in(folder)
            .iter()
            .filter(|name| is_wanted(name))
            .map(|name| join(folder, name))
            .collect()
    }

    /// Empty for what cannot be read.
    pub(super) fn text(&self, path: &str) -> Rc<str> {
        let read = || {
            let bytes = Opened::at(path).and_then(|it| it.read_up_to(MAX_TEXT_BYTES));
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into()
        };
        self.texts.borrow_mut().entry(path.into()).or_insert_with(read).clone()
    }

    /// The files above this one whose names fit one of the patterns, each as its folder and its text.
    pub(super) fn manifests(&self, patterns: &str) -> Vec<(&str, Rc<str>)> {
        let is_wanted = |name: &str| patterns.split(' ').any(|pattern| fits(name, pattern));
        let paths = self.folders.iter().flat_map(|folder| {
            self.paths_in(folder, is_wanted).into_iter().map(move |path| (folder, path))
        });
        paths.map(|(folder, path)| (&**folder, self.text(&path))).collect()
    }

    /// The files of the project with a line that matches. An empty glob takes all.
    pub(crate) fn files_with(&self, pattern: &str, glob: &str, max: usize) -> Vec<String> {
        let query = Query {
            pattern: pattern.into(),
            glob: None,
            file_type: None,
            ignore_case: false,
            literal: false,
            multiline: false,
            unit: Unit::File,
            before: 0,
            after: 0,
            max_matches_per_file: 1,
            max_line_chars: 1,
        };
        // Given to grep, the glob would bring in ignored files too.
        let extensions = glob.trim_start_matches("*.").trim_matches(['{', '}']);
        let is_wanted = |path: &str| {
            glob.is_empty() || extensions.split(',').any(|it| path.rsplit('.').next() == Some(it))
        };
        let found = Opened::at(self.root())
            .and_then(|root| finder::grep(&root.handle, &query, window(100 * max)));
        let paths = found.map(|(files, _)| files).unwrap_or_default().into_iter().map(|it| it.path);
        paths
            .filter(|path| is_wanted(path))
            .map(|path| join(self.root(), &path))
            .take(max)
            .collect()
    }

    /// The files of the project that match a glob.
    pub(super) fn files_like(&self, glob: &str, max: usize) -> Vec<String> {
        let found =
            Opened::at(self.root()).and_then(|root| finder::glob(&root.handle, glob, window(max)));
        found
            .map(|(files, _)| files)
            .unwrap_or_default()
            .iter()
            .map(|it| join(self.root(), &it.path))
            .collect()
    }

    /// For a name that no manifest need list: it is believed if another file has it.
    pub(super) fn used_elsewhere(&self, pattern: &str, otherwise: Target) -> Target {
        match self.files_with(pattern, "", 2).into_iter().find(|path| *path != self.path) {
            Some(path) => Target::Unknown(format!(
                "no manifest shows it, but {} uses it too",
                show::path(&path)
            )),
            None => otherwise,
        }
    }
}

/// The first of these paths that is a file. If there is none, the first is what is said to be missing.
pub(super) fn first_file(paths: impl IntoIterator<Item = String>) -> Target {
    let mut verdict = None;
    for path in paths {
        match Opened::at(&path) {
            Ok(Opened { path, size: Some(_), .. }) => return Target::Local(vec![path]),
            Err(failure) if matches!(failure.code, Code::OutsideGrant | Code::Denied) => verdict
                .get_or_insert_with(|| {
                    Target::Unknown(format!("{} may not be read", show::path(&path)))
                }),
            _ => verdict.get_or_insert_with(|| {
                Target::Missing(format!("there is no {}", show::path(&path)))
            }),
        };
    }
    verdict.unwrap_or_else(|| Target::Missing("there is no such file".into()))
}

/// The first of these paths that is a file, if any is.
pub(super) fn any_file(paths: impl IntoIterator<Item = String>) -> Option<String> {
    if let Target::Local(mut paths) = first_file(paths) { paths.pop() } else { None }
}

/// With `.` and `..` worked out.
pub(super) fn join(folder: &str, relative: &str) -> String {
    let whole =
        if relative.starts_with('/') { relative.into() } else { format!("{folder}/{relative}") };
    let mut names = Vec::new();
    for name in whole.split('/').filter(|it| !matches!(*it, "" | ".")) {
        if name != ".." || names.pop_if(|last| *last != "..").is_none() {
            names.push(name);
        }
    }
    match (whole.starts_with('/'), names.join("/")) {
        (true, path) => format!("/{path}"),
        (false, path) if path.is_empty() => ".".into(),
        (false, path) => path,
    }
}

pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder })
}

/// A pattern may have one `*`.
pub(super) fn fits(name: &str, pattern: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    }
}

fn window(take: usize) -> Window {
    Window { skip: 0, take: take as u64, max_bytes: 1 << 22 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn joins_as_a_file_system_would() {
        let pairs = [
            ("a/b", "../c"),
            (".", "./x"),
            ("a", "../../x"),
            ("/a", "b/"),
            ("a", "/etc"),
            ("a", ".."),
        ];
        assert_eq!(
            pairs.map(|(folder, path)| super::join(folder, path)),
            ["a/c", "x", "../x", "/a/b", "/etc", "."]
        );
    }
}
