//! The table of languages.

use std::sync::OnceLock;

use holdall_workspace::{Code, Result};

use crate::query::Query;

pub struct Language {
    pub name: &'static str,
    /// What opens a comment, and what closes it unless the line's end does.
    pub comment: (&'static str, &'static str),
    /// Extensions with their dot, whole file names, and interpreters after `#!`.
    signs: &'static str,
    pub(crate) grammar: fn() -> tree_sitter::Language,
    pub(crate) source: &'static str,
    query: OnceLock<Query>,
}

const SLASHES: (&str, &str) = ("//", "");
const HASH: (&str, &str) = ("#", "");

macro_rules! table {
    ($($name:literal, $grammar:path, [$($query:literal),+], $comment:expr, $signs:literal;)*) => {
        static LANGUAGES: [Language; [$($name),*].len()] = [$(Language {
            name: $name,
            comment: $comment,
            signs: $signs,
            grammar: || $grammar.into(),
            source: concat!($(include_str!(concat!("../queries/", $query, ".scm"))),+),
            query: OnceLock::new(),
        }),*];
    };
}

table! {
    "python", tree_sitter_python::LANGUAGE, ["python"], HASH, ".py .pyi .pyw SConstruct #!python #!pypy #!uv";
    "javascript", tree_sitter_javascript::LANGUAGE, ["javascript-only", "javascript"], SLASHES, ".js .mjs .cjs .jsx #!node #!nodejs";
    "typescript", tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["typescript", "javascript"], SLASHES, ".ts .mts .cts #!deno #!bun #!tsx #!ts-node";
    "tsx", tree_sitter_typescript::LANGUAGE_TSX, ["typescript", "javascript"], SLASHES, ".tsx";
    "html", tree_sitter_html::LANGUAGE, ["html"], ("<!--", "-->"), ".html .htm .xhtml";
    "css", tree_sitter_css::LANGUAGE, ["css"], ("/*", "*/"), ".css";
    "go", tree_sitter_go::LANGUAGE, ["go"], SLASHES, ".go";
    "rust", tree_sitter_rust::LANGUAGE, ["rust"], SLASHES, ".rs";
    "c", tree_sitter_c::LANGUAGE, ["c"], SLASHES, ".c .h";
    "cpp", tree_sitter_cpp::LANGUAGE, ["cpp", "c"], SLASHES, ".cpp .cc .cxx .c++ .hpp .hh .hxx .h++ .ipp .tcc .inl .ino";
    "java", tree_sitter_java::LANGUAGE, ["java"], SLASHES, ".java";
    "csharp", tree_sitter_c_sharp::LANGUAGE, ["csharp"], SLASHES, ".cs .csx";
    "php", tree_sitter_php::LANGUAGE_PHP, ["php"], SLASHES, ".php .phtml #!php";
    "ruby", tree_sitter_ruby::LANGUAGE, ["ruby"], HASH, ".rb .rake .gemspec .ru Gemfile Rakefile Vagrantfile #!ruby";
    "bash", tree_sitter_bash::LANGUAGE, ["bash"], HASH, ".sh .bash .bashrc .bash_profile .profile PKGBUILD #!sh #!bash #!dash";
    "swift", tree_sitter_swift::LANGUAGE, ["swift"], SLASHES, ".swift #!swift";
    "kotlin", tree_sitter_kotlin_ng::LANGUAGE, ["kotlin"], SLASHES, ".kt .kts #!kotlin";
    "json", tree_sitter_json::LANGUAGE, ["json"], ("", ""), ".json .webmanifest .geojson composer.lock";
    "jsonc", tree_sitter_json::LANGUAGE, ["json"], SLASHES, ".jsonc tsconfig.json jsconfig.json devcontainer.json";
    "yaml", tree_sitter_yaml::LANGUAGE, ["yaml"], HASH, ".yaml .yml .clang-format";
    "toml", tree_sitter_toml_ng::LANGUAGE, ["toml"], HASH, ".toml Cargo.lock Pipfile poetry.lock uv.lock";
}

impl Language {
    pub fn named(name: &str) -> Result<&'static Self> {
        LANGUAGES.iter().find(|language| language.name == name).ok_or_else(|| {
            Code::Unsupported.because(format!("there is no grammar for {name:.40}."))
        })
    }

    /// By the whole name, else the extension, else the interpreter.
    pub fn detect(path: &str, first_line: &str) -> Option<&'static Self> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let extension = name.rfind('.').map(|dot| name[dot..].to_ascii_lowercase());
        let signs = [Some(name.to_owned()), extension, interpreter(first_line)];
        signs.into_iter().flatten().find_map(|sign| {
            LANGUAGES.iter().find(|language| language.signs.split(' ').any(|it| it == sign))
        })
    }

    pub fn grammar(&self) -> tree_sitter::Language {
        (self.grammar)()
    }

    /// Compiled on first use, which takes long for a large grammar.
    pub(crate) fn query(&self) -> &Query {
        self.query.get_or_init(|| Query::new(self))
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
    fn every_query_fits_its_grammar() {
        for language in &LANGUAGES {
            assert!(language.query().compiled.pattern_count() > 0, "{}", language.name);
        }
    }

    #[test]
    fn a_name_counts_before_an_extension_and_that_before_an_interpreter() {
        let detected = |path, line| Language::detect(path, line).map(|it| it.name);
        assert_eq!(detected("a/tsconfig.json", ""), Some("jsonc"));
        assert_eq!(detected("A.PY", "#!/bin/sh"), Some("python"));
        assert_eq!(detected("run", "#!/usr/bin/env -S X=1 python3.12 -u"), Some("python"));
        assert_eq!(detected("a.py/notes", ""), None);
    }
}
