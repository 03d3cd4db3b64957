use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{SECRET, Scratch, assert_has, text_of};

fn store_folder(scratch: &Scratch) -> PathBuf {
    let status: Value = serde_json::from_str(&scratch.run(&["status", "--json"])).unwrap();
    status["state_dir"].as_str().unwrap().into()
}

#[test]
fn each_undo_goes_one_further_back() {
    let scratch = Scratch::new();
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
    let scratch = Scratch::new().file("a", "1").file("b", "1").file("c", "1");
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
    let scratch = Scratch::new().file("gone", "x");
    scratch.run(&[
        "apply_patch",
        "*** Begin Patch\n*** Add File: d/a\n+1\n*** Delete File: gone\n*** End Patch",
    ]);
    scratch.put("d/a", "theirs");
    scratch.fails("stale", "undo", json!({}));
    scratch.put("d/a", "1\n");
    scratch.put("gone", "theirs");
    scratch.fails("stale", "undo", json!({}));
    fs::remove_file(scratch.root.join("gone")).unwrap();
    scratch.put("d/theirs", "");
    scratch.run(&["undo"]);
    assert_eq!(scratch.run(&["glob", "*"]), "d/theirs\ngone");
}

#[test]
fn a_session_undoes_only_its_own_unless_given_an_id() {
    let scratch = Scratch::new();
    scratch.with(&["--session", "other"]).run(&["write", "a", "1"]);
    scratch.fails("not-found", "undo", json!({}));
    scratch.run(&["undo", "--change", "1"]);
    assert!(scratch.tree().is_empty());
}

#[test]
fn the_log_lists_changes() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["log"]), "No changes.");
    scratch.with(&["--session", "other"]).run(&["write", "a", "1"]);
    scratch.run(&["undo", "--change", "1"]);
    let log = scratch.run(&["log"]);
    assert_has(&log, "Z  cli  undo of 1\n    deleted   a\n1  ");
    assert!(log.ends_with("Z  other  write  (undone)\n    created   a"), "{log}");
    assert_has(&scratch.run(&["log", "--limit", "1"]), "older changes");
    let own: Value =
        serde_json::from_str(&scratch.run(&["log", "--json", "--session", "other"])).unwrap();
    assert_eq!(own.as_array().unwrap().len(), 1);
    assert_eq!(own[0]["files"], json!([{"path": "a", "effect": "created"}]));
}

#[test]
fn history_has_a_size_limit() {
    let scratch = Scratch::new().configured("history_max_bytes = 1000000");
    for number in 0..8 {
        scratch.ok(
            "write",
            json!({"file_path": number.to_string(), "content": number.to_string().repeat(400_000)}),
        );
    }
    scratch.fails("not-found", "undo", json!({"change": 1}));
    scratch.run(&["undo", "--change", "8"]);
}

#[test]
fn the_store_is_private_and_purge_leaves_no_copy() {
    let scratch = Scratch::new().file("a", SECRET);
    scratch.run(&["write", "a", "gone"]);
    let folder = store_folder(&scratch);
    let files = || fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let holds_it = || files().any(|path| text_of(&fs::read(path).unwrap()).contains(SECRET));
    for path in files().chain([folder.clone(), scratch.state_dir()]) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert!(holds_it());
    scratch.run(&["purge"]);
    assert!(!holds_it());
    scratch.fails("not-found", "undo", json!({}));
}

#[test]
fn a_damaged_store_stops_changes_and_not_reads() {
    let scratch = Scratch::new().file("a", "x");
    let folder = store_folder(&scratch);
    for file in fs::read_dir(&folder).unwrap() {
        fs::write(file.unwrap().path(), "junk".repeat(2000)).unwrap();
    }
    assert_eq!(scratch.run(&["read", "a"]), "1|x");
    let output = scratch.command(&["write", "a", "y"]).output().unwrap();
    assert_has(&text_of(&output.stderr), "damaged: cannot use the store");
    assert_has(&text_of(&scratch.command(&["status"]).output().unwrap().stdout), "state    /");
    fs::remove_dir_all(folder).unwrap();
    scratch.run(&["write", "a", "y"]);
}
