//! The files through which a project makes a compiler run code, which a tool may have written.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use holdall_tree::{Access, Grants, children};
use toml::{Table, Value};

/// A longer manifest is not read, and counts as one that runs code.
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// One such file in a writable root, for a built-in checker that runs in `cwd`.
pub(super) fn run_by(program: &str, cwd: &Path, grants: &Grants) -> Option<PathBuf> {
    let roots: Vec<_> =
        grants.roots_on_disk().filter(|it| it.1 == Access::ReadWrite).map(|it| it.0).collect();
    let above =
        || cwd.ancestors().filter(|folder| roots.iter().any(|root| folder.starts_with(root)));
    let beside = |names: [&'static str; 2]| {
        above().flat_map(move |folder| names.map(|name| folder.join(name)))
    };
    // rustup runs the toolchain at any path that this names.
    let names_a_path =
        |file: &PathBuf| file.exists() && text_of(file).is_none_or(|it| it.lines().any(is_a_path));
    let toolchain = || beside(["rust-toolchain", "rust-toolchain.toml"]).find(names_a_path);
    let toolchain = || toolchain().or_else(|| changed_in_a_fork(grants));
    match program {
        "rustc" => toolchain(),
        "cargo" => toolchain()
            .or_else(|| beside([".cargo/config", ".cargo/config.toml"]).find(|it| it.exists()))
            .or_else(|| manifest_that_runs_code(&roots)),
        // Any project file can have a target that runs a command.
        "dotnet" => above().next().map(Path::to_owned),
        _ => None,
    }
}

/// The other searches see only the workspace's own files.
fn changed_in_a_fork(grants: &Grants) -> Option<PathBuf> {
    const NAMES: [&str; 5] =
        [".cargo", "Cargo.toml", "build.rs", "rust-toolchain", "rust-toolchain.toml"];
    grants.layers().into_iter().find_map(|layer| {
        let mut pending = vec![layer.upper()];
        while let Some(path) = pending.pop() {
            if NAMES.iter().any(|it| path.ends_with(it)) {
                return Some(layer.root().join(path.strip_prefix(layer.upper()).ok()?));
            } else if !path.is_symlink() {
                pending.extend(children(&path));
            }
        }
        None
    })
}

fn is_a_path(line: &str) -> bool {
    let setting = line.split('#').next().unwrap_or_default();
    setting.contains(['/', '\\']) || setting.contains("path")
}

/// Any of them could be a dependency.
fn manifest_that_runs_code(roots: &[&Path]) -> Option<PathBuf> {
    let mut folders: Vec<PathBuf> = roots.iter().map(PathBuf::from).collect();
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            if entry.file_type().is_ok_and(|it| it.is_dir()) {
                folders.extend((name != ".git").then_some(path));
            } else if name == "Cargo.toml" {
                let script = Some(path.with_file_name("build.rs")).filter(|it| it.exists());
                if let Some(file) = script.or_else(|| names_code(&path).then_some(path)) {
                    return Some(file);
                }
            }
        }
    }
    None
}

/// Whether a manifest names a build script, or is a macro's. Cargo builds none that it cannot parse.
fn names_code(manifest: &Path) -> bool {
    let Some(text) = text_of(manifest) else { return true };
    let table: Table = text.parse().unwrap_or_default();
    let get = |section: &str, key: &str| table.get(section)?.get(key);
    let is_set = |value: Option<&Value>| value.is_some_and(|it| it.as_bool() != Some(false));
    let kinds = ["crate-type", "crate_type"].iter().filter_map(|key| get("lib", key)?.as_array());
    ["package", "project"].iter().any(|section| is_set(get(section, "build")))
        || ["proc-macro", "proc_macro"].iter().any(|key| is_set(get("lib", key)))
        || kinds.flatten().any(|kind| kind.as_str() == Some("proc-macro"))
}

fn text_of(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_MANIFEST_BYTES)?;
    io::read_to_string(File::open(file).ok()?.take(MAX_MANIFEST_BYTES)).ok()
}
