use serde_json::{Value, json};

use super::new_scratch;
use crate::support::{assert_has};

fn envelope(body: &str) -> Value {
    json!({"patch": format!("*** Begin Patch\n{body}\n*** End Patch\n")})
}

fn updating(hunks: &str) -> Value {
    envelope(&format!("*** Update File: a\n{hunks}"))
}

fn patched(content: &str, hunks: &str) -> String {
    let scratch = new_scratch().file("a", content);
    scratch.ok("apply_patch", updating(hunks));
    scratch.text("a")
}

#[test]
fn one_patch_adds_updates_moves_and_deletes() {
    let scratch =
        new_scratch().file("a", "1\n2\n").file("b", "x\n").chmod("b", 0o755).file("c", "");
    let mut patch = envelope(
        "*** Add File: d/new\n+hello\n*** Update File: a\n@@\n 1\n-2\n+3\n\
         *** Update File: b\n*** Move to: e/b\n*** Delete File: c",
    );
    let before = scratch.tree();
    patch["dry_run"] = true.into();
    assert_has(&scratch.ok("apply_patch", patch.clone()), "-2\n+3");
    assert_eq!(scratch.tree(), before);
    patch["dry_run"] = false.into();
    let report = scratch.ok("apply_patch", patch);
    for line in ["Change 1.", "Created d/new", "Updated a", "b to e/b", "Deleted c"] {
        assert_has(&report, line);
    }
    assert_eq!(scratch.run(&["grep", ""]), "a:1:1\na:2:3\nd/new:1:hello\ne/b:1:x");
    assert_eq!(scratch.mode("e/b"), 0o755);
    scratch.run(&["undo"]);
    assert_eq!(scratch.tree(), before);
}

#[test]
fn a_heredoc_and_a_bare_empty_line_are_tolerated() {
    let scratch = new_scratch().file("a", "1\n\n2\n");
    let patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a\n@@\n 1\n\n-2\n+3\n*** End Patch\nEOF\n";
    scratch.ok("apply_patch", json!({"patch": patch}));
    assert_eq!(scratch.text("a"), "1\n\n3\n");
}

#[test]
fn lines_match_in_four_passes_and_context_keeps_its_bytes() {
    assert_eq!(patched("k \nx\nk\nx\n", "@@\n k\n-x\n+y"), "k \nx\nk\ny\n");
    assert_eq!(patched(" k\nx\nk \nx\n", "@@\n k\n-x\n+y"), " k\nx\nk \ny\n");
    assert_eq!(patched("\tk\nx\n", "@@\n k\n-x\n+y"), "\tk\ny\n");
    assert_eq!(patched("“a”\u{a0}— b\nx\n", "@@\n \"a\" - b\n-x\n+y"), "“a”\u{a0}— b\ny\n");
    assert_eq!(patched("k\r\nx\r\n", "@@\n k\n-x\n+y\n+z"), "k\r\ny\r\nz\r\n");
    assert_eq!(patched("k\nx", "@@\n k\n-x\n+y"), "k\ny");
}

#[test]
fn a_hunk_must_be_unique_once_its_anchor_and_order_are_counted() {
    let twice = "fn a\nx\nfn b\nx\n";
    let ambiguous =
        new_scratch().file("a", twice).fails("ambiguous", "apply_patch", updating("@@\n-x\n+y"));
    assert_has(&ambiguous, "lines 2, 4");
    assert_eq!(patched(twice, "@@ fn b\n-x\n+y"), "fn a\nx\nfn b\ny\n");
    assert_eq!(patched(twice, "@@\n-x\n+y\n*** End of File"), "fn a\nx\nfn b\ny\n");
    assert_eq!(patched(twice, "@@\n-fn b\n+fn c\n@@\n-x\n+y"), "fn a\nx\nfn c\ny\n");
}

#[test]
fn a_failing_part_stops_the_whole() {
    let scratch = new_scratch().file("a", "1\n").file("b", "first\nthe second line\n");
    let fails =
        |code, rest| scratch.fails(code, "apply_patch", updating(&format!("@@\n-1\n+2\n{rest}")));
    let error = fails("no-match", "*** Update File: b\n@@\n-first\n+1st\n@@\n-the secnod line\n+x");
    assert_has(&error, "hunk 2 of b");
    assert_has(&error, "2|the second line");
    fails("exists", "*** Add File: b\n+x");
    fails("not-found", "*** Delete File: absent");
    fails("not-found", "*** Update File: absent\n@@\n-x\n+y");
    scratch.fails("exists", "apply_patch", updating("*** Move to: b"));
}

#[test]
fn what_is_no_patch_is_refused() {
    let scratch = new_scratch().file("a", "1\n");
    for patch in [
        "",
        "please change a",
        "*** Begin Patch\n*** End Patch",
        "*** Begin Patch\n*** Update File: a\n@@\n-1\n+2",
        "*** Begin Patch\n*** Frobnicate File: a\n*** End Patch",
        "*** Begin Patch\n*** Update File: a\n*** End Patch",
        "--- a/a\n+++ b/a\n@@ -1,3 +1,3 @@\n",
    ] {
        scratch.fails("invalid-argument", "apply_patch", json!({"patch": patch}));
    }
}

#[test]
fn deleting_a_link_leaves_its_target() {
    let scratch = new_scratch().file("a", "x\n").link("link", "a");
    let before = scratch.tree();
    scratch.ok("apply_patch", envelope("*** Delete File: link"));
    assert_eq!(scratch.run(&["list"]), "a  2 B");
    assert_has(&scratch.run(&["undo"]), "Created link (link)");
    assert_eq!(scratch.tree(), before);
}

#[test]
fn a_unified_diff_goes_by_its_line_numbers_and_its_marks() {
    let scratch = new_scratch().file("a", "x\nx\nx\n").file("old name", "1\n");
    let diff = "diff --git a/a b/a\nold mode 100644\nnew mode 100755\n--- a/a\n+++ b/a\n\
        @@ -3 +3 @@\n-x\n+y\n\\ No newline at end of file\n\
        diff --git a/old name \"b/caf\\303\\251\"\nsimilarity index 100%\n\
        rename from old name\nrename to \"caf\\303\\251\"\n";
    scratch.ok("apply_patch", json!({"patch": diff}));
    assert_eq!([scratch.text("a"), scratch.text("café")], ["x\nx\ny", "1\n"]);
    assert_eq!(scratch.mode("a") & 0o100, 0o100);
    assert_eq!(scratch.tree().len(), 2);
}

#[test]
fn a_patch_may_have_500_files_and_no_more() {
    let scratch = new_scratch();
    let adding = |count| {
        let files: Vec<_> =
            (0..count).map(|number| format!("*** Add File: d/{number}\n+x")).collect();
        envelope(&files.join("\n"))
    };
    assert_has(&scratch.fails("too-large", "apply_patch", adding(501)), "500");
    scratch.ok("apply_patch", adding(500));
    assert_eq!(scratch.tree().len(), 501);
}

#[test]
fn a_doubtful_fit_is_pointed_out() {
    let report =
        |content, hunks| new_scratch().file("a", content).ok("apply_patch", updating(hunks));
    assert_has(&report("if a:\n    x\n", "@@\n-x\n+y"), "at line 2, only with indentation ignored");
    let two = "def f():\n  y\ndef g():\n  x\n";
    assert_has(&report(two, "@@ def f():\n-  x\n+  z"), "at line 4, outside the block");
    assert!(!report(two, "@@ def g():\n-  x\n+  z").contains("[Note"));
}

#[test]
fn an_envelope_may_borrow_from_unified_diffs() {
    assert_eq!(
        patched("x", "--- a/a\n+++ b/a\n@@ ... @@\n-x\n\\ No newline at end of file\n+y"),
        "y"
    );
}

#[test]
fn a_plain_diff_is_read_as_diff_writes_it() {
    let scratch = new_scratch().file("a", "q\n-- a\nb\n").file("gone", "x\n");
    let diff = |text: &str| json!({"patch": text});
    scratch.fails(
        "invalid-argument",
        "apply_patch",
        diff("--- a/a\n+++ b/a\n@@ -1,3 +1,3 @@\n-q\n--- a\n"),
    );
    scratch.fails(
        "invalid-argument",
        "apply_patch",
        diff("--- /dev/null\n+++ b/n\n@@ -0,0 +1,50 @@\n+1\n"),
    );
    let whole = "--- a/a\n+++ b/a\n@@ -1,3 +1,3 @@\n q\n--- a\n+++ z\n b\n\
        --- a/gone\t2026-01-01 00:00:00 +0000\n+++ b/gone\t1970-01-01 00:00:00.000000000 +0000\n@@ -1 +0,0 @@\n-x\n\
        --- a/new\t1969-12-31 19:00:00.000000000 -0500\n+++ b/new\t2026-01-01 00:00:00 -0500\n@@ -0,0 +1 @@\n+y\n";
    scratch.fails(
        "unsupported",
        "apply_patch",
        diff(&format!("Binary files a/x and b/x differ\n{whole}")),
    );
    scratch.ok("apply_patch", diff(whole));
    assert_eq!(scratch.run(&["grep", ""]), "a:1:q\na:2:++ z\na:3:b\nnew:1:y");
    assert_eq!(scratch.tree().len(), 2);
}

#[test]
fn a_chain_of_moves_is_reported_as_moves() {
    let scratch = new_scratch().file("a", "1\n").file("b", "2\n");
    let chain = envelope("*** Update File: b\n*** Move to: c\n*** Update File: a\n*** Move to: b");
    assert_has(&scratch.ok("apply_patch", chain), "Moved b to c");
}

#[test]
fn a_line_that_is_not_understood_is_named_and_nothing_lands() {
    let scratch = new_scratch().file("f", "a\nb\nc\nd\n").file("g", "a\n```\nb\n");
    let cases = [
        ("--- a/f\n+++ b/f\n@@ -1,4 +1,4 @@\n-a\n+A\nb\n c\n-d\n+D\n", 6),
        ("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\nb\nc\n-d\n+D\n", 6),
        ("--- a/f\n+++ b/f\n@@\n-a\n+A\nan added line that lost its sign\n", 6),
        ("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n+A\n\\section\n", 6),
        ("--- a/g\n+++ b/g\n@@ -1,3 +1,3 @@\n-a\n+A\n```\n-b\n+B\n", 6),
        ("```diff\n--- a/g\n+++ b/g\n@@ -1,3 +1,3 @@\n-a\n+A\n```\n-b\n+B\n```\n", 7),
        ("diff --git a/f b/f\nindex 1..2\n--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n-a\n+A\nb\n c\n", 8),
        ("-d\n+D\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\n", 1),
        ("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\n*** Delete File: g\n", 6),
        ("diff --git a/f b/h\nrename from f\n--- a/f\n+++ b/h\n@@ -1 +1 @@\n-a\n+A\n", 1),
        ("*** Begin Patch\n*** Update File: f\n-a\n+A\n*** End Patch\n-d\n+D\n", 6),
        (
            "*** Begin Patch\n*** Delete File: g\n*** End Patch\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\n",
            4,
        ),
    ];
    for (patch, line) in cases {
        let refusal = scratch.fails("invalid-argument", "apply_patch", json!({"patch": patch}));
        assert!(refusal.contains(&format!("line {line} of the patch")), "{patch}\n{refusal}");
    }
}

#[test]
fn what_surrounds_a_patch_is_passed_over() {
    let (exact, loose) =
        ("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n+A\n b\n", "--- a/f\n+++ b/f\n@@\n-a\n+A\n b\n");
    for patch in [
        format!("Here it is:\n- one change\n\n{exact}\nThat should do.\n"),
        format!("```diff\n{loose}```\nThat should do.\n"),
        format!("git apply <<'EOF'\n{loose}EOF\n"),
        format!(
            "From 0123456789abcdef Mon Sep 17 00:00:00 2001\nSubject: [PATCH] x\n\n+1 for this\n-x\n---\n f | 2 +-\n\n{exact}-- \n2.47.3\n\n"
        ),
        format!("Index: f\n=====\n{loose}Only in b: new\n"),
    ] {
        let scratch = new_scratch().file("f", "a\nb\n");
        scratch.ok("apply_patch", json!({"patch": patch}));
        assert_eq!(scratch.text("f"), "A\nb\n", "{patch}");
    }
}

#[test]
fn added_lines_are_shifted_as_the_matched_ones_are() {
    let (code, hunk) = ("def f():\n    for it in all:\n        show(it)\n    done()\n", "@@\n for it in all:\n-    show(it)\n+    log(it)");
    assert_eq!(patched(code, hunk), code.replace("show", "log"));
    assert_eq!(patched("all:\n\techo a\n", "@@\n all:\n-    echo a\n+    echo b"), "all:\n\techo b\n");
    let refusal = new_scratch().file("a", "a\n  b\n").fails("no-match", "apply_patch", updating("@@\n a\n b\n+c"));
    assert_has(&refusal, "no one shift");
}

#[test]
fn a_marker_may_be_indented_where_it_cannot_be_context() {
    let scratch = new_scratch().file("a", "*** End Patch\none\n");
    let patch = "  *** Begin Patch\n *** Add File: b\n+new\n  *** Update File: a  \n@@\n *** End Patch\n-one\n+two\n *** End Patch \n";
    scratch.ok("apply_patch", json!({"patch": patch}));
    assert_eq!([scratch.text("a"), scratch.text("b")], ["*** End Patch\ntwo\n", "new\n"]);
}
