//! A plugin gets what it asks for and was granted, and nothing else.

use serde_json::json;

use crate::support::{PROBE, SECRET, Scratch, StandIn, assert_has, repacked, succeeded, text_of};

/// The least with which the probe links.
const LEAST: &str = "change = ['out']\n";

fn granting(grant: &str) -> Scratch {
    let scratch = Scratch::new().file("../probe.wasm", PROBE).file("out/a", "");
    scratch.configured(&format!("plugin = 'probe.wasm'\n[plugins.probe.grant]\n{grant}"))
}

#[test]
fn a_file_gets_nothing_unless_the_configuration_grants_it() {
    let scratch = Scratch::new().file("../probe.wasm", PROBE);
    assert_has(
        &scratch.refused("denied", &["count", "--plugin", "../probe.wasm"]),
        "under [plugins.probe.grant]",
    );
    assert_eq!(granting(LEAST).run(&["count"]), "1");
}

#[test]
fn a_grant_gives_nothing_that_was_not_asked_for() {
    let scratch = granting("change = ['.']\nenv = ['OTHER']");
    assert_eq!(scratch.run(&["commit", "out/new", "x"]), "1");
    scratch.fails("outside-grant", "commit", json!({"path": "new", "content": "x"}));
    let output = scratch.command(&["variable", "OTHER"]).env("OTHER", "x").output().unwrap();
    assert_eq!(succeeded(output), "null");
}

#[test]
fn only_granted_folders_are_preopened_or_resolved() {
    let scratch = granting("read = ['docs', 'absent', 'door']\nchange = ['out']")
        .file("docs/a", "")
        .file("b", SECRET);
    let scratch = scratch.link("door", ".").link("out/up", "..");
    let root = scratch.root.display();
    assert_eq!(scratch.run(&["ambient"]), format!(r#"["{root}/docs","docs","{root}/out","out"]"#));
    for path in ["b", "b/below", "out/../b", "out/up/new", "outer/a", "docs/new", "door/new"] {
        scratch.fails("outside-grant", "commit", json!({"path": path, "content": "x"}));
    }
    // It asks for the root, which it has not been given.
    assert_has(&scratch.fails("internal", "wasi_read", json!({"path": "b"})), "crashed");
}

#[test]
fn a_plugins_change_is_journalled_and_bound_by_the_policy() {
    let scratch = granting(LEAST);
    let before = scratch.tree();
    scratch.run(&["commit", "out/d/new", "x"]);
    assert_has(&scratch.run(&["undo"]), "undid change 1 (commit)");
    assert_eq!(scratch.tree(), before);
    scratch.fails("denied", "commit", json!({"path": "out/.git/config", "content": ""}));
    scratch.with(&["--deny", "*.key"]).fails(
        "denied",
        "commit",
        json!({"path": "out/a.key", "content": ""}),
    );
    scratch.with(&["--plan"]).fails("read-only", "commit", json!({"path": "out/b", "content": ""}));
}

#[test]
fn it_sees_granted_variables_but_never_the_research_key() {
    let scratch = granting(&format!("{LEAST}env = ['PROBE_VARIABLE', 'AWR_API_KEY']"));
    let seen =
        |name| succeeded(scratch.command(&["variable", name]).env(name, "x").output().unwrap());
    assert_eq!([seen("PROBE_VARIABLE"), seen("AWR_API_KEY")], ["\"x\"", "null"]);
}

#[test]
fn the_private_folder_lasts_has_a_quota_and_leads_nowhere() {
    assert_has(&granting(LEAST).fails("internal", "keep", json!({"path": "a", "kib": 4})), "none");
    let scratch = granting(&format!("{LEAST}read = ['.']\nprivate = true")).file("a", SECRET);
    assert_eq!([(); 2].map(|()| scratch.run(&["keep", "a", "4"])), ["4096", "8192"]);
    assert_has(
        &scratch.fails("internal", "keep", json!({"path": "../a", "kib": 4})),
        "not-permitted",
    );
    assert_eq!(scratch.run(&["smuggle", "a"]), "[]");
    assert_has(&scratch.fails("internal", "keep", json!({"path": "big", "kib": 65 << 10})), "full");
}

#[test]
fn http_reaches_only_granted_hosts_even_by_a_redirect() {
    let (listed, unlisted) =
        (StandIn::answering("200 OK", "hello"), StandIn::answering("200 OK", SECRET));
    let redirecting =
        |to: &StandIn| StandIn::answering(&format!("302 Found\r\nLocation: {}", to.url), "");
    let (inward, outward) = (redirecting(&listed), redirecting(&unlisted));
    let hosts = json!([listed.url, inward.url, outward.url]);
    let scratch = granting(&format!("{LEAST}http = {hosts}"));
    scratch.put("../probe.wasm", repacked(PROBE, |manifest| manifest["asks"]["http"] = hosts));
    assert_eq!([&listed, &inward].map(|it| scratch.run(&["get", &it.url])), ["hello", "hello"]);

    let disguised = format!("{}@{}", listed.url, &unlisted.url["http://".len()..]);
    for url in [&unlisted.url, &outward.url, &disguised] {
        scratch.fails("internal", "get", json!({"url": url}));
    }
    assert!(unlisted.requests.try_recv().is_err());
    assert_has(
        &scratch.text("../state/audit/audit.jsonl"),
        r#""access":"connect","outcome":"denied""#,
    );
}

#[test]
fn what_it_prints_goes_to_the_log() {
    let output = granting(LEAST).command(&["chatter"]).env("HOLDALL_LOG", "info").output().unwrap();
    assert_eq!(text_of(&output.stdout), "1024");
    assert!(
        (60_000..80_000).contains(&output.stderr.len())
            && text_of(&output.stderr).contains("chatter: \"xxx")
    );
}

#[test]
fn a_misspelt_grant_is_an_error() {
    assert_has(&granting("raed = ['.']").refused("invalid-argument", &["tools"]), "`raed`");
    assert_has(&granting("read = ['..']").refused("invalid-argument", &["tools"]), "relative");
}
