//! The files that a configuration includes.

use holdall_outline::{Lines, Shape};

use super::project::{first_file, fits, join, parent};
use super::{Project, Reference, Target};

pub(super) fn references(
    project: &Project,
    shape: Shape,
    lines: &Lines<'_>,
    word: &str,
) -> Option<Vec<Reference>> {
    let keywords: &[&str] = match shape {
        Shape::Nginx | Shape::Ssh => &["include"],
        Shape::Systemd => &["environmentfile", ".include"],
        Shape::Ini => &["!include", "include"],
        _ => return None,
    };
    let mut found = Vec::new();
    for (line, text) in lines.iter().enumerate().filter(|(_, text)| text.contains(word)) {
        for directive in text.split('#').next().unwrap_or_default().split([';', '{', '}']) {
            let mut words = directive.split([' ', '\t', '=']).filter(|it| !it.is_empty());
            if !words.next().is_some_and(|first| keywords.contains(&&*first.to_lowercase())) {
                continue;
            }
            // In an INI file the same key often holds something else.
            let names = words
                .map(|it| it.trim_matches(['"', '\'']))
                .filter(|it| shape != Shape::Ini || it.contains('.'));
            found.extend(names.map(|name| Reference {
                line,
                name: name.into(),
                target: included(project, name),
            }));
        }
    }
    Some(found)
}

fn included(project: &Project, name: &str) -> Target {
    if name.contains(['$', '%', '~']) || name.starts_with('-') {
        return Target::Unknown("it is optional, or its path is computed".into());
    }
    // A relative path starts at the service's own folder, which is this file's or one above it.
    let paths = project.folders.iter().map(|folder| join(folder, name));
    if !name.contains('*') {
        return match first_file(paths) {
            Target::Missing(_)
                if super::is_among(
                    name,
                    "mime.types fastcgi_params fastcgi.conf proxy_params uwsgi_params scgi_params",
                ) =>
            {
                Target::Standard
            }
            target => target,
        };
    }
    let pattern = name.rsplit('/').next().unwrap_or(name);
    let mut matches = paths.map(|path| project.paths_in(parent(&path), |name| fits(name, pattern)));
    matches.find(|it| !it.is_empty()).map_or_else(
        || Target::Unknown("it matches no file here, which is allowed".into()),
        Target::Local,
    )
}
