//! What holds for any component, tried with one that misbehaves (`tests/probe`).

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use holdall::{CallOptions, CancellationToken, Code, Host, Plugin, Progress, Session, Settings};
use serde_json::{Value, json};

use crate::support::{PROBE, SECRET, Scratch, assert_has};

fn probe() -> Plugin {
    Plugin::new("probe", PROBE).unwrap()
}

fn session(scratch: &Scratch, adjust: impl FnOnce(&mut Settings)) -> Session {
    let (mut settings, mut policy) = (scratch.settings(), scratch.policy());
    adjust(&mut settings);
    policy.deny.push("*.key".into());
    scratch.session(settings, policy, vec![probe().approve()])
}

fn text(session: &Session, tool: &str, arguments: Value) -> String {
    session.call(tool, arguments).map_or_else(|error| error.message, |output| output.text())
}

/// Options that tell when the guest has started.
fn watched(token: &CancellationToken) -> (CallOptions, mpsc::Receiver<()>) {
    let (started, has_started) = mpsc::channel();
    let options = CallOptions::default().cancel_on(token.clone());
    // Compiling is reported too, with nothing done.
    let report =
        move |progress: Progress| (0..progress.done).for_each(|_| started.send(()).unwrap());
    (options.on_progress(report), has_started)
}

#[test]
fn wasi_gets_no_further_than_resolve() {
    let scratch = Scratch::new()
        .file("d/a", "x")
        .file("d/b.key", SECRET)
        .link("door", "d/b.key")
        .link("out", "../sentinel")
        .link("parent", "../root-sibling")
        .fifo("pipe");
    let session = session(&scratch, |_| {});
    let wasi = |tool, path: &str| text(&session, tool, json!({"path": path}));
    assert_eq!((wasi("wasi_read", "d/a"), wasi("wasi_stat", "d/a")), ("x".into(), "1".into()));
    assert_eq!(wasi("wasi_list", "d"), r#"["a"]"#);
    assert_eq!(wasi("wasi_read", "pipe"), "unsupported");
    let sentinel = scratch.base.join("sentinel");
    for tool in ["wasi_read", "wasi_stat", "wasi_list"] {
        for path in ["d/b.key", "door", "d/absent.key"] {
            assert_eq!(wasi(tool, path), "access", "{tool} {path}");
        }
        for path in
            ["..", "../sentinel", "out", "parent/", "parent/sentinel", sentinel.to_str().unwrap()]
        {
            assert_eq!(wasi(tool, path), "not-permitted", "{tool} {path}");
        }
    }
}

#[test]
fn wasi_changes_nothing() {
    let scratch = Scratch::new().file("a", "x");
    let (session, before) = (session(&scratch, |_| {}), scratch.tree());
    assert_eq!(text(&session, "wasi_write", json!({"path": "a"})), "[]");
    assert_eq!(scratch.tree(), before);
}

#[test]
fn an_import_links_only_once_it_is_approved() {
    let scratch = Scratch::new();
    let session = scratch.session(scratch.settings(), scratch.policy(), vec![probe()]);
    let error = session.call("count", json!({})).unwrap_err();
    assert_eq!(error.code, Code::Denied);
    assert_has(&error.message, "imports `paths`");
}

#[test]
fn misbehaving_costs_one_call() {
    let scratch = Scratch::new();
    let session = session(&scratch, |settings| settings.max_concurrent_calls = 1);
    let error = session.call("eat_memory", json!({})).unwrap_err();
    assert_eq!(error.code, Code::TooLarge);
    assert_has(&error.message, "32 MiB");
    let error = session.call("crash", json!({})).unwrap_err();
    assert_eq!(error.code, Code::Internal);
    assert_has(&error.message, "as asked");
    assert_eq!(text(&session, "chatter", json!({})), "1024");
    assert_eq!(text(&session, "hoard", json!({})), "128");
    let flood = text(&session, "flood", json!({"bytes": 1_000_000}));
    assert!(flood.len() <= 60_000 && flood.contains("of 1000000 bytes are left out here"));
    // Each call is a fresh instance.
    assert_eq!([(); 2].map(|()| text(&session, "count", json!({}))), ["1", "1"]);
}

#[test]
fn a_guest_that_loops_or_waits_meets_its_deadline() {
    let scratch = Scratch::new();
    let session = session(&scratch, |settings| settings.call_timeout = Duration::from_millis(200));
    for tool in ["spin", "sleep"] {
        assert_eq!(session.call(tool, json!({})).unwrap_err().code, Code::Timeout);
    }
}

#[test]
fn other_calls_run_beside_a_stuck_one_until_it_is_cancelled() {
    let scratch = Scratch::new().file("a", "x");
    let session = session(&scratch, |_| {});
    for tool in ["spin", "sleep"] {
        let token = CancellationToken::new();
        let (options, has_started) = watched(&token);
        thread::scope(|scope| {
            let stuck = scope.spawn(|| session.call_with(tool, json!({}), options));
            has_started.recv().unwrap();
            assert_eq!(text(&session, "read", json!({"file_path": "a"})), "1|x");
            token.cancel();
            assert_eq!(stuck.join().unwrap().unwrap_err().code, Code::Cancelled);
        });
    }
}

#[test]
fn dropping_an_async_call_frees_its_turn() {
    let scratch = Scratch::new();
    let session = session(&scratch, |settings| {
        (settings.max_concurrent_calls, settings.call_timeout) = (1, Duration::from_secs(3600));
    });
    let (options, has_started) = watched(&CancellationToken::new());
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        tokio::select! {
            result = session.call_async("spin", json!({}), options) => panic!("{result:?}"),
            _ = tokio::task::spawn_blocking(move || has_started.recv()) => {}
        }
        let count = session.call_async("count", json!({}), CallOptions::default()).await;
        assert_eq!(count.unwrap().text(), "1");
    });
}

pub(crate) fn everything() -> Value {
    json!({
        "yes": true, "small": 255, "large": u64::MAX, "negative": i64::MIN, "real": 0.1, "letter": "😀",
        "colour": "dark_blue", "styles": ["bold", "struck_out"],
        "figures": ["dot", {"circle": 0.1}, {"label": ""}],
        "pair": ["a", 7], "point": {"x_pos": -1, "note": null}, "outcome": {"err": "no"},
        "maybe": [null, -128],
    })
}

#[test]
fn every_kind_of_value_goes_to_json_and_back() {
    let scratch = Scratch::new();
    let session = session(&scratch, |_| {});
    assert_eq!(text(&session, "echo", everything()), everything().to_string());

    let with = |key: &str, value: Value| {
        let mut arguments = everything();
        arguments[key] = value;
        text(&session, "echo", arguments)
    };
    for (key, loose) in [
        ("colour", json!("darkBlue")),
        ("pair", json!({"0": "a", "1": "7"})),
        ("point", json!(r#"{"xPos": -1}"#)),
        (
            "figures",
            json!([{"dot": true}, {"dot": false, "circle": 0.1, "label": null}, {"label": ""}]),
        ),
    ] {
        assert_eq!(with(key, loose), everything().to_string());
    }
    assert_eq!(with("small", json!(256)), "small must be a whole number from 0 to 255, not 256.");
    assert_eq!(with("letter", json!("ab")), "letter must be one character, not \"ab\".");
    assert_eq!(with("pair", json!(["a"])), "pair must be an array of 2, not an array of 1.");
    assert_eq!(with("point", json!({})), "point.x_pos is required.");
    assert_eq!(
        with("figures", json!([{"circle": "big"}])),
        "figures[0].circle must be a number, not \"big\"."
    );
    assert_eq!(
        with("outcome", json!({"ok": 1, "err": "x"})),
        "outcome must have exactly one of ok, err."
    );
}

#[test]
fn every_schema_is_flat() {
    fn check(schema: &Value) {
        for key in ["oneOf", "anyOf", "$ref", "$schema", "const", "format", "additionalProperties"]
        {
            assert!(schema.get(key).is_none(), "{schema}");
        }
        match schema["type"].as_str().unwrap() {
            "array" => check(&schema["items"]),
            "object" => schema["properties"].as_object().unwrap().values().for_each(check),
            _ => {}
        }
    }
    let host = Host::with_plugins(Scratch::new().settings(), [probe()]).unwrap();
    assert!(host.tools().any(|tool| tool.name == "echo"));
    host.tools().for_each(|tool| check(&holdall::input_schema(tool).into()));
}

#[test]
fn what_cannot_be_a_plugin_is_refused() {
    let error = Plugin::new("junk", &b"\x7fELF"[..]).err().unwrap();
    assert_has(&error.message, "not a WebAssembly component");
    let clash = Host::with_plugins(Scratch::new().settings(), [probe(), probe()]).err().unwrap();
    assert_eq!(clash.code, Code::Exists);
}
