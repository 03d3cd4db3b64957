//! What a file's path says of it.

use std::path::Path;

/// Files that are seldom what a question about a program is after.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Aside {
    Test,
    Example,
    Vendored,
    Generated,
    /// Kept for those who use an older version.
    Outdated,
    /// For a system that Holdall does not run on.
    Foreign,
    /// Prose and data, beside source.
    NotCode,
}

/// Each with the names of its folders, and the words by which a question asks for it.
const KINDS: [(Aside, &str, &str); 7] = [
    (
        Aside::Test,
        "test tests __tests__ spec specs testing testdata fixtures __fixtures__ __mocks__ e2e",
        "test tests spec specs fixture fixtures mock mocks",
    ),
    (
        Aside::Example,
        "example examples sample samples demo demos bench benches benchmark benchmarks docs_src",
        "example examples sample samples demo benchmark benchmarks",
    ),
    (
        Aside::Vendored,
        "vendor vendored _vendor third_party third-party thirdparty node_modules extern external deps",
        "vendor vendored",
    ),
    (Aside::Generated, "generated __generated__ dist", "generated"),
    (Aside::Outdated, "legacy deprecated compat _compat", "legacy deprecated compat compatibility"),
    (Aside::Foreign, "win win32 windows", "win win32 windows"),
    (
        Aside::NotCode,
        "",
        "doc docs documentation readme guide manual tutorial changelog license config configuration",
    ),
];
/// Such a file stands for its folder.
const FOLDER_FILES: [&str; 5] = ["mod", "index", "__init__", "lib", "init"];

impl Aside {
    /// `path` is from the folder that is searched.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let (stem, _) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_test = stem.starts_with("test_")
            || ["_test", "_tests", ".test", ".spec", "_spec", "Test", "Tests", "-test", "-d"]
                .iter()
                .any(|it| stem.ends_with(it))
            || matches!(stem, "test" | "tests" | "conftest");
        let is_generated =
            [".min", ".pb", "_pb2", "_pb2_grpc", ".generated", "_generated", ".g", ".d"]
                .iter()
                .any(|it| stem.ends_with(it));
        let folders = path.parent()?.iter().filter_map(|it| it.to_str());
        let by_folder = folders
            .filter_map(|folder| {
                KINDS.iter().find(|it| it.1.split(' ').any(|it| it.eq_ignore_ascii_case(folder)))
            })
            .map(|it| it.0)
            .min();
        is_test.then_some(Self::Test).or(by_folder).or(is_generated.then_some(Self::Generated))
    }

    /// `words` are in lower case.
    pub(crate) fn asked_for<'w>(words: impl Iterator<Item = &'w str> + Clone) -> Vec<Self> {
        KINDS
            .iter()
            .filter(|kind| words.clone().any(|word| kind.2.split(' ').any(|it| it == word)))
            .map(|it| it.0)
            .collect()
    }
}

/// If a folder on the way is named as `v3` is: the folder above it, and that number.
pub(crate) fn version_of(path: &Path) -> Option<(&Path, u32)> {
    path.ancestors().skip(1).find_map(|it| {
        Some((it.parent()?, it.file_name()?.to_str()?.strip_prefix('v')?.parse().ok()?))
    })
}

/// The names of its folders and its own, without its extension.
pub(crate) fn module_of(path: &Path) -> Vec<&str> {
    let mut names: Vec<_> = path.iter().filter_map(|it| it.to_str()).collect();
    let stem = names
        .pop()
        .map(|it| it.split_once('.').filter(|it| !it.0.is_empty()).map_or(it, |it| it.0));
    names.extend(stem.filter(|it| names.is_empty() || !FOLDER_FILES.contains(it)));
    names
}
