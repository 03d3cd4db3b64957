//! git works, and runs nothing that a command has planted.

use super::{as_the_user, assert_refused, finished, output, under, with_home};
use crate::support::{Client, SECRET, Scratch, assert_has};

under_each! {
    everyday_git_works_beside_a_denied_file settings_that_run_a_program_stay_closed
    a_switch_that_meets_a_protected_file_changes_nothing a_clone_goes_without_protected_files
    a_denied_file_is_not_read_out_of_history a_linked_worktree_works_and_others_are_left_whole
}

fn repository(mechanism: &str, more: &str) -> Scratch {
    let scratch = with_home(under(mechanism, more)).file("a", "1\n");
    as_the_user(&scratch, "git init -qb main; git add -A; git commit -qm first");
    scratch
}

fn everyday_git_works_beside_a_denied_file(mechanism: &str) {
    let scratch = with_home(under(mechanism, "")).file(".env", SECRET).with(&["--deny", ".env"]);
    let mut client = Client::ready(&scratch);
    for command in [
        "git init -q && echo 1 > a && echo /remotes > .gitignore && git add -A && git commit -qm first",
        "echo 2 > a && git stash -uq && git stash pop -q && git commit -qam second",
        "git switch -qc topic HEAD~ && echo b > b && git add b && git commit -qm third && git rebase -q main",
        "git init -q --bare remotes/origin.git && git remote add origin $PWD/remotes/origin.git",
        "git push -qu origin main topic main:config main:hooks/a && git remote set-head origin main",
        "git clone -q remotes/origin.git remotes/copy && git -C remotes/copy switch -q topic",
        "git -c protocol.file.allow=always submodule -q add $PWD/remotes/origin.git lib && git commit -qm lib",
        "git -c protocol.file.allow=always clone -q --recurse-submodules . remotes/whole && test -f remotes/whole/lib/a",
        "git worktree add -q remotes/tree main && git -C remotes/tree status -s && git worktree remove remotes/tree",
        "mv remotes/copy remotes/moved && rm -rf remotes/moved remotes/whole && git gc -q && git fsck",
    ] {
        output(&mut client, command);
    }
    assert_eq!(
        output(&mut client, "git status -sb; git log -1 --format='%an <%ae>'"),
        "## topic...origin/topic [ahead 1]\nUser <user@example.com>"
    );
    assert_eq!(
        as_the_user(
            &scratch,
            "git status -s; git -C lib log -1 --format=%s; git config core.symlinks || true"
        ),
        "?? .env\nsecond"
    );
}

fn settings_that_run_a_program_stay_closed(mechanism: &str) {
    let scratch = repository(mechanism, "");
    as_the_user(&scratch, "git config core.pager less");
    let (mut client, config) = (Client::ready(&scratch), scratch.text(".git/config"));
    for setting in [
        "core.fsmonitor ./run",
        "core.hooksPath d",
        "core.sshCommand run",
        "alias.st '!run'",
        "include.path ../a",
        "filter.x.clean run",
        "diff.external run",
        "credential.helper run",
        "remote.a.url 'ext::run'",
        "remote.a.uploadpack run",
        "submodule.a.update '!run'",
        "core.worktree /usr",
        "--unset core.pager",
        "core.pager run",
    ] {
        let report = finished(&mut client, &format!("git config {setting}"));
        assert_has(&report["notices"].to_string(), "could make git run a program");
        assert_eq!(scratch.text(".git/config"), config, "{setting}");
    }
    // What is written after the rename goes to a file that is no longer there.
    output(
        &mut client,
        "cp .git/config b; exec 3>> b; mv b .git/config; echo '[core] fsmonitor = run' >&3; git config user.name Other",
    );
    assert_eq!(
        as_the_user(&scratch, "git config user.name; git config core.fsmonitor || true"),
        "Other"
    );
}

fn a_switch_that_meets_a_protected_file_changes_nothing(mechanism: &str) {
    let scratch = repository(mechanism, "");
    as_the_user(
        &scratch,
        "git switch -qc other; echo 2 > a; mkdir d; echo 1 | tee .mcp.json d/z; git add -A; git commit -qm other; git switch -q main",
    );
    let mut client = Client::ready(&scratch);
    let mut assert_stopped = |command: &str, branch| {
        let report = finished(&mut client, command);
        assert_ne!(report["exit_code"], 0, "{command}");
        assert_has(&report["notices"].to_string(), "the other files were put back");
        assert_eq!(
            (as_the_user(&scratch, "git status -sb"), report.get("change")),
            (format!("## {branch}"), None),
            "{command}"
        );
    };
    for command in
        ["git switch other", "git merge other", "git reset --hard other", "git checkout other -- ."]
    {
        assert_stopped(command, "main");
        assert!(!scratch.root.join("d").exists());
    }
    as_the_user(&scratch, "git switch -q other");
    assert_stopped("git checkout main", "other");
}

fn a_clone_goes_without_protected_files(mechanism: &str) {
    let scratch = repository(mechanism, "").file(".idea/deep/a", "").file(".mcp.json", "");
    as_the_user(&scratch, "git add -A; git commit -qm settings");
    let report = finished(&mut Client::ready(&scratch), "git clone -q . copy && ls -A copy");
    assert_eq!(report["stdout"], ".git\na\n", "{report}");
    assert_has(&report["notices"].to_string(), "2 protected or denied files were not checked out");
    assert_eq!(as_the_user(&scratch, "git -C copy status -s"), "");
}

fn a_denied_file_is_not_read_out_of_history(mechanism: &str) {
    let scratch = repository(mechanism, "").with(&["--deny", ".env"]).file(".env", SECRET);
    assert_eq!(scratch.run(&["shell", "git show HEAD:a"]), "1");
    for step in ["git add .env", "git commit -qm leak", "git rm -q .env; git commit -qm mend"] {
        as_the_user(&scratch, step);
        for command in [
            "git cat-file --batch-all-objects --batch | grep sentinel",
            "cat .git/objects/??/*",
            "rm .git/index",
            "mv .git/objects o",
        ] {
            assert_refused(&scratch, command);
        }
    }
    let report = finished(&mut Client::ready(&scratch), "cat a; git show HEAD~:.env");
    assert_eq!(report["stdout"], "1\n");
    assert_has(&report["notices"].to_string(), "shell.allow_denied_in_git = true");
    scratch.put("../holdall.toml", scratch.text("../holdall.toml") + "allow_denied_in_git = true");
    assert_eq!(scratch.run(&["shell", "git show HEAD~:.env"]), SECRET);
}

fn a_linked_worktree_works_and_others_are_left_whole(mechanism: &str) {
    let scratch = repository(mechanism, "");
    as_the_user(
        &scratch,
        "git worktree add -q ../linked; echo uncommitted > b; mkdir ../fake; cp ../linked/.git ../fake",
    );
    let record = as_the_user(&scratch, "find .git/worktrees | sort");
    scratch.run(&["shell", "git worktree prune; git gc -q; true"]);
    assert_eq!(as_the_user(&scratch, "find .git/worktrees | sort"), record);

    let linked = scratch.with(&["--root", "../linked"]);
    linked.run(&["shell", "echo 2 > a && git commit -qam second && git switch -qc topic && git config branch.topic.remote ."]);
    assert_eq!(as_the_user(&scratch, "git log -1 --format=%s topic"), "second");
    for command in [
        "cat ../root/b",
        "echo x > ../root/.git/hooks/pre-commit",
        "git config core.fsmonitor run",
        "rm .git",
    ] {
        assert_refused(&linked, command);
    }
    assert_refused(&scratch.with(&["--root", "../fake"]), "cat ../root/.git/HEAD");
}

#[test]
#[ignore = "needs bubblewrap and git"]
fn a_clone_from_the_home_folder_works_and_one_that_fails_leaves_nothing() {
    let scratch = with_home(under("bubblewrap", "read = ['~/src']"));
    as_the_user(
        &scratch,
        "git init -qb main ../home/src/a; cd ../home/src/a; echo 1 > a; git add -A; git commit -qm first; git gc -q",
    );
    assert_refused(&scratch, "git clone -q -b absent ~/src/a .");
    assert!(scratch.tree().is_empty());
    assert_eq!(scratch.run(&["shell", "git clone -q ~/src/a . && cat a"]), "1");
}
