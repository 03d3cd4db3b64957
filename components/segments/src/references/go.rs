//! Import paths.

use super::project::join;
use super::{Project, Resolved, Target, first_quoted, is_among, undeclared};

const STANDARD: &str = include_str!("standard/go.txt");

pub(super) fn resolve(project: &Project, literal: &str) -> Resolved {
    Vec::from_iter(first_quoted(literal).map(|path| (path.into(), package(project, path))))
}

fn package(project: &Project, path: &str) -> Target {
    if path == "C" || is_among(path, STANDARD) {
        return Target::Standard;
    }
    let within = |module: &str| {
        path.strip_prefix(module).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mut verdict = undeclared("go.mod");
    for (folder, text) in project.manifests("go.mod") {
        for line in text.lines() {
            let mut words = line.split_whitespace().map(|word| word.trim_matches('"'));
            match (words.next(), words.next()) {
                (Some("module"), Some(module)) if let Some(rest) = within(module) => {
                    let folder = join(folder, &format!(".{rest}"));
                    let files = project.paths_in(&folder, |name| {
                        name.ends_with(".go") && !name.ends_with("_test.go")
                    });
                    if !files.is_empty() {
                        return Target::Local(files);
                    }
                    verdict = Target::Missing(format!("{folder} has no Go files"));
                }
                (Some("require"), Some(module)) | (Some(module), Some(_))
                    if within(module).is_some() =>
                {
                    return Target::Declared;
                }
                _ => {}
            }
        }
    }
    verdict
}
