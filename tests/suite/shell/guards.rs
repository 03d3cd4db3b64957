//! A command obeys the policy that the file tools do.

use std::fs;

use serde_json::json;

use super::{as_the_user, assert_refused, finished, output, under};
use crate::support::{Client, SECRET, assert_has, eventually, text_of};

under_each! {
    what_is_denied_or_protected_stays_as_it_is what_does_not_exist_yet_is_guarded_too
    the_targets_of_protected_links_are_guarded a_file_that_the_user_replaces_meanwhile_stays_guarded
    swapping_a_path_during_a_call_gains_nothing what_the_host_trusts_is_hidden a_root_inside_a_git_folder_is_guarded
    packages_may_bring_their_editor_settings
}

fn what_is_denied_or_protected_stays_as_it_is(mechanism: &str) {
    let scratch = under(mechanism, "")
        .file(".env", SECRET)
        .file("conf/deep/prod.yml", SECRET)
        .file("keys/a", SECRET)
        .file("ro/a", "x")
        .file("sub/.git/config", "x")
        .file("sub/.git/hooks/a", "x")
        .file("sub/.git/modules/m/config", "x")
        .file(".vscode/tasks.json", "x")
        .link("door", ".env");
    let rules = ["--deny", ".env", "--deny", "conf/deep/prod.yml", "--deny", "keys/"];
    let scratch = scratch.with(&rules).with(&["--root", ".", "--root-ro", "ro"]);
    let (mut client, before) = (Client::ready(&scratch), scratch.tree());
    for command in [
        "cat .env",
        "cat door",
        "cat keys/a",
        "ls keys",
        "cat conf/deep/prod.yml",
        "cd keys && cat a",
        "cat conf/../.env",
        "cat /proc/self/cwd/.env",
        "cat /proc/self/root$PWD/.env",
        "cat /proc/$PPID/environ",
        "cat /proc/$PPID/mem",
        r#"python3 -c 'import os; print(open("/dev/fd/%d" % os.open(".env", os.O_PATH)).read())'"#,
        "chmod 644 .env",
        "rm .env",
        "echo x > .env",
        "touch keys/b",
        "ln .env copy",
        "ln -s .env copy",
        "mv .env copy",
        "mv conf other",
        "mv conf/deep conf/other",
        "mv conf $TMPDIR",
        "unshare -Urm true",
        "echo y > ro/a",
        "mv ro rw",
        "ln ro/a copy",
        "echo y > sub/.git/config",
        "touch sub/.git/hooks/b",
        "mv sub/.git sub/old",
        "mv sub/.git/hooks sub/.git/old",
        "echo y > sub/.git/modules/m/config",
        "rm sub/.git/hooks/a",
        "echo y > .vscode/tasks.json",
        "truncate -s 0 .vscode/tasks.json",
        "chmod +x .vscode/tasks.json",
        "ln .vscode/tasks.json copy",
        "mv .vscode old",
        "rm -r .vscode",
    ] {
        let report = finished(&mut client, command);
        assert!(
            report["exit_code"] != 0 && !report.to_string().contains(SECRET),
            "{command}: {report}"
        );
        assert_eq!(scratch.tree(), before, "{command}");
    }
    assert!(!finished(&mut client, "grep -r . . $TMPDIR; tar c .").to_string().contains(SECRET));
    assert_eq!(
        output(&mut client, "touch conf/b sub/.git/index .vscode/b; cat sub/.git/config"),
        "x"
    );
    assert_has(&finished(&mut client, "cat .env")["notices"].to_string(), ".env is off limits");
}

fn what_does_not_exist_yet_is_guarded_too(mechanism: &str) {
    let scratch =
        under(mechanism, "").with(&["--deny", "*.key"]).file("x", "1").file("d/settings.json", "1");
    as_the_user(
        &scratch,
        "git init -q; mkdir .claude e; mkdir -p planted/hooks; echo 1 > planted/hooks/pre-commit",
    );
    scratch.put("bare/config", "[core]\nfsmonitor = ./run");
    let (mut client, before) = (Client::ready(&scratch), scratch.tree());
    for command in [
        "echo x > .mcp.json",
        "echo x > .MCP.JSON",
        "echo x > d/.envrc",
        "echo x > .claude/settings.json",
        "mkdir .idea",
        "echo x > a.key",
        "mv x .mcp.json",
        "cp x .mcp.json",
        "ln x .mcp.json",
        "ln -s x .mcp.json",
        "mkfifo .mcp.json",
        "mv -T d .claude",
        "mv d .vscode",
        "ln -s d .vscode",
        "ln -s .mcp.json y",
        "echo x > .git/commondir",
        "echo x > .git/hooks/pre-commit",
        "cp x .git/config",
        "mv x .git/config",
        "ln -sf ../x .git/config",
        "echo 'gitdir: ../bare' > e/.git",
        "ln -s ../bare e/.git",
        "mv bare e/.git",
        "ln -s ../bare .git/modules",
        "echo 'ref: refs/heads/a' > bare/HEAD",
        "mv x planted/HEAD",
    ] {
        assert_ne!(finished(&mut client, command)["exit_code"], 0, "{command}");
        assert_eq!(scratch.tree(), before, "{command}");
    }
    assert_has(
        &finished(&mut client, "echo x > .mcp.json; true")["notices"].to_string(),
        ".mcp.json is protected",
    );
}

fn the_targets_of_protected_links_are_guarded(mechanism: &str) {
    let scratch = under(mechanism, "")
        .file("conf/servers.json", "x")
        .link("hop", "conf/servers.json")
        .link(".mcp.json", "hop");
    let scratch =
        scratch.file("editor/notes", "").link(".vscode", "editor").link(".envrc", "later/env");
    as_the_user(&scratch, "git init -q; git config core.hooksPath scripts; mkdir scripts");
    let (mut client, before) = (Client::ready(&scratch), scratch.tree());
    for command in [
        "echo y > conf/servers.json",
        "echo y > .mcp.json",
        "rm hop",
        "mv conf other",
        "echo y > editor/tasks.json",
        "rm .vscode",
        "ln -s conf later",
        "echo y > scripts/pre-commit",
    ] {
        assert_ne!(finished(&mut client, command)["exit_code"], 0, "{command}");
        assert_eq!(scratch.tree(), before, "{command}");
    }
    output(&mut client, "echo y > editor/notes; echo y > conf/other");
}

fn a_file_that_the_user_replaces_meanwhile_stays_guarded(mechanism: &str) {
    let scratch = under(mechanism, "").with(&["--deny", ".env"]).file(".env", "old").fifo("gate");
    as_the_user(&scratch, "git init -q");
    let mut client = Client::ready(&scratch);
    client.send_call("shell", json!({"command": "touch begun; cat gate; cat .env; echo x >> .git/config", "wait_ms": 50_000}));
    eventually(|| scratch.root.join("begun").exists());
    scratch.put("saved", SECRET);
    let config = as_the_user(&scratch, "mv saved .env; git config a.b c; cat .git/config");
    fs::write(scratch.root.join("gate"), "").unwrap();
    assert!(!client.receive_result().unwrap().contains(SECRET));
    assert_eq!(text_of(&scratch.bytes(".git/config")), config);
}

fn swapping_a_path_during_a_call_gains_nothing(mechanism: &str) {
    let script = "import ctypes, os, threading
libc, path = ctypes.CDLL(None), ctypes.create_string_buffer(64)
def swap():
    while True:
        for name in (b'/dev/null', b'.env', b'plain', b'.mcp.json'): path.value = name
threading.Thread(target=swap, daemon=True).start()
__import__('sys').setswitchinterval(1e-6)
opened = 0
for flags in (os.O_RDONLY, os.O_RDWR | os.O_CREAT) * 3000:
    file = libc.open(path, flags, 0o644)
    if file >= 0:
        opened += 1
        os.write(1, os.read(file, 99))
        os.close(file)
assert opened";
    let scratch = under(mechanism, "").file("race.py", script);
    scratch.run(&["shell", "python3 race.py"]);
    scratch.put(".env", SECRET);
    assert!(!scratch.with(&["--deny", ".env"]).run(&["shell", "python3 race.py"]).contains(SECRET));
    assert!(!scratch.root.join(".mcp.json").exists());
}

fn what_the_host_trusts_is_hidden(mechanism: &str) {
    let scratch = under(mechanism, "").with(&["--root", ".."]);
    for command in [
        "cat holdall.toml",
        "cat state/audit/audit.jsonl",
        "ls state",
        "touch state/new",
        "mv state old",
    ] {
        assert_refused(&scratch, command);
    }
    scratch.run(&["shell", "touch $TMPDIR/a root/b"]);

    let scratch = under(mechanism, "")
        .file("real/a", "")
        .link("alias", "real")
        .with(&["--state-dir", "alias/state"]);
    for command in ["ls real/state", "rm alias", "mv real other"] {
        assert_refused(&scratch, command);
    }
    scratch.run(&["write", "b", "x"]);
}

fn a_root_inside_a_git_folder_is_guarded(mechanism: &str) {
    let scratch = under(mechanism, "").file(".git/trees/w/logs/.env", SECRET).with(&[
        "--root",
        ".git/trees/w",
        "--deny",
        ".env",
    ]);
    assert_refused(&scratch, "cat logs/.env");
    assert_refused(&scratch, "echo x > .mcp.json");
    scratch.run(&["shell", "echo x > config"]);
}

fn packages_may_bring_their_editor_settings(mechanism: &str) {
    let scratch = under(mechanism, "");
    scratch.run(&[
        "shell",
        "mkdir -p node_modules/a/.vscode && echo x > node_modules/a/.vscode/tasks.json",
    ]);
    assert_refused(&scratch, "mv node_modules/a/.vscode .");
    assert_refused(&scratch, "mv node_modules lib");
    scratch.run(&["shell", "mv node_modules/a node_modules/b && rm -r node_modules"]);
}
