//! The ignore files in force in a folder.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::folder::{Entry, Folder, path_of};

/// The entry that announces each ignore file, and the file. A match in an earlier kind wins over
/// any in a later one, and within a kind the deepest file wins, as in ripgrep.
const KINDS: [(&str, &str); 3] =
    [(".ignore", ".ignore"), (".gitignore", ".gitignore"), (".git", ".git/info/exclude")];
const MAX_FILE_BYTES: u64 = 4 << 20;
/// For a folder and those above it. Each is compiled to a regular expression, which nothing can interrupt.
pub(crate) const MAX_WILDCARDS: usize = 5000;

#[derive(Clone, Default)]
pub struct Ignores {
    /// In order of precedence.
    files: Arc<[IgnoreFile]>,
    /// How many rules with wildcards they have, whether applied or not.
    wildcards: usize,
}

#[derive(Clone)]
struct IgnoreFile {
    kind: usize,
    /// How much of a path from the root to drop, to make it relative to this file's folder.
    prefix: usize,
    rules: Arc<Gitignore>,
}

impl Ignores {
    /// These rules and those of a folder, whose entries' paths have a `prefix` of that length.
    pub fn below<F: Folder>(&self, folder: &F, entries: &[F::Entry], prefix: usize) -> Self {
        let (mut files, mut wildcards) = (Vec::new(), self.wildcards);
        for (kind, (sign, file)) in KINDS.into_iter().enumerate() {
            if entries.binary_search_by(|entry| entry.name().cmp(sign.as_ref())).is_ok()
                && let Some(rules) = read(folder, file, &mut wildcards)
            {
                files.push(IgnoreFile { kind, prefix, rules: Arc::new(rules) });
            }
        }
        if files.is_empty() {
            return Self { wildcards, ..self.clone() };
        }
        files.extend(self.files.iter().cloned());
        files.sort_by_key(|file| file.kind);
        Self { files: files.into(), wildcards }
    }

    pub fn wildcards(&self) -> usize {
        self.wildcards
    }

    /// Whether some rules are not applied.
    pub fn is_cut(&self) -> bool {
        self.wildcards > MAX_WILDCARDS
    }

    /// `path` is relative to the root.
    pub fn exclude(&self, path: &[u8], is_folder: bool) -> bool {
        let verdicts = self.files.iter();
        let mut verdicts =
            verdicts.map(|file| file.rules.matched(path_of(&path[file.prefix..]), is_folder));
        matches!(verdicts.find(|verdict| !verdict.is_none()), Some(Match::Ignore(_)))
    }
}

/// Whether a change to the entry of this name can change the rules.
pub fn is_sign(name: &OsStr) -> bool {
    KINDS.iter().any(|(sign, _)| name == *sign)
}

/// The ignore files that a folder with these entries may have.
pub fn among(entries: &[impl Entry]) -> impl Iterator<Item = &'static str> {
    KINDS
        .into_iter()
        .filter_map(|(sign, file)| entries.iter().any(|entry| entry.name() == sign).then_some(file))
}

/// The bytes of one of a folder's ignore files.
pub fn content<F: Folder>(folder: &F, file: &str) -> Option<Vec<u8>> {
    let (file, size) = folder.file_at(Path::new(file))?;
    let mut bytes = vec![0; size.min(MAX_FILE_BYTES) as usize];
    let length = F::read_at(&file, &mut bytes, 0).ok()?;
    bytes.truncate(length);
    Some(bytes)
}

fn read(folder: &impl Folder, file: &str, wildcards: &mut usize) -> Option<Gitignore> {
    let (bytes, mut builder) = (content(folder, file)?, GitignoreBuilder::new("."));
    for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').lines() {
        if line.contains(['*', '?', '[', '{']) && !line.starts_with('#') {
            // A very long one costs as much as many.
            *wildcards += line.len().div_ceil(200);
            if *wildcards > MAX_WILDCARDS {
                continue;
            }
        }
        // Git passes over a line that it cannot parse.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok().filter(|rules| !rules.is_empty())
}
