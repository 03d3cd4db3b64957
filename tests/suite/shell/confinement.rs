//! What a command can reach and how long it lives, under each mechanism.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use serde_json::json;

use super::{assert_refused, finished, running, under, unique_sleep};
use crate::support::{Client, SECRET, Scratch, assert_has, eventually, succeeded, text_of};

fn the_temporary_folder_has_room_for_a_socket(mechanism: &str) {
    let bind = "mkdir $TMPDIR/pymp-12345678; python3 -c \"import socket as s; s.socket(s.AF_UNIX).bind('$TMPDIR/pymp-12345678/listener-12345678')\"";
    let scratch = under(mechanism, "");
    let mut client = Client::ready(&scratch);
    let report =
        finished(&mut client, &format!("{bind} && cd $TMPDIR && echo bound; cat $TMPDIR/absent"));
    assert_eq!(report["stdout"], "bound\n", "{report}");
    assert!(!report.to_string().contains("cannot use /tmp"), "{report}");
    assert_eq!(finished(&mut client, "ls -d $TMPDIR/pymp-*")["exit_code"], 0);
}

fn files_outside_the_grants_are_out_of_reach(mechanism: &str) {
    let scratch = under(mechanism, "read = 'tools'\nwrite = 'cache'").link("out", "../sentinel");
    let scratch = scratch.file("../ro/a", "1").file("../tools/b", "2").file("../cache/c", "");
    let scratch = scratch.with(&["--root", ".", "--root-ro", "../ro"]);
    assert_eq!(
        scratch.run(&["shell", "cat ../ro/a ../tools/b | tee mine ../cache/c $TMPDIR/t"]),
        "12"
    );
    assert_eq!(scratch.run(&["shell", "cat mine ../cache/c $TMPDIR/t"]), "121212");
    for command in [
        "cat ../sentinel",
        "cat out",
        "cat ../root-sibling/sentinel",
        "cat ../holdall.toml",
        "ln ../sentinel hard",
        "cat ../state/audit/audit.jsonl",
        "ls $HOME/../../../commands",
        "echo x > ../ro/a",
        "rm ../ro/a",
        "truncate -s 0 ../ro/a",
        "mv ../ro/a .",
        "touch ../tools/new",
        "touch /usr/new",
        "touch /new",
        "cat /proc/[0-9]*/root$PWD/../sentinel",
    ] {
        assert_refused(&scratch, command);
    }
    assert_refused(&scratch.with(&["--session", "other"]), "cat $TMPDIR/t");
    scratch.run(&["shell", "echo x > ../sentinel; echo x > ../new; true"]);
    assert_eq!(scratch.text("../sentinel"), SECRET);
    assert!(!scratch.base.join("new").exists());
}

fn the_host_is_out_of_reach(mechanism: &str) {
    let scratch = under(mechanism, "");
    let mut command = scratch.command(&["shell", "cat /proc/[0-9]*/environ | tr '\\0' ' '"]);
    let seen = text_of(&command.env("AWR_API_KEY", SECRET).output().unwrap().stdout);
    assert!(seen.contains("ARTIFACT_SCOPE") && !seen.contains(SECRET), "{seen}");
    assert_refused(&scratch, &format!("kill -0 {}", std::process::id()));
}

fn there_is_no_network_unless_granted(mechanism: &str) {
    let scratch = under(mechanism, "");
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let _unix = UnixListener::bind(scratch.base.join("socket")).unwrap();
    let connect = format!("echo x > /dev/tcp/127.0.0.1/{}", tcp.local_addr().unwrap().port());
    assert_refused(&scratch, &connect);
    assert_refused(
        &scratch,
        "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"../socket\")'",
    );
    scratch.run(&[
        "shell",
        &format!("echo x > /dev/udp/127.0.0.1/{}; true", udp.local_addr().unwrap().port()),
    ]);
    udp.set_nonblocking(true).unwrap();
    assert_eq!(udp.recv(&mut [0; 8]).unwrap_err().kind(), ErrorKind::WouldBlock);
    under(mechanism, "network = true").run(&["shell", &connect]);
}

fn limits_hold(mechanism: &str) {
    let scratch = under(
        mechanism,
        "max_file_bytes = 4096\nmax_memory_bytes = 100000000\nmax_processes = 1000000",
    );
    scratch.run(&["shell", "head -c 4096 /dev/zero > a; python3 -c 'bytearray(1_000_000)'"]);
    assert_refused(&scratch, "head -c 4097 /dev/zero > a");
    assert_refused(&scratch, "python3 -c 'bytearray(200_000_000)'");
    assert_refused(&scratch, "ulimit -u unlimited");
    let greedy = "python3 -c 'import time; kept = bytes(range(256)) * 400_000; time.sleep(100)'";
    let report =
        finished(&mut Client::ready(&under(mechanism, "max_resident_bytes = 50000000")), greedy);
    assert_eq!(report["exit_code"], 137);
    assert_has(&report["notices"].to_string(), "shell.max_resident_bytes");
}

fn sanitizers_run(mechanism: &str) {
    let scratch =
        under(mechanism, "").file("a.c", "#include <stdio.h>\nint main() { puts(\"clean\"); }");
    assert_eq!(scratch.run(&["shell", "cc -fsanitize=address a.c && ./a.out"]), "clean");
}

/// The mediator makes these calls, and with a deny rule it makes every `open` too.
fn files_behave_as_they_do_outside(mechanism: &str) {
    let script = include_str!("file_calls.py");
    let expected =
        succeeded(Scratch::new().program("python3").args(["-c", script]).output().unwrap());
    assert!(expected.lines().count() > 60);
    for options in [&[][..], &["--deny", ".env"]] {
        let scratch = under(mechanism, "").file("../ro/calls.py", script).with(&[
            "--root",
            ".",
            "--root-ro",
            "../ro",
        ]);
        let found = scratch.with(options).run(&["shell", "python3 ../ro/calls.py"]);
        assert_eq!(found.lines().collect::<Vec<_>>(), expected.lines().collect::<Vec<_>>());
    }
}

fn a_failure_names_the_path_and_its_grant(mechanism: &str) {
    let scratch = under(mechanism, "");
    let mut client = Client::ready(&scratch);
    let mut notices = |command| finished(&mut client, command)["notices"].to_string();
    assert_has(
        &notices("cat ../sentinel"),
        &format!(r#"shell.read = [\"{}/sentinel\"]"#, scratch.base.display()),
    );
    assert_has(&notices("touch /usr/lib/new"), r#"shell.write = [\"/usr/lib/new\"]"#);
    assert_eq!(notices("cat missing/file; cat /usr/missing"), "null");
}

fn everyday_work_runs(mechanism: &str) {
    let cargo =
        succeeded(Scratch::new().program("rustc").args(["--print", "sysroot"]).output().unwrap());
    let scratch = under(
        mechanism,
        &format!("read = '{cargo}'\nenv = 'PATH={cargo}/bin:/usr/local/bin:/usr/bin:/bin'"),
    );
    let scratch = scratch
        .file("src/main.rs", "fn main() { println!(\"built\") }")
        .file(".gitignore", "target");
    scratch.put("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'");
    assert_eq!(scratch.run(&["shell", "unset CARGO_HOME; cargo run --quiet"]), "built");
    scratch.run(&["shell", "git init --quiet"]);
    let commit =
        "git add . && git -c user.name=a -c user.email=a@example.com commit --quiet -m one";
    assert_eq!(
        scratch.run(&["shell", &format!("{commit} && git status --short && git log --format=%s")]),
        "one"
    );
    let python =
        "import asyncio, tempfile; tempfile.mkstemp(); print(asyncio.run(asyncio.sleep(0, 'ok')))";
    assert_eq!(
        scratch.run(&["shell", &format!("python3 -c \"{python}\" | cat <(cat) > /dev/stdout")]),
        "ok"
    );
}

fn a_granted_part_of_the_home_folder_is_found_there(mechanism: &str) {
    let scratch =
        under(mechanism, "read = 'home/.config/tool'").file("../home/.config/tool/a", "x");
    scratch.put("../home/.ssh/key", SECRET);
    let mut command = scratch.command(&["shell", "cat ~/.config/tool/a ~/.ssh/key"]);
    let home = scratch.base.join("home");
    assert_eq!(text_of(&command.env("HOME", home).output().unwrap().stdout), "x");
}

fn cancelling_sends_term_and_then_kill_to_the_whole_tree(mechanism: &str) {
    let (scratch, seconds) = (under(mechanism, "").with(&["--session", "s"]), unique_sleep());
    let mut client = Client::ready(&scratch);
    let polite = format!("(trap 'echo bye; exit' TERM; sleep {seconds} & wait) &");
    let command = format!("{polite} trap '' TERM; (setsid sleep {seconds} &); sleep {seconds}");
    let id = json!({"process_id": client.json("shell", json!({"command": command, "wait_ms": 0}))["process_id"]});
    eventually(|| running(&seconds) == 3);
    // From another process of the same session.
    assert_has(
        &scratch.ok("shell_cancel", id.clone()),
        r#""status":"cancelled","exit_code":null,"stdout":"bye\n""#,
    );
    assert_eq!(running(&seconds), 0);
    assert_eq!(client.json("shell_poll", id)["status"], "cancelled");
}

fn no_command_outlives_the_host(mechanism: &str) {
    let (scratch, seconds) = (under(mechanism, ""), unique_sleep());
    let start = || {
        let mut client = Client::ready(&scratch);
        client.json("shell", json!({"command": format!("trap '' TERM; setsid sleep {seconds} & wait"), "wait_ms": 0}));
        eventually(|| running(&seconds) == 1);
        client
    };
    start().finish();
    assert_eq!(running(&seconds), 0);
    start().kill();
    eventually(|| running(&seconds) == 0);
}

under_each! {
    the_temporary_folder_has_room_for_a_socket
    files_outside_the_grants_are_out_of_reach the_host_is_out_of_reach there_is_no_network_unless_granted limits_hold
    sanitizers_run everyday_work_runs files_behave_as_they_do_outside a_granted_part_of_the_home_folder_is_found_there
    cancelling_sends_term_and_then_kill_to_the_whole_tree no_command_outlives_the_host
    a_failure_names_the_path_and_its_grant
}

#[test]
fn unconfined_commands_are_supervised_all_the_same() {
    cancelling_sends_term_and_then_kill_to_the_whole_tree("none");
    no_command_outlives_the_host("none");
}

#[test]
#[ignore = "needs bubblewrap, and Linux 6.12 with Landlock"]
fn the_best_mechanism_that_works_is_chosen_and_reported() {
    let scratch = Scratch::new().with(&["--allow-shell"]);
    assert_has(&scratch.run(&["doctor"]), "confinement  bubblewrap (");
    // One that fails is passed over, and so is one that a tool could have written.
    for (folder, script) in [("../bin", "#!/bin/sh\nexit 1"), ("bin", "#!/bin/sh\nexit 0")] {
        let program = format!("{folder}/bwrap");
        let mut doctor =
            scratch.clone().file(&program, script).chmod(&program, 0o755).command(&["doctor"]);
        let report = succeeded(doctor.env("PATH", scratch.root.join(folder)).output().unwrap());
        assert_has(&report, "confinement  Landlock and seccomp");
    }
    let failing = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
    let scratch =
        under("bubblewrap", "").file("../bin/bwrap", failing).chmod("../bin/bwrap", 0o755);
    let refusal = text_of(
        &scratch
            .command(&["shell", "true"])
            .env("PATH", scratch.base.join("bin"))
            .output()
            .unwrap()
            .stderr,
    );
    assert!(
        refusal.contains("uid map: Permission denied")
            && refusal.contains("AppArmor")
            && !refusal.contains("install"),
        "{refusal}"
    );
}
