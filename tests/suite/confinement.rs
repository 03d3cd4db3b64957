//! What a command can reach and how long it lives, under each mechanism.

use std::fs;
use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use serde_json::json;

use crate::support::{Client, SECRET, Scratch, assert_has, eventually, succeeded, text_of};

fn under(mechanism: &str, more: &str) -> Scratch {
    Scratch::new()
        .configured(&format!("allow_shell = true\n[shell]\nconfinement = '{mechanism}'\n{more}"))
}

#[track_caller]
fn assert_refused(scratch: &Scratch, command: &str) {
    let output = scratch.command(&["shell", &format!("echo ran; {command}")]).output().unwrap();
    let text = text_of(&output.stdout);
    assert!(text.starts_with("ran"), "{output:?}");
    assert!(!output.status.success() && !text.contains(SECRET), "{command}: {text}");
}

/// How many processes on the machine have this among their arguments.
fn running(argument: &str) -> usize {
    let lines = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|it| fs::read(it.ok()?.path().join("cmdline")).ok());
    lines.filter(|line| line.split(|&byte| byte == 0).any(|it| it == argument.as_bytes())).count()
}

/// A number of seconds to sleep that no other test uses.
fn unique_sleep() -> String {
    format!("600.{}", fastrand::u64(..))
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
        "ls $TMPDIR/../../../commands",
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

fn background_jobs_end_with_the_shell(mechanism: &str) {
    let (scratch, seconds) = (under(mechanism, ""), unique_sleep());
    let command = format!("sleep {seconds} & (setsid sleep {seconds} &); sleep 0.2; echo hi");
    assert_eq!(scratch.run(&["shell", &command]), "hi");
    assert_eq!(running(&seconds), 0);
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

/// Makes a test of each check, in a module named after the mechanism.
macro_rules! check_under {
    ($mechanism:ident, $needs:literal) => {
        check_under!($mechanism, $needs:
            files_outside_the_grants_are_out_of_reach the_host_is_out_of_reach
            there_is_no_network_unless_granted limits_hold everyday_work_runs
            a_granted_part_of_the_home_folder_is_found_there background_jobs_end_with_the_shell
            cancelling_sends_term_and_then_kill_to_the_whole_tree no_command_outlives_the_host
        );
    };
    ($mechanism:ident, $needs:literal: $($check:ident)*) => {
        mod $mechanism {$(
            #[test]
            #[ignore = $needs]
            fn $check() {
                super::$check(stringify!($mechanism));
            }
        )*}
    };
}

check_under!(bubblewrap, "needs bubblewrap, git and python3");
check_under!(landlock, "needs Linux 6.12 with Landlock, git and python3");

#[test]
fn unconfined_commands_are_supervised_all_the_same() {
    background_jobs_end_with_the_shell("none");
    cancelling_sends_term_and_then_kill_to_the_whole_tree("none");
    no_command_outlives_the_host("none");
}

#[test]
#[ignore = "needs bubblewrap"]
fn bubblewrap_masks_denied_paths_and_guards_protected_ones() {
    let scratch = under("bubblewrap", "")
        .file(".env", SECRET)
        .file("conf/deep/prod.yml", SECRET)
        .file("keys/a", SECRET)
        .file("ro/a", "x")
        .file("sub/.git/config", "x")
        .file("sub/.git/hooks/a", "x")
        .file("sub/.git/modules/m/config", "x")
        .file(".vscode/tasks.json", "x")
        .link("door", ".env");
    let rules =
        ["--deny", ".env", "--deny", "conf/deep/prod.yml", "--deny", "keys/", "--deny", "absent"];
    let scratch = scratch.with(&rules).with(&["--root", ".", "--root-ro", "ro"]);
    let before = scratch.tree();
    for command in [
        "cat .env",
        "cat door",
        "cat keys/a",
        "ls keys",
        "cat conf/deep/prod.yml",
        "chmod 644 .env",
        "rm .env",
        "echo x > .env",
        "touch keys/b",
        "ln .env copy",
        "mv conf other",
        "mv conf/deep conf/other",
        "umount .env",
        "echo y > ro/a",
        "mv ro rw",
        "echo y > sub/.git/config",
        "touch sub/.git/hooks/b",
        "mv sub/.git sub/old",
        "echo y > sub/.git/modules/m/config",
        "echo y > .vscode/tasks.json",
        "mv .vscode old",
    ] {
        assert_refused(&scratch, command);
    }
    assert_eq!(scratch.tree(), before);
    assert_eq!(
        scratch.run(&["shell", "touch conf/b sub/.git/index .vscode/b; cat sub/.git/config"]),
        "x"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn bubblewrap_hides_what_the_host_trusts_and_what_is_denied_later() {
    let scratch = under("bubblewrap", "").file("d/a", "");
    let scratch = scratch.with(&["--root", "..", "--deny", "*.key"]);
    for command in [
        "cat holdall.toml",
        "cat state/audit/audit.jsonl",
        "ls state",
        "touch state/new",
        "mv state old",
    ] {
        assert_refused(&scratch, command);
    }
    let mut client = Client::start(&scratch, &[]);
    client.initialize("2025-11-25", json!({}));
    assert_eq!(client.json("shell", json!({"command": "touch $TMPDIR/a"}))["exit_code"], 0);
    scratch.put("d/new.key", SECRET);
    assert_eq!(client.json("shell", json!({"command": "cat root/d/new.key"}))["exit_code"], 1);
}

#[test]
#[ignore = "needs Linux 6.12 with Landlock"]
fn landlock_refuses_what_it_cannot_enforce() {
    let scratch = under("landlock", "").file("ro/a", "");
    for options in [&["--deny", "x"][..], &["--root", ".", "--root-ro", "ro"], &["--root", ".."]] {
        let refusal =
            scratch.with(options).fails("unsupported", "shell", json!({"command": "touch a"}));
        assert_has(&refusal, "install bubblewrap");
        assert_has(&scratch.with(options).run(&["doctor"]), "no command can run");
    }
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
}

#[test]
#[ignore = "needs bubblewrap"]
fn hiding_a_state_folder_behind_a_link_leaves_it_usable() {
    let scratch = under("bubblewrap", "").file("real/a", "").link("alias", "real");
    let scratch = scratch.with(&["--state-dir", "alias/state"]);
    assert_refused(&scratch, "ls real/state");
    scratch.run(&["write", "b", "x"]);
}
