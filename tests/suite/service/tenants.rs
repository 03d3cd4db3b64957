//! Keeping tenants apart, within their quotas.

use std::thread;

use serde_json::{Value, json};

use super::{Service, tenant};
use crate::support::{PROBE, SECRET, Scratch, assert_has, eventually, files_under};

fn two(top: &str, for_a: &str) -> (Scratch, Service) {
    let scratch = Scratch::new()
        .file("a/own.md", "plain words")
        .file("b/own.md", SECRET)
        .file("../probe.wasm", PROBE);
    let operator =
        format!("[http]\noperator_token_sha256 = '{}'\n", holdall_service::token_hash("operator"));
    let scratch =
        scratch.configured(&format!("{top}\n{operator}{}{}", tenant("a", for_a), tenant("b", "")));
    let service = Service::start(&scratch);
    (scratch, service)
}

#[test]
fn only_a_known_token_gets_in_and_only_the_operators_sees_metrics() {
    let (scratch, service) = two("", "");
    for caller in [
        service.anyone(),
        service.bearer("c"),
        service.bearer("operator"),
        service.bearer(&holdall_service::token_hash("a")),
    ] {
        let reply = caller.list();
        assert!(reply.status == 401 && reply.head.contains("www-authenticate: Bearer"));
    }
    for route in ["/metrics", "/activity"] {
        assert_eq!(["a", "operator"].map(|it| service.bearer(it).get(route).status), [401, 200]);
    }
    let made = scratch.run(&["tenant", "token"]);
    assert_has(&made, &holdall_service::token_hash(made.lines().next().unwrap()));
}

#[test]
fn no_tool_shows_one_tenant_anything_of_another() {
    let (scratch, service) = two("deny = '*.key'", "deny = '*.pem'\nplugin = 'probe.wasm'");
    let [a, b] = ["a", "b"].map(|it| service.bearer(it).with("Holdall-Session: same"));
    for path in ["work://notes", "work://shared/notes", "new.md"] {
        b.write(path, SECRET).unwrap();
    }
    assert_has(&b.call("search", json!({"query": "sentinel"})).unwrap(), "own.md");
    let (theirs, state) = (scratch.root.join("b"), scratch.state_dir());
    for (tool, arguments) in [
        ("read", json!({"file_path": "../b/own.md"})),
        ("read", json!({"file_path": "work://notes"})),
        ("read", json!({"file_path": "memory://global"})),
        ("grep", json!({"pattern": ".", "path": "work://"})),
        ("grep", json!({"pattern": ".", "path": state})),
        ("search", json!({"query": "secret"})),
        ("search", json!({"query": "secret", "path": theirs})),
        ("undo", json!({"change": 1})),
        ("reads", json!({})),
    ] {
        let (Ok(text) | Err(text)) = a.call(tool, arguments);
        assert!(!text.contains("sentinel") && !text.contains("new.md"), "{tool}: {text}");
    }
    assert_eq!(
        a.read("../b/own.md").unwrap_err().replace("own", "not"),
        a.read("../b/not.md").unwrap_err()
    );
    assert_eq!(b.read("work://notes").unwrap(), format!("1|{SECRET}"));

    assert_eq!([&a, &b].map(|it| it.list().body.contains("wasi_read")), [true, false]);
    assert_eq!(
        ["x.key", "x.pem"].map(|path| [&a, &b].map(|it| it.write(path, "").is_ok())),
        [[false, false], [false, true]]
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_tenants_commands_are_confined_and_counted() {
    let (scratch, service) = two("allow_shell = true", "shell.max_commands = 1");
    let [a, b] = ["a", "b"].map(|it| service.bearer(it));
    b.write("work://notes", SECRET).unwrap();
    let command = format!("echo ran; grep -rl sentinel {}", scratch.base.display());
    let output = a.json("shell", json!({"command": command, "wait_ms": 50_000})).to_string();
    assert!(
        output.contains("ran") && !output.contains("own.md") && !output.contains("notes"),
        "{output}"
    );

    let niceness = (rustix::process::getpriority_process(None).unwrap() + 15).min(19);
    let output = a.json("shell", json!({"command": "echo at $(nice).", "wait_ms": 50_000}));
    assert_has(&output.to_string(), &format!("at {niceness}."));

    let sleep = json!({"command": "sleep 600", "wait_ms": 0});
    eventually(|| a.call("shell", sleep.clone()).is_ok());
    assert_has(&a.call("shell", sleep.clone()).unwrap_err(), "busy: 1 commands are running");
    let id = &b.json("shell", sleep)["process_id"];
    assert_has(&a.call("shell_cancel", json!({"process_id": id})).unwrap_err(), "not-found: ");
}

#[test]
fn calls_beyond_a_tenants_share_wait_and_others_do_not() {
    let grant = "plugin = 'probe.wasm'\nmax_concurrent_calls = 1\n\
        plugins.probe.grant = { read = ['.'], change = ['out'], private = true }";
    let (_scratch, service) = two("max_concurrent_calls = 2", grant);
    let under_way = || {
        service.bearer("operator").get("/activity").body.parse::<Value>().unwrap()["requests_under_way"].clone()
    };
    for _ in 0..4 {
        let a = service.bearer("a");
        thread::spawn(move || a.request("tools/call", json!({"name": "spin", "arguments": {}})));
    }
    eventually(|| under_way() == 4);
    for _ in 0..20 {
        service.bearer("b").read("own.md").unwrap();
    }
    eventually(|| under_way() == 4);
}

#[test]
fn writing_and_storing_stop_at_their_quotas() {
    let (scratch, service) = two("", "max_written_bytes_per_hour = 1000");
    let (a, text) = (service.bearer("a"), "x".repeat(600));
    assert_has(&a.write("big", &text.repeat(2)).unwrap_err(), "too-large: ");
    a.write("one", &text).unwrap();
    assert_has(
        &a.write("two", &text).unwrap_err(),
        "busy: the quota of 1000 written bytes an hour",
    );
    for change in [1, 2] {
        a.call("undo", json!({"change": change})).unwrap();
    }
    assert!(
        !scratch.root.join("a/two").exists() && service.bearer("b").write("two", &text).is_ok()
    );

    let (_scratch, service) = two("", "max_stored_bytes = 1000000");
    let (a, text) = (service.bearer("a"), "x".repeat(300_000));
    let refusal = (0..4).find_map(|it| a.write(&format!("work://{it}"), &text).err()).unwrap();
    assert_has(&refusal, "would pass the quota of 1000000");
    a.write("in-a-root", &text).unwrap();
    a.write("work://0", "").unwrap();
    eventually(|| a.write("work://small", &text[..50_000]).is_ok());
}

#[test]
fn an_erased_tenant_leaves_no_trace_and_starts_afresh() {
    let (scratch, service) = two("", "");
    let [a, b] = ["a", "b"].map(|it| service.bearer(it));
    a.write("work://kept", "kept").unwrap();
    b.write("work://notes", SECRET).unwrap();
    assert_eq!(
        scratch.run(&["--tenant", "b", "--session", "http", "read", "work://notes"]),
        format!("1|{SECRET}")
    );
    scratch.refused("cancelled", &["tenant", "erase", "b"]);
    scratch.refused("not-found", &["tenant", "erase", "c", "--yes"]);
    scratch.run(&["tenant", "erase", "b", "--yes"]);
    for file in files_under(&scratch.state_dir()) {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap_or_default()).contains(SECRET),
            "{file:?}"
        );
    }
    assert_has(&b.read("work://notes").unwrap_err(), "not-found: ");
    assert!(
        b.call("undo", json!({})).is_err()
            && b.read("own.md").is_ok()
            && a.read("work://kept").is_ok()
    );
}

#[test]
fn erasing_takes_a_tenants_cache_and_spares_that_of_another_service() {
    let scratch = Scratch::new().file("a/own.md", "words").configured(&tenant("a", ""));
    let cache = scratch.base.join("cache");
    let [ours, theirs] = ["../ours", "../theirs"]
        .map(|state| scratch.with(&["--state-dir", state, "--cache-dir", "../cache"]));
    let cached = || files_under(&cache.join("tenants"));
    theirs.run(&["--tenant", "a", "index"]);
    let before = cached();
    ours.run(&["--tenant", "a", "index"]);
    assert!(!before.is_empty() && cached().len() > before.len());
    ours.run(&["tenant", "erase", "a", "--yes"]);
    assert_eq!(cached(), before);
}

#[test]
fn a_configuration_that_would_let_tenants_meet_is_refused() {
    let any = "[tenants.'*']\nroot = 'root/{tenant}'\n";
    for (config, cause) in [
        (tenant("a", "root_ro = 'root'") + &tenant("b", ""), "could both reach"),
        (
            tenant("a", "shell.write = 'cache'") + &tenant("b", "shell.read = 'cache/x'"),
            "could both reach",
        ),
        (tenant("a", "") + "[tenants.'*']\nroot = 'all'", "could both reach"),
        (tenant("a", "") + any + "root_ro = 'root'", "could both reach"),
        (tenant("a", "allow_shell = true") + "[tenants.b]\nroot = '/opt/b'", "could both reach"),
        (tenant("a", "shell.confinement = 'none'"), "would show it every other"),
        (tenant("a", "state-dir = 'x'"), "cannot be set under"),
        (
            tenant("a", "") + &tenant("a", "").replace("s.a]", "s.b]").replace("/a", "/b"),
            "listed twice",
        ),
        (tenant("a", "allow_shell = true\nshell.write = 'root/a/.cache'"), "a link to anywhere"),
        (tenant("a", "") + any + "shell.write = 'root/{tenant}-out'", "whole name of a folder"),
        (tenant("a", "") + any + "shell.write = 'root/out/{tenant}'", "whole name of a folder"),
        (tenant("a", "alow_shell = true"), "Did you mean `allow_shell`?"),
        (
            "[storage]\ndatabase_url = 'host=db'\nbucket = 's3://b'\nendpoint = '127.0.0.1:1'"
                .into(),
            "must be a URL",
        ),
        (any.into(), "no tenant could sign in"),
        ("[tenants.a]\ntoken_sha256 = 'a'".into(), "no `root`"),
    ] {
        assert_has(
            &Scratch::new()
                .configured(&config)
                .refused("invalid-argument", &["serve", "--http", "0"]),
            cause,
        );
    }
}

#[test]
fn a_root_among_the_tenants_state_is_refused() {
    let scratch = Scratch::new().configured("[tenants.'*']\nroot = 'state/{tenant}'");
    assert_has(
        &scratch.refused("invalid-argument", &["--tenant", "tenants", "list"]),
        "every tenant's data",
    );
}
