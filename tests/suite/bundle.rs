//! The bundle under the stock wasmtime CLI, beside the host.

use std::path::Path;
use std::process::{Command, Output};

use holdall_manifest::Outline;

use crate::support::{SECRET, Scratch, assert_has, numbered, piped, text_of};

const PATCH: &str = "*** Begin Patch\n*** Add File: n/e/w\n+hello\n*** Update File: run\n*** Move to: bin/run\n\
    @@\n-x\n+y\n*** Delete File: link\n*** Delete File: out/built\n*** End Patch";

fn start() -> Scratch {
    Scratch::new()
        .file("src/main.rs", "fn main() {\r\n    end\r\n}\r\n")
        .file("src/deep/.hidden.rs", "fn main() {}\n")
        .file("src/skip.log", "fn main\n")
        .file("latin1", b"Gr\xFC\xDFe aus K\xF6ln\n")
        .file("utf16", b"\xFF\xFEe\0n\0d\0\n\0")
        .file("long", numbered(60_000))
        .file("wide", format!("{0}MARK{0}", "é".repeat(5000)))
        .file("database", b"SQLite format 3\0")
        .file("cafe\u{301}", "x\n")
        .file("out/built", "fn main\n")
        .file(".gitignore", "out/\n*.log\n")
        .file(".git/config", "fn main\n")
        .file("run", "x\n")
        .chmod("run", 0o750)
        .link("link", "src/main.rs")
        .link("door", "src")
        .link("away", "../sentinel")
}

fn wasmtime(scratch: &Scratch, arguments: &[&str]) -> Command {
    if !scratch.base.join("holdall.wasm").exists() {
        scratch.run(&["bundle", "-o", "../holdall.wasm"]);
    }
    let mut command = scratch.program("wasmtime");
    command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("wasmtime"));
    command.args(["run", "--dir", ".", "../holdall.wasm"]).args(arguments);
    command
}

fn seen(output: Output) -> (Option<i32>, String, String) {
    (output.status.code(), text_of(&output.stdout), text_of(&output.stderr))
}

#[test]
fn the_bundle_imports_only_wasi() {
    let scratch = Scratch::new();
    scratch.run(&["bundle"]);
    let bundle = scratch.bytes("holdall.wasm");
    let outline = Outline::of(&bundle).unwrap();
    assert!(
        outline.imports.iter().all(|it| it.starts_with("wasi:") && it.contains("@0.2.")),
        "{:?}",
        outline.imports
    );
    assert_eq!(outline.exports, ["wasi:cli/run@0.2.12"]);
    let files = include_bytes!("../../components/dist/files.wasm");
    assert!(bundle.windows(files.len()).any(|window| window == files));
}

#[test]
#[ignore = "needs wasmtime"]
fn it_prints_and_changes_what_the_host_does() {
    let cases: &[&[&str]] = &[
        &["read", "link"],
        &["read", "latin1"],
        &["read", "utf16"],
        &["read", "wide"],
        &["read", "database"],
        &["read", "long"],
        &["read", "long", "--offset", "59990", "--limit", "5"],
        &["read", "caf\u{e9}"],
        &["read", "src/mian.rs"],
        &["read", "src"],
        &["read", "door/../run"],
        &["read", "run", "--offset", "9"],
        &["list"],
        &["list", "door", "--depth", "3"],
        &["glob", "*"],
        &["glob", "deep/*.rs", "src"],
        &["glob", "*.{c"],
        &["grep", "fn main"],
        &["grep", "fn main", "src"],
        &["grep", "end$|Köln"],
        &["grep", "MARK"],
        &["grep", "foo("],
        &["grep", "-i", "FN", "-t", "rust", "-C", "1"],
        &["grep", "-U", r"\{.*?end"],
        &["grep", "line", "--offset", "300"],
        &["grep", "main", "--output-mode", "files_with_matches", "--glob", "**"],
        &["grep", "e", "--output-mode", "count"],
        &["write", "a/b/new", "-"],
        &["write", "link", "-"],
        &["write", ".git/config", "-"],
        &["write", "latin1", "語"],
        &["edit", "latin1", "aus", "für"],
        &["edit", "run", "x", "y"],
        &["edit", "run", "x", "y", "--dry-run"],
        &["edit", "long", "line 1", "y"],
        &["edit", "run", "q", "y"],
        &["apply_patch", PATCH],
        &["apply_patch", &PATCH.replace("-x", "-q")],
        &["apply_patch", &PATCH.replace("n/e/w", "long")],
    ];
    for arguments in cases {
        let (ours, theirs) = (start(), start());
        let mut host = seen(piped(ours.command(arguments), b"one\ntwo\n"));
        // Only the host has a configuration to advise about.
        host.2 = host.2.split(" Ask the user").next().unwrap().into();
        // And only the host has grammars.
        host.1 = host.1.split("\n[Warning: this brings a syntax").next().unwrap().into();
        assert_eq!(seen(piped(wasmtime(&theirs, arguments), b"one\ntwo\n")), host, "{arguments:?}");
        assert!(theirs.tree() == ours.tree(), "{arguments:?}");
    }
}

#[test]
#[ignore = "needs wasmtime"]
fn what_it_cannot_do_is_refused_clearly() {
    let scratch = start().fifo("pipe");
    let before = scratch.tree();
    let long_name = PATCH.replace("bin/run", &format!("bin/{}", "n".repeat(300)));
    for (arguments, status, start) in [
        (&["undo"][..], 1, "unsupported: "),
        (&["read", "pipe"], 1, "unsupported: "),
        (
            &["apply_patch", "diff --git a/run b/run\nold mode 100755\nnew mode 100644\n"],
            1,
            "unsupported: ",
        ),
        (&["read", "away"], 1, "outside-grant: "),
        (&["write", "../sentinel", "x"], 1, "outside-grant: "),
        (&["apply_patch", &long_name], 1, "io: nothing was changed"),
        (&["read"], 2, "error: "),
    ] {
        let (code, _, complaint) = seen(wasmtime(&scratch, arguments).output().unwrap());
        assert!(
            code == Some(status) && complaint.starts_with(start),
            "{arguments:?}: {code:?} {complaint}"
        );
    }
    assert!(scratch.tree() == before && scratch.text("../sentinel") == SECRET);
    assert_has(&seen(wasmtime(&scratch, &["grep", "--help"]).output().unwrap()).1, "--head-limit");
}

#[test]
fn an_option_that_a_bundle_cannot_honour_is_refused() {
    let scratch = Scratch::new();
    for option in ["--deny", "--plugin", "--root"] {
        scratch.refused("unsupported", &[option, "a", "bundle"]);
        assert_eq!(
            scratch.command(&["bundle", option, "a"]).output().unwrap().status.code(),
            Some(2)
        );
    }
    assert!(scratch.tree().is_empty() && !scratch.run(&["bundle", "--help"]).contains("--deny"));
}
