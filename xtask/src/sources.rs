//! The hash of all that goes into the committed components.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::{GUESTS, Result, packages, root};

pub(crate) const HASH_FILE: &str = "components/dist/sources.blake3";

/// Besides the guests' own folders.
const SHARED: &[&str] = &[
    "wit",
    "common",
    "components/allocator",
    "components/changing",
    "components/command",
    "components/converter",
    "components/outline",
    "components/parser",
    "components/portable",
    "components/sdk",
    "host/documents/src",
    "host/journal/src",
    "host/store/src",
    "host/system/src",
    "host/tree/src",
];

pub(crate) fn hash() -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for folder in SHARED.iter().chain(GUESTS.iter().map(|guest| &guest.folder)) {
        add(&mut hasher, folder)?;
    }
    for dependency in locked_dependencies()? {
        hasher.update(dependency.as_bytes());
    }
    Ok(format!("{}\n", hasher.finalize()))
}

fn add(hasher: &mut blake3::Hasher, relative: &str) -> Result<()> {
    let path = root().join(relative);
    if path.is_dir() {
        let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().display().to_string()));
        for name in names.collect::<Result<BTreeSet<_>>>()? {
            add(hasher, &format!("{relative}/{name}"))?;
        }
    } else if is_source(&path) {
        // A checkout may have changed the line endings.
        let text = fs::read_to_string(path)?.replace("\r\n", "\n");
        hasher.update(format!("{relative}\0{text}\0").as_bytes());
    }
    Ok(())
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|it| {
        ["rs", "toml", "wit", "txt", "h", "scm", "sql"].iter().any(|kind| it == *kind)
    })
}

/// The name and version of each package that the guests depend on, directly or not.
fn locked_dependencies() -> Result<BTreeSet<String>> {
    let lock: toml::Table = fs::read_to_string(root().join("Cargo.lock"))?.parse()?;
    let locked = lock["package"].as_array().ok_or("Cargo.lock lists no packages")?;
    let text = |value: &toml::Value| value.as_str().unwrap_or_default().to_owned();
    let mut wanted: Vec<String> = packages().map(String::from).collect();
    let mut found = BTreeSet::new();
    // The lock file names a dependency with its version only where the name is not enough.
    while let Some(reference) = wanted.pop() {
        for package in locked {
            let name = text(&package["name"]);
            let id = format!("{name} {}", text(&package["version"]));
            if (reference == name || reference == id) && found.insert(id) {
                let next = package.get("dependencies").and_then(toml::Value::as_array);
                wanted.extend(next.into_iter().flatten().map(text));
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_components_are_built_from_these_sources() {
        let recorded = fs::read_to_string(root().join(HASH_FILE)).unwrap();
        assert_eq!(recorded.trim(), hash().unwrap().trim(), "run `just components`");
    }
}
