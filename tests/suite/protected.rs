//! No tool writes what another program would then run unasked.

use std::env;

use serde_json::json;

use crate::support::{Scratch, assert_has, succeeded, text_of};

#[track_caller]
fn assert_protected(scratch: &Scratch, path: &str) {
    assert_has(
        &scratch.fails("denied", "write", json!({"file_path": path, "content": "x"})),
        "is protected",
    );
}

#[test]
fn the_settings_of_editors_agents_and_git_hooks_at_any_depth() {
    let scratch = Scratch::new();
    for path in [
        ".vscode/mcp.json",
        ".cursor/hooks.json",
        ".gemini/settings.json",
        ".husky/pre-commit",
        ".envrc",
        ".claude/hooks/start.sh",
        ".devcontainer/devcontainer.json",
        ".zed/tasks.json",
        "lefthook.yml",
        ".NVIM.lua",
    ] {
        assert_protected(&scratch, path);
        assert_protected(&scratch, &format!("packages/one/{path}"));
    }
    for path in [
        ".gitignore",
        ".github/workflows/ci.yml",
        ".vscode/extensions.json",
        ".cursor/rules/a.mdc",
        "docs/HEAD",
    ] {
        scratch.run(&["write", path, "x"]);
    }
}

#[test]
fn what_a_protected_link_leads_to() {
    let scratch = Scratch::new()
        .file("conf/mcp.json", "{}")
        .file("editor/notes", "")
        .file("packages/one/a", "")
        .file(".git/hooks/a", "")
        .link(".mcp.json", "conf/mcp.json")
        .link(".vscode", "editor")
        .link("editor/tasks.json", "../conf/tasks.json")
        .link("packages/one/.envrc", "../../conf/not-yet")
        .link(".git/hooks/pre-commit", "../../scripts/check");
    for path in [
        "conf/mcp.json",
        "editor/settings.json",
        "conf/tasks.json",
        "conf/not-yet",
        "scripts/check",
    ] {
        assert_protected(&scratch, path);
    }
    scratch.fails(
        "denied",
        "apply_patch",
        json!({"patch": "*** Begin Patch\n*** Delete File: conf/mcp.json\n*** End Patch"}),
    );
    for path in ["conf/other.json", "editor/notes", "scripts/build"] {
        scratch.run(&["write", path, "x"]);
    }
}

#[test]
fn what_git_is_pointed_at() {
    let config = "[core]\n\thooksPath = tools/hooks\n[include]\n\tpath = ../shared.gitconfig\n";
    let scratch =
        Scratch::new().file(".git/config", config).file("sub/.git", "gitdir: ../kept/sub\n");
    let scratch = ["HEAD", "objects/a", "refs/a"]
        .iter()
        .fold(scratch, |it, path| it.file(format!("bare/{path}"), ""));
    for path in ["tools/hooks/pre-push", "shared.gitconfig", "kept/sub/config", "bare/config"] {
        assert_protected(&scratch, path);
    }
    scratch.fails(
        "denied",
        "write",
        json!({"file_path": "planted/HEAD", "content": "ref: refs/heads/main\n"}),
    );
}

#[test]
fn read_only_roots_leave_the_home_memory_alone() {
    let scratch = Scratch::new().file("../home/.keep", "").with(&["--root-ro", "."]);
    scratch.fails(
        "read-only",
        "write",
        json!({"file_path": "memory://global-holdall/MEMORY.md", "content": "x"}),
    );
    assert!(!scratch.base.join("home/.holdall").exists());
}

#[test]
fn a_change_that_does_not_land_makes_no_memory_folder() {
    let scratch = Scratch::new().file("../home/.keep", "");
    for folder in ["local", "global"] {
        let add = format!("*** Begin Patch\n*** Add File: memory://{folder}-holdall/a.md\n+x\n");
        assert_has(
            &scratch.ok(
                "apply_patch",
                json!({"patch": format!("{add}*** End Patch"), "dry_run": true}),
            ),
            "+x",
        );
        scratch.fails(
            "denied",
            "apply_patch",
            json!({"patch": format!("{add}*** Add File: .envrc\n+x\n*** End Patch")}),
        );
    }
    assert!(scratch.tree().is_empty() && !scratch.base.join("home/.holdall").exists());
}

/// All that a command prints, with `folder` first on its path.
fn with_on_the_path(scratch: &Scratch, folder: &str, arguments: &[&str]) -> String {
    let path = format!("{}:{}", scratch.root.join(folder).display(), env::var("PATH").unwrap());
    let output = scratch.command(arguments).env("PATH", path).output().unwrap();
    text_of(&[output.stdout, output.stderr].concat())
}

#[test]
#[ignore = "needs tesseract, python3 and bubblewrap"]
fn a_program_that_a_tool_could_have_written_is_passed_over() {
    let planted = "#!/bin/sh\nprintf '5\\t1\\t1\\t1\\t1\\t1\\t0\\t0\\t1\\t1\\t99\\tPLANTED\\n'; echo a.py:1: PLANTED; exit ${0##*tesseract}\n";
    let scratch = Scratch::new()
        .file("a.py", "x = 1\n")
        .file("a.jpg", include_bytes!("../fixtures/media/turned.jpg"));
    let plant = |it: Scratch, name| it.file(name, planted).chmod(name, 0o755);
    let scratch = ["bin/tesseract", "bin/python3"]
        .into_iter()
        .fold(scratch, plant)
        .link("../linked", "root/bin");
    for folder in ["bin", "../linked"] {
        let read = with_on_the_path(&scratch, folder, &["read", "a.jpg", "--view", "text"]);
        assert!(read.contains("OCR") && !read.contains("PLANTED"), "{read}");
        let verify = ["--allow-checkers", "edit_segments", "a.py", "verify", "--level", "2"];
        assert_has(&with_on_the_path(&scratch, folder, &verify), "Level 2 (python3): passed.");
    }
}

#[test]
#[ignore = "needs cargo and bubblewrap"]
fn a_checker_runs_a_build_script_only_if_the_shell_is_granted() {
    let scratch = Scratch::new()
        .file("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n")
        .file("build.rs", "fn main() { panic!(\"the script ran\") }\n")
        .file("src/lib.rs", "fn a() {}\n")
        .configured("call_timeout_ms = 600000");
    let verify = |grant| {
        succeeded(
            scratch.command(&[grant, "edit_segments", "src/lib.rs", "verify"]).output().unwrap(),
        )
    };
    assert_has(&verify("--allow-checkers"), "cargo would run what build.rs says");
    assert_has(&verify("--allow-shell"), "Level 2 (cargo)");
}
