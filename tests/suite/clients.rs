//! Real MCP clients. `.ci/install` puts them on the path.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_has, succeeded};

const SERVER: [&str; 4] = [env!("CARGO_BIN_EXE_holdall"), "serve", "--root", "."];

#[test]
#[ignore = "needs the mcp package from PyPI"]
fn the_python_sdk_lists_and_calls_tools_with_and_without_initialize() {
    for (mode, revision) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        let scratch = Scratch::new().file("a", "x\n");
        let mut python = scratch.program("python3");
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/sdk_client.py"));
        let seen = succeeded(python.arg(mode).args(SERVER).output().unwrap());
        let seen: Value = serde_json::from_str(&seen).unwrap();
        assert_eq!((&seen["revision"], &seen["tools"][0]), (&json!(revision), &json!("read")));
        assert_eq!(seen["results"][1], json!([false, "a:1:y"]));
        assert_eq!(seen["results"][2][0], true);
        assert!(seen["reports"].as_u64() > Some(0));
    }
}

#[test]
#[ignore = "needs @modelcontextprotocol/inspector from npm"]
fn the_inspector_lists_and_calls_tools() {
    let scratch = Scratch::new().file("a", "x\ny\n");
    let env = json!({"HOLDALL_STATE_DIR": scratch.state_dir(), "HOLDALL_CACHE_DIR": scratch.settings().cache_dir});
    let server = json!({"command": SERVER[0], "args": SERVER[1..], "env": env});
    scratch.put("../servers.json", json!({"mcpServers": {"holdall": server}}).to_string());
    let inspect = |method: &[&str]| {
        let mut inspector = scratch.program("mcp-inspector");
        inspector.args(["--cli", "--config", "../servers.json", "--server", "holdall", "--method"]);
        succeeded(inspector.args(method).env("HOME", &scratch.base).output().unwrap())
    };
    assert_has(&inspect(&["tools/list"]), r#""name": "apply_patch""#);
    let read =
        inspect(&["tools/call", "--tool-name", "read", "--tool-arg", "file_path=a", "offset=2"]);
    assert_has(&read, r#""text": "2|y""#);
}

#[test]
#[ignore = "needs anthropic, openai, google-genai and jsonschema from PyPI"]
fn the_python_package_speaks_each_providers_shapes() {
    let (scratch, checkout) = (Scratch::new().file("a", "x\n"), env!("CARGO_MANIFEST_DIR"));
    let mut python = scratch.program("python3");
    python.env("PYTHONPATH", format!("{checkout}/python")).env("HOLDALL_BINARY", SERVER[0]);
    succeeded(python.arg(format!("{checkout}/tests/clients/package.py")).output().unwrap());
}

#[test]
#[ignore = "needs Node 22, and `npm ci` in examples/typescript"]
fn the_typescript_example_works_over_stdio_and_http() {
    let scratch = Scratch::new().file("a", "TODO: x\n");
    let service = crate::service::Service::open(&scratch.with(&["--root", "."]));
    for url in [None, Some(&service.url)] {
        let mut node = scratch.program("node");
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/typescript/main.ts")).args(url);
        assert_has(
            &succeeded(node.env("HOLDALL_BINARY", SERVER[0]).output().unwrap()),
            "a:1:TODO: x",
        );
    }
}

/// As a plain user, since root may read any file, and some of the frameworks' tests skip for that.
#[cfg(target_os = "linux")]
fn pytest(file: &str) -> String {
    let (scratch, checkout) = (Scratch::new(), env!("CARGO_MANIFEST_DIR"));
    let is_root = rustix::process::getuid().is_root();
    let mut python = scratch.program(if is_root { "unshare" } else { "env" });
    python.args(["--map-user=1000", "--map-group=1000"].iter().filter(|_| is_root));
    python
        .env("PYTHONPATH", format!("{checkout}/python"))
        .env("HOLDALL_BINARY", SERVER[0])
        .env("TMPDIR", &scratch.root);
    // Pydantic AI's suite runs its tests through anyio instead.
    let mode = if file.contains("pydantic") { "strict" } else { "auto" };
    python.args([
        "python3",
        "-m",
        "pytest",
        "--quiet",
        "--asyncio-mode",
        mode,
        &format!("{checkout}/tests/clients/{file}"),
    ]);
    let output = python.output().unwrap();
    let report = crate::support::text_of(&output.stdout);
    assert!(output.status.success() && !report.contains(" skipped"), "{report}");
    report
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs bubblewrap, and the agent frameworks from PyPI"]
fn the_adapters_pass_their_frameworks_suites() {
    // Each has the manual's example besides.
    assert_has(&pytest("test_pydantic_ai.py"), "49 passed");
    assert_has(&pytest("test_deepagents.py"), "82 passed, 7 xfailed");
    pytest("test_openai_agents.py");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs bubblewrap, and pytest and openapi-spec-validator from PyPI"]
fn the_api_works_over_http_as_it_is_described() {
    pytest("test_service.py");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs bubblewrap, Node 22, and `npm ci` in typescript"]
fn the_npm_package_works_when_it_is_installed() {
    let scratch = Scratch::new();
    let mut run = scratch.program(concat!(env!("CARGO_MANIFEST_DIR"), "/typescript/test/run"));
    let output = run.env("HOLDALL_BINARY", SERVER[0]).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        crate::support::text_of(&[output.stdout, output.stderr].concat())
    );
}
