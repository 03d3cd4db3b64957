//! The folders that a build or a package manager fills, and can fill again.

use std::path::Path;

const ALWAYS: &[&str] = &[
    "node_modules",
    "site-packages",
    ".venv",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".gradle",
    ".next",
    ".nuxt",
    ".parcel-cache",
    ".svelte-kit",
    ".turbo",
];

/// `exists` is asked about the files that tell a folder with a common name from a person's own.
pub fn is_remade(folder: &Path, exists: impl Fn(&Path) -> bool) -> bool {
    match folder.file_name().and_then(|it| it.to_str()).unwrap_or_default() {
        "target" => ["Cargo.toml", "pom.xml"].iter().any(|it| exists(&folder.with_file_name(it))),
        "venv" => exists(&folder.join("pyvenv.cfg")),
        name => ALWAYS.contains(&name),
    }
}
