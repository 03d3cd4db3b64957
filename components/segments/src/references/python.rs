//! `import` and `from … import`.

use super::project::join;
use super::{Project, Resolved, Target, has_word, is_among, undeclared};

const STANDARD: &str = include_str!("standard/python.txt");
const MANIFESTS: &str = "pyproject.toml setup.py setup.cfg *requirements.txt requirements*.txt requirements*.in Pipfile *.lock environment.y*ml";
/// Modules whose distribution has none of their name in it.
const DISTRIBUTIONS: &str = "pil:pillow cv2:opencv sklearn:scikit skimage:scikit bs4:beautifulsoup4 attr:attrs \
    git:gitpython fitz:pymupdf crypto:pycryptodome pkg_resources:setuptools mysqldb:mysqlclient dns:dnspython \
    google:protobuf grpc:grpcio rest_framework:djangorestframework _pytest:pytest bson:pymongo mpl_toolkits:matplotlib";

pub(super) fn resolve(project: &Project, statement: &str) -> Resolved {
    let code: Vec<_> = statement.lines().filter_map(|line| line.split('#').next()).collect();
    let code = code.join(" ").replace(['(', ')', '\\', '\t'], " ");
    let (from, names) =
        code.split_once(" import ").unwrap_or(("", code.trim_start_matches("import")));
    let names: Vec<_> = names.split(',').filter_map(|it| it.split_whitespace().next()).collect();
    match from.strip_prefix("from").map(|it| it.replace(' ', "")) {
        Some(from) => vec![(from.clone(), module(project, &from, &names))],
        None => names.iter().map(|name| ((*name).into(), module(project, name, &[]))).collect(),
    }
}

fn module(project: &Project, name: &str, members: &[&str]) -> Target {
    let dotted = name.trim_start_matches('.');
    if let Some(up) = (name.len() - dotted.len()).checked_sub(1) {
        return match project.folders.get(up) {
            Some(folder) => below(project, folder, dotted, members),
            None => Target::Unknown("it leads out of the grant".into()),
        };
    }
    let top = dotted.split('.').next().unwrap_or(dotted);
    if is_among(top, STANDARD) {
        return Target::Standard;
    }
    let roots =
        project.folders.iter().flat_map(|folder| [".", "src", "lib"].map(|it| join(folder, it)));
    let roots = roots
        .filter(|root| project.names_in(root).iter().any(|it| it.split('.').next() == Some(top)));
    let mut missing = None;
    for root in roots {
        let target = below(project, &root, dotted, members);
        if target.fault().is_none() {
            return target;
        }
        // A folder of that name is no package unless it says so.
        missing = missing.or(file_of(project, &root, top).map(|_| target));
    }
    missing.unwrap_or_else(|| match is_declared(project, top) {
        true => Target::Declared,
        false => undeclared("a manifest such as pyproject.toml"),
    })
}

fn below(project: &Project, root: &str, dotted: &str, members: &[&str]) -> Target {
    let relative = dotted.replace('.', "/");
    let (file, folder) = (file_of(project, root, &relative), join(root, &relative));
    let holds_code =
        project.names_in(&folder).iter().any(|it| it.ends_with(".py") || !it.contains('.'));
    if file.is_none() && !holds_code {
        return Target::Missing(format!("there is no {folder}.py"));
    }
    let text = file.as_deref().filter(|it| it.ends_with(".py")).map(|it| project.text(it));
    let is_dynamic =
        |text: &str| ["import *", "__getattr__", "globals()"].iter().any(|it| text.contains(it));
    let mut paths = Vec::from_iter(file.clone());
    for member in members.iter().filter(|it| **it != "*") {
        let submodule = join(&folder, member);
        match (file_of(project, &folder, member), &text) {
            (Some(path), _) => paths.push(path),
            (None, Some(text))
                if has_word(text, member) || is_dynamic(text) || member.starts_with("__") => {}
            (None, None) if file.is_some() => {}
            _ if !project.names_in(&submodule).is_empty() => {}
            _ => return Target::Lacking { path: file.unwrap_or(folder), name: (*member).into() },
        }
    }
    Target::Local(paths)
}

/// A package's `__init__`, a source file, a stub or a compiled module.
fn file_of(project: &Project, root: &str, relative: &str) -> Option<String> {
    [join(&join(root, relative), "__init__"), join(root, relative)].iter().find_map(|path| {
        let (folder, stem) = path.rsplit_once('/').unwrap_or((".", path));
        let is_module = |name: &str| {
            let kind = name
                .strip_prefix(stem)
                .filter(|it| it.starts_with('.'))
                .and_then(|it| it.rsplit('.').next());
            kind.is_some_and(|kind| is_among(kind, "py pyi pyx so pyd"))
        };
        project.paths_in(folder, is_module).into_iter().min_by_key(String::len)
    })
}

fn is_declared(project: &Project, module: &str) -> bool {
    let lower = module.to_lowercase();
    let other = DISTRIBUTIONS
        .split_whitespace()
        .find_map(|pair| pair.strip_prefix(&lower)?.strip_prefix(':'));
    let dashed = lower.replace('_', "-");
    let names = [&lower, &dashed, &format!("py{lower}"), other.unwrap_or(&lower)];
    let lists = |text: &str| {
        let text = text.to_lowercase();
        names.iter().any(|name| has_word(&text, name))
    };
    let environments = project
        .folders
        .iter()
        .flat_map(|folder| [".venv/lib", "venv/lib"].map(|it| join(folder, it)));
    let mut sites = environments
        .flat_map(|lib| project.paths_in(&lib, |_| true))
        .map(|it| join(&it, "site-packages"));
    project.manifests(MANIFESTS).iter().any(|(_, text)| lists(text))
        || sites.any(|site| {
            project.names_in(&site).iter().any(|it| it.split('.').next() == Some(module))
        })
}
