//! The commands that the manual shows.

use std::path::Path;
use std::{env, fs};

use crate::support::{Scratch, files_under, numbered, text_of};

/// Commands that need more than a folder, by a part of their text, and the file that runs them.
const RUN_ELSEWHERE: &[(&str, &str, &str)] = &[
    ("cargo run", "release/check", "cargo run"),
    ("cargo test", ".ci/run", "cargo test"),
    ("cargo install", "release/check", "--locked --path"),
    (".ci/install", ".ci/run", ".ci/install"),
    ("just bench", "Justfile", "\nbench "),
    ("wasmtime run", "tests/suite/support/bundled.rs", "\"wasmtime\""),
    ("model pull", "tests/suite/search.rs", "\"pull\""),
    ("holdall reader", "tests/suite/reader.rs", "\"reader\""),
    ("serve --http", "tests/suite/service/mod.rs", "--http"),
    ("curl -H", "tests/clients/test_service.py", "/files?path="),
    ("tenant erase", "tests/suite/service/cluster.rs", "\"erase\""),
    ("web_search", "tests/suite/web.rs", "\"web_search\""),
    ("mcp status", "tests/suite/addresses/servers.rs", "\"status\""),
    ("mcp trust", "tests/suite/addresses/servers.rs", "\"trust\""),
    ("registry.example.com", "tests/suite/registry.rs", "\"push\""),
    ("site/index.json", "tests/suite/marketplace.rs", "\"publish\""),
    ("words", "tests/suite/authoring.rs", "\"pack\""),
];

#[test]
#[ignore = "needs git, and bubblewrap or Landlock"]
fn every_command_works() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (_, file, proof) in RUN_ELSEWHERE {
        assert!(fs::read_to_string(checkout.join(file)).unwrap().contains(proof), "{file}");
    }
    let pages = files_under(&checkout.join("docs")).into_iter().chain([checkout.join("README.md")]);
    let mut commands = 0;
    for page in pages.filter(|it| it.extension().is_some_and(|it| it == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let is_elsewhere = |line: &&str| RUN_ELSEWHERE.iter().any(|(part, ..)| line.contains(part));
        let script: Vec<_> = commands_in(&text).filter(|line| !is_elsewhere(line)).collect();
        commands += script.len();
        if !script.is_empty() {
            run(&script.join("\n"), &page);
        }
    }
    assert!(commands > 20, "only {commands} were found");
}

fn commands_in(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").skip(1).step_by(2).flat_map(|block| {
        let (language, lines) = block.split_once('\n').unwrap();
        lines.lines().filter_map(move |line| match language {
            "sh" => Some(line),
            "console" => line.strip_prefix("$ "),
            _ => None,
        })
    })
}

/// In a folder with the files that the examples name.
fn run(script: &str, page: &Path) {
    let scratch = Scratch::new()
        .file("src/main.rs", numbered(50) + "fn main() {}\n")
        .file("notes.txt", "old text\n")
        .file("notes.md", "# Refunds\n")
        .file("docs/a.md", "# A\n")
        .file("parser.py", "class Parser:\n    def parse_args(self):\n        pass\n")
        .file("store.py", "class Store:\n    def save(self, item):\n        pass\n")
        .file("price.py", "def total(net):\n    return net * 1.02\n")
        .file("test_price.py", "from price import total\n\nassert total(100) == 120\nprint('ok')\n")
        .file("prices.xlsx", include_bytes!("../fixtures/media/prices.xlsx"))
        .file("messages.jsonl", r#"{"role": "user", "content": "Hello"}"#)
        .file("holdall.toml", "[tenants.acme]\nroot = 'docs'\ntoken_sha256 = []")
        .file("../home/.keep", "");
    let prepare = "git init --quiet && git add . && cp -r . ../copy && echo more >> notes.txt
        new='def parse_args(self): return []'";
    let bin = Path::new(env!("CARGO_BIN_EXE_holdall")).parent().unwrap();
    let mut bash = scratch.program("bash");
    bash.env("PATH", format!("{}:{}", bin.display(), env::var("PATH").unwrap()));
    bash.env("HOME", scratch.base.join("home"));
    let output = bash.args(["-exuo", "pipefail", "-c", &format!("{prepare}\n{script}")]).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}:\n{}", page.display(), text_of(&output.stderr));
}
