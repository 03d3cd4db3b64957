use serde_json::json;

use super::new_scratch;
use crate::support::{assert_has, numbered};

#[test]
fn each_mode_prints_in_path_order() {
    let scratch = new_scratch().file("b", "x x\ny\nx\n").file("a/.c", "x\n").file("d", "y\n");
    assert_eq!(scratch.run(&["grep", "x"]), "a/.c:1:x\nb:1:x x\nb:3:x");
    assert_eq!(scratch.run(&["grep", "x", "--output-mode", "files_with_matches"]), "a/.c\nb");
    assert_eq!(scratch.run(&["grep", "x", "--output-mode", "count", "-C", "1"]), "a/.c:1\nb:2");
}

#[test]
fn context_counts_in_the_page() {
    let scratch = new_scratch().file("a", numbered(9));
    let found =
        scratch.ok("grep", json!({"pattern": "LINE [28]", "-i": "true", "-B": 1, "-n": true}));
    assert_eq!(found, "a-1-line 1\na:2:line 2\n--\na-7-line 7\na:8:line 8");
    let pages = scratch.all_pages("grep", json!({"pattern": "5", "context": 2, "head_limit": 2}));
    assert_eq!(pages, ["a-3-line 3", "a-4-line 4", "a:5:line 5", "a-6-line 6", "a-7-line 7"]);
}

#[test]
fn a_match_may_span_lines() {
    let scratch = new_scratch().file("a", "x\nfn f(\n  a,\n)\ny\n");
    assert_eq!(scratch.run(&["grep", "-U", r"f\(.*?\)"]), "a:2:fn f(\na:3:  a,\na:4:)");
    assert_has(
        &scratch.fails("invalid-argument", "grep", json!({"pattern": r"x\nfn"})),
        "multiline",
    );
}

#[test]
fn crlf_and_other_encodings_are_searched_as_text() {
    let japanese = encoding_rs::SHIFT_JIS.encode("これは文字コードの判定を試すための文です。\n").0;
    let scratch = new_scratch()
        .file("crlf", "end\r\n")
        .file("utf16", b"\xFF\xFEe\0n\0d\0\n\0")
        .file("latin1", b"Gr\xFC\xDFe aus K\xF6ln\n")
        .file("sjis", japanese);
    assert_eq!(scratch.run(&["grep", "end$"]), "crlf:1:end\nutf16:1:end");
    assert_eq!(scratch.run(&["grep", "Köln"]), "latin1:1:Grüße aus Köln");
    assert_eq!(scratch.run(&["grep", "aus"]), "latin1:1:Grüße aus Köln");
    assert!(scratch.run(&["grep", "文字"]).starts_with("sjis:1:これは"));
}

#[test]
fn a_long_line_is_shown_around_its_match() {
    let half = "é".repeat(500_000);
    let scratch = new_scratch().file("a", format!("{half}MARK{half}\n"));
    let found = scratch.run(&["grep", "MARK"]);
    let shown = found.lines().next().unwrap().strip_prefix("a:1:").unwrap();
    assert_eq!(shown.chars().count(), 2000);
    let before = shown.split_once("MARK").unwrap().0.chars().count();
    assert_has(&found, &format!("char_offset {}", 500_000 - before));
    assert!(scratch.follow(&found).starts_with("1|ééé"));
}

#[test]
fn ignored_files_are_skipped_unless_selected() {
    let scratch = new_scratch().file(".gitignore", "out/\n").file("out/a", "x\n");
    let nothing = scratch.run(&["grep", "x"]);
    assert!(nothing.starts_with("No matches.\n[Ignored paths were skipped."), "{nothing}");
    for selecting in [&["out"][..], &["out/a"], &["--glob", "**"], &["--glob", "out/*"]] {
        assert_eq!(scratch.run(&[&["grep", "x"], selecting].concat()), "out/a:1:x");
    }
}

#[test]
fn ignore_files_count_from_the_root_down() {
    let scratch = new_scratch()
        .file(".gitignore", "*.log\n")
        .file(".git/info/exclude", "*.tmp\n")
        .file("d/.ignore", "!kept.log\n*.bak\n");
    for name in ["a.log", "kept.log", "b.tmp", "c.bak"] {
        scratch.put(format!("d/e/{name}"), "needle\n");
    }
    assert_eq!(scratch.run(&["grep", "needle", "d/e"]), "d/e/kept.log:1:needle");
}

#[test]
fn binaries_special_files_and_metadata_are_skipped() {
    let scratch = new_scratch()
        .file("a.bin", b"x\n\0\0\x01")
        .file(".git/b", "x\n")
        .fifo("pipe")
        .fifo(".gitignore");
    assert_eq!(
        scratch.run(&["grep", "x"]),
        "No matches.\n[Skipped 1 binary file. Documents are searched if `path` or `glob` selects them.]"
    );
    scratch.fails("unsupported", "grep", json!({"pattern": "x", "path": "a.bin"}));
    scratch.fails("unsupported", "grep", json!({"pattern": "x", "path": "pipe"}));
}

#[test]
fn patterns_and_types() {
    let scratch = new_scratch().file("a.css", "--gap foo(\n").file("b.py", "--gap\n");
    assert_eq!(scratch.ok("grep", json!({"pattern": "--gap", "type": "py"})), "b.py:1:--gap");
    assert_eq!(scratch.run(&["grep", "-F", "--", "--gap foo("]), "a.css:1:--gap foo(");
    let wrong = |arguments| scratch.fails("invalid-argument", "grep", arguments);
    assert_has(&wrong(json!({"pattern": "x", "type": "nosuch"})), "nosuch");
    assert_has(&wrong(json!({"pattern": "foo("})), "fixed_strings");
    assert_has(&wrong(json!({"pattern": "x", "output_mode": "lines"})), "files_with_matches");
    wrong(json!({"pattern": "x", "glob": "*.{c"}));
    wrong(json!({"pattern": "(".repeat(10_000) + &")".repeat(10_000)}));
    wrong(json!({"pattern": r"(\w{999}){999}"}));
}

#[test]
fn content_stops_at_the_page_and_at_the_cap_but_count_counts_all() {
    let scratch = new_scratch().file("a", "x\n".repeat(100_000));
    let page = scratch.run(&["grep", "x"]);
    assert!(page.contains("a:250:x\n… Results 1-250 shown; there are more."), "{page}");
    let capped = scratch.run(&["grep", "x", "--head-limit", "0"]);
    assert_has(&capped, "a:1000:x\n… Only the first 1000 matches");
    assert!(scratch.follow(&capped).starts_with("1001|x"));
    assert_eq!(scratch.run(&["grep", "x", "--output-mode", "count"]), "a:100000");
}

#[test]
fn pages_rejoin_across_files() {
    let scratch = new_scratch();
    (0..40).for_each(|file| scratch.put(format!("d{}/{file}", file % 3), numbered(file)));
    let whole = scratch.all_pages("grep", json!({"pattern": "line", "head_limit": 0}));
    assert_eq!(whole.len(), 780);
    assert_eq!(scratch.all_pages("grep", json!({"pattern": "line", "head_limit": 97})), whole);
    let small = scratch.with(&["--max-result-tokens", "1000"]);
    assert_eq!(small.all_pages("grep", json!({"pattern": "line"})), whole);
}

#[test]
fn a_result_has_at_most_200_kib() {
    let scratch = new_scratch().file("a", format!("{}\n", "x".repeat(999)).repeat(300));
    let page =
        scratch.with(&["--max-result-tokens", "999999"]).run(&["grep", "x", "--head-limit", "0"]);
    assert!((200_000..=200 * 1024).contains(&page.len()));
}

#[test]
fn a_search_out_of_time_says_that_it_is_partial() {
    let scratch = new_scratch().file("d/a", "x\n").configured("search_timeout_ms = 0");
    assert_has(
        &scratch.run(&["grep", "x"]),
        "[Partial: the search stopped at its limit of 0 ms. Narrow",
    );
    assert_has(&scratch.run(&["glob", "*"]), "[Partial:");
}

#[test]
fn extreme_numbers_break_nothing() {
    let scratch = new_scratch().file("a", "w\nx\n");
    let arguments = json!({"pattern": "x", "context": u32::MAX, "head_limit": u64::MAX});
    assert_eq!(scratch.ok("grep", arguments), "a-1-w\na:2:x");
    scratch.fails("invalid-argument", "grep", json!({"pattern": "x", "offset": u64::MAX}));
}

#[test]
fn a_glob_may_be_a_list_or_name_a_linked_folder() {
    let scratch = crate::support::Scratch::new().file("real/a.md", "MARK").file("b.py", "MARK").file("c.rs", "MARK").file("site/index", "").link("docs", "real").link("site/docs", "../real");
    let grep = |glob: &str| scratch.ok("grep", json!({"pattern": "MARK", "glob": glob}));
    assert_eq!(grep("*.py,*.md"), "b.py:1:MARK\nreal/a.md:1:MARK");
    assert_eq!(grep("docs/*.md"), "docs/a.md:1:MARK");
    assert_eq!(scratch.ok("glob", json!({"pattern": "docs/a.md"})), "docs/a.md");
    assert_has(&scratch.ok("grep", json!({"pattern": "MARK", "path": "site"})), "such as site/docs, were skipped");
}
