use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has, eventually, succeeded, text_of};

fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    params
}

#[test]
fn every_revision_with_initialize_is_spoken() {
    let scratch = Scratch::new().file("a", "x");
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::start(&scratch, &["--root", "."]);
        let info = client.initialize(revision, json!({}));
        assert_eq!(
            (&info["protocolVersion"], &info["serverInfo"]["name"]),
            (&json!(revision), &json!("holdall"))
        );
        assert_has(info["instructions"].as_str().unwrap(), "grep");
        let reply =
            client.request("tools/call", json!({"name": "read", "arguments": {"file_path": "a"}}));
        assert_eq!(
            reply["result"],
            json!({"content": [{"type": "text", "text": "1|x"}], "isError": false})
        );
    }
}

#[test]
fn the_stateless_revision_needs_no_handshake() {
    let scratch = Scratch::new().file("a", "x");
    let mut client = Client::start(&scratch, &["--root", "."]);
    let found = client.request("server/discover", stateless(json!({})));
    assert!(
        found["result"]["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28"))
    );
    assert_eq!(
        client.request("tools/list", stateless(json!({})))["result"]["tools"][0]["name"],
        "read"
    );
    client.send("tools/call", stateless(json!({"name": "grep", "arguments": {"pattern": "x"}})));
    assert_eq!(client.receive_result().unwrap(), "a:1:x");
}

#[test]
fn tools_carry_their_annotations() {
    let scratch = Scratch::new();
    let listed = Client::ready(&scratch).request("tools/list", json!({}));
    let hints = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| {
        let kinds = ["readOnly", "destructive", "idempotent", "openWorld"].into_iter();
        let set =
            kinds.filter(|kind| tool["annotations"][format!("{kind}Hint")].as_bool().unwrap());
        format!("{}: {}", tool["name"].as_str().unwrap(), set.collect::<Vec<_>>().join(" "))
    });
    let expected = [
        "read: readOnly idempotent",
        "list: readOnly idempotent",
        "write: destructive idempotent",
        "edit: destructive",
        "apply_patch: destructive",
        "undo: destructive",
        "diff: readOnly idempotent",
        "glob: readOnly idempotent",
        "grep: readOnly idempotent",
        "search: readOnly idempotent",
        "symbols: readOnly idempotent",
        "rename: destructive",
        "read_segments: readOnly idempotent",
        "edit_segments: destructive",
        "reads: readOnly idempotent",
        "changes: readOnly idempotent",
    ];
    assert_eq!(hints.collect::<Vec<_>>(), expected);
}

#[test]
fn progress_is_reported_when_asked_for() {
    let scratch = Scratch::new().file("a", "x");
    let mut client = Client::ready(&scratch);
    let call =
        json!({"name": "grep", "arguments": {"pattern": "x"}, "_meta": {"progressToken": "p"}});
    let notice = client.request("tools/call", call);
    assert_eq!(
        (&notice["method"], &notice["params"]["progressToken"]),
        (&json!("notifications/progress"), &json!("p"))
    );
}

#[test]
fn a_cancelled_call_stops_and_changes_nothing() {
    let scratch = Scratch::new().file("a", "x").configured("max_concurrent_calls = 1");
    let mut client = Client::ready(&scratch);
    client.call("write", json!({"file_path": "a", "content": "y"})).unwrap();
    // While this is held, the next commit waits.
    let lock = std::fs::File::open(scratch.state_dir().join("commit.lock")).unwrap();
    lock.lock().unwrap();
    let id = client.send_call("write", json!({"file_path": "a", "content": "z"}));
    client.notify("notifications/cancelled", json!({"requestId": id}));
    eventually(|| scratch.text("../state/audit/audit.jsonl").contains(r#""outcome":"cancelled""#));
    drop(lock);
    assert_eq!(client.call("read", json!({"file_path": "a"})).unwrap(), "1|y");
}

#[test]
fn a_call_that_outlasts_the_input_is_cancelled() {
    let scratch = Scratch::new();
    let mut client = Client::ready(&scratch);
    client.call("write", json!({"file_path": "a", "content": "y"})).unwrap();
    let lock = std::fs::File::open(scratch.state_dir().join("commit.lock")).unwrap();
    lock.lock().unwrap();
    client.send_call("write", json!({"file_path": "a", "content": "z"}));
    succeeded(client.finish());
    assert_has(&scratch.text("../state/audit/audit.jsonl"), r#""outcome":"cancelled""#);
}

#[test]
fn no_input_ends_the_server() {
    let scratch = Scratch::new().file("a", "x");
    let mut client = Client::ready(&scratch);
    let deep = "[".repeat(100_000);
    for (line, code) in
        [("{", -32700), (&*deep, -32700), ("7", -32600), ("[]", -32600), (r#"{"id":9}"#, -32600)]
    {
        client.send_line(line);
        assert_eq!(client.receive()["error"]["code"], code);
    }
    for content in [&br"\ud83d"[..], b"\xFF"] {
        let start = br#"{"jsonrpc":"2.0","id":"s","method":"tools/call","params":{"name":"write","arguments":{"file_path":"a","content":""#;
        client.send_line([start, content, br#""}}}"#].concat());
        assert!(client.receive_result().unwrap_err().starts_with("invalid-argument: "));
    }
    assert_eq!(client.request("tools/call", json!({"name": "nosuch"}))["error"]["code"], -32602);
    assert_eq!(client.request("no/such", json!({}))["error"]["code"], -32601);
    assert!(client.request("tools/call", json!({"name": 5}))["error"].is_object());
    client.send_line("");
    client.notify("no/such", json!({}));
    client.call("write", json!({"file_path": "a\0", "content": ""})).unwrap_err();
    assert_eq!(client.call("read", json!({"file_path": "a"})).unwrap(), "1|x");
}

#[test]
fn at_the_end_of_input_it_answers_what_is_running_and_exits() {
    let scratch = Scratch::new().file("a", "x");
    succeeded(Client::start(&scratch, &[]).finish());
    let mut client = Client::ready(&scratch);
    client.call("list", json!({})).unwrap();
    client.send_call("read", json!({"file_path": "a"}));
    let output = client.finish();
    let log = text_of(&output.stderr);
    assert_has(&succeeded(output), "1|x");

    // Its session is named in the log, and has kept the read.
    let session = log.split_once("session ").unwrap().1;
    assert_has(&scratch.run(&["status"]), session);
    scratch.put("a", "y");
    scratch.with(&["--session", session]).fails(
        "stale",
        "write",
        json!({"file_path": "a", "content": ""}),
    );
}

#[test]
fn without_a_root_it_says_how_to_grant_one() {
    let scratch = Scratch::new().file("a", "x");
    let mut client = Client::start(&scratch, &[]);
    client.initialize("2025-11-25", json!({}));
    let refusal = client.call("read", json!({"file_path": "a"})).unwrap_err();
    assert!(refusal.starts_with("outside-grant: ") && refusal.contains("--root"), "{refusal}");
}

#[test]
fn the_clients_roots_are_used_and_followed() {
    let scratch = Scratch::new().file("one é/a", "1").file("two/a", "2").file("two/b.key", "");
    let mut client = Client::start(&scratch, &["--deny", "*.key"]);
    client.initialize("2025-11-25", json!({"roots": {"listChanged": true}}));
    for (folder, found) in [("one%20%C3%A9", "a:1:1"), ("two", "a:1:2")] {
        client.send_call("grep", json!({"pattern": "."}));
        let asked = client.receive();
        assert_eq!(asked["method"], "roots/list");
        let roots = json!([{"uri": "https://example.invalid/"}, {"uri": format!("file://{}/{folder}", scratch.root.display())}]);
        client.send_line(
            json!({"jsonrpc": "2.0", "id": asked["id"], "result": {"roots": roots}}).to_string(),
        );
        assert_eq!(client.receive_result().unwrap(), found);
        assert_eq!(client.call("glob", json!({"pattern": "*"})).unwrap(), "a");
        client.notify("notifications/roots/list_changed", json!({}));
    }
}

#[test]
fn the_clients_roots_never_widen_configured_ones() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch, &["--root", "."]);
    client.initialize("2025-11-25", json!({"roots": {}}));
    let refusal = client.call("read", json!({"file_path": "../sentinel"})).unwrap_err();
    assert!(refusal.starts_with("outside-grant: "), "{refusal}");
}
