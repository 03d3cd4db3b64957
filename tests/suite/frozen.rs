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
