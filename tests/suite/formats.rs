//! File formats that plugins add.

use serde_json::json;

use crate::plugins::sign_as;
use crate::support::{Client, Scratch, assert_has, repacked};

const READER: &[u8] = include_bytes!("../fixtures/sqlite-reader.wasm");
const DATABASE: &[u8] = include_bytes!("../../examples/sqlite-reader/sample.db");
const FILE: &str = "../reader.wasm";
/// As for any document, the glob must select it.
const GREP: [&str; 4] = ["grep", "Saltmarsh", "--glob", "*.{db,DB}"];
const ROW: &str = "| 2 | Saltmarsh | NULL |";

fn start() -> Scratch {
    Scratch::new().file(FILE, READER).file("data/places.DB", DATABASE)
}

fn install(scratch: &Scratch) -> String {
    let key = sign_as(scratch, "author", FILE);
    scratch.run(&["plugin", "install", FILE, "--key", &key, "--yes"]);
    key
}

#[test]
fn read_grep_and_search_look_into_an_added_format() {
    let scratch = start().file("notes.db", "Saltmarsh is text here\n");
    assert!(!scratch.run(&GREP).contains(ROW));
    assert!(!scratch.run(&["search", "Saltmarsh"]).contains("places"));
    install(&scratch);
    assert_has(&scratch.run(&["read", "data/places.DB"]), ROW);
    assert_has(&scratch.run(&["read", "notes.db"]), "1|Saltmarsh is text here");
    assert_has(&scratch.run(&GREP), ROW);
    assert_has(&scratch.run(&["search", "Saltmarsh"]), "data/places.DB");
    scratch.fails(
        "unsupported",
        "edit",
        json!({"file_path": "data/places.DB", "old_string": "Saltmarsh", "new_string": "x"}),
    );
    let denying = scratch.with(&["--deny", "data"]);
    denying.fails("denied", "read", json!({"file_path": "data/places.DB"}));
    assert!(!denying.run(&GREP).contains(ROW));
}

#[test]
fn a_file_that_the_plugin_cannot_read_is_named_with_its_reason() {
    let scratch = start().file("other.db", b"\0\x01\x02").file("cut.db", &DATABASE[..200]);
    install(&scratch);
    assert_has(
        &scratch.fails("unsupported", "read", json!({"file_path": "other.db"})),
        "not an SQLite database",
    );
    assert_has(
        &scratch.call("read", &json!({"file_path": "cut.db"})).unwrap_err(),
        "Get another copy",
    );
    let found = scratch.run(&GREP);
    assert_has(&found, ROW);
    assert_has(&found, "cut.db");
}

#[test]
fn a_running_server_gains_and_loses_a_format() {
    let scratch = start();
    let mut client = Client::ready(&scratch);
    let mut shows_the_row = || {
        let calls = [
            ("read", json!({"file_path": "data/places.DB"})),
            ("grep", json!({"pattern": "Saltmarsh", "glob": "*.DB"})),
            ("search", json!({"query": "Saltmarsh"})),
        ];
        calls.map(|(tool, arguments)| {
            client.send_call(tool, arguments);
            std::iter::repeat_with(|| client.receive())
                .find(|it| it.get("id").is_some())
                .unwrap()
                .to_string()
                .contains(ROW)
        })
    };
    assert_eq!(shows_the_row(), [false; 3]);
    let key = install(&scratch);
    assert_eq!(shows_the_row(), [true; 3]);
    scratch.run(&["plugin", "revoke", &key]);
    assert_eq!(shows_the_row(), [false; 3]);
}

#[test]
fn a_plugin_that_adds_a_format_may_ask_for_nothing_else() {
    let scratch = start().file(FILE, repacked(READER, |it| it["asks"]["read"] = json!(["."])));
    let output = scratch.command(&["plugin", "sign", FILE]).output().unwrap();
    assert!(!output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stderr), "format");
}
