//! `holdall setup`.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, piped, succeeded};

#[test]
fn what_it_prints_starts_a_server_from_any_folder_with_the_same_rules() {
    let scratch = Scratch::new()
        .file(".env", "")
        .file("a", "")
        .file("../more.toml", "deny = 'b'")
        .file("b", "");
    let printed: Value = scratch
        .run(&["--deny", ".env", "setup", "claude-code", "--config", "../more.toml"])
        .parse()
        .unwrap();
    let entry = &printed["mcpServers"]["holdall"];
    let mut server = scratch.program(entry["command"].as_str().unwrap());
    server
        .current_dir("/")
        .args(entry["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    let client = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "glob", "arguments": {"pattern": "*"}}}),
    ];
    let replies =
        succeeded(piped(server, format!("{}\n{}\n", requests[0], requests[1]).as_bytes()));
    let found: Value = replies.lines().last().unwrap().parse().unwrap();
    assert_eq!(found["result"]["content"][0]["text"].as_str().unwrap().lines().next(), Some("a"));
    assert!(!replies.contains("\\nb") && !scratch.root.join(".mcp.json").exists());
}

#[test]
fn writing_keeps_comments_other_servers_and_the_entrys_own_keys() {
    let json = "\u{feff}{\r\n  // Ours\r\n  \"servers\": {\r\n    \"other\": {\"command\": \"x\"},\r\n    \"holdall\": {\"command\": \"old\", \"env\": {}},\r\n  }\r\n}\r\n";
    let toml = "model = 'm' # Ours\n\n[mcp_servers.other]\ncommand = 'x'\n";
    let scratch = Scratch::new().file(".vscode/mcp.json", json).file(".codex/config.toml", toml);
    for (client, file, kept) in [
        (
            "vscode",
            ".vscode/mcp.json",
            &[
                "\u{feff}{\r\n  // Ours\r\n",
                "\"other\": {\"command\": \"x\"}",
                "\"env\": {}",
                "stdio",
            ][..],
        ),
        ("codex", ".codex/config.toml", &[toml, "[mcp_servers.holdall]"]),
        ("cursor", ".cursor/mcp.json", &["mcpServers"]),
        ("gemini", ".gemini/settings.json", &["mcpServers"]),
    ] {
        let written = [(); 2].map(|()| {
            scratch.run(&["setup", client, "--write", "--allow-shell"]);
            scratch.text(file)
        });
        kept.iter().chain(&["\"--allow-shell\""]).for_each(|part| assert_has(&written[0], part));
        assert!(written[0] == written[1] && !written[0].contains("\"old\""), "{written:?}");
    }
}

#[test]
fn a_file_that_cannot_be_understood_or_lies_elsewhere_is_left_alone() {
    let scratch = Scratch::new()
        .file(".mcp.json", "{")
        .file(".gemini/settings.json", "{\"mcpServers\": []}")
        .link(".cursor", "../root-sibling");
    let before = scratch.tree();
    for (client, code) in
        [("claude-code", "damaged"), ("gemini-cli", "damaged"), ("cursor", "outside-grant")]
    {
        scratch.refused(code, &["setup", client, "--write"]);
    }
    assert!(scratch.tree() == before && !scratch.base.join("root-sibling/mcp.json").exists());
}
