//! Whatever other programs do to a tree, a search with its index answers as one without.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test")]

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use holdall_search::{Coverage, Index, Node, Query, Search, Searched, Unit, Window};
use holdall_tree::{Access, Follow, Grants, Handle, Policy};
use tempfile::TempDir;

const WORDS: [&str; 12] = [
    "alpha",
    "Beta_max",
    "gamma(",
    "DELTA",
    "épsilon",
    "zeta99",
    "Привет",
    "\u{212A}elvin",
    "ab",
    "\r\n",
    "\n",
    "needle",
];
const PATTERNS: [&str; 14] = [
    "alpha",
    "beta_max",
    r"gamma\(",
    "DELTA|zeta",
    "Épsilon",
    r"zeta\d+",
    "привет",
    "kelvin",
    "ab",
    "[a-z]+",
    r"alpha\s+needle",
    "(need|nood)le$",
    "absent",
    "^[a-c]lpha( DELTA)?",
];
const FOLDERS: [&str; 6] = ["src", "lib", "build", "secret", "Deep", ".git"];
const NAMES: [&str; 7] = ["a.rs", "b.txt", "Main.rs", "c.log", "d.rtf", "é.md", "build"];
const GLOBS: [&str; 10] = [
    "*",
    "*.rs",
    "*.{log,md}",
    "src/**",
    "**/build/*",
    "!*.txt",
    "Main*",
    "{src/a,b}.*",
    "é*",
    "*/?.rs",
];
const RULES: [&str; 7] =
    ["", "*.log\n", "build/\n", "/src\n", "*.rs\n!Main.rs\n", "*\n", "lib/*\n"];

struct World {
    _base: TempDir,
    root: PathBuf,
    grants: Grants,
    index: Arc<Index>,
    chance: Rng,
}

#[test]
fn random_changes_between_random_queries() {
    compare(0..3);
}

#[test]
#[ignore = "takes minutes"]
fn stress_many_more_of_them() {
    compare(3..500);
}

fn compare(seeds: std::ops::Range<u64>) {
    let (mut asked, mut from_the_index) = (0, 0);
    for seed in seeds {
        let mut world = World::new(seed);
        for step in 0..150 {
            (0..world.chance.usize(..4)).for_each(|_| world.change());
            // Otherwise the background thread is caught at any point of its work.
            if step % 25 == 0 {
                world.build();
            }
            for _ in 0..2 {
                let (ask, known) = (world.question(), world.index.current());
                let ((indexed, listed), (scanned, _)) =
                    (ask(&world, known.as_ref()), ask(&world, None));
                assert_eq!(indexed, scanned, "seed {seed}, step {step}");
                asked += 1;
                from_the_index += usize::from(listed == Some(0));
            }
        }
    }
    assert!(from_the_index > asked / 5, "only {from_the_index} of {asked} needed no listing");
}

#[test]
fn nothing_is_lost_when_the_queue_of_events_overflows() {
    let world = World::new(0);
    let mut files = ["a", "b"].map(|name| File::create(world.root.join(name)).unwrap());
    fs::write(world.root.join("c"), "before").unwrap();
    world.build();
    let room = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    for turn in 0..=room.trim().parse::<usize>().unwrap().min(200_000) {
        files[turn % 2].write_all(b".").unwrap();
    }
    fs::write(world.root.join("c"), "needle").unwrap();
    assert_eq!(world.finds("needle"), ["c"]);
}

#[test]
fn a_write_that_no_event_names_is_found() {
    let world = World::new(0);
    let at = |path: &str| world.root.join(path);
    fs::create_dir_all(at(".git/info")).unwrap();
    for name in ["linked", "twin", "excluded"] {
        fs::write(at(name), "before").unwrap();
    }
    fs::hard_link(at("linked"), at("../outside")).unwrap();
    world.build();

    fs::hard_link(at("twin"), at("new-name")).unwrap();
    for name in ["../outside", "new-name"] {
        fs::write(at(name), "needle").unwrap();
    }
    assert_eq!(world.finds("needle"), ["linked", "new-name", "twin"]);
    assert_eq!(world.finds("before"), ["excluded"]);
    fs::write(at(".git/info/exclude"), "excluded").unwrap();
    assert_eq!(world.finds("before"), [""; 0]);
}

impl World {
    fn new(seed: u64) -> Self {
        let base = tempfile::tempdir().unwrap();
        let root = base.path().canonicalize().unwrap().join("root");
        fs::create_dir(&root).unwrap();
        let mut policy = Policy::default().grant(&root, Access::ReadOnly);
        policy.deny.push("secret".into());
        let grants = Grants::open(&policy).unwrap();
        let index = Index::new(grants.clone(), root.clone(), base.path().join("index"), 1 << 20);
        Self { _base: base, root, grants, index, chance: Rng::with_seed(seed) }
    }

    fn build(&self) {
        self.index.current();
        self.index.build(&|| Ok(()), &drop).unwrap();
    }

    fn pick<'a>(&mut self, from: &[&'a str]) -> &'a str {
        from[self.chance.usize(..from.len())]
    }

    fn folder(&mut self) -> PathBuf {
        (0..self.chance.usize(..3))
            .fold(self.root.clone(), |path, _| path.join(self.pick(&FOLDERS)))
    }

    fn file(&mut self) -> PathBuf {
        let folder = self.folder();
        let _ = fs::create_dir_all(&folder);
        folder.join(self.pick(&NAMES))
    }

    fn content(&mut self) -> Vec<u8> {
        let words: Vec<_> = (0..self.chance.usize(..6)).map(|_| self.pick(&WORDS)).collect();
        let text = words.join(" ");
        match self.chance.u8(..10) {
            0 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            1 => format!("\0\0\0{text}").into(),
            2 => text.chars().map(|it| u8::try_from(it).unwrap_or(b'?')).collect(),
            _ => text.into(),
        }
    }

    /// Many fail, since their paths are taken at random.
    fn change(&mut self) {
        let (file, other, content) = (self.file(), self.file(), self.content());
        let (folder, elsewhere) =
            (self.folder().join(self.pick(&FOLDERS)), self.folder().join(self.pick(&FOLDERS)));
        let (outside, rules) = (self.root.with_file_name("outside"), self.pick(&RULES));
        let _ = match self.chance.u8(..24) {
            0 | 1 => fs::remove_file(file),
            2 | 3 => fs::rename(file, other),
            4 | 5 => {
                File::options().append(true).open(file).and_then(|mut it| it.write_all(&content))
            }
            6 | 7 => fs::rename(folder, elsewhere),
            8 => fs::rename(folder, outside),
            9 => fs::rename(outside, folder),
            10 => fs::remove_dir_all(folder),
            11 => fs::write(file.with_file_name(self.pick(&[".gitignore", ".ignore"])), rules),
            12 => fs::remove_file(file.with_file_name(".gitignore")),
            13 => fs::create_dir_all(self.root.join(".git/info"))
                .and_then(|()| fs::write(self.root.join(".git/info/exclude"), rules)),
            14 => symlink(file, other),
            15 => fs::write(outside.join(self.pick(&NAMES)), content),
            _ => fs::write(file, content),
        };
    }

    fn search<'a>(&'a self, known: Option<&'a Arc<Node>>) -> Search<'a> {
        Search { known, ..Search::plain(Duration::MAX) }
    }

    fn open(&self, path: &Path) -> Option<Handle> {
        self.grants.open_place(&self.grants.locate(path, Follow::Yes).ok()?).ok()
    }

    fn finds(&self, pattern: &str) -> Vec<String> {
        let (known, window) = (self.index.current(), Window { skip: 0, take: 99, max_bytes: 9999 });
        let root = self.grants.locate(&self.root, Follow::No).unwrap().as_folder().unwrap();
        let found = self.search(known.as_ref()).grep(
            &Searched::new(&self.grants, root),
            &query(pattern),
            window,
        );
        found.unwrap().0.into_iter().map(|it| it.path).collect()
    }

    /// It gives all that an answer shows, and how many entries were listed for it.
    fn question(&mut self) -> impl Fn(&Self, Option<&Arc<Node>>) -> (String, Option<u64>) + use<> {
        let start = if self.chance.bool() { self.root.clone() } else { self.folder() };
        let query = Query {
            glob: (self.chance.u8(..3) == 0).then(|| self.pick(&GLOBS).into()),
            ignore_case: self.chance.bool(),
            literal: self.chance.u8(..8) == 0,
            multiline: self.chance.u8(..4) == 0,
            unit: [Unit::Line, Unit::File, Unit::CountedFile][self.chance.usize(..3)],
            ..query(self.pick(&PATTERNS))
        };
        let window = Window {
            skip: self.chance.u64(..6) / 4,
            take: self.chance.u64(1..40),
            max_bytes: 9999,
        };
        let (tool, glob) = (self.chance.u8(..6), self.pick(&GLOBS));
        move |world, known| {
            let Some(Handle::Folder(folder)) = world.open(&start) else {
                return Default::default();
            };
            let (search, folder) = (world.search(known), Searched::new(&world.grants, folder));
            let (found, coverage) = match tool {
                0 => shown(search.glob(&folder, glob, window).unwrap()),
                1 => shown(search.files(&folder, query.glob.as_deref()).unwrap()),
                _ => shown(search.grep(&folder, &query, window).unwrap()),
            };
            // A full page stops the search, at no certain point.
            let passed = (!coverage.more).then_some((coverage.passed_ignored, coverage.binary > 0));
            let Coverage { skipped, more, unreadable, listed, .. } = coverage;
            (
                format!(
                    "{start:?} {glob} {query:?}: {found} {skipped} {more} {unreadable} {passed:?}"
                ),
                Some(listed),
            )
        }
    }
}

fn shown<T: std::fmt::Debug>((found, coverage): (T, Coverage)) -> (String, Coverage) {
    (format!("{found:?}"), coverage)
}

fn query(pattern: &str) -> Query {
    Query {
        pattern: pattern.into(),
        glob: None,
        file_type: None,
        ignore_case: false,
        literal: false,
        multiline: false,
        unit: Unit::File,
        before: 0,
        after: 1,
        max_matches_per_file: 100,
        max_line_chars: 100,
    }
}
