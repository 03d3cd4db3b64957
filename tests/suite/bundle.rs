//! The bundle under the stock wasmtime CLI, beside the host.

use std::process::Output;
use std::{env, fs, thread};

use holdall_manifest::Outline;
use serde_json::{Value, json};

use crate::support::{
    BUNDLE_UNDER_TEST, Client, PROBE, REPLACE_ALL, SECRET, Scratch, assert_has, eventually,
    numbered, piped, plain_bundle, repacked, succeeded, text_of, wasmtime,
};

/// The file tools' tests that need a configuration file, a mode that is set, or a link with an absolute target.
const NOT_FOR_WASI: [&str; 5] = [
    "a_search_out_of_time_says_that_it_is_partial",
    "history_has_a_size_limit",
    "the_size_limit_is_stated_and_can_be_set",
    "folders_come_first_then_sizes_and_targets",
    "a_unified_diff_goes_by_its_line_numbers_and_its_marks",
];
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
        .file("stock.xls", include_bytes!("../fixtures/media/stock.xls"))
        .file("owner-password.pdf", include_bytes!("../fixtures/media/owner-password.pdf"))
        .file("user-password.pdf", include_bytes!("../fixtures/media/user-password.pdf"))
        .file("run", "x\n")
        .chmod("run", 0o750)
        .link("link", "src/main.rs")
        .link("door", "src")
        .link("away", "../sentinel")
}

fn bundled(scratch: Scratch) -> Scratch {
    scratch.under(plain_bundle())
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
    assert!(
        matches!(outline.exports[..], [only] if only.starts_with("wasi:cli/run@0.2.")),
        "{:?}",
        outline.exports
    );
    let files = include_bytes!("../../components/dist/files.wasm");
    assert!(bundle.windows(files.len()).any(|window| window == files));
}

#[test]
#[ignore = "needs wasmtime"]
fn it_prints_and_changes_what_the_host_does() {
    let cases: &[&[&str]] = &[
        &["read", "link"],
        &["read", "stock.xls"],
        &["read", "owner-password.pdf"],
        &["read", "user-password.pdf"],
        &["grep", "e", "stock.xls"],
        &["read_segments", "src/main.rs"],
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
        let (ours, theirs) = (start(), bundled(start()));
        let without_the_root = |scratch: &Scratch| {
            let (code, output, complaint) = seen(piped(scratch.command(arguments), b"one\ntwo\n"));
            // Only the host has a configuration to advise about.
            (
                code,
                output,
                complaint
                    .split(" Ask the user")
                    .next()
                    .unwrap()
                    .replace(scratch.root.to_str().unwrap(), ""),
            )
        };
        assert_eq!(without_the_root(&theirs), without_the_root(&ours), "{arguments:?}");
        assert!(theirs.tree() == ours.tree(), "{arguments:?}");
    }
}

#[test]
#[ignore = "needs wasmtime"]
fn it_passes_the_file_tools_tests() {
    let mut suite = std::process::Command::new(env::current_exe().unwrap());
    suite.env(BUNDLE_UNDER_TEST, plain_bundle()).args(["file_tools::on_disk", "--include-ignored"]);
    let output = suite.args(NOT_FOR_WASI.iter().flat_map(|it| ["--skip", it])).output().unwrap();
    let report = text_of(&output.stdout);
    assert!(output.status.success() && report.matches("... ok").count() > 70, "{report}");
}

#[test]
#[ignore = "needs wasmtime, and the mcp package from PyPI"]
fn the_official_client_lists_and_calls_its_tools() {
    for (mode, revision) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        let scratch = bundled(Scratch::new().file("a", "x\n"));
        let (server, mut python) = (scratch.command(&["serve"]), scratch.program("python3"));
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/sdk_client.py")).arg(mode);
        python
            .arg(server.get_program())
            .args(server.get_args())
            .envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let seen: Value = succeeded(python.output().unwrap()).parse().unwrap();
        assert_eq!((&seen["revision"], &seen["tools"][0]), (&json!(revision), &json!("read")));
        assert_eq!(
            (&seen["results"][1], &seen["results"][2][0]),
            (&json!([false, "a:1:y"]), &json!(true))
        );
    }
}

#[test]
#[ignore = "needs wasmtime"]
fn its_server_outlives_bad_messages() {
    let scratch = bundled(Scratch::new());
    let mut client = Client::start(&scratch, &[]);
    for (line, code) in [
        (&b"{"[..], -32700),
        (b"[]", -32600),
        (b"\xFF", -32700),
        (br#"{"jsonrpc":"2.0","id":1,"method":"x"}"#, -32601),
    ] {
        client.send_line(line);
        assert_eq!(client.receive()["error"]["code"], code);
    }
    assert_eq!(client.request("tools/call", json!({"name": "shell"}))["error"]["code"], -32602);
    assert!(
        client
            .call("read", json!({"file_path": [7]}))
            .unwrap_err()
            .starts_with("invalid-argument: ")
    );
    assert!(client.finish().status.success());
}

#[test]
#[ignore = "needs wasmtime"]
fn each_language_has_the_hosts_skeleton() {
    let scratch = bundled(Scratch::new());
    let skeleton = |(name, text)| {
        scratch.put(name, text);
        scratch.ok("read_segments", json!({"file_path": name})) + "\n\n"
    };
    assert_eq!(
        crate::segments::samples().map(skeleton).collect::<String>(),
        include_str!("segments/skeletons.txt")
    );
}

#[test]
#[ignore = "needs wasmtime"]
fn its_rules_and_roots_are_the_hosts() {
    let scratch =
        bundled(Scratch::new().file("a.key", SECRET).file("kept/a", "x").link("door", "a.key"));
    let kept = scratch.root.join("kept");
    let strict = scratch.with(&[
        "--deny",
        "*.key",
        "--root",
        scratch.root.to_str().unwrap(),
        "--root-ro",
        kept.to_str().unwrap(),
    ]);
    for path in ["a.key", "A.KEY", "door"] {
        strict.fails("denied", "read", json!({"file_path": path}));
    }
    assert!(!strict.ok("grep", json!({"pattern": "secret"})).contains("a.key"));
    strict.fails("read-only", "write", json!({"file_path": "kept/a", "content": ""}));
    scratch.with(&["--plan"]).fails("read-only", "write", json!({"file_path": "b", "content": ""}));
    scratch.fails("denied", "write", json!({"file_path": ".git/config", "content": ""}));
    scratch.fails("outside-grant", "list", json!({"path": "/state"}));
}

#[test]
#[ignore = "needs wasmtime"]
fn a_state_folder_in_a_root_is_out_of_the_tools_reach() {
    let scratch = Scratch::new().file("a", "x\n");
    let run = |arguments: &[&str]| {
        seen(
            wasmtime(&scratch)
                .args(["--dir", "."])
                .arg(plain_bundle())
                .args(["--state-dir", "state"])
                .args(arguments)
                .output()
                .unwrap(),
        )
    };
    run(&["edit", "a", "x", "y"]);
    assert_eq!(run(&["glob", "**"]).1, "a");
    assert_eq!(run(&["write", "state/bundle-1/x", "y"]).0, Some(1));
    run(&["undo"]);
    assert_eq!(scratch.text("a"), "x\n");
}

#[test]
#[ignore = "needs wasmtime"]
fn with_a_state_folder_it_remembers_from_run_to_run() {
    let scratch = bundled(Scratch::new().file("a", "x\n").file("run", "x\n").chmod("run", 0o750));
    let before = scratch.tree();
    scratch.run(&["edit", "run", "x", "y"]);
    scratch.run(&["checkpoint", "edited"]);
    scratch.run(&[
        "apply_patch",
        "*** Begin Patch\n*** Update File: run\n*** Move to: bin/run\n@@\n-y\n+z\n*** End Patch",
    ]);
    assert_eq!(scratch.mode("bin/run"), 0o750);
    assert_has(&scratch.run(&["diff", "--since", "edited"]), "+z");
    scratch.run(&["undo"]);
    scratch.run(&["undo", "--to", "start"]);
    assert_eq!(scratch.tree(), before);
    scratch.run(&["read", "a"]);
    scratch.put("a", "theirs\n");
    scratch.refused("stale", &["write", "a", "mine"]);
}

#[test]
#[ignore = "needs wasmtime"]
fn a_kill_in_a_change_leaves_the_old_state_or_the_new() {
    let names: Vec<_> = (0..100).map(|it| format!("f{it:03}")).collect();
    let updates: String =
        names.iter().map(|it| format!("*** Update File: {it}\n@@\n-old\n+new\n")).collect();
    // While it stages its files, and while it puts them in place.
    let moments: [&dyn Fn(&Scratch) -> bool; 2] =
        [&|it| fs::read_dir(&it.root).unwrap().count() > 100, &|it| it.text("f000") == "new\n"];
    for has_come in moments {
        let scratch = bundled(names.iter().fold(Scratch::new(), |it, name| it.file(name, "old\n")));
        let (before, mut client) = (scratch.tree(), Client::start(&scratch, &["--session", "cli"]));
        client.send_call(
            "apply_patch",
            json!({"patch": format!("*** Begin Patch\n{updates}*** End Patch")}),
        );
        eventually(|| has_come(&scratch) || scratch.text("f099") == "new\n");
        client.kill();
        scratch.run(&["list"]);
        if scratch.tree() != before {
            assert!(
                scratch.tree().len() == 100 && names.iter().all(|it| scratch.text(it) == "new\n")
            );
            scratch.run(&["undo"]);
            assert_eq!(scratch.tree(), before);
        }
    }
}

#[test]
#[ignore = "needs wasmtime"]
fn two_processes_with_one_state_folder_lose_no_edit() {
    let scratch = bundled(Scratch::new().file("a", numbered(20).replace('\n', ";\n")));
    thread::scope(|scope| {
        for half in [1..=10, 11..=20] {
            let mut client = Client::start(&scratch, &[]);
            scope.spawn(move || {
                for number in half {
                    let edit = json!({"file_path": "a", "old_string": format!("line {number};"), "new_string": "done"});
                    client.call("edit", edit).unwrap();
                }
            });
        }
    });
    assert_eq!(scratch.text("a"), "done\n".repeat(20));
}

#[test]
#[ignore = "needs wasmtime"]
fn plugins_and_rules_can_be_built_in() {
    let probe = repacked(PROBE, |it| it["asks"]["private"] = false.into());
    let maker = Scratch::new()
        .file("../one.wasm", REPLACE_ALL)
        .file("../two.wasm", probe)
        .file("a", "x x\n")
        .file("a.key", "x")
        .file("out/b", "");
    maker.run(&[
        "bundle",
        "-o",
        "../h.wasm",
        "--plugin",
        "../one.wasm",
        "--plugin",
        "../two.wasm",
        "--deny",
        "*.key",
    ]);
    let scratch = maker.under(maker.base.join("h.wasm"));
    assert_eq!(
        scratch.run(&["replace_all", "x", "y"]),
        r#"{"change":1,"files":[{"path":"a","replacements":2}]}"#
    );
    scratch.run(&["undo"]);
    assert_eq!(scratch.text("a"), "x x\n");
    let everything = crate::sandbox::everything();
    assert_eq!(scratch.ok("echo", everything.clone()), everything.to_string());

    scratch.with(&["--deny", "b", "--deny", "!a.key"]).fails(
        "denied",
        "read",
        json!({"file_path": "a.key"}),
    );
    assert_eq!(scratch.ok("wasi_read", json!({"path": "a"})), "x x");
    for path in ["a.key", "../sentinel"] {
        scratch.call("wasi_read", &json!({"path": path})).unwrap_err();
    }
    assert_eq!(scratch.ok("wasi_write", json!({"path": "a"})), "[]");
    assert!(!scratch.ok("ambient", json!({})).contains("/state"));
    scratch.ok("commit", json!({"path": "out/new", "content": "x"}));
    scratch.fails("outside-grant", "commit", json!({"path": "new", "content": "x"}));
}

#[test]
#[ignore = "needs wasmtime"]
fn what_it_cannot_do_is_refused_clearly() {
    let scratch =
        start().fifo("pipe").file("a.jpg", include_bytes!("../fixtures/media/turned.jpg"));
    let before = scratch.tree();
    let long_name = PATCH.replace("bin/run", &format!("bin/{}", "n".repeat(300)));
    let run = |arguments: &[&str]| {
        seen(
            wasmtime(&scratch)
                .args(["--dir", "."])
                .arg(plain_bundle())
                .args(arguments)
                .output()
                .unwrap(),
        )
    };
    for (arguments, status, start) in [
        (&["undo"][..], 1, "unsupported: "),
        (&["read", "pipe"], 1, "unsupported: "),
        (&["read", "a.jpg"], 1, "unsupported: "),
        (
            &["apply_patch", "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n"],
            1,
            "unsupported: ",
        ),
        (&["read", "away"], 1, "outside-grant: "),
        (&["write", "../sentinel", "x"], 1, "outside-grant: "),
        (&["apply_patch", &long_name], 1, "invalid-argument: "),
        (&["read"], 2, "error: "),
    ] {
        let (code, _, complaint) = run(arguments);
        assert!(
            code == Some(status) && complaint.starts_with(start),
            "{arguments:?}: {code:?} {complaint}"
        );
    }
    assert!(scratch.tree() == before && scratch.text("../sentinel") == SECRET);
    assert_has(&run(&["grep", "--help"]).1, "--head-limit");
}

#[test]
fn what_a_bundle_cannot_honour_is_refused() {
    let scratch = Scratch::new().file("../probe.wasm", PROBE).file("../tool.wasm", REPLACE_ALL);
    scratch.refused("unsupported", &["--root", "a", "bundle"]);
    scratch.refused("unsupported", &["bundle", "--deny", "~/.ssh"]);
    scratch.refused("invalid-argument", &["bundle", "--deny", "[a"]);
    assert_has(
        &scratch.refused("unsupported", &["bundle", "--plugin", "../probe.wasm"]),
        "a private folder",
    );
    scratch.refused("exists", &["bundle", "--plugin", "../tool.wasm", "--plugin", "../tool.wasm"]);
    assert!(scratch.tree().is_empty() && !scratch.run(&["bundle", "--help"]).contains("--root"));
}
