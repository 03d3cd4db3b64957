//! From nothing to an installed tool, in each language.

use std::env;
use std::path::{Path, PathBuf};

use crate::support::{Scratch, assert_has, succeeded};

/// Compiling Python or JavaScript takes long in a test build.
fn patient() -> Scratch {
    Scratch::new().configured("compile_timeout_ms = 1800000")
}

#[track_caller]
fn pack(scratch: &Scratch, folder: &str) {
    let wasm_rust =
        env::var_os("HOLDALL_WASM_RUST").map(|prefix| PathBuf::from(prefix).join("bin"));
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths(wasm_rust.into_iter().chain(env::split_paths(&path))).unwrap();
    let mut command = scratch.command(&["plugin", "pack", folder]);
    succeeded(command.env("PATH", path).env_remove("RUSTC").output().unwrap());
}

fn the_guides_five_commands(language: &str) -> Scratch {
    let scratch = patient();
    scratch.run(&["plugin", "new", language, "words"]);
    pack(&scratch, "words");
    assert_eq!(
        scratch.run(&["plugin", "test", "words"]),
        "ok      1 count_words\nok      2 count_words"
    );
    scratch.run(&["plugin", "sign", "words/words.wasm"]);
    assert_has(
        &scratch.run(&["plugin", "install", "words/words.wasm", "--yes"]),
        "Counts the words in a text.",
    );
    assert_eq!(scratch.run(&["count_words", "a bb ccc", "--min-length", "3"]), "1");
    scratch
}

fn example(name: &str) {
    let (scratch, folder) =
        (patient(), Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name));
    pack(&scratch, folder.to_str().unwrap());
    assert_has(&scratch.run(&["plugin", "test", folder.to_str().unwrap()]), "ok      1");
}

#[test]
#[ignore = "needs Rust's wasm32-unknown-unknown target"]
fn in_rust() {
    let scratch = the_guides_five_commands("rust");
    let declaration = scratch.text("words/holdall.toml");
    scratch.put("words/holdall.toml", declaration.replace("expect = \"2\"", "expect = \"3\""));
    let output = scratch.command(&["plugin", "test", "words"]).output().unwrap();
    assert!(
        !output.status.success() && output.stdout.starts_with(b"FAILED  1 count_words: wanted")
    );
    example("replace-all");
}

#[test]
fn an_authors_cases_can_read_a_format() {
    let scratch = Scratch::new()
        .file("p/holdall.toml", include_str!("../../examples/sqlite-reader/holdall.toml"))
        .file("p/sample.db", include_bytes!("../../examples/sqlite-reader/sample.db"))
        .file("p/sqlite-reader.wasm", include_bytes!("../fixtures/sqlite-reader.wasm"));
    assert_has(&scratch.run(&["plugin", "test", "p"]), "ok      1 read");
}

#[test]
#[ignore = "needs componentize-py"]
fn in_python() {
    let scratch = the_guides_five_commands("python");
    // An ordinary component, with no manifest.
    scratch.run(&["plugin", "remove", "words"]);
    let tools = scratch.run(&["tools", "--plugin", "words/built.wasm"]);
    assert_eq!(tools.lines().last().map(str::trim), Some("count_words"));
    example("csv-summary");
}

#[test]
#[ignore = "needs jco"]
fn in_javascript() {
    the_guides_five_commands("javascript");
    example("regex-try");
}

#[test]
fn an_authors_mistakes_are_named_before_anything_is_built() {
    let scratch = Scratch::new();
    scratch.refused("invalid-argument", &["plugin", "new", "python", "Bad Name"]);
    scratch.run(&["plugin", "new", "python", "p"]);
    scratch.refused("exists", &["plugin", "new", "rust", "p"]);
    assert_has(&scratch.refused("not-found", &["plugin", "test", "p"]), "plugin pack");
    let declaration = scratch.text("p/holdall.toml");
    for (right, wrong, cause) in [
        ("tools.count_words", "tools.cuont_words", "exports. Use: count_words"),
        ("read_only", "readonly", "unknown key, `readonly`"),
        ("# read = [\".\"]", "read = [\"/etc\"]", "must be relative"),
        ("# http = [\"api", "http = [\"API", "lower case"),
    ] {
        scratch.put("p/holdall.toml", declaration.replace(right, wrong));
        assert_has(&scratch.refused("invalid-argument", &["plugin", "pack", "p"]), cause);
    }
}
