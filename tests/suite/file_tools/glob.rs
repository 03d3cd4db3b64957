use serde_json::json;

use super::new_scratch;
use crate::support::{Scratch, assert_has};

fn files(paths: &[&str]) -> Scratch {
    paths.iter().fold(new_scratch(), |scratch, path| scratch.file(path, ""))
}

#[test]
fn a_pattern_without_a_slash_matches_at_any_depth() {
    let scratch = files(&["a.c", "d/b.h", "d/c.o", ".hidden/e.c", ".git/f.c", "d/.hg/g.c"]);
    assert_eq!(scratch.run(&["glob", "*.{c,h}"]), ".hidden/e.c\na.c\nd/b.h");
    assert_eq!(scratch.run(&["glob", "*.rs"]), "No files match.");
}

#[test]
fn a_pattern_with_a_slash_starts_at_the_path() {
    let scratch = files(&["p/q/a.txt", "p/r/q/b.txt", "q/c.txt"]);
    assert_eq!(scratch.run(&["glob", "q/*.txt", "p"]), "p/q/a.txt");
    assert_eq!(scratch.run(&["grep", "", "p", "--glob", "q/*.txt"]), "No matches.");
    scratch.put("p/q/a.txt", "x");
    assert_eq!(scratch.run(&["grep", "x", "p", "--glob", "q/*.txt"]), "p/q/a.txt:1:x");
}

#[test]
fn ignored_files_are_found_after_the_others() {
    let scratch = files(&["src/z.js"]).file(".gitignore", "deps/\n");
    (0..150).for_each(|number| scratch.put(format!("deps/{number:03}.js"), ""));
    let first = scratch.run(&["glob", "**/*.js"]);
    assert!(first.starts_with("src/z.js\n[Ignored files:]\ndeps/000.js\n"), "{first}");
    assert_has(&first, "Results 1-100 shown");
    let all = scratch.all_pages("glob", json!({"pattern": "**/*.js"}));
    assert_eq!((all.len(), &*all[150]), (151, "deps/149.js"));
}

#[test]
fn a_page_has_at_most_30_kib() {
    let scratch = new_scratch();
    (0..200).for_each(|number| scratch.put(format!("{number:0200}"), ""));
    let arguments = json!({"pattern": "*", "head_limit": 0});
    assert!((25_000..=30 * 1024).contains(&scratch.ok("glob", arguments.clone()).len()));
    assert_eq!(scratch.all_pages("glob", arguments).len(), 200);
}

#[test]
fn a_bad_pattern_is_an_error_and_never_an_empty_result() {
    let scratch = files(&["a.c"]);
    for pattern in ["*.{c", "[a", "/etc/*", "../*", "a/../../*", ""] {
        scratch.fails("invalid-argument", "glob", json!({"pattern": pattern}));
    }
    scratch.fails("invalid-argument", "glob", json!({"pattern": "*", "offset": 1}));
    scratch.fails("invalid-argument", "glob", json!({"pattern": "*", "path": "a.c"}));
}

#[test]
fn a_name_with_a_line_break_stays_on_one_line_and_can_be_read() {
    let scratch = new_scratch().file("a\nb", "x");
    let name = scratch.run(&["glob", "*"]);
    assert_eq!(name.lines().count(), 1);
    assert!(scratch.run(&["read", &name]).ends_with("1|x"));
}
