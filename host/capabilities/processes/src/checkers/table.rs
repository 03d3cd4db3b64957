//! The checkers that need no configuration. None of them runs the file that it checks.

use std::fs;
use std::path::Path;

use holdall_tree::Checker;

use super::Check;

const COMPILE_PYTHON: &str = "
import sys
try: compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec', dont_inherit=True)
except SyntaxError as error: sys.exit(f'{sys.argv[1]}:{error.lineno or 1}: error: {error.msg}')";
const TSC: &str = "tsc --noEmit --pretty false --skipLibCheck --target esnext --module preserve --jsx preserve {file}";
const TSC_PROJECT: &str = "tsc --noEmit --pretty false --tsBuildInfoFile {out}/info --incremental";

/// The language, the end of the file's name, the file that marks a project, and the command.
const ROWS: &[(&str, &str, &str, &str)] = &[
    ("python", "", "", "python3 -I -S -Wignore -c {compile} {file}"),
    (
        "javascript",
        ".jsx",
        "",
        "tsc --noEmit --pretty false --allowJs --noResolve --jsx preserve {file}",
    ),
    ("javascript", "", "", "node --check {file}"),
    ("typescript", "", "tsconfig.json", TSC_PROJECT),
    ("typescript", "", "", TSC),
    ("tsx", "", "tsconfig.json", TSC_PROJECT),
    ("tsx", "", "", TSC),
    ("go", "_test.go", "", "go test -c -vet=off -gcflags=-e -o {out}/test ."),
    ("go", "", "go.mod", "go build -gcflags=-e -o /dev/null {folder}"),
    ("go", "", "", "go build -gcflags=-e -o /dev/null {file}"),
    (
        "rust",
        "",
        "Cargo.toml",
        "cargo check --offline --quiet --all-targets --message-format short --target-dir {cache}",
    ),
    (
        "rust",
        "",
        "",
        "rustc --edition 2021 --crate-type lib --crate-name checked --emit metadata --error-format short --out-dir {out} {file}",
    ),
    ("c", "", "", "cc -fsyntax-only -w -I{root} -I{root}/include -x c {file}"),
    ("cpp", "", "", "c++ -fsyntax-only -w -std=gnu++20 -I{root} -I{root}/include -x c++ {file}"),
    (
        "java",
        "",
        "",
        "javac -proc:none -implicit:none -nowarn -Xmaxerrs 1000 -d {out} -sourcepath {ancestors} {file}",
    ),
    (
        "csharp",
        "",
        "*.csproj",
        "dotnet build --nologo --verbosity quiet --disable-build-servers --artifacts-path {out}",
    ),
    ("php", "", "", "php -n -l {file}"),
    ("ruby", "", "", "ruby --disable-gems -W0 -c {file}"),
    ("bash", "", "", "bash -O extglob -n {file}"),
    ("swift", "", "", "swiftc -parse {file}"),
    ("kotlin", "", "", "kotlinc -nowarn -d {out} {folder}"),
    ("nginx", "", "", "nginx -t -e stderr -p {out} -c {file}"),
    ("systemd", "", "", "systemd-analyze verify --man=no --recursive-errors=no {file}"),
    ("sshd", "", "", "sshd -t -f {file}"),
];

pub(super) fn built_in() -> impl Iterator<Item = Checker> {
    let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    ROWS.iter().map(move |&(language, suffix, project, command)| {
        let words = command.split(' ').map(|word| word.replace("{compile}", COMPILE_PYTHON));
        let mut checker = Checker::new(words.collect());
        (checker.language, checker.suffix) = (given(language), given(suffix));
        checker.project = given(project);
        checker
    })
}

/// Cargo runs build scripts and macros, so for those it would run the file itself.
pub(super) fn runs_while_building(check: &Check<'_>, project: &Path) -> bool {
    let inside = check.file.strip_prefix(project).unwrap_or(check.file);
    let manifest = || fs::read_to_string(project.join("Cargo.toml")).unwrap_or_default();
    let names_it = |line: &str| {
        let (key, value) = line.split_once('=').unwrap_or_default();
        let script = Path::new(value.trim().trim_matches(['"', '\'']));
        let is_beside = |folder: &Path| folder != "" && inside.starts_with(folder);
        matches!(key.trim(), "proc-macro" | "proc_macro")
            || key.trim() == "build" && (script == inside || script.parent().is_some_and(is_beside))
    };
    check.language == "rust"
        && (inside == "build.rs" || inside.starts_with("build") || manifest().lines().any(names_it))
}
