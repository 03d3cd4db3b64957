//! The shell's tools. They run unconfined here, which any machine can; the other modules have the rest.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::finished;
use crate::support::{Client, Scratch, assert_has, continuation, eventually, text_of};

fn scratch() -> Scratch {
    Scratch::new().configured("allow_shell = true\nshell.confinement = 'none'")
}

fn status(scratch: &Scratch) -> Value {
    scratch.run(&["status", "--json"]).parse().unwrap()
}

#[test]
fn a_command_gives_its_status_and_both_streams() {
    let scratch = scratch().file("d/a", "");
    let mut client = Client::ready(&scratch);
    let mut report =
        client.json("shell", json!({"command": "ls; cat; echo é >&2; exit 3", "cwd": "d"}));
    report["process_id"] = Value::Null;
    let expected = json!({
        "process_id": null, "status": "exited", "exit_code": 3,
        "stdout": "a\n", "stdout_offset": 0, "next_stdout_offset": 2, "stdout_bytes": 2,
        "stderr": "é\n", "stderr_offset": 0, "next_stderr_offset": 3, "stderr_bytes": 3,
    });
    assert_eq!(report, expected);
    assert_eq!(finished(&mut client, "kill -9 $$")["exit_code"], 137);
    assert_eq!(finished(&mut client, "-x")["exit_code"], 127);
}

#[test]
fn it_is_listed_and_runs_only_when_granted() {
    let scratch = Scratch::new();
    for refusing in [scratch.clone(), scratch.with(&["--allow-shell", "--plan"])] {
        assert!(!refusing.run(&["tools"]).lines().any(|it| it.starts_with("shell ")));
        assert_has(
            &refusing.fails("denied", "shell", json!({"command": "touch a"})),
            "--allow-shell",
        );
    }
    assert_has(&scratch.run(&["tools", "--allow-shell"]), "shell_cancel");
}

#[test]
fn bad_requests_are_refused() {
    let scratch = scratch().file("a", "");
    scratch.fails("invalid-argument", "shell", json!({"command": " "}));
    scratch.fails("invalid-argument", "shell", json!({"command": "echo \0"}));
    scratch.fails("too-large", "shell", json!({"command": "x".repeat(200_000)}));
    scratch.fails("invalid-argument", "shell", json!({"command": "true", "cwd": "a"}));
    scratch.fails("outside-grant", "shell", json!({"command": "true", "cwd": ".."}));
    scratch.fails("not-found", "shell_poll", json!({"process_id": "../../.."}));
    let id =
        scratch.ok("shell", json!({"command": "echo hi"})).parse::<Value>().unwrap()["process_id"]
            .take();
    let past = scratch.fails(
        "invalid-argument",
        "shell_poll",
        json!({"process_id": id, "stdout_offset": 4}),
    );
    assert_has(&scratch.follow(&past), r#""stdout_offset":3"#);
}

#[test]
fn a_running_command_is_polled_and_holds_a_lease_until_it_ends() {
    let scratch = scratch().fifo("gate");
    let mut client = Client::ready(&scratch);
    let first = client.json("shell", json!({"command": "echo one; cat gate", "wait_ms": 0}));
    assert_eq!((&first["status"], &first["exit_code"]), (&json!("running"), &Value::Null));
    assert_has(first["hint"].as_str().unwrap(), "Never run the command again");
    assert_eq!(status(&scratch)["leases"][0]["process_id"], first["process_id"]);

    std::fs::write(scratch.root.join("gate"), "two\n").unwrap();
    eventually(|| status(&scratch)["leases"] == json!([]));
    eventually(|| status(&scratch)["last_active"].is_string());
    let (tool, arguments) = continuation(first["hint"].as_str().unwrap()).unwrap();
    let last = client.json(tool, arguments);
    assert_eq!([&first, &last].map(|it| it["stdout"].as_str().unwrap()).concat(), "one\ntwo\n");
    assert_eq!((&last["status"], last.get("hint")), (&json!("exited"), None));
}

#[test]
fn odd_bytes_are_shown_safely_and_flagged() {
    let report = finished(
        &mut Client::ready(&scratch()),
        r"printf 'a\0\033[1m\t\r\n\177\302\205é😀\377\342\202'",
    );
    assert_eq!(report["stdout"], "a\\u0000\\u001b[1m\t\r\n\\u007f\\u0085é😀\u{FFFD}\u{FFFD}");
    assert_eq!(report["next_stdout_offset"], 21);
    assert_has(report["output_warning"].as_str().unwrap(), r"\uXXXX. Bytes that are not UTF-8");
}

#[test]
fn pages_rejoin_and_keep_within_the_budget() {
    let text = "é語😀\0\"x\n".repeat(4000);
    let scratch = scratch().file("a", &text);
    for (tokens, first_page) in [("20000", 13_698), ("2000", 1162)] {
        let mut client = Client::ready(&scratch.with(&["--max-result-tokens", tokens]));
        let mut report = finished(&mut client, "cat a; cat a >&2");
        assert!(
            report["next_stdout_offset"].as_u64().unwrap().abs_diff(first_page) < 100,
            "{}",
            report["next_stdout_offset"]
        );
        let mut streams = [String::new(), String::new()];
        loop {
            assert!(report.to_string().len() <= 3 * tokens.parse::<usize>().unwrap());
            streams[0] += report["stdout"].as_str().unwrap();
            streams[1] += report["stderr"].as_str().unwrap();
            let Some((tool, arguments)) = report["hint"].as_str().and_then(continuation) else {
                break;
            };
            report = client.json(tool, arguments);
        }
        assert!(streams.iter().all(|stream| *stream == text.replace('\0', "\\u0000")));
    }
    let largest = json!({"command": "yes | head -c 99999", "page_bytes": 99_999});
    let roomy = scratch.with(&["--max-result-tokens", "25000"]);
    assert_has(&roomy.ok("shell", largest), r#""next_stdout_offset":32768"#);
}

#[test]
fn a_flood_is_capped_and_counted() {
    let command = "head -c 1000000 /dev/zero >&2; head -c 200000000 /dev/zero; echo last >&2";
    let report = finished(&mut Client::ready(&scratch()), command);
    let kept = 63 << 20;
    assert_eq!(
        json!([report["exit_code"], report["stdout_bytes"], report["stderr_bytes"]]),
        json!([0, kept, 1_000_005])
    );
    assert_eq!(report["dropped_bytes"], 200_000_000 - kept);
}

#[test]
fn an_outcome_survives_a_restart_and_belongs_to_its_session() {
    let scratch = scratch();
    let mine = scratch.with(&["--session", "mine"]);
    let mut client = Client::ready(&mine);
    let report = finished(&mut client, "echo $ARTIFACT_SCOPE; exit 7");
    client.finish();
    let id = json!({"process_id": report["process_id"]});
    assert_eq!(report["stdout"], "mine\n");
    assert_eq!(mine.ok("shell_poll", id.clone()), report.to_string());
    assert_eq!(mine.ok("shell_cancel", id.clone()), report.to_string());
    scratch.fails("not-found", "shell_poll", id.clone());
    scratch.fails("not-found", "shell_cancel", id.clone());
    scratch.run(&["purge"]);
    mine.fails("not-found", "shell_poll", id);
}

#[test]
fn old_logs_make_way() {
    let scratch = Scratch::new()
        .configured("allow_shell = true\nhistory_max_bytes = 100000\nshell.confinement = 'none'");
    let run = || {
        scratch.ok("shell", json!({"command": "head -c 80000 /dev/zero"})).parse::<Value>().unwrap()
    };
    let [old, new] = [run(), run()].map(|report| json!({"process_id": report["process_id"]}));
    scratch.fails("not-found", "shell_poll", old);
    scratch.ok("shell_poll", new);
}

#[test]
fn cancelling_the_call_ends_its_command() {
    let scratch = scratch();
    let mut client = Client::ready(&scratch);
    let id = client
        .send_call("shell", json!({"command": "touch started; sleep 600", "wait_ms": 50_000}));
    eventually(|| scratch.root.join("started").exists());
    client.notify("notifications/cancelled", json!({"requestId": id}));
    eventually(|| status(&scratch)["leases"] == json!([]));
}

#[test]
fn the_command_line_streams_raw_output_and_passes_the_exit_code_on() {
    let scratch = scratch().fifo("gate");
    let mut command =
        scratch.command(&["shell", r"echo one; cat gate; printf '\377' >&2; exit 42"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "one");
    std::fs::write(scratch.root.join("gate"), "two\n").unwrap();
    assert_eq!(lines.collect::<Vec<_>>(), ["two"]);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(42), &b"\xFF"[..]));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = scratch.command(&["shell", "yes"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &*text_of(&output.stderr)), (Some(141), ""));
}

#[test]
fn the_environment_is_scrubbed() {
    let scratch = Scratch::new()
        .configured("allow_shell = true\n[shell]\nconfinement = 'none'\nenv = ['KEPT', 'SET=a=b']");
    let mut command = scratch.command(&["shell", "echo $TOKEN$AWR_API_KEY/$KEPT/$SET/$TERM"]);
    let output = command
        .envs([("TOKEN", "secret"), ("AWR_API_KEY", "secret"), ("KEPT", "yes")])
        .output()
        .unwrap();
    assert_eq!(text_of(&output.stdout), "/yes/a=b/dumb");
}

#[test]
fn a_long_output_shows_its_end_as_well_as_its_start() {
    let scratch = scratch();
    let report = finished(&mut Client::ready(&scratch), "seq 100000; echo short >&2; exit 1");
    let [page, tail] = ["stdout", "stdout_tail"].map(|it| report[it].as_str().unwrap());
    assert!(page.starts_with("1\n2\n") && report["next_stdout_offset"] == page.len());
    assert!(tail.starts_with("99") && tail.ends_with("\n100000\n") && tail.len() > 2000, "{tail}");
    assert_eq!(report.get("stderr_tail"), None);
}

#[test]
fn options_are_taken_as_models_send_them() {
    let scratch = scratch().file("d/a", "");
    let mut client = Client::ready(&scratch);
    let report = client.json("shell", json!({"command": "ls; echo $A; cat", "workdir": "d", "env": ["A=b=c"], "stdin": "text", "description": "x"}));
    assert_eq!(report["stdout"], "a\nb=c\ntext");
    assert_has(
        &client.call("shell", json!({"command": "true", "env": ["HOME"]})).unwrap_err(),
        "NAME=value",
    );

    let report = client.json("shell", json!({"command": "echo begun; sleep 600", "timeout": 300}));
    assert_eq!(report["status"], "cancelled");
    assert_has(&report["notices"].to_string(), "timed out");
    let report = client.json(
        "shell",
        json!({"command": "sleep 600", "run_in_background": true, "wait_ms": 50_000}),
    );
    assert_eq!(report["status"], "running");
}

#[test]
fn plan_mode_leaves_a_running_command_to_be_followed_and_ended() {
    let scratch = Scratch::new();
    let (mut settings, mut policy) = (scratch.settings(), scratch.policy());
    settings.helper = Some(env!("CARGO_BIN_EXE_holdall").into());
    (policy.allow_shell, policy.programs.confinement) = (true, holdall::Confinement::None);
    let session = scratch.session(settings, policy, Vec::new());
    let call = |tool, arguments| {
        session.call(tool, arguments).map(|it| it.text().parse::<Value>().unwrap())
    };
    let id = call("shell", json!({"command": "cat", "interactive": true, "background": true}))
        .unwrap()["process_id"]
        .take();
    session.workspace().set_plan_mode(true);
    let listed: Vec<_> = session
        .workspace()
        .tools()
        .map(|it| &*it.name)
        .filter(|it| it.starts_with("shell"))
        .collect();
    assert_eq!(listed, ["shell_poll", "shell_cancel"]);
    assert!(call("shell", json!({"command": "true"})).is_err());
    assert!(call("shell_poll", json!({"process_id": id, "input": "x"})).is_err());
    assert_eq!(
        call("shell_poll", json!({"process_id": id, "wait_ms": 0})).unwrap()["status"],
        "running"
    );
    assert_eq!(call("shell_cancel", json!({"process_id": id})).unwrap()["status"], "cancelled");
}
