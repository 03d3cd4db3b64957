//! The files of a project, found by the words in them and parsed when they are needed.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::rc::Rc;

use holdall_changing::Source;
use holdall_outline::cause_of;
use holdall_sdk::host::finder::{self, FileMatches, Query, Unit, Window};
use holdall_sdk::host::syntax;
use holdall_sdk::{Code, Failure, Opened, Result, show};

use crate::file::File;
use crate::resolve::Memory;

/// So many files may have the name that is asked about.
const MAX_FILES: usize = 5000;
const MAX_FOUND_BYTES: u32 = 16 << 20;

pub(crate) struct Project {
    top: Rc<Opened>,
    /// The words whose uses are kept when a file is parsed.
    wanted: Vec<String>,
    /// Texts to take in the place of those on disk, by path.
    drafts: BTreeMap<String, String>,
    files: Cache<String, Option<Rc<File>>>,
    having: Cache<String, Rc<Vec<String>>>,
    /// What is at a path: whether it is a file, if it is anything.
    kinds: Cache<String, Option<bool>>,
    /// Source files that could not be looked into, each with the cause.
    pub(crate) unread: RefCell<BTreeMap<String, String>>,
    /// What has kept a search from finishing. No answer is right after that.
    failure: RefCell<Option<Failure>>,
    pub(crate) memory: Memory,
}

pub(crate) struct Cache<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq + Clone, V: Clone + Default> Cache<K, V> {
    /// While a value is being worked out, asking for it again gives the default. That ends every circle.
    pub(crate) fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        self.0.borrow_mut().insert(key.clone(), V::default());
        let value = work_out();
        self.0.borrow_mut().insert(key, value.clone());
        value
    }
}

impl Project {
    /// The project is the whole root that `within` is in. Also gives the path of that from the top.
    pub(crate) fn around(within: &Opened, word: &str) -> Result<(Self, String)> {
        let is_in_first_root = !within.path.starts_with('/') && !show::is_address(&within.path);
        let ends = within.path.match_indices('/').map(|it| it.0.max(1)).chain([within.path.len()]);
        let top = match ends
            .filter(|_| !is_in_first_root)
            .find_map(|end| Opened::at(&within.path[..end]).ok().filter(|it| it.size.is_none()))
        {
            Some(top) => top,
            None => Opened::at(".")?,
        };
        let inner = if top.path == "." && within.path != "." {
            &within.path
        } else {
            within.path.strip_prefix(&top.path).unwrap_or(&within.path)
        };
        Ok((Self::new(Rc::new(top), word, BTreeMap::new()), inner.trim_start_matches('/').into()))
    }

    /// The same project, for asking about another word, with other texts in some of its files.
    pub(crate) fn again(&self, word: &str, drafts: BTreeMap<String, String>) -> Self {
        Self::new(Rc::clone(&self.top), word, drafts)
    }

    fn new(top: Rc<Opened>, word: &str, drafts: BTreeMap<String, String>) -> Self {
        Self {
            top,
            wanted: vec![word.into(), format!("#{word}")],
            drafts,
            files: Cache::default(),
            having: Cache::default(),
            kinds: Cache::default(),
            unread: RefCell::default(),
            failure: RefCell::default(),
            memory: Memory::default(),
        }
    }

    /// The word that is asked about.
    pub(crate) fn word(&self) -> &str {
        &self.wanted[0]
    }

    pub(crate) fn shown(&self, path: &str) -> String {
        show::join(&self.top.path, path)
    }

    pub(crate) fn is_file(&self, path: &str) -> bool {
        self.kind(path) == Some(true)
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        self.kind(path) == Some(false)
    }

    fn kind(&self, path: &str) -> Option<bool> {
        self.kinds
            .get(path.into(), || Opened::at(&self.shown(path)).ok().map(|it| it.size.is_some()))
    }

    /// None if it is not source, or cannot be parsed.
    pub(crate) fn file(&self, path: &str) -> Option<Rc<File>> {
        self.files.get(path.into(), || {
            self.parse(path).unwrap_or_else(|failure| {
                if matches!(failure.code, Code::Cancelled | Code::Internal) {
                    self.failure.replace(Some(failure.clone()));
                }
                self.unread.borrow_mut().insert(self.shown(path), cause_of(&failure).into());
                None
            })
        })
    }

    fn parse(&self, path: &str) -> Result<Option<Rc<File>>> {
        let (shown, has_extension) =
            (self.shown(path), path.rsplit('/').next().is_some_and(|it| it.contains('.')));
        if has_extension && syntax::detect(path, "").is_none() {
            return Ok(None);
        }
        let text = match self.drafts.get(path) {
            Some(draft) => Some(draft.clone()),
            None => Source::load(&Opened::at(&shown)?, &shown)?.content.text().map(String::from),
        };
        let Some((language, text)) = text.and_then(|it| {
            Some((syntax::detect(path, it.lines().next().unwrap_or_default())?.name, it))
        }) else {
            return Ok(None);
        };
        let is_cpp = language == "c"
            && path.ends_with(".h")
            && ["\nclass ", "\nnamespace ", "\ntemplate"].iter().any(|it| text.contains(it));
        Ok(Some(Rc::new(File::parse(
            path,
            shown,
            if is_cpp { "cpp" } else { &language },
            text,
            &self.wanted,
        )?)))
    }

    /// The paths of the files that have a word, in order.
    pub(crate) fn paths_with(&self, word: &str) -> Rc<Vec<String>> {
        self.having.get(word.into(), || {
            let found =
                self.grep(&whole_word(word), None, Unit::File).into_iter().map(|it| it.path);
            let mut all: Vec<_> = found
                .chain(self.drafts.iter().filter(|it| it.1.contains(word)).map(|it| it.0.clone()))
                .collect();
            all.sort();
            all.dedup();
            Rc::new(all)
        })
    }

    /// The source files that have a word, of those whose paths are `wanted`. None if they are too many.
    pub(crate) fn files_with(&self, word: &str, wanted: impl Fn(&str) -> bool) -> Vec<Rc<File>> {
        let all = self.paths_with(word);
        let paths: Vec<_> = all.iter().filter(|it| wanted(it)).collect();
        if paths.len() > MAX_FILES && word == self.word() {
            let why = format!(
                "{} files have `{word}`, and up to {MAX_FILES} can be looked into. Use grep.",
                paths.len()
            );
            self.failure.replace(Some(Code::TooLarge.because(why)));
        }
        paths.iter().filter(|_| paths.len() <= MAX_FILES).filter_map(|it| self.file(it)).collect()
    }

    pub(crate) fn grep(&self, pattern: &str, glob: Option<&str>, unit: Unit) -> Vec<FileMatches> {
        let query = Query {
            pattern: pattern.into(),
            glob: glob.map(Into::into),
            file_type: None,
            ignore_case: false,
            literal: false,
            multiline: false,
            unit,
            before: 0,
            after: 0,
            max_matches_per_file: 1000,
            max_line_chars: 200,
        };
        let found = finder::grep(
            &self.top.handle,
            &query,
            Window { skip: 0, take: u64::MAX, max_bytes: MAX_FOUND_BYTES },
        )
        .and_then(|(files, coverage)| {
            self.unread
                .borrow_mut()
                .extend(coverage.first_unreadable.map(|(path, why)| (self.shown(&path), why)));
            match coverage.timed_out {
                Some(millis) => Err(Code::Timeout.because(format!(
                    "a search of the project stopped at its limit of {millis} ms. Call again."
                ))),
                None => Ok(files),
            }
        });
        found.unwrap_or_else(|failure| {
            self.failure.replace(Some(failure));
            Vec::new()
        })
    }

    /// Fails if what has been worked out so far may lack something.
    pub(crate) fn check(&self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    /// A line on the files that could not be looked into. Empty if there are none.
    pub(crate) fn unread_note(&self) -> String {
        let unread = self.unread.borrow();
        let named: Vec<_> = unread
            .iter()
            .take(5)
            .map(|(path, why)| format!("{} ({why})", show::path(path)))
            .collect();
        if named.is_empty() {
            String::new()
        } else {
            format!(
                "[{} could not be looked into: {}]\n",
                show::count(unread.len() as u64, "file"),
                named.join("; ")
            )
        }
    }
}

/// A pattern for a word that is not part of a longer one.
pub(crate) fn whole_word(word: &str) -> String {
    let escaped: String = word
        .chars()
        .map(|it| {
            if it.is_ascii_punctuation() && it != '_' {
                format!("\\x{:02x}", it as u32)
            } else {
                it.into()
            }
        })
        .collect();
    format!(r"(?-u:\b{{start-half}}){escaped}(?-u:\b{{end-half}})")
}
