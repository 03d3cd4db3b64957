//! Level 2, against the real programs.

use serde_json::json;

use super::{EDIT, action};
use crate::support::{Scratch, assert_has};

const ANYWHERE: &str = "allow_checkers = true\ncall_timeout_ms = 600000\n";

/// Appends text to a file, and verifies up to level 2.
fn append(scratch: &Scratch, path: &str, text: &str) -> Result<String, String> {
    let skeleton = scratch.ok(super::READ, json!({"file_path": path}));
    let last = skeleton
        .lines()
        .skip(1)
        .filter(|row| !row.starts_with(' '))
        .last()
        .unwrap()
        .split(' ')
        .next();
    let result = scratch.call(
        EDIT,
        &action(path, "insert", json!({"after": last, "text": text, "level": 2, "commit": true})),
    );
    scratch.ok(EDIT, action(path, "discard", json!({})));
    result
}

/// `bad` must be such that the grammar accepts it.
#[track_caller]
fn check(scratch: Scratch, path: &str, [start, good, bad]: [&str; 3], program: &str) {
    let scratch = scratch.file(path, format!("{start}\n")).configured(ANYWHERE);
    assert_has(&append(&scratch, path, good).unwrap(), &format!("Level 2 ({program}): passed."));
    let before = scratch.tree();
    let refusal = append(&scratch, path, bad).unwrap_err();
    assert_has(&refusal, &format!("Level 1 (syntax): passed.\nLevel 2 ({program}): failed"));
    let number =
        refusal.split("\n  line ").nth(1).and_then(|rest| rest.split([',', ':']).next()).unwrap();
    assert!(number.parse::<usize>().unwrap() > scratch.text(path).lines().count(), "{refusal}");
    assert!(scratch.tree() == before);
}

#[test]
#[ignore = "needs python3, node, php, ruby and bubblewrap"]
fn interpreters_check_a_file_without_running_it() {
    let cases = [
        ("a.py", ["raise SystemExit(3)", "x = 1", "return 1"], "python3"),
        ("a.js", ["process.exit(3);", "let x = 1;", "let x = 2;"], "node"),
        ("a.php", ["<?php\nexit(3);", "function f() {}", "function f() {}"], "php"),
        ("a.rb", ["exit 3", "x = 1", "def f(a, a); end"], "ruby"),
        ("a.sh", ["exit 3", "x=1", "fi"], "bash"),
    ];
    for (path, texts, program) in cases {
        check(Scratch::new(), path, texts, program);
    }
}

#[test]
#[ignore = "needs cc, c++, rustc, cargo, go, javac, tsc and bubblewrap"]
fn compilers_see_the_files_around_the_copy() {
    let with = |path, text| Scratch::new().file(path, text);
    check(
        with("b.h", "int b;\n"),
        "a.c",
        ["#include \"b.h\"", "int f(void) { return b; }", "int g(void) { return c; }"],
        "cc",
    );
    check(
        Scratch::new(),
        "a.cpp",
        ["#include <vector>", "std::vector<int> a;", "std::vectr<int> b;"],
        "c++",
    );
    check(
        with("b.rs", "pub fn b() {}\n"),
        "a.rs",
        ["mod b;", "fn f() { b::b() }", "fn g() { b::c() }"],
        "rustc",
    );
    let manifest = "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n";
    check(
        with("Cargo.toml", manifest),
        "src/lib.rs",
        ["pub fn f() {}", "pub fn g() {}", "pub fn h() -> u8 {}"],
        "cargo",
    );
    let module = with("go.mod", "module a\n").file("b.go", "package a\n\nvar b = 1\n");
    check(module, "a.go", ["package a", "var c = b", "var d string = b"], "go");
    check(
        with("B.java", "class B {}\n"),
        "A.java",
        ["class A {}", "class C extends B {}", "class D extends E {}"],
        "javac",
    );
    let texts = ["import { b } from './b';", "const c: number = b;", "const d: string = b;"];
    check(with("b.ts", "export const b = 1;\n"), "a.ts", texts, "tsc");
}

#[test]
#[ignore = "needs nginx, sshd, systemd-analyze and bubblewrap"]
fn services_check_their_own_configuration() {
    let site = [
        "server {\n    listen 8080;\n}",
        "server {\n    listen 8081;\n}",
        "server {\n    lisen 8082;\n}",
    ];
    check(Scratch::new(), "site.conf", site, "nginx");
    check(
        Scratch::new(),
        "sshd_config",
        ["Port 22", "PermitRootLogin no", "PermitRootLogn no"],
        "sshd",
    );
    let unit = [
        "[Service]\nExecStart=/bin/true",
        "[Unit]\nDescription=Shop",
        "[Install]\nWantdBy=x.target",
    ];
    check(Scratch::new(), "a.service", unit, "systemd-analyze");
}

#[test]
#[ignore = "needs cc and bubblewrap"]
fn an_error_from_before_does_not_block() {
    let scratch = Scratch::new().file("a.c", "int f(void) { return old; }\n").configured(ANYWHERE);
    assert_has(
        &append(&scratch, "a.c", "int g;").unwrap(),
        "Level 2 (cc): passed with no new error",
    );
    assert_has(
        &append(&scratch, "a.c", "int h(void) { return new; }").unwrap_err(),
        "with 1 new error",
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_configured_checker_is_confined_and_needs_the_grant() {
    let script = r#"cat ../sentinel \"$0\"; echo x > \"$0\"; ! grep -Hn TODO \"$1\""#;
    let scratch = Scratch::new().file("a.txt", "text\n").file("kept", "kept\n");
    let kept = scratch.root.join("kept");
    let row = format!(
        "[[checkers]]\nsuffix = '.txt'\ncommand = ['sh', '-c', \"{script}\", {kept:?}, '{{file}}']\n"
    );
    assert_has(
        &append(&scratch.configured(&row), "a.txt", "more").unwrap_err(),
        "--allow-checkers",
    );
    let scratch = scratch.configured(&format!("{ANYWHERE}{row}"));
    assert_has(&append(&scratch, "a.txt", "more").unwrap(), "Level 2 (sh): passed.");
    assert_has(&append(&scratch, "a.txt", "a TODO").unwrap_err(), "line 5");
    assert_eq!(scratch.text("kept"), "kept\n");
}
