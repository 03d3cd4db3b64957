//! The table of languages.

use std::collections::HashMap;
use std::sync::LazyLock;

use holdall_base::{Code, Result};
use holdall_components::grammars;

pub struct Language {
    pub name: &'static str,
    /// What opens a comment, and what closes it unless the line's end does.
    pub comment: (&'static str, &'static str),
    /// Extensions with their dot, whole file names, and interpreters after `#!`.
    signs: &'static str,
    /// A WebAssembly module, gzipped.
    pub(crate) grammar: &'static [u8],
    pub(crate) query: &'static str,
    pub(crate) names_query: &'static str,
}

const SLASHES: (&str, &str) = ("//", "");
const HASH: (&str, &str) = ("#", "");

macro_rules! table {
    ($($name:literal, $grammar:ident, [$($query:literal),+], [$($names:literal),+], $comment:expr, $signs:literal;)*) => {
        static LANGUAGES: [Language; [$($name),*].len()] = [$(Language {
            name: $name,
            comment: $comment,
            signs: $signs,
            grammar: grammars::$grammar,
            names_query: concat!($(include_str!(concat!("../queries/names/", $names, ".scm"))),+),
            query: concat!($(include_str!(concat!("../queries/", $query, ".scm"))),+),
        }),*];
    };
}

table! {
    "python", PYTHON, ["python"], ["python"], HASH, ".py .pyi .pyw SConstruct #!python #!pypy #!uv";
    "javascript", JAVASCRIPT, ["javascript-only", "javascript"], ["javascript-only", "jsx", "javascript"], SLASHES, ".js .mjs .cjs .jsx #!node #!nodejs";
    "typescript", TYPESCRIPT, ["typescript", "javascript"], ["typescript", "javascript"], SLASHES, ".ts .mts .cts #!deno #!bun #!tsx #!ts-node";
    "tsx", TSX, ["typescript", "javascript"], ["jsx", "typescript", "javascript"], SLASHES, ".tsx";
    "html", HTML, ["html"], ["html"], ("<!--", "-->"), ".html .htm .xhtml";
    "css", CSS, ["css"], ["css"], ("/*", "*/"), ".css";
    "go", GO, ["go"], ["go"], SLASHES, ".go";
    "rust", RUST, ["rust"], ["rust"], SLASHES, ".rs";
    "c", C, ["c"], ["c"], SLASHES, ".c .h";
    "cpp", CPP, ["cpp", "c"], ["cpp", "c"], SLASHES, ".cpp .cc .cxx .c++ .hpp .hh .hxx .h++ .ipp .tcc .inl .ino";
    "java", JAVA, ["java"], ["java"], SLASHES, ".java";
    "csharp", C_SHARP, ["csharp"], ["csharp"], SLASHES, ".cs .csx";
    "php", PHP, ["php"], ["php"], SLASHES, ".php .phtml #!php";
    "ruby", RUBY, ["ruby"], ["ruby"], HASH, ".rb .rake .gemspec .ru Gemfile Rakefile Vagrantfile #!ruby";
    "bash", BASH, ["bash"], ["bash"], HASH, ".sh .bash .bashrc .bash_profile .profile PKGBUILD #!sh #!bash #!dash";
    "swift", SWIFT, ["swift"], ["swift"], SLASHES, ".swift #!swift";
    "kotlin", KOTLIN, ["kotlin"], ["kotlin"], SLASHES, ".kt .kts #!kotlin";
    "json", JSON, ["json"], ["json"], ("", ""), ".json .webmanifest .geojson composer.lock";
    "jsonc", JSON, ["json"], ["json"], SLASHES, ".jsonc tsconfig.json jsconfig.json devcontainer.json";
    "yaml", YAML, ["yaml"], ["yaml"], HASH, ".yaml .yml .clang-format";
    "toml", TOML, ["toml"], ["toml"], HASH, ".toml Cargo.lock Pipfile poetry.lock uv.lock";
}

impl Language {
    pub fn named(name: &str) -> Result<&'static Self> {
        LANGUAGES.iter().find(|language| language.name == name).ok_or_else(|| {
            Code::Unsupported.because(format!("there is no grammar for {name:.40}."))
        })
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
