//! The service for one user, on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::Service;
use crate::support::{Scratch, assert_has, eventually};

#[test]
fn the_header_names_the_session() {
    let scratch = Scratch::new().with(&["--root", "."]);
    let service = Service::open(&scratch);
    let [one, other] =
        ["Holdall-Session: één", "Holdall-Session: two"].map(|it| service.anyone().with(it));
    one.write("work://notes", "mine").unwrap();
    assert_eq!(one.with("Holdall-Agent: helper").read("work://notes").unwrap(), "1|mine");
    for stranger in [other, service.anyone()] {
        assert_has(&stranger.read("work://notes").unwrap_err(), "not-found: ");
    }
    assert_eq!(scratch.run(&["--session", "één", "read", "work://notes"]), "1|mine");
    assert_eq!(service.anyone().with("Holdall-Session: a › b").list().status, 400);
}

#[test]
fn other_hosts_and_origins_are_refused_unless_allowed() {
    let config =
        "[http]\nallowed_hosts = ['tools.example']\nallowed_origins = ['https://app.example']";
    let service = Service::open(&Scratch::new().configured(config));
    for (header, status) in [
        ("Host: localhost:1", 200),
        ("Host: TOOLS.example", 200),
        ("Host: other.example", 403),
        ("Origin: https://app.example", 200),
        ("Origin: https://app.example:8443", 403),
        ("Origin: http://127.0.0.1:1", 403),
        ("Origin: null", 403),
    ] {
        assert_eq!(service.anyone().with(header).list().status, status, "{header}");
    }
    let preflight =
        service.anyone().with("Origin: https://app.example").send("OPTIONS", "/mcp", None);
    assert_has(&preflight.head, "access-control-allow-origin: https://app.example");
    assert_eq!(service.anyone().with("Host: other.example").get("/metrics").status, 403);
}

#[test]
fn a_large_body_and_a_fast_client_are_refused() {
    let service = Service::open(
        &Scratch::new().configured("max_requests_per_second = 2\n[http]\nmax_body_bytes = 1000"),
    );
    let reply = service.anyone().request("tools/list", json!({"cursor": "x".repeat(1000)}));
    assert!(reply.status == 413 && reply.body.contains("too-large: a request may have 1000 bytes"));
    let refusal = (0..1000).map(|_| service.anyone().list()).find(|it| it.status != 200).unwrap();
    assert!(refusal.status == 429 && refusal.head.contains("retry-after: 1"));
    eventually(|| service.anyone().list().status == 200);
}

#[test]
fn a_body_of_many_values_is_refused_and_one_of_many_commas_is_not() {
    let scratch = Scratch::new().with(&["--root", "."]);
    let (service, text) = (Service::open(&scratch), "\\\",".repeat(100_001));
    assert_has(
        &service.anyone().request("tools/list", json!({"x": vec![0; 100_001]})).body,
        "100000 JSON values",
    );
    service.anyone().write("a", &text).unwrap();
    assert_eq!(scratch.text("a"), text);
}

#[test]
fn a_lone_surrogate_gets_a_reply_and_changes_nothing() {
    let scratch = Scratch::new().with(&["--root", "."]);
    let (service, mut reply) = (Service::open(&scratch), String::new());
    let body = r#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"write","arguments":{"file_path":"a","content":"\ud83d"}}}"#;
    let mut stream = TcpStream::connect(service.url.split('/').nth(2).unwrap()).unwrap();
    let head = "Host: localhost\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream";
    write!(stream, "POST /mcp HTTP/1.0\r\n{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    stream.read_to_string(&mut reply).unwrap();
    assert_has(&reply, "lone surrogate");
    assert!(scratch.tree().is_empty());
}

fn with_shell() -> (Scratch, Service) {
    let scratch =
        Scratch::new().configured("root = 'root'\nallow_shell = true\nshell.confinement = 'none'");
    let service = Service::open(&scratch);
    (scratch, service)
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_call_is_cancelled_by_a_later_request_and_counted() {
    let (scratch, service) = with_shell();
    let client = json!({"name": "test", "version": "1"});
    let hello = service.anyone().request(
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
    );
    let id = hello.head.lines().find(|it| it.starts_with("mcp-session-id: ")).unwrap();
    let caller = service.anyone().with("Holdall-Session: s").with(id);
    let activity = || caller.get("/activity").body.parse::<Value>().unwrap();
    let command = json!({"command": "touch started; sleep 600", "wait_ms": 50_000});
    thread::scope(|scope| {
        scope
            .spawn(|| caller.request("tools/call", json!({"name": "shell", "arguments": command})));
        eventually(|| scratch.root.join("started").exists());
        assert_eq!(
            (&activity()["idle"], &activity()["leases"][0]["session"]),
            (&json!(false), &json!("s"))
        );
        let notice = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
        assert_eq!(caller.send("POST", "/mcp", Some(notice)).status, 202);
    });
    eventually(|| activity()["idle"] == true);
    assert_has(
        &caller.get("/metrics").body,
        r#"holdall_calls_total{tenant="",tool="shell",outcome="cancelled"} 1"#,
    );
    assert_eq!(["/healthz", "/readyz"].map(|it| caller.get(it).status), [200, 200]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_signal_lets_running_calls_finish() {
    let (scratch, mut service) = with_shell();
    let (caller, address) = (service.anyone(), service.url.split('/').nth(2).unwrap());
    let command = "touch started; until [ -e go ]; do sleep 0.02; done; echo finished";
    thread::scope(|scope| {
        let call =
            scope.spawn(|| caller.json("shell", json!({"command": command, "wait_ms": 50_000})));
        eventually(|| scratch.root.join("started").exists());
        kill_process(Pid::from_child(&service.process), Signal::TERM).unwrap();
        eventually(|| TcpStream::connect(address).is_err());
        scratch.put("go", "");
        assert_has(&call.join().unwrap().to_string(), "finished");
    });
    assert!(service.process.wait().unwrap().success());
}
