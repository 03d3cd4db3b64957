//! The table of languages, which the host and the bundle share. `queries/README.md` says how to add one.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::sync::LazyLock;

use holdall_base::{Code, Result};
use holdall_parsed::Request;

/// Of a text that can be parsed.
pub const MAX_BYTES: usize = 16 << 20;

pub struct Language {
    pub name: &'static str,
    /// What opens a comment, and what closes it unless the line's end does.
    pub comment: (&'static str, &'static str),
    /// Extensions with their dot, whole file names, and interpreters after `#!`.
    signs: &'static str,
    /// The name of its grammar in C.
    pub grammar: &'static str,
    query: &'static str,
    names_query: &'static str,
}

/// Which of a language's queries one parser has been given. Compiling one takes longer than parsing most files.
#[derive(Default)]
pub struct LoadedQueries {
    outline: bool,
    names: bool,
}

const SLASHES: (&str, &str) = ("//", "");
const HASH: (&str, &str) = ("#", "");

macro_rules! table {
    ($($name:literal, $grammar:literal, [$($query:literal),+], [$($names:literal),+], $comment:expr, $signs:literal;)*) => {
        static LANGUAGES: [Language; [$($name),*].len()] = [$(Language {
            name: $name,
            comment: $comment,
            signs: $signs,
            grammar: $grammar,
            names_query: concat!($(include_str!(concat!("../queries/names/", $names, ".scm"))),+),
            query: concat!($(include_str!(concat!("../queries/", $query, ".scm"))),+),
        }),*];
    };
}

table! {
    "python", "python", ["python"], ["python"], HASH, ".py .pyi .pyw SConstruct #!python #!pypy #!uv";
    "javascript", "javascript", ["javascript-only", "javascript"], ["javascript-only", "jsx", "javascript"], SLASHES, ".js .mjs .cjs .jsx #!node #!nodejs";
    "typescript", "typescript", ["typescript", "javascript"], ["typescript", "javascript"], SLASHES, ".ts .mts .cts #!deno #!bun #!tsx #!ts-node";
    "tsx", "tsx", ["typescript", "javascript"], ["jsx", "typescript", "javascript"], SLASHES, ".tsx";
    "html", "html", ["html"], ["html"], ("<!--", "-->"), ".html .htm .xhtml";
    "css", "css", ["css"], ["css"], ("/*", "*/"), ".css";
    "go", "go", ["go"], ["go"], SLASHES, ".go";
    "rust", "rust", ["rust"], ["rust"], SLASHES, ".rs";
    "c", "c", ["c"], ["c"], SLASHES, ".c .h";
    "cpp", "cpp", ["cpp", "c"], ["cpp", "c"], SLASHES, ".cpp .cc .cxx .c++ .hpp .hh .hxx .h++ .ipp .tcc .inl .ino";
    "java", "java", ["java"], ["java"], SLASHES, ".java";
    "csharp", "c_sharp", ["csharp"], ["csharp"], SLASHES, ".cs .csx";
    "php", "php", ["php"], ["php"], SLASHES, ".php .phtml #!php";
    "ruby", "ruby", ["ruby"], ["ruby"], HASH, ".rb .rake .gemspec .ru Gemfile Rakefile Vagrantfile #!ruby";
    "bash", "bash", ["bash"], ["bash"], HASH, ".sh .bash .bashrc .bash_profile .profile PKGBUILD #!sh #!bash #!dash";
    "swift", "swift", ["swift"], ["swift"], SLASHES, ".swift #!swift";
    "kotlin", "kotlin", ["kotlin"], ["kotlin"], SLASHES, ".kt .kts #!kotlin";
    "json", "json", ["json"], ["json"], ("", ""), ".json .webmanifest .geojson composer.lock";
    "jsonc", "json", ["json"], ["json"], SLASHES, ".jsonc tsconfig.json jsconfig.json devcontainer.json";
    "yaml", "yaml", ["yaml"], ["yaml"], HASH, ".yaml .yml .clang-format";
    "toml", "toml", ["toml"], ["toml"], HASH, ".toml Cargo.lock Pipfile poetry.lock uv.lock";
}

/// The name of each grammar, once, in order.
pub fn grammars() -> Vec<&'static str> {
    LANGUAGES.iter().map(|it| it.grammar).collect::<BTreeSet<_>>().into_iter().collect()
}

impl Language {
    pub fn named(name: &str) -> Result<&'static Self> {
        LANGUAGES.iter().find(|language| language.name == name).ok_or_else(|| {
            Code::Unsupported.because(format!("there is no grammar for {name:.40}."))
        })
    }

    /// A text as its grammar is to be given it, with every byte in its place.
    pub fn parsable<'a>(&self, text: &'a str) -> Result<Cow<'a, str>> {
        if text.len() > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(Code::TooLarge
                .because(format!("files up to {limit} MiB can be parsed. Use read and edit.")));
        }
        Ok(match self.name {
            // The grammars of JSX refuse a bare `&` in its text. A `|` is valid wherever an `&` is.
            "javascript" | "tsx" if text.contains('&') => text.replace('&', "|").into(),
            _ => text.into(),
        })
    }

    /// What a parser must be asked before `request`, if anything. It is taken to be asked.
    pub fn preparation(
        &self,
        request: &Request<'_>,
        loaded: &mut LoadedQueries,
    ) -> Option<Request<'static>> {
        match request {
            Request::Names(..) => (!mem::replace(&mut loaded.names, true))
                .then_some(Request::LoadNamesQuery(self.names_query)),
            Request::Faults(_) if !self.query.contains("@fault") => None,
            _ => {
                (!mem::replace(&mut loaded.outline, true)).then_some(Request::LoadQuery(self.query))
            }
        }
    }

    /// Whether it is for programs, and not for data or pages.
    pub fn is_code(&self) -> bool {
        !matches!(self.name, "json" | "jsonc" | "yaml" | "toml" | "html" | "css")
    }

    /// By the whole name, else the extension, else the interpreter.
    pub fn detect(path: &str, first_line: &str) -> Option<&'static Self> {
        static BY_SIGN: LazyLock<HashMap<&str, &Language>> = LazyLock::new(|| {
            // Of two languages with one sign, the earlier counts.
            LANGUAGES
                .iter()
                .rev()
                .flat_map(|it| it.signs.split(' ').map(move |sign| (sign, it)))
                .collect()
        });
        let name = path.rsplit('/').next().unwrap_or(path);
        let by_extension = || BY_SIGN.get(&*name[name.rfind('.')?..].to_ascii_lowercase());
        BY_SIGN
            .get(name)
            .or_else(by_extension)
            .or_else(|| BY_SIGN.get(&*interpreter(first_line)?))
            .copied()
    }
}

/// `#!python` for `#!/usr/bin/env -S python3.12 -u`.
fn interpreter(line: &str) -> Option<String> {
    let words = line.strip_prefix("#!")?.split_whitespace();
    let mut programs = words.filter_map(|word| word.rsplit('/').next());
    let program = programs.find(|it| *it != "env" && !it.starts_with('-') && !it.contains('='))?;
    Some(format!("#!{}", program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_before_an_extension_and_that_before_an_interpreter() {
        let detected = |path, line| Language::detect(path, line).map(|it| it.name);
        assert_eq!(detected("a/tsconfig.json", ""), Some("jsonc"));
        assert_eq!(detected("A.PY", "#!/bin/sh"), Some("python"));
        assert_eq!(detected("run", "#!/usr/bin/env -S X=1 python3.12 -u"), Some("python"));
        assert_eq!(detected("a.py/notes", ""), None);
    }
}
