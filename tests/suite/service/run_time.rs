//! Tenants and workspaces that are made at run time, and reloading the configuration.

use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{Caller, Service, tenant};
use crate::support::{Scratch, assert_has, eventually, files_under};

/// The operator's token is `operator`.
pub(super) fn configuration() -> String {
    format!(
        "workspaces_dir = 'root'\nhttp.operator_token_sha256 = '{}'\n",
        holdall_service::token_hash("operator")
    )
}

#[track_caller]
fn made(operator: &Caller, route: &str, body: Option<Value>) -> Value {
    let reply = operator.send("PUT", route, body);
    assert_eq!(reply.status, 201, "{}", reply.body);
    reply.body.parse().unwrap()
}

/// What one replica is told holds at once on the other. Nothing is left of an erased tenant.
pub(super) fn check_life_cycle(scratch: &Scratch, name: &str) {
    let (one, other) = (Service::start(scratch), Service::start(scratch));
    let (operator, route) = (one.bearer("operator"), format!("/tenants/{name}"));
    let token = made(&operator, &route, None)["token"].as_str().unwrap().to_owned();
    let within = |it: &str| {
        other.bearer(&token).with("Holdall-Session: s").with(&format!("Holdall-Workspace: {it}"))
    };
    let (a, b) = (within("a"), within("b"));
    assert_eq!(
        [other.bearer(&token).list().status, a.list().status, a.get("/tenants").status],
        [400, 410, 401]
    );

    let roots = ["a", "b"]
        .map(|it| made(&operator, &format!("{route}/workspaces/{it}"), None)["root"].clone());
    assert_eq!(operator.send("PUT", &format!("{route}/workspaces/a"), None).status, 409);
    a.write("note", "a needle").unwrap();
    assert_has(
        &b.read(&format!("{}/note", roots[0].as_str().unwrap())).unwrap_err(),
        "outside-grant",
    );
    assert_has(&b.call("undo", json!({})).unwrap_err(), "not-found");
    assert_has(&scratch.with(&["--tenant", name, "--workspace", "a"]).run(&["log"]), "note");

    assert_eq!(operator.send("PUT", &route, Some(json!({"limits": {"plan": true}}))).status, 200);
    assert_has(&a.write("note", "").unwrap_err(), "read-only");

    assert_eq!(operator.send("DELETE", &format!("{route}/workspaces/a"), None).status, 204);
    assert!(a.list().status == 410 && !Path::new(roots[0].as_str().unwrap()).exists());
    made(&operator, &format!("{route}/workspaces/a"), None);
    assert_eq!(a.get("/changes").body, "[]");

    operator.send("POST", &format!("{route}/token"), None);
    assert_eq!(
        [
            a.list().status,
            operator.send("DELETE", &route, None).status,
            operator.get(&route).status
        ],
        [401, 204, 404]
    );
    assert!(
        !scratch.root.join(name).exists()
            && !scratch.state_dir().join("tenants").join(name).exists()
    );
}

#[test]
fn an_operator_makes_limits_and_erases_them() {
    check_life_cycle(&Scratch::new().configured(&configuration()), "acme");
}

#[test]
fn a_workspace_is_erased_when_its_time_is_up() {
    let scratch =
        Scratch::new().configured(&(configuration() + "[tenants.acme]\ntoken_sha256 = []"));
    let service = Service::start(&scratch);
    let (operator, route) = (service.bearer("operator"), "/tenants/acme/workspaces");
    made(&operator, &format!("{route}/kept?ttl_seconds=600"), None);
    made(&operator, &format!("{route}/brief?ttl_seconds=600"), None);
    scratch.with(&["--tenant", "acme", "--workspace", "brief"]).run(&["write", "a", "text"]);
    operator.send("PATCH", &format!("{route}/brief"), Some(json!({"ttl_seconds": 0})));
    eventually(|| {
        files_under(&scratch.root).is_empty()
            && files_under(&scratch.state_dir().join("tenants/acme/workspaces")).is_empty()
    });
    let left: Value = operator.get(route).body.parse().unwrap();
    assert!(left[0]["name"] == "kept" && left[1].is_null(), "{left}");
}

#[test]
fn wrong_limits_and_names_are_refused_with_the_cause() {
    let scratch = Scratch::new().configured(&configuration());
    let service = Service::start(&scratch);
    let operator = service.bearer("operator");
    for (limits, cause) in [
        (json!({"root": "/"}), "cannot be set at run time"),
        (json!({"shell": {"write": "/"}}), "shell.write"),
        (json!({"max_stored_bytes": "many"}), "many"),
        (json!({"max_concurrent_calls": 0}), "must be from 1"),
        (json!({"deny": ["a[z"]}), "a[z"),
    ] {
        let reply = operator.send("PUT", "/tenants/t", Some(json!({"limits": limits})));
        assert_eq!(reply.status, 400, "{limits}");
        assert_has(&reply.body, cause);
    }
    assert_eq!(operator.get("/tenants").body, "[]");
    made(&operator, "/tenants/..%2Fx", None);
    let root = made(&operator, "/tenants/..%2Fx/workspaces/..%2F..", None)["root"].clone();
    assert_eq!(
        Path::new(root.as_str().unwrap()).parent().unwrap(),
        scratch.root.join("%2E%2E%2Fx")
    );
    scratch.put("../holdall.toml", configuration() + &tenant("acme", ""));
    assert_has(&scratch.refused("invalid-argument", &["serve", "--http", "0"]), "could both reach");
}

#[test]
fn sighup_reloads_the_configuration_unless_it_is_wrong() {
    let scratch =
        Scratch::new().file("acme/a", "x").file("late/a", "y").configured(&tenant("acme", ""));
    let service = Service::start(&scratch);
    let reload = |text: &str| {
        scratch.put("../holdall.toml", text);
        kill_process(Pid::from_child(&service.process), Signal::HUP).unwrap();
    };
    let (acme, late) = (service.bearer("acme"), service.bearer("late"));
    assert!(acme.read("a").is_ok() && late.list().status == 401);
    reload("no toml");
    assert!(acme.read("a").is_ok());
    reload(&(tenant("acme", "deny = 'a'") + &tenant("late", "")));
    eventually(|| late.list().status == 200);
    assert_has(&acme.read("a").unwrap_err(), "denied");
    reload(&tenant("late", ""));
    eventually(|| acme.list().status == 401);
}
