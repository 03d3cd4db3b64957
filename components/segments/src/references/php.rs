//! `use`, `require` and `include`.

use super::namespaces::in_project;
use super::project::{first_file, join};
use super::{Project, Resolved, Target, escape, first_quoted, is_among, undeclared};

pub(super) fn resolve(project: &Project, statement: &str) -> Resolved {
    let Some(names) = statement.strip_prefix("use ") else {
        return vec![included(project, statement)];
    };
    let (prefix, names) = names.split_once('{').unwrap_or(("", names));
    let name_in = |text: &str| {
        text.split([' ', '\n', '\r', '\t', ';', '}'])
            .find(|it| !it.is_empty() && !is_among(it, "function const"))
            .map(str::to_owned)
    };
    let prefix = name_in(prefix).unwrap_or_default();
    let names = names
        .split(',')
        .filter_map(name_in)
        .map(|name| format!("{prefix}{name}").trim_start_matches('\\').to_owned());
    names.map(|name| (name.clone(), used(project, &name))).collect()
}

fn included(project: &Project, statement: &str) -> (String, Target) {
    let path = first_quoted(statement).unwrap_or(statement);
    let rest = statement.replacen(path, "", 1).replace("dirname(__FILE__)", "__DIR__");
    let mut words =
        rest.split(|it: char| "'\"(). ".contains(it)).filter(|it| !it.is_empty()).skip(1);
    let target = match (words.next(), words.next()) {
        _ if path.contains('$') || path == statement => {
            Target::Unknown("its path is computed".into())
        }
        _ if path.ends_with("vendor/autoload.php") => Target::Declared,
        (Some("__DIR__"), None) => first_file([join(project.folder(), &format!(".{path}"))]),
        (None, _) => first_file(project.folders.iter().map(|folder| join(folder, path))),
        _ => Target::Unknown("its path is computed".into()),
    };
    (path.into(), target)
}

fn used(project: &Project, name: &str) -> Target {
    let Some((namespace, item)) = name.rsplit_once('\\') else {
        return Target::Unknown("global names depend on the installed extensions".into());
    };
    let local = in_project(project, "namespace", name, "*", "*.php");
    local.or_else(|| in_project(project, "namespace", namespace, item, "*.php")).unwrap_or_else(
        || {
            let vendor = name.split('\\').next().unwrap_or(name);
            let declares = |text: &str| text.contains(&format!("\"{}/", vendor.to_lowercase()));
            let is_locked = project
                .manifests("composer.lock")
                .iter()
                .any(|(_, text)| text.contains(&format!("\"{vendor}\\\\")));
            match is_locked
                || project.manifests("composer.json").iter().any(|(_, text)| declares(text))
            {
                true => Target::Declared,
                false if is_among(vendor, "Random Dom FFI Pdo") => Target::Standard,
                false => project.used_elsewhere(
                    &format!(r"use {}\\", escape(namespace)),
                    undeclared("composer.json"),
                ),
            }
        },
    )
}
