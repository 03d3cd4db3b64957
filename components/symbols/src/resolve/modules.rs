//! From an import to the file that it names.

use std::rc::Rc;

use holdall_sdk::host::finder::Unit;
use holdall_sdk::host::syntax::{Role, ScopeKind};

use super::values::Value;
use super::{Meaning, Usage};
use crate::file::{File, Place};
use crate::project::Project;
use crate::rules::Family;
use crate::scan::{chain_start, folder_of, receiver_end};

const SCRIPT_ENDINGS: [&str; 14] = [
    ".ts",
    ".tsx",
    ".js",
    ".jsx",
    ".mts",
    ".mjs",
    ".cts",
    ".cjs",
    ".d.ts",
    "/index.ts",
    "/index.tsx",
    "/index.js",
    "/index.jsx",
    "/index.mjs",
];

#[derive(Clone)]
pub(crate) enum Module {
    /// A file, or a namespace in it.
    Scope(Rc<File>, Option<usize>),
    /// A Python package without an `__init__.py`.
    Folder(String),
    /// The folder of a Go package, or the name of a Java one.
    Package(Family, String),
}

impl Project {
    /// What an import, or the original name in one, stands for.
    pub(super) fn imported(&self, place: &Place, word: &str) -> Meaning {
        match place.file.family {
            Family::Php => {
                let has_namespace = |it: &Rc<File>| {
                    place.before().trim_end_matches('\\').ends_with(&it.package)
                        && it.family == Family::Php
                };
                let files = self.files_with(word, |_| true).into_iter().filter(has_namespace);
                files
                    .filter_map(|it| {
                        it.places(word).find(|it| it.role() == Role::Define && it.home().is_none())
                    })
                    .next()
                    .map_or(Meaning::Outside, Meaning::Bound)
            }
            _ => self.deeper(|| self.inside(&self.source_of(place), word, Usage::Plain)),
        }
    }

    /// What an import, a wildcard or a module's name takes from.
    pub(super) fn source_of(&self, place: &Place) -> Value {
        let file = &place.file;
        // The original name in an import comes just before the new one.
        let import = file
            .all_places()
            .find(|it| {
                place.role() == Role::Original
                    && it.name().original.start == place.name().span.start
            })
            .unwrap_or(place.clone());
        let source = import.text_of(import.name().source).trim_matches(['"', '\'', '`']);
        let start = if import.text_of(import.name().original).is_empty() {
            import.name().span.start
        } else {
            import.name().original.start
        };
        let module = match (file.family, receiver_end(&file.text, start as usize, file.family)) {
            (Family::Python, _) => self.python_module(file, source),
            (Family::JavaScript, _) => self.script_module(file, source),
            (Family::Go, _) => self
                .in_package(file, source)
                .map(|(folder, rest)| Module::Package(Family::Go, joined(&folder, rest))),
            (Family::Jvm, Some(end)) => {
                return self
                    .java_source(&file.text[chain_start(&file.text, end, file.family)..end]);
            }
            (_, Some(end)) => return self.value_before(file, end),
            (_, None) => self.package_named(
                file,
                &file.text[crate::scan::word_after(&file.text, start as usize)],
            ),
        };
        module.map_or(
            if source.starts_with('.') { Value::Unknown } else { Value::Outside },
            Value::Module,
        )
    }

    pub(super) fn exported(&self, module: &Module, word: &str, usage: Usage) -> Meaning {
        let submodule = |folder: &str| {
            self.python_file(&joined(folder, word)).map(Meaning::Module).unwrap_or_default()
        };
        match module {
            Module::Scope(file, scope)
                if file.family == Family::Rust && matches!(word, "super" | "self") =>
            {
                match self.rust_relative(file, *scope, word) {
                    Some(module) => Meaning::Module(module),
                    None => Meaning::Unknown,
                }
            }
            Module::Scope(file, scope) => self
                .memory
                .exports
                .get(((Rc::as_ptr(file), scope.unwrap_or(usize::MAX)), word.into(), usage), || {
                    match self.deeper(|| self.bound_in(file, *scope, word, usage, usize::MAX)) {
                        Meaning::Unknown if file.path.ends_with("__init__.py") => {
                            submodule(folder_of(&file.path))
                        }
                        // An exported macro is at the top of its crate, and a namespace may go on in other files.
                        Meaning::Unknown if matches!(file.family, Family::Rust | Family::C) => {
                            match self.bare(
                                file,
                                0,
                                word,
                                if file.family == Family::Rust { Usage::Macro } else { usage },
                            ) {
                                found @ Meaning::Bound(_) => found,
                                _ => Meaning::Unknown,
                            }
                        }
                        found => found,
                    }
                })
                // While the package's own import of a submodule is being looked up, that is all that can be told.
                .or_else(|| {
                    if file.path.ends_with("__init__.py") {
                        submodule(folder_of(&file.path))
                    } else {
                        Meaning::Unknown
                    }
                }),
            Module::Folder(folder) => submodule(folder),
            Module::Package(family, name) => {
                let files =
                    self.files_with(word, |path| *family != Family::Go || folder_of(path) == name);
                let mut own: Vec<_> = files
                    .iter()
                    .filter(|it| {
                        it.family == *family && (*family == Family::Go || it.package == *name)
                    })
                    .collect();
                own.sort_by_key(|it| it.package.ends_with("_test"));
                let is_top = |it: &Place| {
                    matches!(it.role(), Role::Bind | Role::Define)
                        && it.home().is_none()
                        && !it.has_owner()
                };
                own.iter()
                    .find_map(|it| it.places(word).find(is_top))
                    .map(Meaning::Bound)
                    .unwrap_or_default()
            }
        }
    }

    /// The module that a name defines.
    pub(super) fn namespace(&self, place: &Place) -> Option<Module> {
        let file = &place.file;
        if !place.after().starts_with(';') {
            return Some(Module::Scope(Rc::clone(file), place.own_scope()));
        }
        let inner = file
            .titles_from(place.home())
            .into_iter()
            .chain([place.word()])
            .collect::<Vec<_>>()
            .join("/");
        let stems =
            [file.path.trim_end_matches(".rs"), folder_of(&file.path)].map(|it| joined(it, &inner));
        stems.iter().find_map(|it| self.first_file(it, &[".rs", "/mod.rs"]))
    }

    /// What `crate`, `self` or `super` is in a scope.
    pub(super) fn rust_relative(
        &self,
        file: &Rc<File>,
        scope: Option<usize>,
        word: &str,
    ) -> Option<Module> {
        let mut inline =
            file.outward(scope).filter(|it| file.scopes[*it].kind == ScopeKind::Namespace);
        let (folder, own) = (folder_of(&file.path), Module::Scope(Rc::clone(file), None));
        let is_root = file.path.ends_with("lib.rs")
            || file.path.ends_with("main.rs")
            || matches!(folder.rsplit('/').next(), Some("tests" | "examples" | "benches" | "bin"))
                && !self.is_file(&joined(folder, "mod.rs"));
        match (word, inline.next()) {
            ("self", inner) => Some(Module::Scope(Rc::clone(file), inner)),
            ("super", Some(_)) => Some(Module::Scope(Rc::clone(file), inline.next())),
            ("super", None) => self.first_file(
                if file.path.ends_with("mod.rs") { folder_of(folder) } else { folder },
                &["/mod.rs", ".rs", "/lib.rs", "/main.rs"],
            ),
            _ if is_root => Some(own),
            _ => folders_up(folder)
                .find_map(|it| self.first_file(it, &["/lib.rs", "/main.rs"]))
                .or(Some(own)),
        }
    }

    /// One of the project's own crates.
    pub(super) fn package_named(&self, from: &File, name: &str) -> Option<Module> {
        let (folder, _) = self.in_package(from, name).filter(|_| from.family == Family::Rust)?;
        self.first_file(&folder, &["/src/lib.rs", "/lib.rs"])
    }

    /// If an import starts with the name that a manifest gives its package: the manifest's folder, and the rest of the import.
    fn in_package<'i>(&self, from: &File, import: &'i str) -> Option<(String, &'i str)> {
        let (manifest, pattern) = match from.family {
            Family::Rust => ("Cargo.toml", r#"^name\s*=\s*""#),
            Family::Go => ("go.mod", r"^module\s"),
            _ => ("package.json", r#"^\s{0,4}"name"\s*:"#),
        };
        let packages = self.memory.packages.get(from.family, || {
            // With a glob, the search would go into ignored folders.
            let manifests = self
                .grep(pattern, None, Unit::Line)
                .into_iter()
                .filter(|it| it.path.rsplit('/').next() == Some(manifest));
            let name = |line: &str| {
                line.trim_end_matches([',', ' ', '"']).rsplit(['"', ' ', '\t']).next().map(|it| {
                    if from.family == Family::Rust { it.replace('-', "_") } else { it.into() }
                })
            };
            Rc::new(
                manifests
                    .flat_map(|it| {
                        it.lines
                            .iter()
                            .filter_map(|line| {
                                Some((name(&line.text)?, folder_of(&it.path).into()))
                            })
                            .collect::<Vec<_>>()
                    })
                    .collect(),
            )
        });
        let rest = |name: &str| {
            import.strip_prefix(name).filter(|it| it.is_empty() || it.starts_with('/'))
        };
        packages
            .iter()
            .filter_map(|(name, folder)| {
                Some((folder.clone(), rest(name)?.trim_start_matches('/')))
            })
            .min_by_key(|it| it.1.len())
    }

    fn java_source(&self, path: &str) -> Value {
        let package = Value::Module(Module::Package(
            Family::Jvm,
            path.split('.')
                .take_while(|it| !it.starts_with(char::is_uppercase))
                .collect::<Vec<_>>()
                .join("."),
        ));
        let types = path.split('.').skip_while(|it| !it.starts_with(char::is_uppercase));
        types.fold(package, |outer, name| self.value_of(&self.inside(&outer, name, Usage::Plain)))
    }

    fn python_module(&self, from: &File, dotted: &str) -> Option<Module> {
        let (rest, folder) =
            (dotted.trim_start_matches('.').replace('.', "/"), folder_of(&from.path));
        if let Some(levels) = (dotted.len() - rest.len()).checked_sub(1) {
            return self.python_file(&joined(folders_up(folder).nth(levels)?, &rest));
        }
        // It is imported from a folder that is no package: one above the file, or one above a file that has the word.
        let (first, others) = (rest.split('/').next()?, self.paths_with(self.word()));
        let elsewhere = others.iter().filter_map(|it| {
            Some(&it[..it.find(&format!("/{first}/")).or(it.find(&format!("/{first}.py")))?])
        });
        let mut bases = folders_up(folder)
            .chain(["src"])
            .chain(elsewhere)
            .filter(|it| it.is_empty() || !self.is_file(&joined(it, "__init__.py")));
        bases.find_map(|base| self.python_file(&joined(base, &rest)))
    }

    fn python_file(&self, stem: &str) -> Option<Module> {
        self.first_file(stem, &["/__init__.py", ".py", ".pyi"])
            .or_else(|| self.is_folder(stem).then(|| Module::Folder(stem.into())))
    }

    fn script_module(&self, from: &File, source: &str) -> Option<Module> {
        let stem = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"]
            .iter()
            .find_map(|it| source.strip_suffix(it))
            .unwrap_or(source);
        let under = |folder: &str, rest: &str| {
            ["", "src", "lib"]
                .iter()
                .find_map(|it| self.first_file(&joined(&joined(folder, it), rest), &SCRIPT_ENDINGS))
        };
        if stem.starts_with('.') {
            return under(&joined(folder_of(&from.path), stem), "");
        }
        if let Some((folder, rest)) = self.in_package(from, stem) {
            return under(&folder, rest);
        }
        // An alias, such as `@/a`, `~/a` or `src/a`, stands for a folder above the file.
        let (alias, rest) = stem.split_once('/')?;
        let spellings = [
            Some(stem.trim_start_matches(['@', '~', '#', '$', '/'])),
            alias.starts_with(['@', '~', '#', '$']).then_some(rest),
        ];
        spellings
            .into_iter()
            .flatten()
            .find_map(|rest| folders_up(folder_of(&from.path)).find_map(|it| under(it, rest)))
    }

    fn first_file(&self, stem: &str, endings: &[&str]) -> Option<Module> {
        let mut paths = endings.iter().map(|it| {
            if stem.is_empty() { it.trim_start_matches('/').into() } else { format!("{stem}{it}") }
        });
        Some(Module::Scope(self.file(&paths.find(|it| self.is_file(it))?)?, None))
    }
}

impl Meaning {
    fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if matches!(self, Self::Unknown) { other() } else { self }
    }
}

/// A folder, and those above it up to the top.
fn folders_up(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| (!it.is_empty()).then(|| folder_of(it)))
}

/// Without `.` and `..`.
fn joined(folder: &str, relative: &str) -> String {
    let mut names = Vec::new();
    for name in folder.split('/').chain(relative.split('/')).filter(|it| !matches!(*it, "" | ".")) {
        if name != ".." || names.pop().is_none() {
            names.push(name);
        }
    }
    names.join("/")
}
