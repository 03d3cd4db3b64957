use serde_json::json;

use super::new_scratch;

#[test]
fn each_undo_goes_one_further_back() {
    let scratch = new_scratch();
    scratch.run(&["write", "d/a", "1"]);
    scratch.run(&["edit", "d/a", "1", "2"]);
    assert!(scratch.run(&["undo"]).starts_with("Change 3: undid change 2 (edit)."));
    assert_eq!(scratch.text("d/a"), "1");
    scratch.run(&["undo"]);
    assert!(scratch.tree().is_empty());
    scratch.fails("not-found", "undo", json!({}));
    scratch.run(&["undo", "--change", "4"]);
    assert_eq!(scratch.text("d/a"), "1");
}

#[test]
fn a_change_is_chosen_by_file_or_by_id() {
    let scratch = new_scratch().file("a", "1").file("b", "1").file("c", "1");
    ["a", "b", "c"].iter().for_each(|path| drop(scratch.run(&["write", path, "2"])));
    scratch.run(&["undo", "--file-path", "a"]);
    scratch.run(&["undo", "--change", "2"]);
    assert_eq!(["a", "b", "c"].map(|path| scratch.text(path)), ["1", "1", "2"]);
    scratch.fails("invalid-argument", "undo", json!({"change": 2}));
    scratch.fails("invalid-argument", "undo", json!({"change": 3, "file_path": "a"}));
    scratch.fails("not-found", "undo", json!({"change": u64::MAX}));
}

#[test]
fn later_work_is_never_destroyed() {
    let scratch = new_scratch().file("gone", "x");
    scratch.run(&[
        "apply_patch",
        "*** Begin Patch\n*** Add File: d/a\n+1\n*** Delete File: gone\n*** End Patch",
    ]);
    scratch.put("d/a", "theirs");
    scratch.fails("stale", "undo", json!({}));
    scratch.put("d/a", "1\n");
    scratch.put("gone", "theirs");
    scratch.fails("stale", "undo", json!({}));
    scratch.remove("gone");
    scratch.put("d/theirs", "");
    scratch.run(&["undo"]);
    assert_eq!(scratch.run(&["glob", "*"]), "d/theirs\ngone");
}

#[test]
fn a_session_undoes_only_its_own_unless_given_an_id() {
    let scratch = new_scratch();
    scratch.with(&["--session", "other"]).run(&["write", "a", "1"]);
    scratch.fails("not-found", "undo", json!({}));
    scratch.run(&["undo", "--change", "1"]);
    assert!(scratch.tree().is_empty());
}

#[test]
fn history_has_a_size_limit() {
    let scratch = new_scratch().configured("history_max_bytes = 1000000");
    for number in 0..8 {
        scratch.ok(
            "write",
            json!({"file_path": number.to_string(), "content": number.to_string().repeat(400_000)}),
        );
    }
    scratch.fails("not-found", "undo", json!({"change": 1}));
    scratch.run(&["undo", "--change", "8"]);
}
