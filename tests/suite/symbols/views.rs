//! Definitions, the map and references, and how `search` ranks code.

use serde_json::json;

use crate::support::{Scratch, assert_has};

pub(super) fn project() -> Scratch {
    Scratch::new()
        .file("store.py", "class Store:\n    def save(self, item):\n        raise ValueError(\"the shelf has no room left\")\n")
        .file("draft.py", "class Draft:\n    def save(self):\n        pass\n")
        .file("app.py", "from store import Store\n\ndef main():\n    store = Store()\n    store.save(1)  # save it\n    print(\"save\")\n\ndef keep(target):\n    target.save(2)\n")
        .file("tests/test_store.py", "from store import Store as S\n\ndef test_store_save():\n    # Store save, Store save\n    S().save(3)\n")
}

#[test]
fn definitions_are_found_by_name_by_type_and_by_a_near_spelling() {
    let (scratch, own) = (project(), "store.py:2: method Store.save: def save(self, item)");
    assert_eq!(scratch.ok("symbols", json!({"query": "Store.save"})), own);
    assert_eq!(
        scratch.ok("symbols", json!({"query": "save"})),
        format!("draft.py:2: method Draft.save: def save(self)\n{own}")
    );
    assert_has(
        &scratch.ok("symbols", json!({"query": "Stoer"})),
        "These are near.]\nstore.py:1: class Store",
    );
    scratch.put("store.py", "\n\nclass Store: pass\n");
    assert_has(&scratch.ok("symbols", json!({"query": "Store"})), "store.py:3: class Store");
}

#[test]
fn the_map_starts_with_what_is_used_most() {
    let map = project().ok("symbols", json!({"head_limit": 1}));
    assert_has(&map, "store.py:1: class Store: class Store\n… Results 1-1 shown");
    assert!(!project().ok("symbols", json!({})).contains("test_store"));
}

#[test]
fn references_tell_namesakes_apart_and_mark_matches_by_name() {
    let references =
        |query: &str| project().ok("symbols", json!({"query": query, "view": "references"}));
    assert_eq!(
        references("Store.save"),
        "References to method Store.save (store.py:2):\napp.py:5: in main: store.save(1)  # save it\n\
         tests/test_store.py:5: in test_store_save: S().save(3)\napp.py:9: in keep: target.save(2) [by name only]"
    );
    assert_has(&references("Store"), "tests/test_store.py:5: in test_store_save: S().save(3)");
    assert_has(&references("save"), "app.py:5: in main: store.save(1)  # save it [store.py:2]");
}

#[test]
fn a_denied_file_has_no_symbols() {
    let scratch = project();
    assert_has(&scratch.run(&["symbols", "--query", "save"]), "draft.py");
    for view in ["definitions", "references"] {
        let found =
            scratch.run(&["--deny", "draft.py", "symbols", "--query", "save", "--view", view]);
        assert!(found.contains("store.py") && !found.contains("draft"), "{found}");
    }
}

#[test]
fn search_puts_a_definition_before_its_tests_and_takes_a_whole_report() {
    let (scratch, filler) =
        (project(), "It worked last week, and \"nothing has changed\" since.\n".repeat(600));
    assert_has(
        &scratch.ok("search", json!({"query": "Store.save"})),
        "1. store.py:2 (method Store.save)",
    );
    assert_has(
        &scratch.ok("search", json!({"query": "tests of Store save"})),
        "1. tests/test_store.py:",
    );
    let report = format!("Crash on import\n{filler}ValueError: the shelf has no room left\n");
    assert_has(&scratch.ok("search", json!({"query": report})), "1. store.py:");
    assert_has(
        &scratch.ok("search", json!({"query": "\"room shelf\""})),
        "so the quotes are ignored",
    );
}

#[test]
fn references_say_when_a_library_may_call_a_method() {
    let source = "package p\n\ntype Log struct{}\n\nfunc (Log) Write(b []byte) (int, error) { return 0, nil }\n\nfunc (Log) tally() {}\n";
    let scratch = Scratch::new().file("p.go", source);
    let says_so = |name| {
        scratch
            .ok("symbols", json!({"query": name, "view": "references"}))
            .contains("a library's interface")
    };
    assert!(says_so("Log.Write") && !says_so("Log.tally"));
}
