use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, numbered, piped, succeeded, text_of};

fn status_and_complaint(scratch: &Scratch, arguments: &[&str]) -> (i32, String) {
    let output = scratch.command(arguments).output().unwrap();
    (output.status.code().unwrap(), text_of(&output.stderr))
}

#[test]
fn fields_are_positions_and_flags() {
    let scratch = Scratch::new().file("d/a", numbered(3));
    assert!(
        scratch.run(&["read", "d/a", "--offset", "2", "--limit", "1"]).starts_with("2|line 2\n…")
    );
    assert_eq!(scratch.run(&["grep", "-ni", "LINE 3", "d"]), "d/a:3:line 3");
    assert_eq!(scratch.run(&["grep", "3", "--output-mode", "files-with-matches"]), "d/a");
    assert!(scratch.run(&["read", "d/a", "--field-offset", "3"]).starts_with("3|line 3"));
    scratch.run(&["edit", "d/a", "line 1", "- first"]);
    assert_eq!(scratch.run(&["grep", "-"]), "d/a:1:- first");
    assert_eq!(scratch.run(&["call", "list"]), "d/");
    assert_has(&scratch.run(&["read", "--help"]), "First line to show, counting from 1");
}

#[test]
fn content_and_patches_come_from_stdin() {
    let scratch = Scratch::new();
    succeeded(piped(scratch.command(&["write", "a", "-"]), b"1\n"));
    succeeded(piped(
        scratch.command(&["apply-patch", "-"]),
        b"--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n",
    ));
    assert_eq!(piped(scratch.command(&["write", "a", "-"]), b"\xFF").status.code(), Some(2));
    assert_eq!(scratch.text("a"), "2\n");
}

#[test]
fn json_prints_the_mcp_result() {
    let scratch = Scratch::new().file("a", "x");
    let result: Value = serde_json::from_str(&scratch.run(&["read", "a", "--json"])).unwrap();
    assert_eq!(
        (&result["content"], &result["isError"]),
        (&json!([{"type": "text", "text": "1|x"}]), &json!(false))
    );
    let failed = scratch.command(&["read", "b", "--json"]).output().unwrap();
    assert_eq!(failed.status.code(), Some(1));
    assert_eq!(serde_json::from_slice::<Value>(&failed.stdout).unwrap()["isError"], true);
}

#[test]
fn a_usage_error_is_status_2_and_names_its_cause() {
    let scratch = Scratch::new().file("../bad.toml", "dney = ['x']");
    for (arguments, cause) in [
        (&["read"][..], "FILE_PATH"),
        (&["raed", "a"], "'read'"),
        (&["read", "a", "--offset", "x"], "whole number"),
        (&["call", "read", "{"], "not JSON"),
        (&["list", "--root", "absent"], "absent"),
        (&["serve", "--root", "absent"], "absent"),
        (&["list", "--deny", "{a"], "{a"),
        (&["list", "--config", "../bad.toml"], "dney"),
        (&["list", "--max-result-tokens", "5"], "at least 1000"),
        (&["list", "--session", ""], "session"),
    ] {
        let (status, complaint) = status_and_complaint(&scratch, arguments);
        assert_eq!(status, 2, "{arguments:?}: {complaint}");
        assert_has(&complaint, cause);
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let scratch = Scratch::new().file("a", numbered(2000));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        scratch.command(&["read", "a"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
}

#[test]
fn paths_in_the_configuration_start_at_its_folder() {
    let scratch =
        Scratch::new().file("../other/a", "x").configured("root_ro = 'other'\nsession = 'mine'");
    assert_eq!(scratch.run(&["read", "a"]), "1|x");
    let status = scratch.run(&["status"]);
    assert_has(&status, "other (read-only)");
    assert_has(&status, "session  mine");
}

#[test]
fn listing_tools_touches_no_folder() {
    let scratch = Scratch::new().with(&["--cache-dir", "../cache"]);
    let tools: Value = serde_json::from_str(&scratch.run(&["tools", "--json"])).unwrap();
    assert_eq!(tools[0]["inputSchema"]["required"], json!(["file_path"]));
    assert!(!scratch.state_dir().exists() && !scratch.base.join("cache").exists());
}

#[test]
fn a_damaged_or_unusable_cache_costs_only_time() {
    let scratch = Scratch::new().file("a", "");
    let own = scratch.with(&["--cache-dir", "../cache"]);
    own.run(&["glob", "*"]);
    let entry =
        fs::read_dir(scratch.base.join("cache/compiled")).unwrap().next().unwrap().unwrap().path();
    let mut damaged = fs::read(&entry).unwrap();
    damaged[8192..16384].fill(0xCC);
    fs::write(&entry, &damaged).unwrap();
    assert_eq!(own.run(&["glob", "*"]), "a");
    assert_ne!(fs::read(&entry).unwrap(), damaged);

    let (status, warning) =
        status_and_complaint(&own.chmod("../cache/compiled", 0o777), &["glob", "*"]);
    assert_eq!(status, 0);
    assert_has(&warning, "another user can write to it");
}

#[test]
fn compiling_has_a_time_limit() {
    let scratch =
        Scratch::new().configured("compile_timeout_ms = 0").with(&["--cache-dir", "../cache"]);
    assert_has(
        &scratch.fails("timeout", "glob", json!({"pattern": "*"})),
        "cannot compile search: it took more than 0ns. Ask the user to raise `compile_timeout_ms`.",
    );
}

#[test]
#[cfg(feature = "precompiled")]
fn the_file_tools_need_no_compiling() {
    let scratch = Scratch::new().file("a", "text\n").configured("compile_timeout_ms = 0");
    let read = scratch.with(&["--cache-dir", "../cache"]).call("read", &json!({"file_path": "a"}));
    let can_run_the_code = cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("avx2"),
        _ => true,
    };
    assert_eq!(read.ok().as_deref(), can_run_the_code.then_some("1|text"));
}

#[test]
fn it_runs_where_address_space_is_limited() {
    let scratch = Scratch::new().file("a", "");
    let mut shell = scratch.program("sh");
    shell.args(["-c", r#"ulimit -v 4000000; exec "$0" glob '*'"#, env!("CARGO_BIN_EXE_holdall")]);
    assert_eq!(succeeded(shell.output().unwrap()), "a");
}
