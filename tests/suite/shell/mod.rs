//! The shell. Most checks run under each mechanism.

/// Makes a test of each check, in a module named after the mechanism.
macro_rules! under_each {
    ($($check:ident)*) => {
        under_each!(bubblewrap, "needs bubblewrap, git, curl, cc and python3": $($check)*);
        under_each!(landlock, "needs Linux 6.12 with Landlock, git, curl, cc and python3": $($check)*);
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

mod confinement;
mod forks;
mod git;
mod guards;
mod input;
mod journal;
mod network;
mod toolchains;
mod tools;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, SECRET, Scratch, succeeded, text_of};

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

fn finished(client: &mut Client, command: &str) -> Value {
    client.json("shell", json!({"command": command, "wait_ms": 50_000}))
}

/// The output of a command that succeeds.
#[track_caller]
fn output(client: &mut Client, command: &str) -> String {
    let report = finished(client, command);
    assert_eq!(report["exit_code"], 0, "{command}: {report}");
    report["stdout"].as_str().unwrap().trim_end().into()
}

/// Runs a script in the root as the user would, outside the sandbox.
#[track_caller]
fn as_the_user(scratch: &Scratch, script: &str) -> String {
    let mut bash = scratch.program("bash");
    for role in ["AUTHOR", "COMMITTER"] {
        bash.env(format!("GIT_{role}_NAME"), "User")
            .env(format!("GIT_{role}_EMAIL"), "user@example.com");
    }
    succeeded(bash.args(["-ec", script]).output().unwrap())
}

/// With a home folder whose git knows its user.
fn with_home(scratch: Scratch) -> Scratch {
    scratch.file(
        "../home/.gitconfig",
        "[user]\nname = User\nemail = user@example.com\n[init]\ndefaultBranch = main",
    )
}

fn leases(scratch: &Scratch) -> Value {
    scratch.run(&["status", "--json"]).parse::<Value>().unwrap()["leases"].take()
}
