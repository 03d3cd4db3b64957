//! What a command changes is a change like any other.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use serde_json::{Value, json};

use super::{as_the_user, finished, leases, output, under, with_home};
use crate::support::{Client, Scratch, Tree, assert_has, eventually};

under_each! {
    a_command_is_one_change_that_undo_reverts_after_a_restart a_persons_edit_is_neither_recorded_nor_reverted
    a_killed_command_is_covered_as_far_as_it_got what_is_left_out_is_named
    any_calls_commands_and_outside_edits_are_rewound_exactly
}

/// Changes of every kind.
pub(super) const HAVOC: &str = "sed -i s/1/2/ a; rm -r d; mkdir -p new/empty; echo x > new/f; ln -sfn new link; chmod 755 b; mv e moved
    rm c; mkdir c; echo x > c/in; rmdir empty; echo x > empty; chmod 500 new; echo x >> .env.local";

pub(super) fn project(mechanism: &str) -> Scratch {
    let files = ["a", "b", "c", "d/deep/x", "d/key", "e/y", ".env.local"];
    let scratch =
        files.iter().fold(under(mechanism, ""), |it, path| it.file(path, format!("1 {path}\n")));
    fs::create_dir(scratch.root.join("empty")).unwrap();
    scratch
        .file(".gitignore", ".env.local")
        .chmod("d/key", 0o600)
        .chmod("d/deep", 0o750)
        .link("link", "a")
        .link("d/up", "..")
}

/// Starts a command, and returns once it has made the file `begun` and waits at the FIFO `gate`.
fn start(client: &mut Client, scratch: &Scratch, before: &str, after: &str) -> Value {
    let command = format!("{before}; touch begun; cat gate; {after}");
    let id =
        client.json("shell", json!({"command": command, "background": true}))["process_id"].take();
    eventually(|| scratch.root.join("begun").exists());
    json!({"process_id": id, "wait_ms": 50_000})
}

fn a_command_is_one_change_that_undo_reverts_after_a_restart(mechanism: &str) {
    let scratch = project(mechanism);
    let (before, report) =
        (scratch.tree(), scratch.ok("shell", json!({"command": HAVOC})).parse::<Value>().unwrap());
    let after = scratch.tree();
    assert_eq!(report["change"], 1, "{report}");
    let changed = [
        ".env.local",
        "a",
        "b",
        "c",
        "c/in",
        "d/deep/x",
        "d/key",
        "d/up",
        "e/y",
        "empty",
        "link",
        "moved/y",
        "new/empty/",
        "new/f",
    ];
    assert_eq!(report["changed"], json!(changed));
    assert_has(&scratch.run(&["log"]), "cli  shell\n    modified  .env.local");
    assert_has(&scratch.run(&["undo"]), "undid change 1 (shell)");
    assert_eq!(scratch.tree(), before);
    scratch.run(&["undo", "--change", "2"]);
    assert_eq!(scratch.tree(), after);
    scratch.run(&["undo", "--to", "start"]);
    assert_eq!(scratch.tree(), before);
    assert!(
        !scratch
            .ok("shell", json!({"command": "cat a; touch a; cp a t; rm t; mkdir d"}))
            .contains("change")
    );
}

fn a_persons_edit_is_neither_recorded_nor_reverted(mechanism: &str) {
    for edit in ["echo theirs > b", "echo theirs >> a", "echo theirs > saved; mv saved a"] {
        let scratch = project(mechanism).fifo("gate");
        let mut client = Client::ready(&scratch);
        let poll = start(&mut client, &scratch, "echo ours > a", "echo ours > c");
        as_the_user(&scratch, edit);
        fs::write(scratch.root.join("gate"), "").unwrap();
        assert_eq!(client.json("shell_poll", poll)["changed"], json!(["a", "begun", "c"]));
        let tree = scratch.tree();
        if edit.ends_with('b') {
            client.call("undo", json!({})).unwrap();
            assert_eq!(["a", "b", "c"].map(|it| scratch.text(it)), ["1 a\n", "theirs\n", "1 c\n"]);
        } else {
            let refusal = client.call("undo", json!({})).unwrap_err();
            assert!(
                refusal.starts_with("conflict: ")
                    && refusal.contains("work on a.")
                    && scratch.tree() == tree,
                "{edit}: {refusal}"
            );
        }
    }
}

fn a_killed_command_is_covered_as_far_as_it_got(mechanism: &str) {
    for victim in ["command", "host", "supervisor"] {
        let scratch = project(mechanism).fifo("gate").with(&["--session", "s"]);
        let (before, mut client) = (scratch.tree(), Client::ready(&scratch));
        let poll = start(&mut client, &scratch, HAVOC, "true");
        match victim {
            "command" => assert_eq!(
                client.json("shell_cancel", json!({"process_id": poll["process_id"]}))["change"],
                1
            ),
            "host" => client.kill(),
            _ => drop(as_the_user(
                &scratch,
                &format!("kill -KILL $(cat /proc/{}/task/*/children)", client.id()),
            )),
        }
        eventually(|| leases(&scratch) == json!([]));
        scratch.run(&["undo"]);
        assert_eq!(scratch.tree(), before, "{victim}");
    }
}

fn what_is_left_out_is_named(mechanism: &str) {
    let scratch = under(mechanism, "")
        .file("big", "x".repeat(2000))
        .file("node_modules/a/b", "")
        .file("small", "1");
    scratch.put(
        "../holdall.toml",
        format!("max_file_bytes = 1000\n{}", scratch.text("../holdall.toml")),
    );
    let mut client = Client::ready(&scratch);
    let report = finished(&mut client, "mv big bigger; mv node_modules/a kept; rm small");
    assert_eq!(report["changed"], json!(["small"]));
    let left_out = [
        "big (over `max_file_bytes`)",
        "bigger, kept (it was moved from a place that is left out)",
        "node_modules (a build or package folder)",
    ];
    assert_eq!(report["left_out"], json!(left_out));
    client.call("undo", json!({})).unwrap();
    assert_eq!(scratch.run(&["glob", "*"]), "bigger\nkept/b\nsmall");
}

fn any_calls_commands_and_outside_edits_are_rewound_exactly(mechanism: &str) {
    const NAMES: [&str; 8] = ["a", "b", "d", "d/key", "d/deep", "e/y", "link", "n/m"];
    let (mut random, mut conflicts) = (fastrand::Rng::with_seed(20), 0);
    let scratch = project(mechanism);
    let (mut client, start) = (Client::ready(&scratch.with(&["--session", "s"])), scratch.tree());
    for round in 0..25 {
        scratch.run(&["--session", "s", "checkpoint", "round"]);
        let (mut expected, mut is_edited_outside): (Tree, _) = (scratch.tree(), false);
        for step in 0..8 {
            let ([x, y], text) =
                ([(); 2].map(|()| random.choice(NAMES).unwrap()), format!("{round} {step}\n"));
            let commands = [
                format!("echo {step} >> {x}"),
                format!("rm -r {x}"),
                format!("mv -T {x} {y}"),
                format!("mkdir -p {x}"),
                format!("ln -sT {x} {y}"),
                format!("chmod 7{}0 {x}", step % 6),
                format!("cp -rT {x} {y}"),
            ];
            match random.u8(..12) {
                0 | 1 => drop(client.call("write", json!({"file_path": x, "content": text}))),
                2 => drop(client.call("apply_patch", json!({"patch": format!("*** Begin Patch\n*** Delete File: {x}\n*** End Patch")}))),
                // Never so far back as the checkpoint.
                3 if client.call("write", json!({"file_path": format!("{x}/new"), "content": text})).is_ok() => drop(client.call("undo", json!({}))),
                4 => {
                    let path = Path::new(random.choice(["a", "c", "e/y"]).unwrap());
                    if scratch.tree().get(path).is_some_and(|it| it.0 & libc::S_IFMT == libc::S_IFREG) {
                        scratch.put(path, &text);
                        expected.insert(path.into(), scratch.tree()[path].clone());
                        is_edited_outside = true;
                    }
                }
                _ => drop(finished(&mut client, &commands[random.usize(..commands.len())])),
            }
        }
        let present = scratch.tree();
        match client.call("undo", json!({"to": "round"})) {
            Ok(_) => assert_eq!(
                contents(scratch.tree(), is_edited_outside),
                contents(expected, is_edited_outside),
                "round {round}"
            ),
            Err(refusal) => {
                assert!(
                    refusal.starts_with("conflict: ")
                        && is_edited_outside
                        && scratch.tree() == present,
                    "round {round}: {refusal}"
                );
                conflicts += 1;
            }
        }
    }
    assert!((1..15).contains(&conflicts) && scratch.tree() != start, "{conflicts}");
}

/// An outside edit is noted with the mode of its moment, which a rewind may rightly take back.
fn contents(tree: Tree, without_modes: bool) -> Tree {
    tree.into_iter()
        .map(|(path, (mode, content))| {
            (path, (if without_modes { mode & libc::S_IFMT } else { mode }, content))
        })
        .collect()
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_kill_or_a_full_disk_at_any_step_of_a_rewind_leaves_one_state_or_the_other() {
    let scratch = project("bubblewrap");
    let old = scratch.tree();
    scratch.run(&["shell", HAVOC]);
    let (new, mut torn) = (scratch.tree(), 0);
    for fault in ["kill", "full"] {
        for point in 1.. {
            let output = scratch
                .command(&["undo", "--to", "start"])
                .env("HOLDALL_FAULT", format!("{fault}:{point}"))
                .output()
                .unwrap();
            assert!(
                output.status.signal().is_some()
                    || scratch.tree() == *if output.status.success() { &old } else { &new },
                "{fault}:{point}"
            );
            torn += u32::from(![&old, &new].contains(&&scratch.tree()));
            scratch.run(&["list"]);
            if scratch.tree() == old {
                scratch.run(&["undo"]);
            }
            assert_eq!(scratch.tree(), new, "{fault}:{point}");
            if output.status.success() {
                break;
            }
        }
    }
    assert!(torn > 30, "{torn}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_commands_change_is_no_needless_obstacle_and_is_not_overwritten_blindly() {
    let scratch = project("bubblewrap");
    let mut client = Client::ready(&scratch);
    ["a", "b", "c"]
        .iter()
        .for_each(|path| drop(client.call("read", json!({"file_path": path})).unwrap()));
    output(&mut client, "sed -i s/1/2/ a b c");
    client.call("edit", json!({"file_path": "a", "old_string": "2", "new_string": "3"})).unwrap();
    client
        .call("apply_patch", json!({"patch": "*** Begin Patch\n*** Delete File: b\n*** End Patch"}))
        .unwrap();
    assert_has(
        &client.call("write", json!({"file_path": "c", "content": ""})).unwrap_err(),
        "-1 c\n+2 c",
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_running_command_takes_its_place_among_the_sessions_other_changes() {
    let scratch = project("bubblewrap").fifo("gate").with(&["--session", "s"]);
    let (before, mut client) = (scratch.tree(), Client::ready(&scratch));
    let poll = start(
        &mut client,
        &scratch,
        "echo 2 > a; exec 3> log; echo early >&3",
        "echo late >&3; echo 4 > a",
    );
    client.call("edit", json!({"file_path": "a", "old_string": "2", "new_string": "3"})).unwrap();
    scratch.run(&["checkpoint", "between"]);
    fs::write(scratch.root.join("gate"), "").unwrap();
    assert_has(
        &client.json("shell_poll", poll)["notices"].to_string(),
        "earlier is in the changes [1]",
    );
    client.call("undo", json!({"to": "between"})).unwrap();
    assert_eq!([scratch.text("a"), scratch.text("log")], ["3\n", "early\n"]);
    client.call("undo", json!({"to": "start"})).unwrap();
    assert_eq!(scratch.tree(), before);
}

#[test]
#[ignore = "needs bubblewrap and git"]
fn a_rewind_leaves_branches_where_they_are_and_brings_a_deleted_repository_back() {
    let scratch = with_home(project("bubblewrap"));
    as_the_user(
        &scratch,
        "git init -qb main; git add -A; git commit -qm first; git clone -q . inner; echo inner >> .git/info/exclude",
    );
    let mut client = Client::ready(&scratch);
    output(
        &mut client,
        "echo 2 > a; git commit -qam second; rm -rf inner; git init -q --bare made.git; git push -q made.git main",
    );
    client.call("undo", json!({"to": "start"})).unwrap();
    let checks = "git fsck; git status -s; git log --format=%s; git -C inner fsck; git -C inner status -s; git -C made.git log -1 --format=%s main";
    assert_eq!(as_the_user(&scratch, checks), " M a\n?? made.git/\nsecond\nfirst\nsecond");
}

#[test]
#[ignore = "needs bubblewrap and git"]
fn the_command_lines_diff_is_a_patch_that_git_applies() {
    let scratch = project("bubblewrap")
        .file("latin", b"gr\xFCn\n")
        .file("gone.bin", b"\0\x01")
        .file("crlf", "a\r\nb\r\n")
        .file("long", crate::support::numbered(40));
    as_the_user(&scratch, "cp -a . ../copy");
    let more = r#"printf 'sch\366n' > latin; rm gone.bin; head -c 3000 /bin/sh > new.bin; printf 'a\r\nc' > crlf; touch nothing
        sed -i '1d;8s/$/!/;30d' long; echo x > 'a b'; echo x > $'tab\t"é'; ln -sf b .env.local; chmod 755 new"#;
    scratch.run(&["shell", &format!("{HAVOC}\n{more}")]);
    fs::write(scratch.base.join("patch"), scratch.command(&["diff"]).output().unwrap().stdout)
        .unwrap();
    as_the_user(&scratch, "cd ../copy; git apply --whitespace=nowarn ../patch");
    let mut copy = scratch.clone();
    copy.root = scratch.base.join("copy");
    let files = |mut tree: Tree| {
        tree.retain(|_, (mode, _)| *mode & libc::S_IFMT != libc::S_IFDIR);
        tree
    };
    assert_eq!(files(copy.tree()), files(scratch.tree()));
}
