//! Other MCP servers.

use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use serde_json::json;

use crate::support::{
    Client, REPLACE_ALL, Scratch, StandIn, assert_has, eventually, respond, text_of,
};

#[test]
fn a_new_or_changed_tool_is_withheld_until_it_is_approved() {
    // The other server is Holdall, whose tools change with its configuration.
    let inner = "root = 'root-sibling'\nstate_dir = 'inner'\n";
    let scratch = Scratch::new().file("../inner.toml", inner).file("../p.wasm", REPLACE_ALL);
    let (program, cache) = (env!("CARGO_BIN_EXE_holdall"), scratch.settings().cache_dir.unwrap());
    let scratch = scratch.configured(&format!("[mcpServers.twin]\ncommand = {program:?}\nargs = ['serve', '--config', 'inner.toml', '--cache-dir', {cache:?}]\ncwd = '.'"));
    assert!(!scratch.run(&["tools"]).contains("twin_"));
    assert_has(&scratch.refused("denied", &["mcp", "trust"]), "New: read\n");
    scratch.run(&["mcp", "trust", "twin", "--yes"]);
    assert_has(&scratch.ok("twin_glob", json!({"pattern": "*"})), "sentinel");
    scratch.fails("not-found", "twin_read", json!({"file_path": "absent"}));
    scratch.with(&["--plan"]).fails(
        "read-only",
        "twin_write",
        json!({"file_path": "a", "content": ""}),
    );

    scratch.put("../inner.toml", format!("{inner}suppress_repeat_reads = true\nplugin = 'p.wasm'"));
    let refusal = scratch.fails("denied", "twin_read", json!({"file_path": "sentinel"}));
    assert!(refusal.contains("holdall mcp trust twin") && !refusal.contains("fresh"), "{refusal}");
    assert_has(&scratch.run(&["mcp", "status"]), "Changed: read\n");
    let tools = scratch.run(&["tools"]);
    assert!(
        tools.contains("twin_glob")
            && !tools.contains("twin_read ")
            && !tools.contains("twin_replace_all"),
        "{tools}"
    );
    let difference = scratch.run(&["mcp", "trust", "--yes"]);
    assert!(
        difference.contains("Changed: read\n")
            && difference.contains("+      \"fresh\"")
            && difference.contains("New: replace_all"),
        "{difference}"
    );
    assert_has(&scratch.run(&["tools"]), "twin_read ");
}

#[test]
fn a_dead_or_silent_server_fails_only_its_own_calls() {
    let servers = "call_timeout_ms = 3000\n[mcpServers.dead]\ncommand = 'false'\n[mcpServers.silent]\ncommand = 'sh'\nargs = ['-c', 'cat >/dev/null']";
    let scratch = Scratch::new().file("a", "x").configured(servers);
    let mut client = Client::ready(&scratch);
    assert!(
        client
            .call("read", json!({"file_path": "mcp://dead"}))
            .unwrap_err()
            .starts_with("io: the server dead")
    );
    assert!(
        client
            .call("read", json!({"file_path": "mcp://silent"}))
            .unwrap_err()
            .starts_with("timeout: ")
    );
    eventually(|| client.call("read", json!({"file_path": "a"})).is_ok());
}

fn uses_everything(scratch: &Scratch) {
    scratch.run(&["mcp", "trust", "--yes"]);
    let mut client = Client::ready(scratch);
    let tools = client.request("tools/list", json!({}))["result"]["tools"].clone();
    let echo = tools.as_array().unwrap().iter().find(|it| it["name"] == "all_echo").unwrap();
    assert_eq!(echo["inputSchema"]["required"], json!(["message"]));
    assert_eq!(client.call("all_echo", json!({"message": "hi"})).unwrap(), "Echo: hi");
    let image =
        client.request("tools/call", json!({"name": "all_get-tiny-image", "arguments": {}}));
    assert_eq!(image["result"]["content"][1]["mimeType"], "image/png", "{image}");
    assert_has(
        &scratch.with(&["--media", "none"]).ok("all_get-tiny-image", json!({})),
        "[Not sent: ",
    );
    assert_has(
        &client.call("all_echo", json!({"message": "x".repeat(100_000)})).unwrap(),
        "artifact://results/",
    );

    let listing = client.call("read", json!({"file_path": "mcp://all"})).unwrap();
    let first = listing
        .split_whitespace()
        .find(|it| it.starts_with("mcp://all/demo%3A%2F%2F"))
        .expect(&listing);
    assert!(
        client.call("read", json!({"file_path": first, "limit": 2})).unwrap().starts_with("1|# ")
    );
    assert!(
        client
            .call("read", json!({"file_path": "mcp://all/demo%3A%2F%2Fabsent"}))
            .unwrap_err()
            .starts_with("not-found: ")
    );
    assert!(
        client
            .call("grep", json!({"pattern": "a", "path": first}))
            .unwrap_err()
            .starts_with("unsupported: ")
    );
}

#[test]
#[ignore = "needs mcp-server-everything"]
fn the_reference_server_is_merged_over_stdio() {
    uses_everything(
        &Scratch::new().configured("[mcpServers.all]\ncommand = 'mcp-server-everything'"),
    );
}

#[test]
#[ignore = "needs mcp-server-everything"]
fn the_reference_server_is_merged_over_http() {
    let (scratch, address) =
        (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let mut command = scratch.program("mcp-server-everything");
    let mut server = command
        .arg("streamableHttp")
        .env("PORT", address.port().to_string())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| TcpStream::connect(address).is_ok());
    let used = std::panic::catch_unwind(|| {
        uses_everything(
            &scratch.configured(&format!("[mcpServers.all]\nurl = 'http://{address}/mcp'")),
        )
    });
    server.kill().and_then(|()| server.wait()).unwrap();
    used.unwrap();
}

#[test]
#[ignore = "needs python3"]
fn a_server_of_the_newest_revision_gives_audio_data_and_a_schema_that_providers_take() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/odd_server.py");
    let scratch = Scratch::new()
        .configured(&format!("[mcpServers.odd]\ncommand = 'python3'\nargs = [{script:?}]"));
    scratch.run(&["mcp", "trust", "--yes"]);
    let tools: Vec<serde_json::Value> =
        serde_json::from_str(&scratch.run(&["tools", "--format", "anthropic"])).unwrap();
    let schema = &tools.last().unwrap()["input_schema"];
    assert_eq!(
        schema["properties"],
        json!({"name": {"type": "string"}, "id": {"type": "integer"}})
    );
    assert!(schema["anyOf"].is_null() && schema["required"].is_null(), "{schema}");
    let result = scratch.run(&["--media", "audio", "call", "odd_find", "{}", "--json"]);
    assert_has(&result, "audio/wav");
    assert_has(&result, r#"{\"a\":1}"#);
}

#[test]
fn the_operator_sees_the_last_words_of_a_server_and_the_model_does_not() {
    let scratch = Scratch::new().configured(
        "[mcpServers.dead]\ncommand = 'sh'\nargs = ['-c', 'echo the key is wrong >&2']",
    );
    let output = scratch.command(&["read", "mcp://dead", "--json"]).output().unwrap();
    assert_has(&text_of(&output.stderr), "the server dead wrote: the key is wrong");
    assert!(!text_of(&output.stdout).contains("the key"));
}

#[test]
fn a_redirect_is_followed_only_within_its_origin() {
    let server = StandIn::start(|request, stream| match request.split(' ').nth(1).unwrap() {
        "/mcp" => respond(stream, "307 Temporary Redirect\r\nLocation: /mcp/", ""),
        "/mcp/" => respond(stream, "302 Found\r\nLocation: /login", ""),
        _ => respond(stream, "308 Permanent Redirect\r\nLocation: http://127.0.0.1:1/", ""),
    });
    let failure = |path: &str| {
        let scratch =
            Scratch::new().configured(&format!("[mcpServers.a]\nurl = '{}{path}'", server.url));
        scratch.fails("io", "read", json!({"file_path": "mcp://a"}))
    };
    assert_has(&failure("/mcp"), "(it answers 302 for another path, /login.");
    let second = server.requests.iter().nth(1).unwrap();
    assert!(second.starts_with("POST /mcp/ ") && second.contains("initialize"), "{second}");
    assert_has(&failure("/away"), "(it redirects to another site, http://127.0.0.1:1.");
}
