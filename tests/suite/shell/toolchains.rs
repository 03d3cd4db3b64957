//! What commands get of the user's home folder.

use std::process::Output;

use super::under;
use crate::support::{SECRET, Scratch, assert_has, files_under, succeeded, text_of};

under_each! {
    what_the_path_leads_to_runs_and_the_rest_is_hidden caches_are_read_and_changed_in_private
    a_program_that_cannot_be_offered_is_not_swapped
}

trait WithPrograms {
    fn program_at(self, path: &str, script: &str) -> Self;
    fn with_path(&self, folders: &[&str], command: &str) -> Output;
}

impl WithPrograms for Scratch {
    fn program_at(self, path: &str, script: &str) -> Self {
        self.file(path, format!("#!/bin/sh\n{script}")).chmod(path, 0o755)
    }

    /// The folders are relative to the root, and come before the tests' own.
    fn with_path(&self, folders: &[&str], command: &str) -> Output {
        let folders = folders
            .iter()
            .map(|it| self.root.join(it).canonicalize().unwrap().display().to_string());
        let path: Vec<_> = folders.chain(std::env::var("PATH")).collect();
        let mut holdall = self.command(&["shell", command]);
        holdall
            .env("PATH", path.join(":"))
            .env_remove("CARGO_HOME")
            .env_remove("PYENV_ROOT")
            .output()
            .unwrap()
    }
}

fn what_the_path_leads_to_runs_and_the_rest_is_hidden(mechanism: &str) {
    let mut scratch = under(mechanism, "")
        .program_at("../home/.pyenv/shims/python3", "exec $(dirname $0)/../versions/9/bin/python3")
        .program_at("../home/.pyenv/versions/9/bin/python3", "echo pyenv")
        .program_at("../home/.cargo/bin/cargo", "cat ~/.cargo/config.toml")
        .file("../home/.cargo/config.toml", "# plain\n")
        .program_at("../home/apps/tool/bin/tool", "cat $(dirname $(readlink -f $0))/../lib/data")
        .file("../home/apps/tool/lib/data", "linked\n")
        .program_at("../home/project/loose", "echo loose")
        .file("../home/.local/bin/.keep", "")
        .link("../home/.local/bin/tool", "../../apps/tool/bin/tool")
        .file(
            "../home/.npmrc",
            format!("registry=https://mirror.example/\n//mirror.example/:_authToken={SECRET}\n"),
        )
        .file(
            "../home/.config/pip/pip.conf",
            format!("[global]\nindex-url = https://me:{SECRET}@mirror.example/"),
        );
    let secrets = [
        ".cargo/credentials.toml",
        ".ssh/key",
        ".local/share/keyrings/a",
        "apps/tool/.env",
        "project/notes",
        "notes",
    ];
    scratch = secrets.iter().fold(scratch, |it, path| it.file(format!("../home/{path}"), SECRET));
    let path = [
        "../home/.pyenv/shims",
        "../home/.cargo/bin",
        "../home/.local/bin",
        "../home/project",
        "../home",
    ];
    assert_eq!(
        succeeded(scratch.with_path(&path, "python3; cargo; tool; loose; cat ~/.npmrc")),
        "pyenv\n# plain\nlinked\nloose\nregistry=https://mirror.example/"
    );
    let tries: String = secrets
        .iter()
        .chain(&[".npmrc", ".config/pip/pip.conf"])
        .map(|it| format!("cat ~/{it} ../home/{it};"))
        .collect();
    assert!(!text_of(&scratch.with_path(&path, &tries).stdout).contains(SECRET));

    let config =
        format!("{}\n[tenants.acme]\nroot = {:?}", scratch.text("../holdall.toml"), scratch.root);
    let as_a_tenant = scratch.clone().file("../holdall.toml", config).with(&["--tenant", "acme"]);
    assert_eq!(
        text_of(
            &as_a_tenant
                .with_path(
                    &path,
                    "loose; cat ~/.cargo/config.toml ../home/.cargo/bin/cargo; echo ran"
                )
                .stdout
        ),
        "ran"
    );
}

fn caches_are_read_and_changed_in_private(mechanism: &str) {
    let scratch = under(mechanism, "")
        .file("../home/.cargo/registry/src/index/old/lib.rs", "theirs\n")
        .file("../home/.cargo/registry/gone", "");
    let (before, run) = (files_under(&scratch.base.join("home")), |command| {
        succeeded(scratch.with_path(&[], command))
    });
    let paths = "S=~/.cargo/registry/src/index; test -w $S";
    run(&format!(
        "{paths} && mkdir $S/new && echo new > $S/new/a && echo ours >> $S/old/lib.rs && rm ~/.cargo/registry/gone"
    ));
    assert_eq!(
        (
            files_under(&scratch.base.join("home")),
            scratch.text("../home/.cargo/registry/src/index/old/lib.rs")
        ),
        (before, "theirs\n".into())
    );

    scratch.put("../home/.cargo/registry/src/index/later/a", "later\n");
    let other_session = scratch
        .with(&["--session", "other"])
        .with_path(&[], &format!("{paths} && cat $S/old/lib.rs $S/new/a $S/later/a"));
    assert_eq!(succeeded(other_session), "theirs\nours\nnew\nlater");
    let other_workspace = scratch
        .with(&["--root", "../root-sibling"])
        .with_path(&[], &format!("{paths} && cat $S/*/*"));
    assert_eq!(succeeded(other_workspace), "later\ntheirs");
}

/// A link that a tool could have made opens nothing.
fn a_program_that_cannot_be_offered_is_not_swapped(mechanism: &str) {
    let scratch = under(mechanism, "")
        .program_at("../home/private/bin/python3", &format!("echo \"{SECRET}\""));
    let scratch = scratch
        .file(".venv/bin/.keep", "")
        .link(".venv/bin/python3", "../../../home/private/bin/python3");
    let output = scratch.with_path(&[".venv/bin"], "python3 -c 'print(1)'");
    assert_eq!((output.status.code(), &*output.stdout), (Some(126), &b""[..]));
    assert_has(
        &text_of(&output.stderr),
        &format!("shell.read = [\"{}/home/private\"]", scratch.base.display()),
    );
}
