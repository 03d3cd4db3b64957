use serde_json::{Value, json};

use crate::support::{SECRET, Scratch};

fn records(scratch: &Scratch) -> Vec<Value> {
    let log = scratch.text("../state/audit/audit.jsonl");
    assert!(!log.contains("secret"), "{log}");
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_call_and_refusal_is_recorded_without_content() {
    let scratch = Scratch::new().file("a", SECRET).with(&["--session", "s", "--deny", "*.key"]);
    scratch.run(&["edit", "a", "secret", "open secret"]);
    scratch.fails("denied", "read", json!({"file_path": "b.key"}));
    scratch.fails("invalid-argument", "write", json!({"content": SECRET}));
    scratch.fails("not-found", "nosuch", json!({}));

    let records = records(&scratch);
    let touch = |path, access, outcome| json!({"path": path, "access": access, "outcome": outcome});
    let summary: Value =
        records.iter().map(|it| json!([it["tool"], it["outcome"], it["paths"]])).collect();
    let expected = json!([
        ["edit", "ok", [touch("a", "read", "ok"), touch("a", "change", "ok")]],
        ["read", "denied", [touch("b.key", "read", "denied")]],
        ["write", "invalid-argument", []],
        ["nosuch", "not-found", []],
    ]);
    assert_eq!(summary, expected);
    let first = &records[0];
    assert_eq!(
        json!([first["format"], first["session"], first["workspace"]]),
        json!([1, "s", scratch.root])
    );
    assert!(first["duration_us"].as_u64() > Some(0) && first["user"].is_u64());
    first["at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert_eq!(scratch.mode("../state/audit/audit.jsonl"), 0o600);
}

#[test]
fn a_full_log_is_set_aside() {
    let scratch = Scratch::new().file("../state/audit/audit.jsonl", vec![b'\n'; 32 << 20]);
    scratch.run(&["list"]);
    assert_eq!(records(&scratch).len(), 1);
    assert_eq!(scratch.state_dir().join("audit").read_dir().unwrap().count(), 2);
}
