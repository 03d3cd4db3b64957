//! What no tool may reach or change.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::json;

use crate::support::{Client, SECRET, Scratch, assert_has};

fn patch(body: &str) -> serde_json::Value {
    json!({"patch": format!("*** Begin Patch\n{body}\n*** End Patch")})
}

/// Checks that no tool gets at a path.
#[track_caller]
fn assert_unreachable(scratch: &Scratch, code: &str, path: &str) {
    scratch.fails(code, "read", json!({"file_path": path}));
    scratch.fails(code, "list", json!({"path": path}));
    scratch.fails(code, "glob", json!({"pattern": "*", "path": path}));
    scratch.fails(code, "grep", json!({"pattern": "s", "path": path}));
    scratch.fails(code, "write", json!({"file_path": path, "content": "x"}));
    scratch.fails(
        code,
        "edit",
        json!({"file_path": path, "old_string": "secret", "new_string": ""}),
    );
    scratch.fails(code, "apply_patch", patch(&format!("*** Add File: {path}\n+x")));
}

#[test]
fn no_spelling_leads_out_of_the_root() {
    let scratch = Scratch::new().file("d/a", "");
    let absolute = |path| scratch.base.join(path).display().to_string();
    let (sentinel, sibling) = (absolute("sentinel"), absolute("root-sibling/sentinel"));
    for path in ["..", "../sentinel", "d/../../sentinel", "../absent", &sentinel, &sibling] {
        assert_unreachable(&scratch, "outside-grant", path);
    }
    assert_eq!(scratch.text("../sentinel"), SECRET);
}

#[test]
fn no_link_leads_out_of_the_root() {
    let scratch = Scratch::new();
    let outside = scratch.base.join("sentinel");
    let scratch = scratch
        .link("parent", "../root-sibling")
        .link("final", "../sentinel")
        .link("absolute", outside)
        .link("chained", "final")
        .link("dangling", "../absent");
    for path in
        ["parent/sentinel", "parent/", "parent/.", "final", "absolute", "chained", "dangling"]
    {
        assert_unreachable(&scratch, "outside-grant", path);
    }
    assert_eq!(scratch.run(&["grep", "secret"]), "No matches.");
    assert_eq!(scratch.run(&["glob", "*"]), "No files match.");
    assert!(!scratch.run(&["list", "--depth", "3"]).contains("parent/"));
    assert!(!scratch.base.join("absent").exists());
}

#[test]
fn links_within_the_roots_work() {
    let scratch = Scratch::new().file("d/a", "x").file("../other/b", "y");
    let inside = scratch.root.join("d/a");
    let scratch =
        scratch.link("absolute", inside).link("across", "../other/b").link("loop", "loop");
    assert_eq!(scratch.run(&["read", "absolute"]), "1|x");
    assert_eq!(
        scratch.with(&["--root", ".", "--root-ro", "../other"]).run(&["read", "across"]),
        "1|y"
    );
    assert_has(&scratch.call("read", &json!({"file_path": "loop"})).unwrap_err(), "links");
}

#[test]
fn a_linked_root_answers_to_both_spellings() {
    let scratch = Scratch::new().file("a", "x").link("../alias", "root");
    let alias = scratch.base.join("alias");
    let scratch = scratch.with(&["--root", alias.to_str().unwrap()]);
    for root in [&alias, &scratch.root] {
        assert_eq!(scratch.run(&["grep", "x", root.join("a").to_str().unwrap()]), "a:1:x");
    }
}

#[test]
fn a_path_in_another_root_is_shown_so_that_it_can_be_used() {
    let scratch =
        Scratch::new().file("../other/b", "y").with(&["--root", ".", "--root", "../other"]);
    let found = scratch.run(&["glob", "*", "../other"]);
    assert_eq!(found, scratch.base.join("other/b").display().to_string());
    assert_eq!(scratch.run(&["read", &found]), "1|y");
}

#[test]
fn a_folder_swapped_for_a_link_during_calls_leads_nowhere() {
    let scratch = Scratch::new().file("real/sentinel", "harmless");
    let mut client = Client::ready(&scratch);
    let (at, done) = (|name| scratch.root.join(name), AtomicBool::new(false));
    symlink("../root-sibling", at("link")).unwrap();
    let results = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                for name in ["real", "link"] {
                    fs::rename(at(name), at("swapped")).unwrap();
                    thread::yield_now();
                    fs::rename(at("swapped"), at(name)).unwrap();
                }
            }
        });
        let calls = [
            ("read", json!({"file_path": "swapped/sentinel"})),
            ("grep", json!({"pattern": "e"})),
            (
                "edit",
                json!({"file_path": "swapped/sentinel", "old_string": "'s", "new_string": ""}),
            ),
        ];
        let calls = calls.into_iter().cycle().take(450);
        let results: Vec<_> = calls.map(|(tool, arguments)| client.call(tool, arguments)).collect();
        done.store(true, Ordering::Relaxed);
        results
    });
    assert!(!format!("{results:?}").contains("secret"));
    assert_eq!(scratch.text("../root-sibling/sentinel"), SECRET);
}

#[test]
fn a_denied_path_cannot_be_reached_listed_or_searched() {
    let scratch = Scratch::new()
        .file(".env", SECRET)
        .file("d/keys/a", SECRET)
        .file("open", "")
        .link("link", ".env")
        .link("door", "d/keys")
        .with(&["--deny", ".env", "--deny", "keys/"]);
    for path in
        [".env", ".ENV", "link", "d/keys", "d/keys/a", "d/keys/absent", "door/a", "d/../.env"]
    {
        assert_unreachable(&scratch, "denied", path);
    }
    assert_eq!(scratch.run(&["grep", "secret", "--glob", "**"]), "No matches.");
    assert_eq!(scratch.run(&["glob", "*"]), "open");
    assert_eq!(
        scratch.run(&["list", "--depth", "9"]),
        "d/\ndoor -> (denied)\nlink -> (denied)\nopen  0 B"
    );
    assert!(!scratch.fails("not-found", "read", json!({"file_path": ".enw"})).contains(".env"));
}

#[test]
fn a_deny_before_the_subcommand_adds_to_one_after_it() {
    let scratch = Scratch::new().file("a", "").file("b", "").file("c", "").file("d", "");
    let scratch = scratch.configured("deny = 'c'").with(&["--deny", "a"]);
    assert_eq!(scratch.run(&["glob", "*", "--deny", "b"]), "d");
}

#[test]
fn what_the_host_trusts_is_denied_inside_a_root() {
    let scratch =
        Scratch::new().file("holdall.toml", "").file("cache/compiled/x", SECRET).file("a", "");
    let scratch = scratch.with(&["--state-dir", "state", "--config", "holdall.toml"]);
    scratch.run(&["write", "a", "x"]);
    assert_eq!(scratch.run(&["glob", "*"]), "a\ncache/compiled/x");
    for path in ["state/audit/audit.jsonl", "state/new", "holdall.toml"] {
        let refusal =
            scratch.call("write", &json!({"file_path": path, "content": ""})).unwrap_err();
        assert!(refusal.starts_with("denied: "), "{refusal}");
    }
    assert_eq!(scratch.run(&["glob", "*", "--cache-dir", "cache"]), "a");
}

#[test]
fn a_read_only_grant_wins_inside_a_writable_one_at_both_ends_of_a_move() {
    let scratch = Scratch::new().file("a", "x\n").file("ro/b", "x\n").link("link", "ro/b");
    let scratch = scratch.with(&["--root", ".", "--root-ro", "ro", "--deny", "*.key"]);
    for path in ["ro/b", "ro/new", "link"] {
        scratch.fails("read-only", "write", json!({"file_path": path, "content": "y"}));
    }
    let moving = |from, to| patch(&format!("*** Update File: {from}\n*** Move to: {to}"));
    scratch.fails("read-only", "apply_patch", moving("a", "ro/a"));
    scratch.fails("read-only", "apply_patch", moving("ro/b", "b"));
    scratch.fails("denied", "apply_patch", moving("a", "a.key"));
    scratch.fails("outside-grant", "apply_patch", moving("a", "../a"));
    scratch.put("c.key", SECRET);
    scratch.fails("denied", "apply_patch", moving("c.key", "c"));
}

#[test]
fn files_that_run_code_are_protected() {
    let scratch = Scratch::new().file(".git/config", "x\n").link("innocent", ".git/config");
    for path in [
        ".git/config",
        ".git/hooks/new",
        "sub/.git",
        "sub/.GIT/x",
        "innocent",
        ".mcp.json",
        "d/.MCP.json",
        ".claude/settings.local.json",
        ".cursor/mcp.json",
        ".codex/config.toml",
        ".vscode/tasks.json",
        "d/.VSCode/Settings.json",
    ] {
        scratch.fails("denied", "write", json!({"file_path": path, "content": "y"}));
    }
    scratch.fails("denied", "apply_patch", patch("*** Delete File: .git/config"));
    assert_eq!(scratch.run(&["read", ".git/config"]), "1|x");
    scratch.run(&["write", ".gitignore", "y"]);

    let scratch = scratch.configured("protected = ['Makefile']");
    scratch.run(&["write", ".mcp.json", "{}"]);
    scratch.fails("denied", "write", json!({"file_path": "Makefile", "content": ""}));
}

#[test]
fn plan_mode_refuses_every_change() {
    let scratch = Scratch::new().file("a", "x\n");
    scratch.run(&["edit", "a", "x", "y"]);
    let plan = scratch.with(&["--plan"]);
    plan.fails("read-only", "write", json!({"file_path": "b", "content": ""}));
    plan.fails("read-only", "edit", json!({"file_path": "a", "old_string": "y", "new_string": ""}));
    plan.fails("read-only", "apply_patch", patch("*** Delete File: a"));
    plan.fails("read-only", "undo", json!({}));
    let tools = plan.run(&["tools"]);
    let names: Vec<_> = tools.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(
        names,
        [
            "read",
            "list",
            "write",
            "edit",
            "apply_patch",
            "undo",
            "diff",
            "glob",
            "grep",
            "search",
            "symbols",
            "rename",
            "read_segments",
            "edit_segments",
            "reads",
            "changes"
        ]
    );
}

#[test]
fn history_shows_nothing_that_is_denied_now() {
    let scratch = Scratch::new().file("a", SECRET);
    scratch.run(&["write", "a", "gone"]);
    scratch.with(&["--deny", "a"]).fails("denied", "undo", json!({"change": 1}));
}

/// Systems other than Linux have no `openat2`, and cap-std resolves paths itself there.
#[test]
#[cfg(target_os = "linux")]
fn all_of_this_holds_without_openat2() {
    use std::env::{consts::ARCH, current_exe};

    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    let (rules, missing) =
        ([(libc::SYS_openat2, Vec::new())], SeccompAction::Errno(libc::ENOSYS as u32));
    let filter =
        SeccompFilter::new(rules.into(), SeccompAction::Allow, missing, ARCH.try_into().unwrap());
    let program = BpfProgram::try_from(filter.unwrap()).unwrap();
    // The filter holds for one thread, and for what that starts.
    let run = move || {
        seccompiler::apply_filter(&program).unwrap();
        let opened = openat2(CWD, ".", OFlags::RDONLY, Mode::empty(), ResolveFlags::empty());
        assert_eq!(opened.unwrap_err(), rustix::io::Errno::NOSYS);
        let mut tests = std::process::Command::new(current_exe().unwrap());
        tests.args(["grants::", "sandbox::wasi", "capabilities::", "--skip", "without_openat2"]);
        tests.output().unwrap()
    };
    let report = crate::support::succeeded(thread::spawn(run).join().unwrap());
    assert_has(&report, "no_link_leads_out_of_the_root ... ok");
}
