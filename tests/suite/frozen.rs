//! What the first release stored opens whole. The files under `tests/fixtures/frozen/` never change.

use std::fs;

use serde_json::{Value, json};

use crate::support::{REPLACE_ALL, Scratch, assert_has};

/// Where the fixture's workspace was.
const ROOT: &str = "/srv/shop";

#[test]
fn the_store_the_lock_file_and_the_configuration_of_format_1() {
    let scratch = Scratch::new()
        .file("notes.md", "The first paragraph is there.\n\nThe second one stays.\n")
        .file("app.py", "def one():\n    return 1\n")
        .file("a.txt", "new\n")
        .file("vendor/a", "")
        .file("../state/plugins/plugins.lock", include_str!("../fixtures/frozen/1/plugins.lock"))
        .configured(include_str!("../fixtures/frozen/1/holdall.toml"));
    let lock: Value = scratch.text("../state/plugins/plugins.lock").parse().unwrap();
    let digest = lock["plugins"]["replace-all"]["digest"].as_str().unwrap().replace(':', "-");
    scratch.put(format!("../state/plugins/{digest}.wasm"), REPLACE_ALL);

    let folder =
        scratch.state_dir().join("workspaces").join(scratch.cached("").file_name().unwrap());
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("store.sqlite"), include_bytes!("../fixtures/frozen/1/store.sqlite"))
        .unwrap();
    let store = rusqlite::Connection::open(folder.join("store.sqlite")).unwrap();
    store.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA journal_mode = WAL").unwrap();
    for table in ["file_states", "sightings", "documents", "records", "readings"] {
        let moved = format!("UPDATE {table} SET path = CAST(replace(path, ?, ?) AS BLOB)");
        assert!(store.execute(&moved, [ROOT, scratch.root.to_str().unwrap()]).unwrap() > 0);
    }
    drop(store);

    assert_has(&scratch.run(&["reads", "notes.md"]), r#""before":"The first paragraph is here.""#);
    assert_has(&scratch.run(&["changes", "--reader", "person"]), r#""paused":true"#);
    scratch.run(&["undo"]);
    scratch.ok("edit_segments", json!({"file_path": "app.py", "action": "verify", "commit": true}));
    scratch.ok("my_replace_all", json!({"old": "old", "new": "older"}));
    assert_eq!(
        [scratch.text("a.txt"), scratch.text("app.py")],
        ["older\n", "def one():\n    return 2\n"]
    );
}

#[test]
fn all_that_the_first_release_stored_in_sqlite_opens() {
    assert_opens_whole(include_bytes!("../fixtures/frozen/1/sqlite.tar"), "");
}

/// Unpacks what `tests/fixtures/frozen/1/record-state` made, and uses each part of it.
pub(crate) fn assert_opens_whole(archive: &[u8], storage: &str) {
    let mut scratch = Scratch::new().configured(&format!("history_max_days = 36500\n{storage}"));
    tar::Archive::new(archive).unpack(&scratch.base).unwrap();
    scratch.root = scratch.base.join("shop");
    scratch.run(&["rejoin", ROOT]);

    let log: Vec<Value> = serde_json::from_str(&scratch.run(&["log", "--json"])).unwrap();
    let tools: Vec<_> = log.iter().map(|change| change["tool"].as_str().unwrap()).collect();
    assert_eq!(tools, ["write", "undo", "write", "apply_patch", "write"]);
    scratch.run(&["undo", "--change", "2"]);
    assert_eq!((scratch.text("run.sh"), scratch.mode("run.sh")), ("#!/bin/sh\n".into(), 0o755));
    assert!(!scratch.root.join("docs").exists());
    scratch.run(&["undo", "--change", "1"]);
    assert_eq!(scratch.text("a.txt"), "old\n");

    scratch.put("notes.md", "The first paragraph is there.\n\nThe second one stays.\n");
    scratch.fails("stale", "write", json!({"file_path": "notes.md", "content": ""}));
    assert_has(&scratch.run(&["reads", "notes.md"]), r#""before":"The first paragraph is here.""#);

    scratch.ok("edit_segments", json!({"file_path": "app.py", "action": "verify", "commit": true}));
    assert_eq!(scratch.text("app.py"), "def one():\n    return 2\n");

    assert_eq!(scratch.run(&["read", "work://plan.md"]), "1|Ship it.");
    let artifacts = scratch.run(&["read", "artifact://"]);
    let address = artifacts.split([' ', '\n']).find(|it| it.starts_with("artifact://")).unwrap();
    assert_has(&scratch.run(&["read", address]), "total,3");

    scratch.ok("replace_all", json!({"old": "old", "new": "older"}));
    assert_eq!(scratch.text("a.txt"), "older\n");
}
