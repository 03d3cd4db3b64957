//! A commit is all or nothing, however it is interrupted.

use std::os::unix::process::ExitStatusExt;
use std::process::Output;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Client, Scratch, Tree, assert_has, succeeded, text_of};

const PATCH: &str = "*** Begin Patch\n*** Update File: a\n@@\n-old\n+new\n*** Add File: d/e/new\n+new\n\
    *** Delete File: b\n*** Update File: c\n*** Move to: d/c\n*** Update File: f\n@@\n-old\n+new\n*** End Patch";

fn start() -> Scratch {
    ["a", "b", "c", "f"]
        .iter()
        .fold(Scratch::new(), |it, path| it.file(path, "old\n"))
        .chmod("b", 0o600)
}

/// The tree before the patch, and after it.
fn states() -> (Tree, Tree) {
    let scratch = start();
    let old = scratch.tree();
    scratch.run(&["apply_patch", PATCH]);
    (old, scratch.tree())
}

fn with_fault(scratch: &Scratch, fault: &str, point: u32, arguments: &[&str]) -> Output {
    scratch.command(arguments).env("HOLDALL_FAULT", format!("{fault}:{point}")).output().unwrap()
}

/// Checks that the next use finds one state or the other, and that history agrees. Leaves the old
/// state, and says whether it found the new.
#[track_caller]
fn settle(scratch: &Scratch, (old, new): &(Tree, Tree)) -> bool {
    scratch.run(&["list"]);
    let has_landed = scratch.tree() == *new;
    if has_landed {
        scratch.run(&["undo"]);
    }
    assert_eq!(scratch.tree(), *old);
    scratch.fails("not-found", "undo", json!({}));
    has_landed
}

#[test]
fn a_kill_at_any_step_leaves_the_old_state_or_the_new() {
    let (scratch, states) = (start(), states());
    let killed = (1..).map_while(|point| {
        let output = with_fault(&scratch, "kill", point, &["apply_patch", PATCH]);
        let has_landed = settle(&scratch, &states);
        (output.status.signal() == Some(9)).then_some(has_landed)
    });
    let landed: Vec<bool> = killed.collect();
    assert!(
        landed.len() > 12 && !landed[0] && landed[landed.len() - 1] && landed.is_sorted(),
        "{landed:?}"
    );
}

#[test]
fn a_kill_during_recovery_is_recovered_from() {
    let (scratch, states) = (start(), states());
    let mut recoveries_killed = 0;
    for point in 1.. {
        if with_fault(&scratch, "kill", point, &["apply_patch", PATCH]).status.success() {
            break;
        }
        let is_killed =
            |&again: &u32| !with_fault(&scratch, "kill", again, &["list"]).status.success();
        recoveries_killed += (1..).take_while(is_killed).count();
        settle(&scratch, &states);
    }
    assert!(recoveries_killed > 12);
}

#[test]
fn a_full_disk_at_any_step_fails_the_call_only_if_nothing_changed() {
    let (scratch, states) = (start(), states());
    let mut refusals = 0;
    for point in 1..50 {
        let output = with_fault(&scratch, "full", point, &["apply_patch", PATCH]);
        if !output.status.success() {
            assert_has(&text_of(&output.stderr), "No space left");
            assert_eq!(scratch.tree(), states.0);
            refusals += 1;
        }
        assert_eq!(settle(&scratch, &states), output.status.success());
    }
    assert!((12..45).contains(&refusals), "{refusals}");
}

#[test]
fn recovery_keeps_what_someone_wrote_after_the_crash() {
    let scratch = (1..)
        .map(|point| (start(), point))
        .find(|(scratch, point)| {
            with_fault(scratch, "kill", *point, &["apply_patch", PATCH]);
            scratch.text("a") == "new\n"
        })
        .unwrap()
        .0;
    scratch.put("a", "theirs\n");
    assert_eq!(scratch.run(&["grep", ""]), "a:1:theirs\nb:1:old\nc:1:old\nf:1:old");
    assert_eq!(scratch.tree().len(), 4);
}

#[test]
fn a_staged_file_is_never_more_open_than_its_target() {
    let mut staged = 0;
    for point in 1.. {
        let scratch = Scratch::new().file("key", "old").chmod("key", 0o600);
        if with_fault(&scratch, "kill", point, &["write", "key", "new"]).status.success() {
            break;
        }
        staged += scratch.tree().len() - 1;
        assert!(scratch.tree().values().all(|(mode, _)| mode & 0o077 == 0));
    }
    assert!(staged > 0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_disk_that_really_fills_changes_nothing() {
    let scratch = Scratch::new();
    let big = format!("+{}\n", "x".repeat(999)).repeat(400);
    scratch.put("../patch", format!("*** Begin Patch\n*** Update File: a\n@@\n-old\n+new\n*** Add File: d/big\n{big}*** End Patch"));
    // Once with the root on the small disk, and once with the store.
    for small in [scratch.root.clone(), scratch.state_dir()] {
        let script =
            r#"cd "$1"; echo old > a; "$0" apply_patch - < ../patch 2>&1; "$0" list; ls -A; cat a"#;
        let mut sandbox = scratch.program("bwrap");
        sandbox.args(["--dev-bind", "/", "/", "--size", "262144", "--tmpfs"]).arg(&small);
        sandbox.args(["sh", "-c", script, env!("CARGO_BIN_EXE_holdall")]).arg(&scratch.root);
        let output = succeeded(sandbox.output().unwrap());
        let is_old = output.starts_with("io: ") && output.ends_with("a  4 B\na\nold");
        let is_new = output.contains("Change 1.") && output.ends_with("a\nd\nnew");
        assert!(is_old || is_new && small != scratch.root, "{output}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_refusal_by_the_file_system_leaves_nothing_to_settle() {
    let scratch = start().file("mounted/a", "old").file("closed/a", "old").chmod("closed", 0o555);
    let script =
        r#"for path in mounted/a closed/a a; do "$0" write $path new 2>&1 | head -n 1; done"#;
    let (mut sandbox, mounted) = (scratch.program("bwrap"), scratch.root.join("mounted"));
    sandbox
        .args(["--cap-drop", "ALL", "--dev-bind", "/", "/", "--ro-bind"])
        .args([&mounted, &mounted]);
    let output = succeeded(
        sandbox.args(["sh", "-c", script, env!("CARGO_BIN_EXE_holdall")]).output().unwrap(),
    );
    let starts: Vec<_> = output.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(starts, ["read-only:", "denied:", "Change"], "{output}");
    scratch.chmod("closed", 0o755);
}

#[test]
fn a_change_that_this_policy_cannot_settle_stops_changes_and_not_reads() {
    let (scratch, states) = (start(), states());
    with_fault(&scratch, "kill", 3, &["apply_patch", PATCH]);
    let narrow = scratch.with(&["--deny", "a"]);
    assert_eq!(narrow.run(&["read", "b"]), "1|old");
    let refusal = narrow.call("write", &json!({"file_path": "b", "content": ""})).unwrap_err();
    assert_has(&refusal, "cannot be settled");
    assert!(!settle(&scratch, &states));
}

#[test]
#[ignore = "takes minutes: run `just stress`"]
fn stress_a_thousand_kills_at_random() {
    let (scratch, states) = (start().with(&["--session", "stress"]), states());
    let mut random = fastrand::Rng::with_seed(1);
    let (mut landed, mut torn, mut span) = (0, 0, Duration::ZERO);
    for round in 0..=1000 {
        let mut client = Client::ready(&scratch);
        client.call("apply_patch", json!({"patch": PATCH, "dry_run": true})).unwrap();
        let sent = Instant::now();
        client.send_call("apply_patch", json!({"patch": PATCH}));
        // The first round only measures how long a commit takes.
        if round == 0 {
            client.receive_result().unwrap();
            span = sent.elapsed();
        }
        thread::sleep(span.mul_f64(random.f64() * 1.2));
        client.kill();
        let found = scratch.tree();
        torn += u32::from(found != states.0 && found != states.1);
        landed += u32::from(settle(&scratch, &states) && round > 0);
    }
    println!("of 1000 kills, {torn} struck inside a commit; {landed} ended new and the rest old");
    assert!(torn > 0);
}
