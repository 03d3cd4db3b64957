//! What `rename` says, and what it refuses.

use serde_json::json;

use super::views::project;
use crate::support::{Scratch, assert_has};

#[test]
fn it_lists_what_it_left_and_is_one_change() {
    let (scratch, request) = (project(), json!({"old_name": "Store.save", "new_name": "put"}));
    let before = scratch.bytes("app.py");
    assert_has(
        &scratch.ok(
            "rename",
            json!({"old_name": "save", "new_name": "put", "path": "store.py", "dry_run": true}),
        ),
        "+    store.put(1)",
    );
    assert_eq!(scratch.bytes("app.py"), before);

    let result = scratch.ok("rename", request);
    assert_has(
        &result,
        "3 places in 3 files.\nUnsure, and left as it was; each may need the new name (1):\napp.py:9: target.save(2)\n",
    );
    assert_has(
        &result,
        "other text (3):\napp.py:5: store.save(1)  # save it\napp.py:6: print(\"save\")\n",
    );
    assert_has(&scratch.run(&["grep", r"\bput\b", "tests"]), "S().put(3)");
    scratch.run(&["undo"]);
    assert_eq!(scratch.bytes("app.py"), before);
    assert_eq!(scratch.run(&["grep", r"\bput\b"]), "No matches.");
}

#[test]
fn namesakes_are_ambiguous() {
    let refusal =
        project().fails("ambiguous", "rename", json!({"old_name": "save", "new_name": "put"}));
    assert_has(&refusal, "\ndraft.py:2: method Draft.save\nstore.py:2: method Store.save");
}

#[test]
fn a_name_that_would_collide_is_refused() {
    let scratch = Scratch::new()
        .file("a.py", "def old():\n    return len([])\n\ndef beside(): pass\n\nclass A:\n    def run(self): pass\n")
        .file("b.py", "from a import old, A\nimport json\n\ndef user(local):\n    return old()\n\nclass B(A):\n    def walk(self): pass\n");
    for (old, new, expected) in [
        ("old", "beside", "exists: `beside` would collide with that name at a.py:4"),
        ("old", "local", "exists: `local` would collide with that name at b.py:4"),
        ("old", "user", "exists: `user` would collide with that name at b.py:4"),
        ("old", "json", "exists: `json` would collide with that name at b.py:2"),
        ("old", "len", "exists: `len` would collide with that name at a.py:2"),
        ("run", "walk", "exists: `walk` would collide with that name at b.py:8"),
        ("old", "class", "invalid-argument: `class` is a keyword"),
        ("old", "a b", "invalid-argument: `a b` is not a name"),
        ("absent", "other", "not-found: no code here defines `absent`"),
    ] {
        let (code, message) = expected.split_once(": ").unwrap();
        assert_has(
            &scratch.fails(code, "rename", json!({"old_name": old, "new_name": new})),
            message,
        );
    }
}

#[test]
fn a_file_keeps_its_encoding_and_endings() {
    let utf16 = |text: &str| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let scratch = Scratch::new()
        .file("a.py", utf16("# é\r\ndef old(): pass\r\n"))
        .file("b.py", b"from a import old\r\nprint('d\xE9j\xE0 r\xE9gl\xE9', old())\n");
    scratch.ok("rename", json!({"old_name": "old", "new_name": "newer"}));
    assert_eq!(scratch.bytes("a.py"), utf16("# é\r\ndef newer(): pass\r\n"));
    assert_eq!(
        scratch.bytes("b.py"),
        b"from a import newer\r\nprint('d\xE9j\xE0 r\xE9gl\xE9', newer())\n"
    );
}

#[test]
fn shorthands_are_spelt_out_and_a_java_class_takes_its_file() {
    let scratch = Scratch::new()
        .file("a.rs", "struct P { size: u8 }\nfn f(size: u8) -> P { let P { size } = P { size }; P { size: size } }\n")
        .file("a.js", "function make() {}\nconst all = { make };\n")
        .file("Old.java", "public class Old { Old() {} }\n");
    for (old, new) in [("P.size", "width"), ("make", "build"), ("Old", "New")] {
        scratch.ok("rename", json!({"old_name": old, "new_name": new}));
    }
    assert_has(
        &scratch.run(&["read", "a.rs"]),
        "let P { width: size } = P { width: size }; P { width: size }",
    );
    assert_has(&scratch.run(&["read", "a.js"]), "{ make: build }");
    assert_eq!(scratch.bytes("New.java"), b"public class New { New() {} }\n");
}
