//! The Rust API, as an embedder uses it.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use holdall::cap_std::{ambient_authority, fs::Dir};
use holdall::{Access, Code, Format, Host, Intent, Policy, Verdict};
use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, assert_snapshot, succeeded};

#[test]
fn a_root_that_is_granted_open_is_reached_through_its_handle() {
    let scratch = Scratch::new().file("a", "granted");
    let dir = Dir::open_ambient_dir(&scratch.root, ambient_authority()).unwrap();
    let policy = Policy::default().grant_dir(dir, Access::ReadWrite).unwrap();
    fs::rename(&scratch.root, scratch.base.join("moved")).unwrap();
    scratch.put("a", "an impostor");
    let session = scratch.session(scratch.settings(), policy, Vec::new());
    session
        .call("edit", json!({"file_path": "a", "old_string": "granted", "new_string": "changed"}))
        .unwrap();
    assert_eq!([scratch.text("../moved/a"), scratch.text("a")], ["changed", "an impostor"]);
    assert_eq!(
        session.call("read", json!({"file_path": "../sentinel"})).unwrap_err().code,
        Code::OutsideGrant
    );
}

#[test]
fn a_hook_sees_each_diff_and_only_what_it_approved_is_written() {
    let (scratch, diffs) = (Scratch::new().file("a", "one\n"), Arc::new(Mutex::new(Vec::new())));
    let (mut settings, seen, disk) = (scratch.settings(), Arc::clone(&diffs), scratch.clone());
    settings.call_timeout = Duration::from_secs(3);
    settings.hooks.approve_changes(move |proposal| {
        seen.lock().unwrap().push(proposal.diff());
        match proposal.files[0].after.as_deref() {
            Some(b"two\n") => std::thread::sleep(Duration::from_millis(3100)),
            Some(b"raced\n") => disk.put("a", "theirs\n"),
            _ => return Verdict::Refuse("Leave it.".into()),
        }
        Verdict::Approve
    });
    let session = scratch.session(settings, scratch.policy(), Vec::new());
    let write = |content| session.call("write", json!({"file_path": "a", "content": content}));
    assert_has(
        &write("no\n").unwrap_err().to_string(),
        "denied: the change was refused, and nothing has changed. Leave it.",
    );
    write("two\n").unwrap();
    assert_eq!(session.call("undo", json!({})).unwrap_err().code, Code::Denied);
    assert_eq!(scratch.text("a"), "two\n");
    assert_eq!(
        (write("raced\n").unwrap_err().code, scratch.text("a")),
        (Code::Stale, "theirs\n".into())
    );
    let diffs = diffs.lock().unwrap();
    assert!(
        diffs[1].starts_with("--- a/a\n+++ b/a\n@@") && diffs[1].ends_with("\n-one\n+two\n"),
        "{diffs:?}"
    );
    assert_has(&diffs[2], "-two\n+one");
}

#[test]
fn a_hook_sees_a_file_become_executable() {
    let (scratch, (tell, diffs)) = (Scratch::new().file("a", "one\n"), std::sync::mpsc::channel());
    let mut settings = scratch.settings();
    settings.hooks.approve_changes(move |proposal| {
        tell.send(proposal.diff()).unwrap();
        Verdict::Approve
    });
    let session = scratch.session(settings, scratch.policy(), Vec::new());
    let patch = "diff --git a/a b/a\nold mode 100644\nnew mode 100755\n\
        diff --git a/b b/b\nnew file mode 100755\n--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+two\n";
    session.call("apply_patch", json!({"patch": patch})).unwrap();
    let diff = diffs.try_recv().unwrap();
    assert_has(&diff, "old mode 100644\nnew mode 100755\n--- a/a\n");
    assert_has(&diff, "new file mode 100755\n--- /dev/null\n+++ b/b\n");
    session.call("undo", json!({})).unwrap();
    assert_has(&diffs.try_recv().unwrap(), "old mode 100755\nnew mode 100644\n--- a/a\n");
}

#[tokio::test]
async fn a_hook_hears_of_every_call() {
    let (scratch, (tell, events)) = (Scratch::new(), std::sync::mpsc::channel());
    let mut settings = scratch.settings();
    settings.tenant = Some("acme".into());
    settings.hooks.on_audit(move |it| {
        let paths: Vec<_> = it.paths.iter().map(|it| (it.path.clone(), it.access)).collect();
        tell.send((format!("{:?} {} {}", it.tenant, it.session, it.tool), paths, it.failure))
            .unwrap();
    });
    let host = Host::new(scratch.settings()).unwrap().for_tenant(settings, []).unwrap();
    let session = host.open(scratch.policy()).unwrap().session("s").unwrap();
    session
        .call_async("read", json!({"file_path": "../sentinel"}), Default::default())
        .await
        .unwrap_err();
    let expected = (
        r#"Some("acme") s read"#.into(),
        vec![("../sentinel".into(), Intent::Read)],
        Some(Code::OutsideGrant),
    );
    assert_eq!(events.try_iter().collect::<Vec<_>>(), [expected]);
}

#[test]
fn strict_definitions_require_every_field_and_their_nulls_are_accepted() {
    let scratch = Scratch::new().file("a", "x\n");
    let tools: Vec<Value> =
        serde_json::from_str(&scratch.run(&["tools", "--format", "openai-strict"])).unwrap();
    let schema = &tools.iter().find(|it| it["function"]["name"] == "grep").unwrap()["function"]["parameters"];
    assert_eq!(
        schema["properties"]["output_mode"]["enum"],
        json!(["content", "files_with_matches", "count", null])
    );
    let mut arguments: Value = schema["required"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it.as_str().unwrap(), Value::Null))
        .collect();
    assert_eq!(
        arguments.as_object().unwrap().len(),
        schema["properties"].as_object().unwrap().len()
    );
    arguments["pattern"] = "x".into();
    assert_eq!(scratch.ok("grep", arguments), "a:1:x");
}

/// Released names and fields only grow. Read the difference before you update this.
#[test]
fn the_tools_keep_their_names_and_fields() {
    let mut lines = String::new();
    for tool in Host::built_in_tools().unwrap() {
        let schema = &Format::Mcp.definition(&tool)["inputSchema"];
        for (name, field) in schema["properties"].as_object().unwrap() {
            let is_required =
                schema["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
            let kind = field.get("enum").unwrap_or(&field["type"]);
            lines += &format!(
                "{} {name} {kind}{}\n",
                tool.name,
                if is_required { " required" } else { "" }
            );
        }
    }
    assert_snapshot("tests/fixtures/tools.txt", &lines);
}

#[test]
fn the_default_tools_are_listed_in_16_kib() {
    let tools: Value = Scratch::new().run(&["tools", "--json"]).parse().unwrap();
    let bytes = tools.to_string().len();
    assert!(tools.as_array().unwrap().len() == 16 && bytes <= 16 << 10, "{bytes}");
}

#[test]
fn the_readmes_program_runs() {
    assert_has(include_str!("../../README.md"), include_str!("../../examples/grep.rs"));
    let scratch = Scratch::new().file("a.rs", "fn main() {}\n");
    let program = Path::new(env!("CARGO_BIN_EXE_holdall")).with_file_name("examples/grep");
    let mut program = scratch.program(program.to_str().unwrap());
    program.env("XDG_STATE_HOME", &scratch.base).env("XDG_CACHE_HOME", &scratch.base);
    assert_eq!(
        succeeded(program.output().expect("`cargo build --examples` makes it")),
        "a.rs:1:fn main() {}"
    );
}
