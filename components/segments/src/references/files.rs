//! Languages that name a file: C and C++, Ruby, Bash, HTML and CSS.

use super::project::{any_file, first_file, join};
use super::{Project, Resolved, Target, escape, first_quoted, is_among, undeclared};

const C: &str = include_str!("standard/c.txt");
const RUBY: &str = include_str!("standard/ruby.txt");
const SYSTEM_FOLDERS: &str = "sys linux asm bits net netinet arpa mach machine ext";
const BUILD_FILES: &str =
    "CMakeLists.txt Makefile* meson.build configure.ac conanfile.* vcpkg.json BUILD*";

pub(super) fn include(project: &Project, literal: &str) -> Resolved {
    let (path, is_angled) = (literal.trim_matches(['"', '<', '>']), literal.starts_with('<'));
    let first = path.split(['/', '.']).next().unwrap_or(path);
    let is_standard = is_among(path, C) || path.contains('/') && is_among(first, SYSTEM_FOLDERS);
    let beside = first_file([join(project.folder(), path)]);
    let target = match beside {
        _ if is_standard && is_angled => Target::Standard,
        Target::Local(_) | Target::Unknown(_) => beside,
        _ if is_standard => Target::Standard,
        _ => {
            let near = project
                .folders
                .iter()
                .flat_map(|folder| [".", "include"].map(|it| join(&join(folder, it), path)));
            // A template such as `config.h.in` stands for what the build makes of it.
            let anywhere = || project.files_like(&format!("**/{path}{{,.in,.cmake}}"), 1).pop();
            let is_listed = || {
                project
                    .manifests(BUILD_FILES)
                    .iter()
                    .any(|(_, text)| text.to_lowercase().contains(&first.to_lowercase()))
            };
            match any_file(near).or_else(anywhere) {
                Some(found) => Target::Local(vec![found]),
                None if !is_angled => beside,
                None if is_listed() => Target::Declared,
                None => project.used_elsewhere(&escape(literal), undeclared("the build files")),
            }
        }
    };
    vec![(path.into(), target)]
}

pub(super) fn require(project: &Project, call: &str) -> Resolved {
    let Some(name) = first_quoted(call) else { return Vec::new() };
    let files = |folder: &str| {
        [format!("{name}.rb"), name.into(), format!("{name}.so")].map(|it| join(folder, &it))
    };
    let gem = name.split('/').next().unwrap_or(name);
    let is_listed =
        |text: &str| text.replace(['_', '-'], "").contains(&gem.replace(['_', '-'], ""));
    let load_path = project
        .folders
        .iter()
        .flat_map(|folder| ["lib", "test", "spec", "."].map(|it| join(folder, it)));
    let target = if call.starts_with("require_relative") {
        first_file(files(project.folder()))
    } else if is_among(gem.trim_end_matches(".rb"), RUBY) {
        Target::Standard
    } else if let Some(found) = any_file(load_path.flat_map(|folder| files(&folder))) {
        Target::Local(vec![found])
    } else if project
        .manifests("Gemfile Gemfile.lock *.gemspec")
        .iter()
        .any(|(_, text)| is_listed(text))
        && !project
            .folders
            .iter()
            .any(|it| !project.names_in(&join(it, &format!("lib/{gem}"))).is_empty())
    {
        Target::Declared
    } else {
        project
            .used_elsewhere(&format!("require .{}['\"]", escape(name)), undeclared("the Gemfile"))
    };
    vec![(name.into(), target)]
}

pub(super) fn source(project: &Project, argument: &str) -> Resolved {
    let path = argument.replace(['"', '\''], "");
    let own_folder =
        ["$(dirname $0)/", "$(dirname ${BASH_SOURCE[0]})/", "${BASH_SOURCE%/*}/", "${0%/*}/"];
    let beside = own_folder.iter().find_map(|it| path.strip_prefix(it));
    let is_computed = |path: &str| path.contains(['$', '~', '`', '*', '<']);
    let target = match beside {
        Some(rest) if !is_computed(rest) => first_file([join(project.folder(), rest)]),
        // A script may be run from any folder above it.
        None if !is_computed(&path) => {
            first_file(project.folders.iter().map(|folder| join(folder, &path)))
        }
        _ => {
            let rest = path.split_once('/').map(|(_, rest)| join(project.folder(), rest));
            any_file(rest).map_or_else(
                || Target::Unknown("its path is computed".into()),
                |found| Target::Local(vec![found]),
            )
        }
    };
    vec![(path, target)]
}

pub(super) fn link(project: &Project, value: &str) -> Resolved {
    let url = value.trim().trim_matches(['"', '\'']);
    let path = url.split(['?', '#']).next().unwrap_or(url).replace("%20", " ");
    let name = path.rsplit('/').next().unwrap_or_default();
    let target = if path.is_empty() || url.starts_with("data:") {
        return Vec::new();
    } else if path.contains(':') || path.starts_with("//") {
        Target::External
    } else if url.contains(['{', '<', '$', '%', '~', '@']) && !url.contains("%20") {
        Target::Unknown("a template or the build fills it in".into())
    } else {
        let roots = project.folders.iter().flat_map(|folder| {
            [".", "public", "static", "node_modules"].map(|it| join(folder, it))
        });
        let roots = roots.take(if path.starts_with('.') { 1 } else { usize::MAX });
        let paths = roots.map(|root| join(&root, path.trim_start_matches('/')));
        match first_file(paths.flat_map(|path| [path.clone(), join(&path, "index.html")])) {
            Target::Missing(_) if path.starts_with('/') || !name.contains('.') => {
                Target::Unknown("a server may provide it".into())
            }
            target => target,
        }
    };
    vec![(url.into(), target)]
}
