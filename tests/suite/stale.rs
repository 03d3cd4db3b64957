//! Nobody's change is replaced, deleted or moved before the session has been shown it.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, REPLACE_ALL, Scratch, assert_has, numbered, succeeded};

fn write(path: &str) -> Value {
    json!({"file_path": path, "content": "mine\n"})
}

fn patch(body: &str) -> Value {
    json!({"patch": format!("*** Begin Patch\n{body}\n*** End Patch")})
}

/// The session has read `path`, and then another program has changed it.
fn overtaken(path: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new().file(path, old).file("g", "other\n");
    scratch.run(&["read", path]);
    scratch.file(path, new)
}

pub(crate) fn notebook(source: &str) -> String {
    let cell = json!({"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": null});
    format!("{:#}\n", json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}))
}

#[test]
fn every_way_to_replace_delete_or_move_shows_the_change_first() {
    let calls = [
        ("write", write("f")),
        ("apply_patch", patch("*** Delete File: f")),
        ("apply_patch", patch("*** Delete File: f\n*** Add File: f\n+mine")),
        ("apply_patch", patch("*** Delete File: f\n*** Update File: g\n*** Move to: f")),
        ("apply_patch", patch("*** Update File: f\n*** Move to: h")),
        ("apply_patch", json!({"patch": "diff --git a/f b/h\nrename from f\nrename to h\n"})),
    ];
    for (tool, arguments) in calls {
        let scratch = overtaken("f", "one\n", "one\ntheirs\n");
        assert_has(&scratch.fails("stale", tool, arguments.clone()), " one\n+theirs\n");
        scratch.ok(tool, arguments);
    }
}

#[test]
fn one_refusal_shows_every_file_of_a_patch() {
    let scratch = overtaken("f", "one\n", "first\n");
    scratch.run(&["read", "g"]);
    let (scratch, both) =
        (scratch.file("g", "second\n"), patch("*** Delete File: f\n*** Delete File: g"));
    let refusal = scratch.fails("stale", "apply_patch", both.clone());
    assert!(refusal.contains("+first") && refusal.contains("+second"), "{refusal}");
    scratch.ok("apply_patch", both);
}

#[test]
fn a_plugin_is_held_to_the_same_rule() {
    let scratch = overtaken("f", "one\n", "one\ntheirs\n").file("../tool.wasm", REPLACE_ALL);
    scratch.run(&["plugin", "install", "../tool.wasm", "--allow-unsigned", "--yes"]);
    let arguments = json!({"old": "one", "new": "1"});
    assert_has(&scratch.fails("stale", "replace_all", arguments.clone()), "+theirs");
    scratch.ok("replace_all", arguments);
    assert_eq!(scratch.text("f"), "1\ntheirs\n");
}

#[test]
fn a_read_as_markdown_counts_as_any_other() {
    let rtf = |text: &str| format!("{{\\rtf1\\ansi {text}\\par}}");
    let cases = [
        ("a.ipynb", ["x = 1", "x = 2", "x = 3", "x = 4"].map(notebook)),
        ("a.rtf", ["a", "b", "c", "d"].map(rtf)),
    ];
    for (path, [old, theirs, later, mine]) in cases {
        let (scratch, write) =
            (overtaken(path, old, theirs), json!({"file_path": path, "content": mine}));
        scratch.fails("stale", "write", write.clone());
        scratch.put(path, later);
        scratch.run(&["read", path]);
        scratch.ok("write", write);
    }
}

#[test]
fn a_changed_image_must_be_looked_at_and_a_changed_binary_is_named_once() {
    let picture = |name| {
        fs::read(format!("{}/tests/fixtures/media/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let (scratch, delete) =
        (overtaken("f", picture("turned.jpg"), picture("cmyk.jpg")), patch("*** Delete File: f"));
    scratch.fails("stale", "apply_patch", delete.clone());
    scratch.follow(&scratch.fails("stale", "apply_patch", delete.clone()));
    scratch.ok("apply_patch", delete.clone());

    let scratch = overtaken("f", "text\n", b"\0\x01\x02");
    assert_has(&scratch.fails("stale", "apply_patch", delete.clone()), "a binary file");
    scratch.ok("apply_patch", delete);
}

#[test]
fn a_read_counts_only_if_it_shows_the_changed_lines() {
    let changed = numbered(100).replace("line 10\n", "").replace("line 90", "theirs");
    let after_reading = |ranges: &[(u32, u32)]| {
        let scratch = overtaken("f", numbered(100), &changed);
        for (offset, limit) in ranges {
            scratch.ok("read", json!({"file_path": "f", "offset": offset, "limit": limit}));
        }
        scratch.call("write", &write("f"))
    };
    assert_has(&after_reading(&[(1, 1)]).unwrap_err(), "+theirs");
    assert_has(&after_reading(&[(89, 1)]).unwrap_err(), "-line 10");
    after_reading(&[(89, 1), (9, 2)]).unwrap();
}

#[test]
fn a_change_too_long_to_show_must_be_read_to_its_end() {
    let scratch = overtaken("f", "v1\n", numbered(1000)).with(&["--max-result-tokens", "1000"]);
    let mut pages = 0;
    while let Err(refusal) = scratch.call("write", &write("f")) {
        assert!(refusal.starts_with("stale: ") && pages < 20, "{refusal}");
        scratch.follow(&refusal);
        pages += 1;
    }
    assert!(pages > 3, "{pages}");
}

#[test]
fn an_edit_after_catching_up_leaves_nothing_stale() {
    let scratch = overtaken("f", numbered(100), numbered(100).replace("line 90", "theirs"));
    scratch.run(&["read", "f", "--offset", "90", "--limit", "1"]);
    scratch.run(&["edit", "f", "line 5\n", "five\n"]);
    scratch.ok("write", write("f"));
}

#[test]
fn a_restart_is_no_way_round() {
    let scratch = Scratch::new().file("f", "one\ntwo\n");
    let mut first = Client::ready(&scratch);
    first.call("read", json!({"file_path": "f"})).unwrap();
    first.finish();
    scratch.put("f", "one\ntwo\ntheirs\n");
    let mut second = Client::ready(&scratch);
    second.call("edit", json!({"file_path": "f", "old_string": "one", "new_string": "1"})).unwrap();
    assert_has(&second.call("write", write("f")).unwrap_err(), "+theirs");
    scratch.put("f", "theirs again\n");
    let mut third = Client::ready(&scratch);
    third.call("read", json!({"file_path": "f"})).unwrap();
    third.call("write", write("f")).unwrap();
}

#[test]
fn a_file_that_was_too_large_to_change_when_it_was_read_is_not_forgotten() {
    let scratch = Scratch::new().file("f", numbered(100)).configured("max_file_bytes = 100");
    scratch.run(&["read", "f"]);
    scratch.file("f", "theirs\n").fails("stale", "write", write("f"));
}

#[test]
#[ignore = "needs bubblewrap and python3"]
fn a_read_that_a_full_disk_kept_from_the_store_still_counts() {
    let script = r#"
import json, os, subprocess, sys, time
holdall, filler = sys.argv[1], os.environ["HOLDALL_STATE_DIR"] + "/filler"
server = subprocess.Popen([holdall, "serve", "--root", "."], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
def ask(method, params):
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]
def call(tool, **arguments):
    return ask("tools/call", {"name": tool, "arguments": arguments})["content"][0]["text"]
ask("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}})
call("write", file_path="other", content="")
subprocess.run(f"cat /dev/zero > {filler}", shell=True)
print(call("read", file_path="f"))
while "not recorded" not in server.stderr.readline(): pass
print(subprocess.run([holdall, "read", "f"], capture_output=True, text=True).returncode)
os.remove(filler)
open("f", "w").write("theirs\n")
print(call("write", file_path="f", content="mine\n"))
"#;
    let scratch = Scratch::new().file("f", "old\n");
    let mut sandbox = scratch.program("bwrap");
    sandbox.args(["--dev-bind", "/", "/", "--size", "4194304", "--tmpfs"]).arg(scratch.state_dir());
    let said = succeeded(
        sandbox.args(["python3", "-c", script, env!("CARGO_BIN_EXE_holdall")]).output().unwrap(),
    );
    assert!(said.starts_with("1|old\n1\nstale: "), "{said}");
    assert_eq!(scratch.text("f"), "theirs\n");
}
