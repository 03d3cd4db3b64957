//! Commands in a fork.

use std::fs;

use serde_json::json;

use super::journal::{HAVOC, project};
use super::{
    as_the_user, assert_refused, finished, leases, output, running, unique_sleep, with_home,
};
use crate::support::{Client, assert_has, eventually};

under_each! {
    what_commands_do_stays_in_the_fork_and_merges_exactly tools_commands_and_the_workspace_see_each_other_at_once
    git_and_builds_work_and_their_records_stay_behind
}

fn what_commands_do_stays_in_the_fork_and_merges_exactly(mechanism: &str) {
    let (scratch, plain) = (project(mechanism), project(mechanism));
    let command = format!(
        "touch a; ln b twin; rm twin; python3 -c 'import os; os.rename(\"d\", \"dd\"); os.rename(\"dd\", \"d\")' && {HAVOC}"
    );
    plain.run(&["shell", &command]);
    scratch.run(&["fork", "create", "f"]);
    let (fork, before) = (scratch.with(&["--fork", "f"]), scratch.tree());
    fork.run(&["shell", &command]);
    assert_refused(&fork, "echo x > .mcp.json");
    assert_eq!(scratch.tree(), before);

    let listing = ["shell", "find . -printf '%p %y %m %l\\n' | sort; grep -r . . | sort"];
    assert_eq!(fork.run(&listing), plain.run(&listing));
    fork.run(&["undo"]);
    assert_eq!(fork.run(&listing), scratch.run(&listing));
    fork.run(&["undo", "--change", "2"]);
    scratch.run(&["fork", "merge", "f"]);
    assert_eq!(scratch.tree(), plain.tree());
}

fn tools_commands_and_the_workspace_see_each_other_at_once(mechanism: &str) {
    let (scratch, seconds) = (project(mechanism), unique_sleep());
    scratch.run(&["fork", "create", "f"]);
    let fork = scratch.with(&["--fork", "f"]);
    let (mut one, mut other) = (Client::ready(&fork), Client::ready(&fork));
    // The kernel cannot forget what a running program holds.
    output(&mut one, &format!("cat a b later; cd d/deep; sleep {seconds} < x &"));
    scratch.remove("a");
    scratch.put("a", "theirs\n");
    scratch.put("later", "later\n");
    fork.ok("write", json!({"file_path": "d/deep/x", "content": "by a tool\n"}));
    output(&mut other, "echo by another > d/deep/y; rm b");
    assert_eq!(
        output(&mut one, "cat a later d/deep/*; ! test -e b"),
        "theirs\nlater\nby a tool\nby another"
    );
    assert_has(&fork.run(&["read", "d/deep/y"]), "by another");
    other.call("undo", json!({})).unwrap();
    assert_eq!(output(&mut one, "cat b d/deep/*"), "1 b\nby a tool");

    assert_eq!(leases(&scratch).as_array().unwrap().len(), 1);
    scratch.run(&["fork", "discard", "f"]);
    eventually(|| running(&seconds) == 0);
    assert_eq!(scratch.text("d/deep/x"), "1 d/deep/x\n");
}

fn git_and_builds_work_and_their_records_stay_behind(mechanism: &str) {
    let scratch = with_home(project(mechanism)).file("node_modules/p/index.js", "old\n");
    as_the_user(
        &scratch,
        "echo node_modules > .gitignore; git init -qb main; git add -A; git commit -qm first",
    );
    scratch.run(&["fork", "create", "f"]);
    let mut client = Client::ready(&scratch.with(&["--fork", "f"]));
    let report = finished(
        &mut client,
        "cat node_modules/p/index.js && echo new > node_modules/p/index.js && git mv e f && git commit -qm second && git status -s",
    );
    assert_eq!((&report["stdout"], &report["exit_code"]), (&json!("old\n"), &json!(0)), "{report}");
    let merged = scratch.run(&["fork", "merge", "f"]);
    assert_has(
        &merged,
        "Left in the fork: node_modules (a build or package folder).\nLeft in the fork: .git (git's own records).",
    );
    assert_eq!(
        as_the_user(&scratch, "git fsck; git log --format=%s; git status -s"),
        "first\n D e/y\n?? f/"
    );
    assert_eq!(fs::read_to_string(scratch.root.join("node_modules/p/index.js")).unwrap(), "old\n");
}
