//! `holdall serve --http`.

mod admission;
mod cluster;
mod conformance;
mod http;
mod jwt;
mod plugins;
mod run_time;
mod tenants;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Reply, Scratch, exchange};

pub(crate) struct Service {
    process: Child,
    /// Of `/mcp`.
    pub(crate) url: String,
}

/// One client of it.
#[derive(Clone)]
struct Caller {
    url: String,
    headers: Vec<String>,
}

impl Service {
    pub(crate) fn start(scratch: &Scratch) -> Self {
        Self::of(scratch.command(&["serve", "--http", "0"]).stderr(Stdio::null()))
    }

    /// With no tenants, and no token.
    pub(crate) fn open(scratch: &Scratch) -> Self {
        Self::of(scratch.command(&["serve", "--http", "0", "--no-auth"]).stderr(Stdio::null()))
    }

    fn of(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url }
    }

    fn anyone(&self) -> Caller {
        Caller { url: self.url.clone(), headers: Vec::new() }
    }

    fn bearer(&self, token: &str) -> Caller {
        self.anyone().with(&format!("Authorization: Bearer {token}"))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Caller {
    fn with(&self, header: &str) -> Self {
        Self { url: self.url.clone(), headers: [&self.headers[..], &[header.into()]].concat() }
    }

    fn send(&self, method: &str, route: &str, body: Option<Value>) -> Reply {
        let headers: Vec<_> = self.headers.iter().map(String::as_str).collect();
        exchange(method, &self.url.replace("/mcp", route), &headers, body)
    }

    fn get(&self, route: &str) -> Reply {
        self.send("GET", route, None)
    }

    fn request(&self, method: &str, params: Value) -> Reply {
        self.send(
            "POST",
            "/mcp",
            Some(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})),
        )
    }

    fn list(&self) -> Reply {
        self.request("tools/list", json!({}))
    }

    #[track_caller]
    fn call(&self, tool: &str, arguments: Value) -> Result<String, String> {
        let body = self.request("tools/call", json!({"name": tool, "arguments": arguments})).body;
        let result = &body.parse::<Value>().unwrap_or_default()["result"];
        let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{body}")).into();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    fn json(&self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).unwrap().parse().unwrap()
    }

    #[track_caller]
    fn read(&self, path: &str) -> Result<String, String> {
        self.call("read", json!({"file_path": path}))
    }

    #[track_caller]
    fn write(&self, path: &str, content: &str) -> Result<String, String> {
        self.call("write", json!({"file_path": path, "content": content}))
    }
}

/// Its token is its name, and its root the folder of that name in the scratch root. Its calls yield
/// to the other tests, so they get all the time that they need.
fn tenant(name: &str, more: &str) -> String {
    format!(
        "[tenants.{name}]\nroot = 'root/{name}'\ntoken_sha256 = '{}'\n\
         call_timeout_ms = 600000\nsearch_timeout_ms = 600000\n{more}\n",
        holdall_service::token_hash(name)
    )
}

/// Makes a fork by one caller and merges it by another, which may be of another replica.
#[cfg(target_os = "linux")]
fn check_forks_and_checkpoints(one: &Caller, other: &Caller) {
    one.write("a", "1\n").unwrap();
    assert_eq!(
        ["/checkpoints/turn", "/forks/f", "/forks/f"].map(|it| one.send("PUT", it, None).status),
        [204, 201, 409]
    );
    let [inside, elsewhere] = [one, other].map(|it| it.with("Holdall-Fork: f"));
    inside.write("a", "2\n").unwrap();
    inside.write("b", "").and_then(|_| elsewhere.call("undo", json!({}))).unwrap();
    assert!(elsewhere.read("a").unwrap().ends_with('2') && other.read("a").unwrap().ends_with('1'));
    assert!(
        other.get("/forks").body.starts_with(r#"[{"name":"f""#)
            && other.get("/forks/f/diff").body.ends_with("-1\n+2\n")
    );
    assert_eq!(
        other.send("POST", "/forks/f/merge", None).body,
        r#"{"change":2,"paths":["a"],"notices":[]}"#
    );
    assert!(one.get("/diff?since=turn").body.ends_with("-1\n+2\n"));
    assert_eq!([(); 2].map(|()| other.send("DELETE", "/forks/f", None).status), [204, 404]);
    assert_eq!(inside.list().status, 400);
    assert_eq!(Caller { url: one.url.clone(), headers: Vec::new() }.get("/forks").status, 401);
    one.call("undo", json!({"to": "turn"})).unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn a_platform_keeps_forks_and_checkpoints_for_each_tenant() {
    let scratch = Scratch::new()
        .file("acme/x", "")
        .file("other/x", "")
        .configured(&(tenant("acme", "") + &tenant("other", "")));
    let service = Service::start(&scratch);
    assert_eq!(service.bearer("other").send("PUT", "/forks/f", None).status, 201);
    let caller = service.bearer("acme").with("Holdall-Session: s");
    check_forks_and_checkpoints(&caller, &caller);
    assert_eq!(scratch.text("acme/a"), "1\n");
}
