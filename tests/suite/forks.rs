//! Forks, with the file tools. Those with commands are in `shell/forks.rs`.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::sync::{Arc, Mutex};

use holdall::{Code, Verdict};
use serde_json::{Value, json};

use crate::support::{Client, SECRET, Scratch, assert_has, numbered};

/// A workspace, and the same inside its fork `f`.
fn forked(scratch: Scratch) -> (Scratch, Scratch) {
    scratch.run(&["fork", "create", "f"]);
    (scratch.with(&["--fork", "f"]), scratch)
}

fn write(scratch: &Scratch, path: &str, content: &str) {
    // The first attempt may only be shown what others have changed.
    let arguments = json!({"file_path": path, "content": content});
    scratch.call("write", &arguments).or_else(|_| scratch.call("write", &arguments)).unwrap();
}

fn patch(scratch: &Scratch, lines: &str) {
    scratch.ok("apply_patch", json!({"patch": format!("*** Begin Patch\n{lines}\n*** End Patch")}));
}

/// Each line of each file, after its path.
fn all_lines(scratch: &Scratch) -> String {
    scratch.ok("grep", json!({"pattern": "", "output_mode": "content"}))
}

#[test]
fn a_fork_is_private_and_shows_what_the_workspace_has_now() {
    let scratch = Scratch::new()
        .file("a", "1\n")
        .file("d/b", "2\n")
        .file("d/c", "3\n")
        .file("gone/x", "4\n")
        .file(".env", SECRET);
    let (fork, scratch) = forked(scratch.with(&["--deny", ".env"]));
    let (before, mut client) = (scratch.tree(), Client::ready(&fork));
    write(&fork, "d/b", "ours\n");
    patch(&fork, "*** Delete File: gone/x\n*** Update File: a\n*** Move to: new/a\n@@\n-1\n+moved");
    assert_eq!(scratch.tree(), before);
    assert_eq!(scratch.run(&["log"]), "No changes.");

    scratch.put("d/c", "theirs\n");
    scratch.put("d/later", "later\n");
    assert_eq!(
        client
            .call("glob", json!({"pattern": "**/*"}))
            .unwrap()
            .lines()
            .collect::<std::collections::BTreeSet<_>>(),
        ["d/b", "d/c", "d/later", "new/a"].into()
    );
    assert_has(
        &client.call("read", json!({"file_path": scratch.root.join("d/b")})).unwrap(),
        "ours",
    );
    assert_has(&all_lines(&fork), "theirs");
    fork.fails("not-found", "read", json!({"file_path": "a"}));
    fork.fails("denied", "read", json!({"file_path": ".env"}));
    fork.fails("denied", "write", json!({"file_path": ".mcp.json", "content": ""}));

    fork.run(&["undo", "--to", "start"]);
    assert_eq!(
        (all_lines(&fork), scratch.run(&["fork", "diff", "f"])),
        (all_lines(&scratch), String::new())
    );
    scratch.run(&["fork", "discard", "f"]);
    assert_has(&client.call("list", json!({})).unwrap_err(), "this fork has been discarded");
    assert_eq!(scratch.run(&["fork", "list"]), "No forks.");
    scratch.refused("not-found", &["fork", "merge", "f"]);
}

#[test]
fn a_merge_joins_both_sides_in_one_change_and_can_be_undone_and_made_again() {
    let scratch = Scratch::new()
        .file("both", numbered(9))
        .file("gone", "x\n")
        .file("run", "1\n")
        .chmod("run", 0o755)
        .file("same", "1\n");
    let (fork, scratch) = forked(scratch);
    let changed = |from: &str, to: &str| numbered(9).replacen(from, to, 1);
    write(&fork, "both", &changed("2", "ours"));
    for path in ["run", "same", "new/deep/file"] {
        write(&fork, path, "2\n");
    }
    patch(&fork, "*** Delete File: gone");
    scratch.put("both", changed("8", "theirs"));
    scratch.put("same", "2\n");
    assert_has(
        &scratch.run(&["fork", "diff", "f"]),
        "deleted file mode 100644\n--- a/gone\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-x\n",
    );

    let before = scratch.tree();
    assert_eq!(
        scratch.run(&["fork", "merge", "f"]),
        "Merged 4 files, as change 1.\n    both\n    gone\n    new/deep/file\n    run"
    );
    assert_eq!(
        (scratch.text("both"), scratch.mode("run")),
        (changed("2", "ours").replace('8', "theirs"), 0o755)
    );
    let after = scratch.tree();
    assert_eq!(
        [["diff"], ["merge"]].map(|it| scratch.run(&["fork", it[0], "f"])),
        ["", "No file had to change."]
    );
    scratch.run(&["undo"]);
    assert_eq!(scratch.tree(), before);
    scratch.run(&["fork", "merge", "f"]);
    assert_eq!(scratch.tree(), after);

    write(&fork, "both", &changed("2", "again"));
    scratch.run(&["fork", "merge", "f"]);
    assert_eq!(scratch.text("both"), changed("2", "again").replace('8', "theirs"));
}

#[test]
fn a_conflict_changes_nothing_and_is_resolved_in_the_fork() {
    let (fork, scratch) =
        forked(Scratch::new().file("a", "1\n2\n3\n").file("b", "1\n").file("c", "1\n"));
    write(&fork, "a", "1\nours\n3\n");
    write(&fork, "b", "ours\n");
    write(&fork, "c", "ours\n");
    scratch.put("a", "1\ntheirs\n3\n");
    scratch.remove("b");
    let (before, hunk) =
        (scratch.tree(), "<<<<<<< fork\nours\n||||||| base\n2\n=======\ntheirs\n>>>>>>> workspace");
    let merge = || scratch.refused("conflict", &["fork", "merge", "f"]);
    assert_has(
        &merge(),
        &format!(
            "\na, line 2\n{hunk}\nb: the fork has changed it, and the workspace has deleted it."
        ),
    );
    assert_eq!(scratch.tree(), before);

    assert_has(&scratch.run(&["fork", "update", "f"]), "To resolve: a, line 2\nTo resolve: b: ");
    assert_has(&merge(), "a: it still has the markers");
    // The workspace's line must not be lost because it was once taken in.
    fork.run(&["undo"]);
    assert_has(&merge(), hunk);
    scratch.run(&["fork", "update", "f"]);
    write(&fork, "a", "1\nours\n3\n");
    scratch.run(&["fork", "merge", "f"]);
    assert_eq!(["a", "b", "c"].map(|it| scratch.text(it)), ["1\nours\n3\n", "ours\n", "ours\n"]);
}

#[test]
fn any_edits_in_a_fork_merge_to_what_they_give_in_the_workspace() {
    const NAMES: [&str; 6] = ["a", "d", "d/a", "d/e/a", "n/m", "link"];
    let project = || {
        Scratch::new().file("a", "a\n").file("d/a", "d\n").file("d/e/a", "e\n").link("link", "a")
    };
    let ((fork, scratch), plain, mut random) =
        (forked(project()), project(), fastrand::Rng::with_seed(20));
    let mut clients = [&fork, &plain].map(Client::ready);
    for step in 0..150 {
        let [from, to] = [(); 2].map(|()| random.choice(NAMES).unwrap());
        let patch = |lines| {
            ("apply_patch", json!({"patch": format!("*** Begin Patch\n{lines}\n*** End Patch")}))
        };
        let (tool, arguments) = match random.u8(..6) {
            0 | 1 => ("write", json!({"file_path": from, "content": format!("{step}\n")})),
            2 => patch(format!("*** Delete File: {from}")),
            3 => patch(format!("*** Update File: {from}\n*** Move to: {to}\n@@\n+{step}")),
            _ => ("undo", json!({})),
        };
        let [inside, outside] = clients.each_mut().map(|it| it.call(tool, arguments.clone()));
        assert_eq!(inside, outside, "{step}: {arguments}");
        if step % 15 == 14 {
            scratch.run(&["fork", "merge", "f"]);
            assert_eq!(scratch.tree(), plain.tree(), "{step}");
        }
    }
}

#[test]
fn a_kill_or_a_full_disk_at_any_step_of_a_merge_leaves_one_state_or_the_other() {
    let (fork, scratch) = forked(Scratch::new().file("a", "1\n").file("d/b", "1\n"));
    patch(&fork, "*** Delete File: d/b\n*** Update File: a\n@@\n-1\n+2\n*** Add File: new/c\n+3");
    let old = scratch.tree();
    scratch.run(&["fork", "merge", "f"]);
    let (new, mut torn) = (scratch.tree(), 0);
    for fault in ["kill", "full"] {
        for point in 1.. {
            if scratch.tree() == new {
                scratch.run(&["undo"]);
            }
            assert_eq!(scratch.tree(), old, "{fault}:{point}");
            let output = scratch
                .command(&["fork", "merge", "f"])
                .env("HOLDALL_FAULT", format!("{fault}:{point}"))
                .output()
                .unwrap();
            assert!(
                output.status.signal().is_some()
                    || scratch.tree() == *if output.status.success() { &new } else { &old }
            );
            torn += u32::from(![&old, &new].contains(&&scratch.tree()));
            scratch.run(&["list"]);
            if output.status.success() {
                break;
            }
        }
    }
    assert!(torn > 5, "{torn}");
}

#[test]
fn a_kill_at_any_step_of_a_change_in_a_fork_leaves_one_state_or_the_other() {
    let (fork, _scratch) = forked(Scratch::new().file("a", "1\n").file("d/b", "1\n"));
    let lines = "*** Begin Patch\n*** Delete File: d/b\n*** Update File: a\n@@\n-1\n+2\n*** Add File: new/c\n+3\n*** End Patch";
    let (old, arguments) = (all_lines(&fork), json!({"patch": lines}).to_string());
    for point in 1.. {
        let output = fork
            .command(&["call", "apply_patch", &arguments])
            .env("HOLDALL_FAULT", format!("kill:{point}"))
            .output()
            .unwrap();
        if all_lines(&fork) != old {
            assert_eq!(fork.run(&["glob", "**/*"]).lines().count(), 2, "{point}");
            fork.run(&["undo"]);
        }
        assert_eq!(all_lines(&fork), old, "{point}");
        if output.status.signal().is_none() {
            return assert!(output.status.success() && point > 5, "{output:?}");
        }
    }
}

#[test]
fn a_hook_is_asked_once_at_the_merge() {
    let (scratch, diffs) = (Scratch::new().file("a", "1\n"), Arc::new(Mutex::new(Vec::new())));
    let (mut settings, seen) = (scratch.settings(), Arc::clone(&diffs));
    settings.hooks.approve_changes(move |proposal| {
        seen.lock().unwrap().push(format!("{}\n{}", proposal.tool, proposal.diff()));
        if proposal.diff().contains("+no") {
            Verdict::Refuse("Leave it.".into())
        } else {
            Verdict::Approve
        }
    });
    let session = scratch.session(settings, scratch.policy(), Vec::new());
    let inside = session.workspace().create_fork("f").unwrap().session("sub").unwrap();
    inside.call("write", json!({"file_path": "a", "content": "no\n"})).unwrap();
    assert_eq!(
        (session.merge_fork("f").unwrap_err().code, scratch.text("a")),
        (Code::Denied, "1\n".into())
    );
    inside.call("write", json!({"file_path": "a", "content": "yes\n"})).unwrap();
    assert_eq!(
        (session.merge_fork("f").unwrap().paths, scratch.text("a")),
        (vec!["a".into()], "yes\n".into())
    );
    let diffs = diffs.lock().unwrap();
    assert!(
        diffs.len() == 2 && diffs[1].starts_with("merge\n") && diffs[1].ends_with("-1\n+yes\n"),
        "{diffs:?}"
    );
    assert_has(
        &fs::read_to_string(session.workspace().host().audit_log()).unwrap(),
        r#""fork":"f","session":"sub","tool":"write""#,
    );
}

#[test]
fn forks_are_named_with_care_and_count_toward_the_quota() {
    let (fork, scratch) = forked(Scratch::new().configured("max_stored_bytes = 3000000"));
    scratch.refused("exists", &["fork", "create", "f"]);
    for name in ["", "..", "a/b", ".a"] {
        scratch.refused("invalid-argument", &["fork", "create", name]);
    }
    let mut client = Client::ready(&fork);
    let mut write = |index| {
        client
            .call("write", json!({"file_path": format!("{index}"), "content": "x".repeat(900_000)}))
    };
    assert_has(&(0..4).try_for_each(|it| write(it).map(drop)).unwrap_err(), "would pass the quota");
    let listed: Value = scratch.run(&["fork", "list", "--json"]).parse().unwrap();
    assert!(listed[0]["name"] == "f" && listed[0]["bytes"].as_u64().unwrap() > 900_000, "{listed}");
    scratch.run(&["fork", "discard", "f"]);
    scratch.run(&["fork", "create", "f"]);
    assert_has(&fork.ok("write", json!({"file_path": "0", "content": "x"})), "Created");
}
