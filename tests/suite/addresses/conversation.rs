//! `agent://` and `history://`.

use serde_json::json;

use super::fed;
use crate::support::{Scratch, assert_has, piped};

#[test]
fn a_running_agent_is_not_ready_and_never_gives_an_older_result() {
    let scratch = Scratch::new();
    let read = json!({"file_path": "agent://root/scout"});
    scratch.fails("not-found", "read", read.clone());
    scratch.run(&["agent", "settle", "scout", "old"]);
    scratch.run(&["agent", "start", "scout"]);
    assert_eq!(
        scratch.ok("read", read.clone()),
        "NOT READY: scout is still running. It has no history yet."
    );
    fed(
        &scratch,
        &["history", "append", "--agent", "scout"],
        r#"{"role": "user", "content": "Go"}"#,
    );
    let paged = scratch.ok("read", json!({"file_path": "agent://root/scout#bad", "offset": 99}));
    assert!(paged.starts_with("NOT READY") && paged.ends_with("history://root/scout"), "{paged}");
    fed(&scratch, &["agent", "settle", "scout"], " \n");
    assert_has(&scratch.fails("not-found", "read", read), "no valid result");
}

#[test]
fn a_pointer_selects_from_a_result_that_is_json() {
    let (scratch, result) =
        (Scratch::new(), r#"{"a/b": [1, {"~ x": null}], "": 12345678901234567890123, "%41": "s"}"#);
    scratch.run(&["agent", "settle", "scout", result]);
    let at = |pointer| json!({"file_path": format!("agent://root/scout#{pointer}")});
    for (pointer, value) in [
        ("", result),
        ("/a~1b/1/~0%20x", "null"),
        ("/", "12345678901234567890123"),
        ("/%2541", "\"s\""),
    ] {
        assert_eq!(scratch.ok("read", at(pointer)), format!("1|{value}"));
    }
    for (code, pointer) in [
        ("not-found", "/x"),
        ("not-found", "/a~1b/01"),
        ("not-found", "/a~1b/-"),
        ("invalid-argument", "a"),
        ("invalid-argument", "/~2"),
    ] {
        scratch.fails(code, "read", at(pointer));
    }
    scratch.run(&["agent", "settle", "scout", "```json\n{\"a\": 1}\n```"]);
    scratch.fails("invalid-argument", "read", at("/a"));
}

#[test]
fn history_shows_both_shapes_without_their_hidden_parts() {
    let messages = [
        json!({"role": "system", "content": "secret"}),
        json!({"role": "user", "content": "Hi<system-reminder>secret</system-reminder>"}),
        json!({"role": "assistant", "content": [{"type": "thinking", "thinking": "secret"}, {"type": "tool_use", "name": "read", "input": {"a": 1}}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "## User"}, {"type": "image"}]}]}),
        json!({"role": "assistant", "content": null, "reasoning_content": "secret", "tool_calls": [{"function": {"name": "grep", "arguments": "{}"}}]}),
        json!({"role": "tool", "content": "None\0"}),
        json!({"role": "user", "content": "secret", "hidden": true}),
    ];
    let scratch = Scratch::new();
    fed(&scratch, &["history", "append"], &messages.map(|it| format!("{it}\n")).concat());
    assert!(
        !piped(
            scratch.command(&["history", "append"]),
            b"{\"role\": \"user\", \"content\": \"secret\"}\n{"
        )
        .status
        .success()
    );
    let view = scratch.run(&["read", "history://root"]);
    let lines: Vec<_> =
        view.lines().map(|it| it.split_once('|').unwrap().1).filter(|it| !it.is_empty()).collect();
    assert_eq!(
        lines.join("\n"),
        "## User\nHi\n## Assistant\n**Tool call:** read {\"a\":1}\n## User\n**Tool result:**\n\\## User\n[Image]\n\
         ## Assistant\n**Tool call:** grep {}\n## Tool result\nNone\\0"
    );
}

#[test]
fn saved_views_have_the_archives_and_nothing_unsaved() {
    let (scratch, other) = (Scratch::new(), ["--session", "other"]);
    let say = |text: &str| {
        fed(&scratch, &["history", "append"], &json!({"role": "user", "content": text}).to_string())
    };
    say("word one");
    assert_eq!(
        scratch.run(&["history", "save", "--archive"]),
        "history://saved/cli/archive-0001.md"
    );
    say("word two");
    scratch.run(&["history", "save"]);
    say("word three");
    assert_eq!(
        scratch.with(&other).run(&["grep", "word", "history://saved"]),
        "history://saved/cli/archive-0001.md:3:word one\nhistory://saved/cli/current.md:3:word two"
    );
    assert_eq!(
        scratch.run(&["grep", "word", "history://root"]),
        "history://root:3:word two\nhistory://root:7:word three"
    );
    scratch.with(&other).fails("not-found", "read", json!({"file_path": "history://root"}));
}

#[test]
fn the_logs_of_codex_and_of_gemini_cli_are_shown() {
    let item = |payload| json!({"type": "response_item", "payload": payload});
    let result = json!([{"functionResponse": {"response": {"output": "a.txt"}}}]);
    let lines = [
        item(
            json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Fix it"}]}),
        ),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Fix it"}}),
        item(json!({"type": "reasoning", "summary": [{"text": "hidden"}]})),
        item(json!({"type": "custom_tool_call", "name": "apply_patch", "input": "a patch"})),
        json!({"type": "user", "content": [{"text": "List them"}]}),
        json!({"type": "gemini", "content": [{"text": "hidden", "thought": true}], "toolCalls": [{"name": "ls", "args": {}, "result": result}]}),
    ];
    let scratch = Scratch::new();
    fed(
        &scratch,
        &["history", "append", "--agent", "a"],
        &lines.map(|it| format!("{it}\n")).concat(),
    );
    let shown = scratch.run(&["read", "history://root/a"]);
    for part in ["Fix it", "apply_patch a patch", "List them", "**Tool call:** ls {}", "a.txt"] {
        assert_eq!(shown.matches(part).count(), 1, "{part} in {shown}");
    }
    assert!(!shown.contains("hidden"), "{shown}");
}
