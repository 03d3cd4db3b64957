//! Checkpoints, going back to one, and the net change since.

use serde_json::json;

use crate::support::{Scratch, assert_has, numbered};

#[test]
fn a_rewind_takes_back_all_since_a_point_and_can_itself_be_undone() {
    for scratch in [Scratch::new(), Scratch::in_memory()] {
        let scratch = scratch.file("a", "1").file("gone", "x");
        let start = scratch.tree();
        scratch.run(&["write", "a", "2"]);
        let first = scratch.tree();
        scratch.run(&["write", "d/e/b", "new"]);
        scratch.run(&["apply_patch", "*** Begin Patch\n*** Delete File: gone\n*** End Patch"]);
        scratch.run(&["edit", "a", "2", "3"]);
        let last = scratch.tree();
        assert_has(&scratch.run(&["undo", "--to", "1"]), "Change 5: rewound to 1.");
        assert_eq!(scratch.tree(), first);
        assert_has(&scratch.run(&["undo", "--to", "1"]), "Nothing was changed");
        scratch.run(&["undo"]);
        assert_eq!(scratch.tree(), last);
        scratch.run(&["undo", "--to", "start"]);
        assert_eq!(scratch.tree(), start);
    }
}

#[test]
fn a_checkpoint_belongs_to_a_session_and_covers_its_sub_agents() {
    let scratch = Scratch::new();
    scratch.run(&["write", "early", ""]);
    scratch.run(&["checkpoint", "turn 1"]);
    scratch.with(&["--agent", "helper"]).run(&["write", "a", ""]);
    scratch.run(&["write", "work://notes", "x"]);
    let other = scratch.with(&["--session", "cli2"]);
    other.run(&["write", "theirs", ""]);
    other.fails("not-found", "undo", json!({"to": "turn 1"}));
    scratch.run(&["undo", "--to", "turn 1"]);
    assert_eq!(scratch.run(&["glob", "*"]), "early\ntheirs");
    scratch.fails("not-found", "read", json!({"file_path": "work://notes"}));
    assert_eq!(scratch.run(&["checkpoint"]), "turn 1  after change 1");

    assert_has(&scratch.fails("not-found", "undo", json!({"to": "turn 2"})), "turn 1, start");
    scratch.fails("not-found", "undo", json!({"to": "99"}));
    scratch.fails("invalid-argument", "undo", json!({"to": "start", "change": 1}));
    ["start", "12", ""]
        .iter()
        .for_each(|name| drop(scratch.refused("invalid-argument", &["checkpoint", name])));
}

#[test]
fn a_rewind_never_takes_another_persons_work_with_it() {
    let scratch = Scratch::new().file("a", "1\n2\n");
    scratch.run(&["edit", "a", "1", "one"]);
    scratch.run(&["write", "d/b", ""]);
    scratch.put("a", "one\n2\ntheirs\n");
    assert_has(&scratch.fails("conflict", "undo", json!({"to": "start"})), "work on a.");
    // Their line is now between two of the session's changes.
    scratch.run(&["edit", "a", "2", "two"]);
    scratch.fails("conflict", "undo", json!({"to": "start"}));
    assert_has(&scratch.run(&["diff", "--stat"]), "a (someone else has changed it too)");
    scratch.put("d/theirs", "");
    scratch.run(&["undo", "--to", "1"]);
    assert_eq!(
        scratch.run(&["grep", ""]) + "\n" + &scratch.run(&["glob", "d/*"]),
        "a:1:one\na:2:2\na:3:theirs\nd/theirs"
    );
}

#[test]
fn a_rewind_is_refused_if_history_has_lost_a_part_of_it() {
    let scratch = Scratch::new().configured("history_max_bytes = 1000000");
    for number in 0..5 {
        scratch.ok(
            "write",
            json!({"file_path": number.to_string(), "content": number.to_string().repeat(400_000)}),
        );
    }
    let refusal = scratch.fails("not-found", "undo", json!({"to": "start"}));
    scratch.run(&["undo", "--to", refusal.rsplit(' ').next().unwrap().trim_end_matches('.')]);
    assert!(scratch.root.join("0").exists() && !scratch.root.join("4").exists());
}

#[test]
fn diff_shows_the_net_change_in_pages_or_in_sum() {
    let scratch = Scratch::new().file("a", "1\n2\n").file("same", "x");
    assert_eq!(scratch.ok("diff", json!({})), "No changes since start.");
    for (path, old, new) in
        [("a", "2", "3"), ("same", "x", "y"), ("same", "y", "x"), ("a", "3", "4")]
    {
        scratch.run(&["edit", path, old, new]);
    }
    let patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n 1\n-2\n+4";
    assert_eq!(scratch.ok("diff", json!({})), patch);
    scratch.run(&["checkpoint", "c"]);
    scratch.ok("write", json!({"file_path": "d/long", "content": numbered(900)}));
    assert_eq!(scratch.ok("diff", json!({"path": "a"})), patch);
    assert_eq!(
        scratch.ok("diff", json!({"stat": true})),
        "2 files changed since start (+901 -1)\nUpdated a (+1 -1)\nCreated d/long (+900 -0)"
    );

    let small = scratch.with(&["--max-result-tokens", "1000"]);
    let whole = small.run(&["diff", "--since", "c"]);
    assert!(whole.ends_with("+line 900") && small.ok("diff", json!({"since": "c"})).len() <= 3000);
    assert_eq!(small.all_pages("diff", json!({"since": "c"})).join("\n"), whole);
    assert_eq!(
        scratch
            .with(&["--deny", "a"])
            .ok("diff", json!({"path": "d", "stat": true}))
            .lines()
            .count(),
        2
    );
    assert!(!scratch.with(&["--deny", "a"]).run(&["diff"]).contains("a/a"));
}
