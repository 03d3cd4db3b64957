//! The views of `read_segments`.

use serde_json::json;

use super::{READ, display, sample, samples};
use crate::support::{Client, Scratch, assert_has, assert_snapshot};

#[test]
fn each_language_has_the_skeleton_of_its_snapshot() {
    let scratch = Scratch::new();
    let mut client = Client::ready(&scratch);
    let skeleton = |(name, text)| {
        scratch.put(name, text);
        client.call(READ, json!({"file_path": name})).unwrap() + "\n\n"
    };
    assert_snapshot(
        "tests/suite/segments/skeletons.txt",
        &samples().map(skeleton).collect::<String>(),
    );
}

#[test]
fn a_segment_has_its_comment_and_decorators_and_two_addresses() {
    let scratch = Scratch::new().file("a.py", sample("a.py"));
    assert_has(&display(&scratch, "a.py", "Parser"), "10|# About the class.\n11|@decorated\n");
    let by_name = display(&scratch, "a.py", "Parser.parse_args");
    assert_has(
        &by_name,
        "15|    @staticmethod\n16|    def parse_args(text):\n17|        return text",
    );
    assert_eq!(by_name, display(&scratch, "a.py", "parse_args"));
    assert_eq!(by_name, display(&scratch, "a.py", "4.2"));
}

#[test]
fn a_wrong_or_ambiguous_name_gives_the_candidates() {
    let scratch = Scratch::new().file("A.java", sample("A.java"));
    let view = |address| json!({"file_path": "A.java", "view": "segment", "address": address});
    assert_eq!(scratch.fails("ambiguous", READ, view("add")).matches("A.add").count(), 2);
    assert_has(&scratch.fails("not-found", READ, view("toStrng")), "toString");
}

#[test]
fn a_language_is_known_by_its_interpreter_or_its_content() {
    let scratch = Scratch::new()
        .file("run", "#!/usr/bin/env python3\ndef go():\n    pass\n")
        .file("shop", "server {\n    listen 80;\n}\n")
        .file("blob", b"\0\x01\x02\0\xff");
    assert_has(&scratch.ok(READ, json!({"file_path": "run"})), "function go");
    assert_has(&scratch.ok(READ, json!({"file_path": "shop"})), "shop: nginx");
    scratch.fails("unsupported", READ, json!({"file_path": "blob"}));
}

#[test]
fn a_large_file_folds_and_an_address_unfolds_it() {
    let class = |class| {
        let methods: String =
            (0..40).map(|it| format!("    def m{class}_{it}(self):\n        pass\n\n")).collect();
        format!("class C{class}:\n{methods}")
    };
    let scratch = Scratch::new().file("a.py", (0..50).map(class).collect::<String>());
    let folded = scratch.ok(READ, json!({"file_path": "a.py"}));
    assert!(folded.lines().count() < 6050 / 50 && folded.contains("C49"), "{folded}");
    assert_has(&scratch.ok(READ, json!({"file_path": "a.py", "address": "C7"})), "m7_39");
    let small = scratch.with(&["--max-result-tokens", "5000"]);
    let rows = small.all_pages(READ, json!({"file_path": "a.py", "view": "full_skeleton"}));
    assert_eq!(rows.iter().filter(|row| row.contains(" m")).count(), 2000);
}

#[test]
fn search_gives_the_segments_that_match_by_name_or_text() {
    let scratch = Scratch::new().file("a.py", sample("a.py"));
    let search =
        |query| scratch.ok(READ, json!({"file_path": "a.py", "view": "search", "query": query}));
    let found = search("return text");
    assert!(found.contains("Parser.parse_args") && !found.contains("main"), "{found}");
    assert_has(&search("RUN"), "Parser.run");
}

#[test]
fn trace_follows_imports_both_ways_and_stops_at_a_broken_neighbour() {
    let store = "import subprocess\nimport util\n\nDB = 'postgresql://me:hunter2@db.example/shop'\n\
        subprocess.run(['pg_dump', '-a'])\nget('https://api.example/v1')\n";
    let scratch = Scratch::new()
        .file("store.py", store)
        .file("util.py", "import os\n")
        .file("a_user.py", "\nfrom store import gone\n")
        .file("b_user.py", "import store\n")
        .file("c_user.py", "import store\nimport absent\n")
        .file("d_user.py", "import store\n")
        .file("prose.py", "# store\n");
    let trace = || scratch.ok(READ, json!({"file_path": "store.py", "view": "trace"}));
    let first = trace();
    for part in [
        "line 1: subprocess (standard library)",
        "line 2: util (util.py)",
        "a_user.py:2",
        "b_user.py:1",
        "line 4: postgresql://me:",
        "line 5: pg_dump",
        "line 6: https://api.example/v1",
        "util.py: passed\n  a_user.py: FAILED at line 2: store (MISSING: store.py has no gone)\n  Stopped there",
    ] {
        assert_has(&first, part);
    }
    assert!(!first.contains("hunter2") && !first.contains("prose"), "{first}");
    scratch.put("a_user.py", "import store\n");
    let second = trace();
    assert_has(
        &second,
        "util.py: verified earlier\n  a_user.py: passed\n  b_user.py: passed\n  c_user.py: FAILED",
    );
}
