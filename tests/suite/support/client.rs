//! A bare MCP client, which can also send what no real one would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Output, Stdio};

use serde_json::{Value, json};

use super::Scratch;

pub(crate) struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
}

impl Client {
    pub(crate) fn start(scratch: &Scratch, options: &[&str]) -> Self {
        let mut command = scratch.command(&["serve"]);
        command.args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = command.spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), server, last_id: 0 }
    }

    /// A server on the scratch root, past the handshake.
    pub(crate) fn ready(scratch: &Scratch) -> Self {
        let mut client = Self::start(scratch, &["--root", "."]);
        client.initialize("2025-11-25", json!({}));
        client
    }

    pub(crate) fn initialize(&mut self, revision: &str, capabilities: Value) -> Value {
        let params = json!({
            "protocolVersion": revision,
            "capabilities": capabilities,
            "clientInfo": {"name": "test", "version": "1"},
        });
        let reply = self.request("initialize", params);
        self.notify("notifications/initialized", json!({}));
        reply["result"].clone()
    }

    pub(crate) fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.server.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and gives its id.
    pub(crate) fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.send_line(request.to_string());
        self.last_id
    }

    pub(crate) fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        self.receive()
    }

    pub(crate) fn send_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub(crate) fn receive_result(&mut self) -> Result<String, String> {
        let reply = self.receive();
        let text =
            reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"));
        if reply["result"]["isError"] == true { Err(text.into()) } else { Ok(text.into()) }
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.send_call(tool, arguments);
        self.receive_result()
    }

    /// Calls a tool that returns JSON.
    #[track_caller]
    pub(crate) fn json(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).unwrap().parse().unwrap()
    }

    pub(crate) fn id(&self) -> u32 {
        self.server.id()
    }

    /// The most memory that the server has had resident, or any process that it still runs.
    #[cfg(target_os = "linux")]
    pub(crate) fn peak_mib(&self) -> u64 {
        let tasks = std::fs::read_dir(format!("/proc/{}/task", self.id())).unwrap();
        let children: String = tasks
            .filter_map(|it| std::fs::read_to_string(it.ok()?.path().join("children")).ok())
            .collect();
        let peak = |id: &str| {
            let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
            status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()
        };
        let own = self.id().to_string();
        children.split_whitespace().chain([&*own]).filter_map(peak).max().unwrap() >> 10
    }

    pub(crate) fn kill(mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }

    /// Ends the input, and waits for the server. Its remaining replies are the `stdout`.
    pub(crate) fn finish(mut self) -> Output {
        drop(self.server.stdin.take());
        let stdout = std::io::read_to_string(self.replies).unwrap().into();
        Output { stdout, ..self.server.wait_with_output().unwrap() }
    }
}
