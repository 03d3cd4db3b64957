//! Checks that the code keeps to the layers of ARCHITECTURE.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::root;

/// From the bottom up.
const LAYERS: &[&str] = &[
    "common",
    "host/documents",
    "host/system",
    "host/store",
    "host/tree",
    "host/journal",
    "host/engine",
    "host/capabilities",
    "host/library",
    "host/front-doors",
];
/// The built guests, which the host embeds.
const EMBEDDED: &str = "components/dist";
/// Files that must name each other. The first one of each pair says why.
const ALLOWED_CIRCLES: &[(&str, &str)] = &[
    ("host/engine/src/capability.rs", "host/engine/src/state.rs"),
    ("host/library/src/hooks.rs", "host/library/src/session.rs"),
];

/// Each crate's folder, by its name.
fn crates() -> BTreeMap<String, String> {
    let workspace = manifest("");
    let dependencies = workspace["workspace"]["dependencies"].as_table().unwrap();
    let folder = |value: &toml::Value| Some(value.get("path")?.as_str()?.to_owned());
    dependencies.iter().filter_map(|(name, it)| Some((name.clone(), folder(it)?))).collect()
}

fn manifest(folder: &str) -> toml::Table {
    fs::read_to_string(root().join(folder).join("Cargo.toml")).unwrap().parse().unwrap()
}

#[test]
fn no_crate_uses_a_layer_above_its_own() {
    let (crates, layer) =
        (crates(), |folder: &str| LAYERS.iter().position(|it| folder.starts_with(it)));
    assert!(crates.len() > 20);
    for user in crates.values() {
        let manifest = manifest(user);
        let names =
            manifest.get("dependencies").and_then(toml::Value::as_table).into_iter().flatten();
        for used in names.filter_map(|(name, _)| crates.get(name)) {
            let is_allowed = match (layer(user), layer(used)) {
                (Some(user), Some(used)) => used <= user,
                (Some(_), None) => used == EMBEDDED,
                // A guest. The bundle's own are no members of this list, and use host crates too.
                (None, used) => used.is_none_or(|it| it == 0),
            };
            assert!(is_allowed, "{user} uses {used}");
        }
    }
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    let mut uses = BTreeMap::new();
    for folder in crates().values().filter(|it| it.starts_with("host/")) {
        add_uses(
            &root().join(folder).join("src"),
            &root().join(folder).join("src/lib.rs"),
            &mut uses,
        );
    }
    assert!(uses.values().map(BTreeSet::len).sum::<usize>() > 300);
    for (from, to) in ALLOWED_CIRCLES {
        assert!(uses.get_mut(&root().join(from)).unwrap().remove(&root().join(to)));
    }
    // What is left once no more ends can be cut off is a circle.
    loop {
        let used: BTreeSet<PathBuf> = uses.values().flatten().cloned().collect();
        let (left, before): (BTreeSet<PathBuf>, _) = (uses.keys().cloned().collect(), uses.len());
        uses.values_mut().for_each(|it| it.retain(|file| left.contains(file)));
        uses.retain(|file, it| used.contains(file) && !it.is_empty());
        if uses.len() == before {
            break;
        }
    }
    assert!(uses.is_empty(), "{uses:#?}");
}

/// Adds the files that `file` takes items from, and goes on with its modules.
fn add_uses(src: &Path, file: &Path, uses: &mut BTreeMap<PathBuf, BTreeSet<PathBuf>>) {
    let text = fs::read_to_string(file).unwrap();
    let code = text.split("#[cfg(test)]").next().unwrap();
    let own = module_path(src, file);
    let imports = imports(code, &own).into_iter().filter(|it| !it.is_public);
    let definers = imports.filter_map(|it| definer(src, &it.path));
    uses.insert(file.into(), definers.filter(|it| it != file).collect());
    for line in code.lines() {
        let declared =
            line.split_once("mod ").filter(|it| it.0.is_empty() || it.0.starts_with("pub"));
        let name = declared.and_then(|it| it.1.strip_suffix(';'));
        let child = name.and_then(|name| file_of(src, &[own.clone(), vec![name.into()]].concat()));
        child.iter().for_each(|child| add_uses(src, child, uses));
    }
}

struct Import {
    /// From the crate's top.
    path: Vec<String>,
    is_public: bool,
}

/// The items of its own crate that a module imports.
fn imports(code: &str, module: &[String]) -> Vec<Import> {
    let mut all = Vec::new();
    let statements = code.match_indices("use ").filter_map(|(at, _)| {
        let before = code[..at].rsplit('\n').next()?;
        (before.is_empty() || before.starts_with("pub"))
            .then_some((before, code[at + 4..].split(';').next()?))
    });
    for (before, statement) in statements {
        let (prefix, items) = statement.split_once('{').unwrap_or(("", statement));
        for item in items.split(',').filter_map(|it| it.split_whitespace().next()) {
            let (written, mut path) =
                (format!("{prefix}{}", item.trim_end_matches('}')), module.to_vec());
            for name in written.split("::").filter(|it| !it.is_empty()) {
                match name {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    "self" => {}
                    name => path.push(name.into()),
                }
            }
            let is_public = !before.is_empty();
            let is_ours =
                is_public || ["crate", "super", "self"].iter().any(|it| written.starts_with(it));
            all.extend(is_ours.then_some(Import { path, is_public }));
        }
    }
    all
}

/// The file that defines an item, through any modules that only pass it on.
fn definer(src: &Path, item: &[String]) -> Option<PathBuf> {
    let (depth, file) =
        (0..=item.len()).rev().find_map(|it| Some((it, file_of(src, &item[..it])?)))?;
    let Some(name) = item.get(depth) else { return Some(file) };
    let imports = imports(&fs::read_to_string(&file).unwrap(), &item[..depth]);
    match imports.iter().find(|it| it.path.last() == Some(name)) {
        Some(passed_on)
            if file_of(src, &passed_on.path[..=depth.min(passed_on.path.len() - 1)]).is_some() =>
        {
            definer(src, &passed_on.path)
        }
        // It is another crate's.
        Some(_) => None,
        None => Some(file),
    }
}

fn file_of(src: &Path, module: &[String]) -> Option<PathBuf> {
    let path = src.join(module.iter().collect::<PathBuf>());
    [path.join("lib.rs"), path.join("mod.rs"), path.with_extension("rs")]
        .into_iter()
        .find(|it| it.exists())
}

fn module_path(src: &Path, file: &Path) -> Vec<String> {
    let relative = file.strip_prefix(src).unwrap().with_extension("");
    let names = relative.iter().map(|it| it.display().to_string());
    names.filter(|it| it != "lib" && it != "mod").collect()
}
