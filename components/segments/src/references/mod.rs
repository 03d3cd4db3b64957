//! What a file imports or includes, and whether that exists.
//!
//! A reference is `Missing` only where that can be shown. What depends on a build's options, on
//! the environment or on a place outside the grants is `Unknown`, which never blocks a commit.
//!
//! The lists in `standard/` hold the public modules of each language's own distribution.

mod config;
mod files;
mod go;
mod javascript;
mod namespaces;
mod php;
mod project;
mod python;
mod rust;

pub(crate) use holdall_outline::is_among;
use holdall_outline::{Language, Lines, Shape};
use holdall_sdk::host::syntax::{self, Feature};
use holdall_sdk::{Result, show};

pub(crate) use self::project::Project;
use crate::file::File;

pub(crate) struct Reference {
    /// Counting from 0.
    pub(crate) line: usize,
    pub(crate) name: String,
    pub(crate) target: Target,
}

pub(crate) enum Target {
    Local(Vec<String>),
    Standard,
    /// In one of the project's manifests.
    Declared,
    /// A URL.
    External,
    Unknown(String),
    Missing(String),
    /// The file exists, and the name that is imported from it does not.
    Lacking {
        path: String,
        name: String,
    },
}

/// The names in one statement, each with what it leads to.
type Resolved = Vec<(String, Target)>;

/// Those whose statement holds `word`. None for a language that has no references.
pub(crate) fn all(
    project: &Project,
    language: &Language,
    lines: &Lines<'_>,
    word: &str,
) -> Result<Option<Vec<Reference>>> {
    if language.shape != Shape::Grammar {
        return Ok(config::references(project, language.shape, lines, word));
    }
    let resolve: fn(&Project, &str) -> Resolved = match &*language.name {
        "python" => python::resolve,
        "javascript" | "typescript" | "tsx" => javascript::resolve,
        "html" | "css" => files::link,
        "go" => go::resolve,
        "rust" => rust::resolve,
        "c" | "cpp" => files::include,
        "java" | "kotlin" => namespaces::jvm,
        "csharp" => namespaces::csharp,
        "swift" => namespaces::swift,
        "php" => php::resolve,
        "ruby" => files::require,
        "bash" => files::source,
        _ => return Ok(None),
    };
    let mut found = Vec::new();
    for (feature, span) in syntax::features(&language.name, lines.text)? {
        let statement = lines.text.get(span.start as usize..span.end as usize).unwrap_or_default();
        if feature != Feature::Reference || !statement.contains(word) {
            continue;
        }
        let line = lines.at(span.start as usize);
        for (name, mut target) in resolve(project, statement) {
            if let Some(why) = target.fault() {
                if language.name == "rust" && rust::is_in_scope(&name, lines, line) {
                    continue;
                } else if is_conditional(language, lines, line) {
                    target = Target::Unknown(format!("{why}, but it is conditional"));
                }
            }
            found.push(Reference { line, name, target });
        }
    }
    Ok(Some(found))
}

/// Whether the code is written to do without what it names on this line.
fn is_conditional(language: &Language, lines: &Lines<'_>, line: usize) -> bool {
    let earlier = (0..line).rev().map(|line| lines.get(line)).filter(|it| !it.trim().is_empty());
    let indent = |line| holdall_outline::indent_of(line).len();
    let own = lines.get(line);
    match &*language.name {
        "c" | "cpp" => {
            let mut closed = 0;
            let mut directives =
                earlier.filter_map(|it| it.trim().strip_prefix('#')).map(str::trim);
            // An include guard is no condition.
            directives.any(|directive| {
                closed += i32::from(directive.starts_with("endif"))
                    - i32::from(directive.starts_with("if"));
                let is_open = closed < 0 || closed == 0 && directive.starts_with("el");
                closed = closed.max(0);
                is_open && !directive.starts_with("ifndef")
            })
        }
        "rust" => earlier
            .take_while(|it| it.trim().starts_with("#["))
            .any(|it| it.contains("cfg") || it.contains("path")),
        "ruby" if own.contains(" if ") || own.contains(" unless ") => true,
        "bash" if own.contains("&&") || own.contains("||") => true,
        _ => {
            let outer =
                earlier.take(50).find(|it| indent(it) < indent(own) || it.starts_with("#if"));
            let first_word = |line: &'_ str| {
                line.trim_start().split([' ', ':', '{', '(']).next().map(str::to_owned)
            };
            let words = "try begin if #if elif else except rescue";
            let guards = |line: &str| {
                !line.contains("TYPE_CHECKING")
                    && first_word(line).is_some_and(|it| is_among(&it, words))
            };
            guards(own) || outer.is_some_and(guards)
        }
    }
}

impl Target {
    /// Why it does not resolve.
    pub(crate) fn fault(&self) -> Option<String> {
        match self {
            Self::Missing(why) => Some(why.clone()),
            Self::Lacking { path, name } => Some(format!("{} has no {name}", show::path(path))),
            _ => None,
        }
    }

    pub(crate) fn paths(&self) -> &[String] {
        match self {
            Self::Local(paths) => paths,
            Self::Lacking { path, .. } => std::slice::from_ref(path),
            _ => &[],
        }
    }
}

impl Reference {
    pub(crate) fn row(&self) -> String {
        let target = match &self.target {
            Target::Local(paths) if paths.len() > 3 => {
                format!("{} and {} more", show::path(&paths[0]), paths.len() - 1)
            }
            Target::Local(paths) if paths.is_empty() => "in this project".into(),
            Target::Local(paths) => show::path(&paths.join(", ")).into(),
            Target::Standard => "standard library".into(),
            Target::Declared => "a dependency".into(),
            Target::External => "external".into(),
            Target::Unknown(why) => format!("not judged: {why}"),
            missing => format!("MISSING: {}", missing.fault().unwrap_or_default()),
        };
        format!("line {}: {} ({target})", self.line + 1, self.name)
    }
}

/// Words of which an import of this file must hold one, and a glob for the files that can import it.
pub(crate) fn mention_of(file: &File<'_>) -> (Vec<String>, &'static str) {
    let mut names = file.path.rsplit('/');
    let name = names.next().unwrap_or_default();
    let (stem, folder) =
        (name.rsplit_once('.').map_or(name, |it| it.0), names.next().unwrap_or(name));
    let declared = || namespaces::declared_in(file.lines.text).unwrap_or(stem);
    let (words, glob) = match &*file.language.name {
        "python" => (vec![if stem == "__init__" { folder } else { stem }], "*.{py,pyi}"),
        "javascript" | "typescript" | "tsx" | "json" | "css" => (
            if stem == "index" { vec![stem, folder] } else { vec![stem] },
            "*.{js,mjs,cjs,jsx,ts,mts,cts,tsx,html,htm,css}",
        ),
        "go" => (vec![folder], "*.go"),
        "rust" => (vec![if stem == "mod" { folder } else { stem }], "*.rs"),
        "java" | "kotlin" => (vec![declared()], "*.{java,kt,kts}"),
        "csharp" => (vec![declared()], "*.cs"),
        "swift" => (vec![folder], "*.swift"),
        "php" => (vec![stem], "*.php"),
        "ruby" => (vec![stem], "*.{rb,rake,ru}"),
        _ if file.language.shape != Shape::Grammar => (vec![name, folder], ""),
        _ => (vec![name], ""),
    };
    (words.into_iter().map(str::to_owned).collect(), glob)
}

/// As a regular expression.
pub(crate) fn escape(text: &str) -> String {
    let backslash = |it: char| r"\.+*?()|[]{}^$#&-~".contains(it).then_some('\\');
    text.chars().flat_map(|it| backslash(it).into_iter().chain([it])).collect()
}

pub(crate) fn first_quoted(text: &str) -> Option<&str> {
    let start = text.find(['"', '\'', '`'])?;
    text[start + 1..].split_once(&text[start..=start]).map(|(inside, _)| inside)
}

fn is_word_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn has_word(text: &str, word: &str) -> bool {
    let stands_alone = |(at, _)| {
        !text[..at].ends_with(is_word_char) && !text[at + word.len()..].starts_with(is_word_char)
    };
    text.match_indices(word).any(stands_alone)
}

fn undeclared(manifest: &str) -> Target {
    Target::Missing(format!("not in the project, the standard library or {manifest}"))
}
