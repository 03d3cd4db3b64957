//! `use`, `extern crate`, `mod` and the `include` macros.

use holdall_outline::Lines;

use super::project::{any_file, first_file, join, parent};
use super::{
    Project, Resolved, Target, first_quoted, has_word, is_among, is_word_char, undeclared,
};

pub(super) fn resolve(project: &Project, statement: &str) -> Resolved {
    if statement.starts_with('"') {
        return Vec::from_iter(
            first_quoted(statement)
                .map(|path| (path.into(), first_file([join(project.folder(), path)]))),
        );
    }
    let after = |keyword| {
        statement.split_once(keyword).map(|(_, rest): (_, &str)| rest.trim_end_matches(';').trim())
    };
    if let Some(tree) = after("use ").or_else(|| after("extern crate ")) {
        let code: String = tree.lines().filter_map(|line| line.split("//").next()).collect();
        return paths_in(&code)
            .into_iter()
            .filter_map(|path| Some((path.clone(), used(project, &path)?)))
            .collect();
    }
    let declared = |name: &str| {
        // Any file may be the root of a crate, whose modules are beside it.
        let folders = [folder_of(&project.path), project.folder().into()];
        (
            format!("mod {name}"),
            first_file(folders.iter().flat_map(|folder| files_of(folder, name))),
        )
    };
    Vec::from_iter(after("mod ").map(declared))
}

/// Whether a path starts at something that the file has declared or imported, or in an inline module.
pub(super) fn is_in_scope(path: &str, lines: &Lines<'_>, line: usize) -> bool {
    let first = path.split("::").next().unwrap_or(path);
    let brings_it = |text: &str| {
        let signs = [
            format!("mod {first}"),
            format!("as {first}"),
            format!(":{first};"),
            format!("{first},"),
            format!("{first}}}"),
        ];
        signs.iter().any(|sign| text.contains(sign)) || text.contains("::*")
    };
    match first {
        "crate" => false,
        "self" | "super" => lines.get(line).starts_with([' ', '\t']),
        _ if first.starts_with("mod ") => lines.get(line).starts_with([' ', '\t']),
        _ => first.starts_with(char::is_uppercase) || brings_it(lines.text),
    }
}

/// `a::b` and `a::c` for `a::{b, c as d}`.
fn paths_in(tree: &str) -> Vec<String> {
    let (mut prefixes, mut paths) = (vec![String::new()], Vec::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let name =
            piece.trim_end_matches(['{', '}', ',']).split_whitespace().next().unwrap_or_default();
        let path = format!("{}{name}", prefixes.last().map_or("", |it| it));
        if piece.ends_with('{') {
            prefixes.push(path);
            continue;
        }
        paths.extend(
            (!name.is_empty())
                .then(|| path.trim_start_matches("::").trim_end_matches("::self").to_owned()),
        );
        prefixes.truncate(prefixes.len() - usize::from(piece.ends_with('}') && prefixes.len() > 1));
    }
    paths
}

/// None for a path that stays within the file.
fn used(project: &Project, path: &str) -> Option<Target> {
    let mut names = path.split("::").map(|it| it.trim_start_matches("r#")).peekable();
    let mut file = match *names.peek()? {
        "std" | "core" | "alloc" | "proc_macro" | "test" => return Some(Target::Standard),
        "crate" => {
            names.next();
            any_file(
                project
                    .folders
                    .iter()
                    .flat_map(|folder| ["lib.rs", "main.rs"].map(|it| join(folder, it))),
            )?
        }
        "self" | "super" => project.path.clone(),
        name if is_dependency(project, name) => return Some(Target::Declared),
        name if any_file(files_of(&folder_of(&project.path), name)).is_some() => {
            project.path.clone()
        }
        name => return name.chars().all(is_word_char).then(|| undeclared("Cargo.toml")),
    };
    for name in names.filter(|name| !matches!(*name, "self" | "*")) {
        let folder = folder_of(&file);
        if name == "super" {
            let above = parent(&folder);
            let roots = ["mod.rs", "lib.rs", "main.rs"].map(|it| join(above, it));
            file = any_file([format!("{above}.rs")].into_iter().chain(roots))?;
        } else if let Some(inner) = any_file(files_of(&folder, name)) {
            file = inner;
        } else {
            let text = project.text(&file);
            // A glob or a macro at the top level may bring in any name.
            let is_open = text.contains("::*")
                || text.contains("#[macro_use")
                || text.lines().any(|it| it.starts_with(is_word_char) && it.contains('!'));
            let is_macro =
                || !project.files_with(&format!(r"macro_rules! {name}\b"), "*.rs", 1).is_empty();
            if file != project.path && !has_word(&text, name) && !is_open && !is_macro() {
                return Some(Target::Lacking { path: file, name: name.into() });
            }
            break;
        }
    }
    (file != project.path).then(|| Target::Local(vec![file]))
}

fn is_dependency(project: &Project, name: &str) -> bool {
    let names_it = |line: &str| {
        let line = line.trim().replace('-', "_");
        let key = line.split(['=', '.', ' ']).next();
        key == Some(name)
            || line.ends_with(&format!(".{name}]"))
            || key == Some("name") && first_quoted(&line) == Some(name)
    };
    project.manifests("Cargo.toml").iter().any(|(_, text)| text.lines().any(names_it))
}

/// Where the modules of the module in this file are.
fn folder_of(file: &str) -> String {
    let name = file.rsplit('/').next().unwrap_or(file);
    if is_among(name, "mod.rs lib.rs main.rs") {
        parent(file)
    } else {
        file.trim_end_matches(".rs")
    }
    .into()
}

fn files_of(folder: &str, module: &str) -> [String; 2] {
    let module = module.trim_start_matches("r#");
    [format!("{module}.rs"), format!("{module}/mod.rs")].map(|it| join(folder, &it))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tree_gives_each_of_its_paths() {
        assert_eq!(
            super::paths_in("::a::{self, b::{c as x, d}, e::*,}"),
            ["a", "a::b::c", "a::b::d", "a::e::*"]
        );
    }
}
