//! `work://`, and Plan mode.

use serde_json::json;

use super::fed;
use crate::support::{Scratch, assert_has};

#[test]
fn a_session_shares_its_files_with_its_agents_and_with_no_other() {
    let scratch = Scratch::new();
    scratch.run(&["write", "work://a.md", "private words"]);
    scratch.run(&["write", "work://shared/b.md", "public words"]);
    let link = fed(&scratch, &["artifacts", "push", "-", "c.md"], "private words");
    let address = link.split(['(', ')']).nth(1).unwrap();
    assert_eq!(scratch.run(&["--agent", "scout", "read", "work://a.md"]), "1|private words");

    let other = scratch.with(&["--session", "other"]);
    for path in ["work://a.md", address] {
        other.fails("not-found", "read", json!({"file_path": path}));
    }
    assert_eq!(other.run(&["grep", "words", "work://"]), "work://shared/b.md:1:public words");
    assert_eq!(other.run(&["grep", "words", "artifact://"]), "No matches.");
    other.refused("not-found", &["artifacts", "read", address]);
    assert!(!other.fails("outside-grant", "undo", json!({"change": 1})).contains("private"));
    scratch.refused("invalid-argument", &["--session", "cli › scout", "read", "work://a.md"]);
}

#[test]
fn working_files_are_edited_patched_undone_and_purged_like_any() {
    let scratch = Scratch::new();
    scratch.run(&["write", "work://d/a.py", "x = 1\n"]);
    assert_has(&scratch.run(&["edit", "work://d/a.py", "1", "2"]), "Updated work://d/a.py");
    scratch.run(&["apply_patch", "*** Begin Patch\n*** Update File: work://d/a.py\n*** Move to: b.py\n@@\n-x = 2\n+x = 3\n*** End Patch"]);
    assert_eq!(scratch.text("b.py"), "x = 3\n");
    assert_has(&scratch.run(&["log"]), "work://d/a.py");
    scratch.run(&["undo"]);
    scratch.run(&["undo", "--file-path", "work://d/a.py"]);
    assert_eq!(scratch.run(&["read", "work://d/a.py"]), "1|x = 1");
    assert_has(
        &scratch.fails("not-found", "read", json!({"file_path": "work://d/a.pi"})),
        "\"work://d/a.py\"",
    );
    scratch.run(&["purge"]);
    scratch.fails("not-found", "read", json!({"file_path": "work://d/a.py"}));
}

#[test]
fn a_state_folder_inside_the_root_stays_closed_and_its_addresses_work() {
    let scratch = Scratch::new().with(&["--state-dir", "state", "--deny", "*.md"]);
    scratch.run(&["write", "work://a.md", "x"]);
    assert_eq!(scratch.run(&["grep", "x", "work://"]), "work://a.md:1:x");
    assert_eq!(scratch.run(&["glob", "**"]), "No files match.");
}

#[test]
fn plan_mode_takes_a_change_only_if_every_target_is_the_sessions_own() {
    let scratch = Scratch::new().with(&["--plan"]);
    scratch.run(&["write", "work://plan.md", "one\n"]);
    for other in ["a.md", "work://shared/a.md", "memory://local-holdall/a.md"] {
        let patch = format!(
            "*** Begin Patch\n*** Update File: work://plan.md\n@@\n-one\n+two\n*** Add File: {other}\n+x\n*** End Patch"
        );
        scratch.fails("read-only", "apply_patch", json!({"patch": patch}));
    }
    assert_eq!(scratch.run(&["read", "work://plan.md"]), "1|one");
}

#[test]
fn an_embedder_switches_plan_mode() {
    let scratch = Scratch::new();
    let session = scratch.session(scratch.settings(), scratch.policy(), Vec::new());
    for is_on in [true, false] {
        session.workspace().set_plan_mode(is_on);
        assert_eq!(
            session.call("write", json!({"file_path": "a", "content": "x"})).is_err(),
            is_on
        );
    }
}

#[test]
fn another_session_settles_a_change_that_was_killed() {
    for step in 1..8 {
        let scratch = Scratch::new();
        let patch =
            "*** Begin Patch\n*** Add File: work://a\n+x\n*** Add File: b\n+x\n*** End Patch";
        scratch
            .command(&["apply_patch", patch])
            .env("HOLDALL_FAULT", format!("kill:{step}"))
            .output()
            .unwrap();
        scratch.run(&["--session", "other", "write", "c", "x"]);
        assert_eq!(
            scratch.call("read", &json!({"file_path": "work://a"})).is_ok(),
            scratch.root.join("b").exists()
        );
    }
}

#[test]
fn a_union_pages_without_a_gap_or_a_repeat() {
    let scratch = Scratch::new();
    for path in ["work://a", "work://shared/a"] {
        scratch.run(&["write", path, "x\nx\nx\n"]);
    }
    assert_eq!(scratch.run(&["glob", "shared/*", "work://"]), "work://shared/a");
    assert_eq!(
        scratch.run(&["grep", "x", "work://", "-g", "!shared/**", "--output-mode", "count"]),
        "work://a:3"
    );
    scratch.fails("invalid-argument", "glob", json!({"pattern": "work://*"}));
    let whole = scratch.run(&["grep", "x", "work://"]);
    for limit in 1..5 {
        assert_eq!(
            scratch
                .all_pages("grep", json!({"pattern": "x", "path": "work://", "head_limit": limit}))
                .join("\n"),
            whole
        );
    }
    assert_eq!(
        scratch.all_pages("glob", json!({"pattern": "a", "path": "work://", "head_limit": 1})),
        ["work://a", "work://shared/a"]
    );
}
