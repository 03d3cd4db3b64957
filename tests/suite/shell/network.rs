//! A session's own servers and jobs, and the hosts that it is allowed.

use std::fs;

use serde_json::json;

use super::{assert_refused, finished, leases, output, running, under, unique_sleep};
use crate::support::{Client, StandIn, assert_has, eventually};

under_each! {
    a_sessions_commands_share_their_servers_processes_and_temporary_files only_allowed_hosts_are_reached
    a_command_that_kills_its_keeper_leaves_nothing_behind
}

fn a_sessions_commands_share_their_servers_processes_and_temporary_files(mechanism: &str) {
    let (scratch, seconds) = (under(mechanism, "").file("page", "served"), unique_sleep());
    let mut client = Client::ready(&scratch);
    let started = finished(
        &mut client,
        &format!(
            "python3 -um http.server 0 > $TMPDIR/log & sleep {seconds} & echo $! > $TMPDIR/pid"
        ),
    );
    assert_eq!(started["exit_code"], 0);
    assert_eq!(leases(&scratch)[0]["process_id"], started["process_id"]);
    let id = json!({"process_id": started["process_id"]});
    eventually(|| {
        client.json("shell_poll", id.clone())["jobs"].to_string().contains("http.server")
    });

    let port =
        output(&mut client, "until grep -oP 'port \\K\\d+' $TMPDIR/log; do sleep 0.05; done");
    let fetch = format!("curl -sSf localhost:{port}/page");
    assert_eq!(output(&mut client, &fetch), "served");
    assert_refused(&scratch.with(&["--session", "other"]), &fetch);
    assert_has(
        &output(&mut client, "cat /proc/$(cat $TMPDIR/pid)/cmdline; kill $(cat $TMPDIR/pid)"),
        &seconds,
    );
    eventually(|| running(&seconds) == 0);

    let cancelled = client.json("shell_cancel", id);
    assert_eq!(
        (&cancelled["status"], cancelled.get("jobs"), leases(&scratch)),
        (&json!("exited"), None, json!([]))
    );
    assert_ne!(finished(&mut client, &fetch)["exit_code"], 0);
    if mechanism == "bubblewrap" {
        output(&mut client, "echo kept > /tmp/a");
        assert_eq!(output(&mut client, "cat /tmp/a"), "kept");
    }
}

fn only_allowed_hosts_are_reached(mechanism: &str) {
    let [allowed, other] = ["allowed", "other"].map(|it| StandIn::answering("200 OK", it));
    let [host, other_host] = [&allowed, &other].map(|it| it.url.trim_start_matches("http://"));
    let [name, other_name] = [host, other_host].map(|it| it.replace("127.0.0.1", "localhost"));
    let scratch = under(mechanism, "").with(&[
        "--allow-host",
        host,
        "--allow-host",
        &name,
        "--allow-host",
        &other_name,
    ]);
    let mut client = Client::ready(&scratch);
    // Directly, by a plain request to the proxy, and through a tunnel.
    for way in ["", "--noproxy ''", "--noproxy '' --proxytunnel"] {
        assert_eq!(output(&mut client, &format!("curl -sSf {way} {host}/a")), "allowed");
        let refused = finished(&mut client, &format!("curl -sSf {way} {other_host}/a"));
        assert_ne!(refused["exit_code"], 0);
        assert_has(&refused["notices"].to_string(), &format!("--allow-host {other_host}"));
    }
    assert_eq!(output(&mut client, &format!("curl -sSf --noproxy '' {name}")), "allowed");
    let private = finished(&mut client, &format!("curl -sSf --noproxy '' {other_name}"));
    assert_has(&private["notices"].to_string(), "leads to a private address");
    assert!(other.requests.try_recv().is_err());
    assert!(allowed.requests.recv().unwrap().starts_with("GET /a HTTP/1.1"));

    client.finish();
    let audit = fs::read_to_string(scratch.state_dir().join("audit/audit.jsonl")).unwrap();
    let count = |host, outcome| {
        audit
            .matches(&format!(r#"{{"path":"{host}","access":"connect","outcome":"{outcome}"}}"#))
            .count()
    };
    assert_eq!(
        [count(host, "ok"), count(other_host, "denied"), count(&other_name, "denied")],
        [3, 2, 1]
    );
    scratch.with(&["--allow-host", "https://example.com/"]).refused("invalid-argument", &["list"]);
}

fn a_command_that_kills_its_keeper_leaves_nothing_behind(mechanism: &str) {
    let (scratch, seconds) = (under(mechanism, ""), unique_sleep());
    let mut client = Client::ready(&scratch);
    assert_eq!(
        finished(&mut client, &format!("setsid sleep {seconds} & kill -KILL $PPID; wait"))["exit_code"],
        137
    );
    assert_eq!(running(&seconds), 0);
    assert_eq!(output(&mut client, "echo again"), "again");
}
