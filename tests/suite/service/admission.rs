//! Who may call a service that has no tenants, and how its clients are told apart.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{Caller, Service, tenant};
use crate::support::{Scratch, assert_has};

fn on_the_root() -> Scratch {
    Scratch::new().file("f", "old\n").with(&["--root", "."])
}

#[test]
fn it_makes_a_token_keeps_it_and_says_how_to_send_it() {
    let scratch = on_the_root();
    let mut service =
        Service::of(scratch.command(&["serve", "--http", "0"]).stderr(Stdio::piped()));
    let advice =
        BufReader::new(service.process.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let file =
        advice.split_once("Authorization: Bearer $(cat '").unwrap().1.split('\'').next().unwrap();
    let token = fs::read_to_string(file).unwrap();
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    for service in [service, Service::start(&scratch)] {
        for route in ["/metrics", "/activity"] {
            assert_eq!(
                [service.anyone(), service.bearer(token.trim())].map(|it| it.get(route).status),
                [401, 200]
            );
        }
        assert_eq!(
            [service.anyone(), service.bearer("guess")].map(|it| it.list().status),
            [401, 401]
        );
        assert_eq!(service.bearer(token.trim()).read("f").unwrap(), "1|old");
    }
    scratch.with(&["--root", "../state"]).fails("denied", "read", json!({"file_path": file}));
}

#[test]
fn it_takes_the_token_of_the_environment() {
    let scratch = on_the_root();
    let service = Service::of(
        scratch
            .command(&["serve", "--http", "0"])
            .env("HOLDALL_TOKEN", "chosen")
            .stderr(Stdio::null()),
    );
    assert_eq!([service.anyone(), service.bearer("chosen")].map(|it| it.list().status), [401, 200]);
}

#[test]
fn no_auth_is_for_one_user_on_loopback() {
    assert_has(
        &on_the_root().refused("invalid-argument", &["serve", "--http", "0.0.0.0:0", "--no-auth"]),
        "needs a token",
    );
    let tenants = Scratch::new().file("one/a", "").configured(&tenant("one", ""));
    assert_has(
        &tenants.refused("invalid-argument", &["serve", "--http", "0", "--no-auth"]),
        "Drop --no-auth",
    );
}

fn initialized(service: &Service) -> Caller {
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let reply = service.anyone().request("initialize", hello);
    service.anyone().with(reply.head.lines().find(|it| it.starts_with("mcp-session-id: ")).unwrap())
}

#[test]
fn clients_that_name_no_session_share_no_read_record_and_no_undo_order() {
    let scratch = on_the_root();
    let service = Service::open(&scratch);
    let [one, other] = [(); 2].map(|()| initialized(&service));
    for client in [&one, &other] {
        client.read("f").unwrap();
    }
    one.write("f", "one's\n").unwrap();
    assert_has(&other.write("f", "other's\n").unwrap_err(), "stale: ");
    one.write("a", "").unwrap();
    other.write("b", "").unwrap();
    one.call("undo", json!({})).unwrap();
    // With no id either, a client is known by its connection.
    service.anyone().write("c", "").unwrap();
    assert_has(&service.anyone().call("undo", json!({})).unwrap_err(), "not-found: ");
    assert_eq!(scratch.run(&["glob", "?"]), "b\nc\nf");
}

#[test]
fn a_client_with_no_name_at_all_keeps_its_files_and_buffers_from_one_connection_to_the_next() {
    let scratch = on_the_root();
    let service = Service::open(&scratch);
    let anyone = service.anyone();
    anyone.write("work://notes", "mine").unwrap();
    assert_eq!(anyone.read("work://notes").unwrap(), "1|mine");
    anyone.call("read_segments", json!({"file_path": "f", "address": "1"})).unwrap();
    anyone
        .call(
            "edit_segments",
            json!({"file_path": "f", "action": "replace", "address": "1", "text": "new"}),
        )
        .unwrap();
    anyone
        .call("edit_segments", json!({"file_path": "f", "action": "verify", "commit": true}))
        .unwrap();
    assert_eq!(scratch.text("f"), "new\n");
}

#[test]
fn it_goes_on_after_a_hangup() {
    let scratch = on_the_root();
    let service = Service::open(&scratch);
    kill_process(Pid::from_child(&service.process), Signal::HUP).unwrap();
    assert_eq!(service.anyone().read("f").unwrap(), "1|old");
}

#[test]
fn a_client_that_sends_all_of_a_large_body_first_hears_the_refusal() {
    let scratch = on_the_root();
    let (service, mut reply) = (Service::open(&scratch), String::new());
    let mut stream = TcpStream::connect(service.url.split('/').nth(2).unwrap()).unwrap();
    let body = vec![b' '; 17_000_000];
    write!(
        stream,
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n",
        body.len()
    )
    .unwrap();
    stream.write_all(&body).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with("HTTP/1.1 413") && reply.contains("too-large: "), "{reply}");
}
