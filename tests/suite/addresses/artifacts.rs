//! `artifact://`, and its command.

use serde_json::json;

use crate::support::{Client, PROBE, Scratch, assert_has, continuation, eventually, succeeded};

#[test]
fn a_file_is_pushed_listed_read_and_pulled() {
    let scratch = Scratch::new().file("d/a.bin", b"\0\xFF\n");
    let link = scratch.run(&["artifacts", "push", "d/a.bin", "my (1).bin"]);
    assert!(
        link.starts_with("[my (1).bin](artifact://files/") && link.ends_with("/my%20%281%29.bin)"),
        "{link}"
    );
    assert_eq!(scratch.run(&["artifacts", "list"]), format!("{link}\t3"));
    assert_eq!(
        scratch.command(&["artifacts", "read", &link]).output().unwrap().stdout,
        b"\0\xFF\n"
    );
    assert_eq!(
        scratch.run(&["artifacts", "pull", &link]),
        scratch.root.join("my (1).bin").to_str().unwrap()
    );
    assert_eq!(scratch.bytes("my (1).bin"), b"\0\xFF\n");
    scratch.put("my (1).bin", "mine");
    scratch.refused("exists", &["artifacts", "pull", &link]);
    scratch.refused("invalid-argument", &["artifacts", "push", "d/a.bin", "../x"]);
    assert_eq!(
        succeeded(
            scratch
                .command(&["artifacts", "list"])
                .env("ARTIFACT_SCOPE", "other")
                .output()
                .unwrap()
        ),
        ""
    );
}

#[test]
fn a_result_over_the_budget_keeps_its_ends_and_is_saved_whole() {
    let scratch = Scratch::new().file("../probe.wasm", PROBE);
    let scratch = scratch.configured(
        "plugin = 'probe.wasm'\nmax_result_tokens = 1000\n[plugins.probe.grant]\nchange = ['out']",
    );
    let result = scratch.ok("flood", json!({"bytes": 50_000}));
    let address = continuation(&result).unwrap().1["file_path"].as_str().unwrap().to_owned();
    let whole = scratch.run(&["artifacts", "read", &address]);
    let lines: Vec<_> = result.lines().collect();
    assert!(
        whole.len() == 50_000
            && result.len() <= 3000
            && whole.starts_with(lines[0])
            && whole.ends_with(lines[2]),
        "{result}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_log_is_read_while_it_grows_with_both_streams() {
    let scratch = Scratch::new().fifo("gate").with(&["--allow-shell"]);
    let mut client = Client::ready(&scratch);
    let started = client.json(
        "shell",
        json!({"command": "echo one; read < gate; echo two >&2; read < gate", "wait_ms": 0}),
    );
    let log = format!("artifact://executions/{}.log", started["process_id"].as_str().unwrap());
    eventually(|| client.call("read", json!({"file_path": log})).unwrap() == "1|one");
    scratch.put("gate", "\n");
    eventually(|| client.call("read", json!({"file_path": log})).unwrap() == "1|one\n2|two");
    assert_eq!(
        client.call("grep", json!({"pattern": "two", "path": "artifact://"})).unwrap(),
        format!("{log}:2:two")
    );
    scratch.fails("not-found", "read", json!({"file_path": log}));
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn a_confined_command_reaches_only_its_own_sessions_artifacts() {
    for confinement in ["bubblewrap", "landlock"] {
        let scratch = Scratch::new().file("theirs", "secret");
        let theirs = scratch.run(&["--session", "other", "artifacts", "push", "theirs"]);
        let scratch = scratch
            .configured(&format!("allow_shell = true\n[shell]\nconfinement = '{confinement}'"));
        let link = scratch.run(&["shell", "echo hello | holdall artifacts push - a.txt"]);
        assert_eq!(scratch.run(&["artifacts", "read", &link]), "hello");
        assert_eq!(
            scratch.run(&["shell", &format!("cat $(holdall artifacts pull '{link}')")]),
            "hello"
        );
        let tries = format!(
            "exec 2>&1; holdall artifacts read '{theirs}'; export ARTIFACT_SCOPE=other; holdall artifacts list; unset HOLDALL_BROKER; holdall artifacts read '{theirs}'; true"
        );
        let refusals = scratch.run(&["shell", &tries]);
        assert!(refusals.starts_with("not-found: ") && !refusals.contains("secret"), "{refusals}");
        assert_has(&refusals, "\ndenied: ");
    }
}
