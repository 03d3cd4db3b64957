//! Commands under Seatbelt.
//!
//! On Linux a stand-in for `sandbox-exec` confines nothing, so there the profile is judged by a model of Seatbelt.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has, eventually, files_under, succeeded};

pub(crate) fn under_seatbelt(more: &str) -> Scratch {
    let scratch = Scratch::new()
        .file("../bin/sandbox-exec", "#!/bin/sh\nshift 2\nexec \"$@\"\n")
        .chmod("../bin/sandbox-exec", 0o755);
    scratch.configured(&format!("allow_shell = true\nshell.confinement = 'seatbelt'\n{more}"))
}

#[track_caller]
fn shell(scratch: &Scratch, command: &str) -> Value {
    scratch.ok("shell", json!({"command": command})).parse().unwrap()
}

/// Whether the profile of a command that starts now allows each. A relative path starts at the root.
fn allows(scratch: &Scratch, operation: &str, paths: &[&str]) -> Vec<bool> {
    let id = shell(scratch, "true")["process_id"].as_str().unwrap().to_owned();
    let profile = files_under(&scratch.state_dir())
        .into_iter()
        .find(|it| it.ends_with(format!("{id}/profile.sb")));
    let mut model = scratch.program("python3");
    model
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/seatbelt_verdicts.py"))
        .arg(profile.unwrap())
        .arg(operation);
    model.args(
        paths.iter().map(|it| if it.contains(':') { it.into() } else { scratch.root.join(it) }),
    );
    succeeded(model.output().unwrap()).lines().map(|it| it == "allow").collect()
}

#[track_caller]
fn assert_verdicts(scratch: &Scratch, operation: &str, allowed: &[&str], denied: &[&str]) {
    let paths = [allowed, denied].concat();
    let found = paths.iter().zip(allows(scratch, operation, &paths));
    assert_eq!(
        found.filter_map(|(path, is_allowed)| is_allowed.then_some(*path)).collect::<Vec<_>>(),
        allowed,
        "{operation}"
    );
}

fn with_a_repository(scratch: Scratch) -> Scratch {
    let script = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm first --allow-empty";
    succeeded(scratch.program("sh").args(["-c", script]).output().unwrap());
    scratch
}

#[test]
#[ignore = "needs python3"]
fn the_profile_allows_what_the_file_tools_do() {
    let rules = [
        "*.key",
        "!public.key",
        "/top",
        "logs/",
        "a/**/b",
        "{x,y,}z.t?t",
        "[0-3].bin",
        "[!a-c]9",
        "café",
        "q\"(u)+o",
        "docs/**",
    ];
    let scratch = under_seatbelt(&format!("deny = {}", json!(rules)));
    let paths = [
        "plain",
        "a.key",
        "d/A.KEY",
        "public.key",
        "d/public.key",
        "a.keys",
        "k.key/inner",
        "top",
        "d/top",
        "topper",
        "d/logs/x",
        "e/logs",
        "a/b",
        "a/c/d/b",
        "c/a/b",
        "xz.txt",
        "z.tat",
        "wz.txt",
        "2.bin",
        "4.bin",
        "d9",
        "b9",
        "café",
        "cafe\u{301}",
        "CAFÉ",
        "cafe",
        "q\"(u)+o",
        "q\"uo",
        "docs/a/b",
        "line\nbreak/n.key",
        ".envrc",
        "d/.ENVRC",
        ".vscode/tasks.json",
        ".vscode/launch.json",
        "d/.claude/settings.local.json",
        ".husky/a/b",
        "lefthook.yml",
        "lefthook.md",
        "w.code-workspace",
        ".devcontainer/a/devcontainer.json",
    ];
    paths.iter().for_each(|it| scratch.put(it, "x"));
    let mut client = Client::ready(&scratch);
    let reads = paths.map(|it| client.call("read", json!({"file_path": it})).is_ok());
    let writes =
        paths.map(|it| client.call("write", json!({"file_path": it, "content": "y"})).is_ok());
    assert!(reads.contains(&true) && writes.contains(&true) && reads != writes);
    for (operation, wanted) in [("file-read-data", reads), ("file-write-data", writes)] {
        let differing = paths
            .iter()
            .zip(wanted)
            .zip(allows(&scratch, operation, &paths))
            .filter(|((_, a), b)| a != b);
        assert_eq!(differing.collect::<Vec<_>>(), [], "{operation}");
    }
}

#[test]
#[ignore = "needs python3 and git"]
fn the_profile_closes_the_ways_around_the_rules() {
    let scratch = under_seatbelt("deny = ['*.key']\n")
        .file("kept/a", "")
        .file("tools/run", "")
        .link(".envrc", "tools/run");
    let scratch = with_a_repository(scratch)
        .file("deep/er/a.key", "secret")
        .file("node_modules/p/b.key", "")
        .with(&["--root", ".", "--root-ro", "kept"]);
    let (outside, state) = (scratch.base.join("sentinel"), scratch.state_dir().join("x"));
    let beyond = [outside.to_str().unwrap(), state.to_str().unwrap(), "/dev/ttys001"];
    assert_verdicts(
        &scratch,
        "file-read-data",
        &["kept/a", "/usr/bin/env", ".git/config"],
        &beyond,
    );
    let git_data = [
        ".git/index.lock",
        ".git/HEAD",
        ".git/COMMIT_EDITMSG",
        ".git/objects/ab/cd",
        ".git/refs/heads/config",
    ];
    let closed = [
        ".git/",
        ".git/config",
        ".git/config.lock",
        ".git/COMMONDIR",
        ".git/hooks/pre-commit",
        ".git/modules/m/",
        "d/.git",
        "d/HEAD",
        ".vscode/",
        "tools/run",
        "kept/a",
        "/usr/bin/env",
    ];
    assert_verdicts(
        &scratch,
        "file-write-create",
        &[&git_data[..], &["new", "node_modules/p/.vscode/tasks.json"]].concat(),
        &[&closed[..], &beyond].concat(),
    );
    assert_verdicts(
        &scratch,
        "file-write-unlink",
        &["other/"],
        &["deep/", "deep/er/", "node_modules/p/", "tools/", ""],
    );

    let with_a_secret = with_a_repository(scratch);
    assert_has(&shell(&with_a_secret, "true").to_string(), "is closed to commands");
    assert_verdicts(&with_a_secret, "file-read-data", &[".git/HEAD"], &[".git/objects/ab/cd"]);
    assert_verdicts(&with_a_secret, "file-write-data", &[], &git_data);
}

#[test]
#[ignore = "needs python3"]
fn the_profile_opens_only_the_granted_network() {
    let scratch = under_seatbelt("");
    let targets = ["localhost:3000", "localhost:5432", "192.0.2.1:443"];
    assert_verdicts(&scratch, "network-outbound", &[], &targets);
    assert_verdicts(
        &scratch.with(&["--allow-host", "127.0.0.1:3000"]),
        "network-outbound",
        &targets[..1],
        &targets[1..],
    );
    assert_verdicts(
        &under_seatbelt("shell.network = true"),
        "network-outbound",
        &targets,
        &["/private/var/run/docker.sock"],
    );
}

#[test]
fn what_seatbelt_cannot_do_is_refused() {
    let result = shell(&under_seatbelt("deny = ['[]^]x']"), "touch ran");
    assert_eq!(result["exit_code"], 126);
    assert_has(result["stderr"].as_str().unwrap(), "Seatbelt cannot express the rule");
    if cfg!(target_os = "linux") {
        let scratch = under_seatbelt("");
        scratch.run(&["fork", "create", "f"]);
        scratch.with(&["--fork", "f"]).fails("unsupported", "shell", json!({"command": "true"}));
    }
}

#[test]
fn a_commands_changes_are_found_and_can_be_undone() {
    let scratch = under_seatbelt("")
        .file("same", "1\n")
        .file("edited", "old\n")
        .file("d/e/gone", "x")
        .file("run", "x")
        .file("moved", "m");
    let scratch =
        scratch.file("node_modules/p/a", "").chmod("d/e/gone", 0o640).link("link", "same");
    let before = scratch.tree();
    let script = "touch same; echo new > edited; rm -r d; chmod +x run; mkdir n; mv moved n; ln -sf edited link; echo hi; exit 3";
    for _ in 0..2 {
        let result = shell(&scratch, script);
        assert_eq!((&result["exit_code"], &result["stdout"]), (&json!(3), &json!("hi\n")));
        assert!(!result["changed"].to_string().contains("same"), "{result}");
        assert_has(&scratch.run(&["diff"]), "-old\n+new");
        scratch.run(&["undo"]);
        assert_eq!(scratch.tree(), before);
    }
    let result = shell(&scratch, "rm -r node_modules");
    assert_eq!(
        (&result["change"], &result["left_out"]),
        (&Value::Null, &json!(["node_modules (a build or package folder)"]))
    );
}

#[test]
fn a_protected_file_that_comes_with_its_folder_is_named() {
    let scratch = under_seatbelt("");
    let result = shell(&scratch, "mkdir $TMPDIR/d && touch $TMPDIR/d/.envrc && mv $TMPDIR/d .");
    assert_has(&result["notices"].to_string(), "d/.envrc has appeared");
}

#[test]
fn a_tools_change_beside_a_running_command_stays_the_tools() {
    let scratch = under_seatbelt("").file("a", "0\n").file("b", "0\n");
    let (before, mut client) = (scratch.tree(), Client::ready(&scratch));
    let script = "echo 1 > a; read line; echo 3 > c; echo $line";
    let id = client.json("shell", json!({"command": script, "interactive": true, "wait_ms": 0}))["process_id"].clone();
    eventually(|| scratch.text("a") == "1\n");
    for (path, old) in [("a", "1"), ("b", "0")] {
        client
            .call("edit", json!({"file_path": path, "old_string": old, "new_string": "2"}))
            .unwrap();
    }
    client.json("shell_poll", json!({"process_id": id, "input": "typed\n"}));
    eventually(|| client.json("shell_poll", json!({"process_id": id}))["status"] == "exited");
    let mut undo = || {
        client.call("undo", json!({})).unwrap();
        ["a", "b", "c"]
            .map(|it| fs::read_to_string(scratch.root.join(it)).unwrap_or_default())
            .concat()
    };
    assert_eq!([undo(), undo(), undo(), undo()], ["2\n2\n", "2\n0\n", "1\n0\n", "0\n0\n"]);
    assert_eq!(scratch.tree(), before);
}

#[test]
fn jobs_are_named_and_end_with_their_command() {
    let scratch = under_seatbelt("");
    let (mut client, seconds) = (Client::ready(&scratch), format!("600.{}", fastrand::u64(..)));
    let is_sleeping = || {
        succeeded(scratch.program("ps").args(["-Aww", "-o", "command="]).output().unwrap())
            .contains(&format!("sleep {seconds}"))
    };
    let result =
        client.json("shell", json!({"command": format!("(trap '' TERM; exec sleep {seconds}) &")}));
    assert_has(&result["notices"].to_string(), "What its jobs change from now on cannot be undone");
    assert!(result["jobs"].as_array().unwrap().len() == 1 && is_sleeping());
    client.json("shell_cancel", json!({"process_id": result["process_id"]}));
    eventually(|| !is_sleeping());

    let result =
        client.json("shell", json!({"command": format!("sleep {seconds}"), "timeout_ms": 100}));
    assert_eq!(result["status"], "cancelled");
    client.json("shell", json!({"command": format!("sleep {seconds}"), "wait_ms": 0}));
    eventually(is_sleeping);
    client.kill();
    eventually(|| !is_sleeping());
}

#[test]
#[cfg(target_os = "macos")]
fn seatbelt_enforces_the_profile() {
    let scratch = with_a_repository(under_seatbelt("deny = ['*.key']"))
        .file("d/a.key", crate::support::SECRET);
    for command in [
        "cat ../sentinel",
        "cat d/a.key",
        "cat D/A.KEY",
        "ln d/a.key b",
        "cp -c d/a.key b",
        "mv d $TMPDIR",
        "touch ../new",
        "touch .envrc",
        "touch .git/hooks/pre-commit",
        "git config core.pager x",
        &format!("kill -0 {}", std::process::id()),
    ] {
        let result = shell(&scratch, &format!("echo ran; {command}"));
        assert!(result["stdout"] == "ran\n" && result["exit_code"] != 0, "{command}: {result}");
    }
    let result = shell(
        &scratch,
        "touch a && git add a && git -c user.name=a -c user.email=a@example.com commit -m a",
    );
    assert_eq!(result["exit_code"], 0, "{result}");
}
