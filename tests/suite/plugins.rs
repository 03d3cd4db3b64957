//! Loading, signing, installing and updating plugins.

use std::fs::{self, File};

use holdall_manifest::Declaration;
use serde_json::{Value, json};

use crate::support::{Client, PROBE, REPLACE_ALL, Scratch, assert_has, repacked, text_of};

const FILE: &str = "../tool.wasm";

/// Signs a file as an author on another machine would, and gives their public key.
pub(crate) fn sign_as(scratch: &Scratch, author: &str, file: &str) -> String {
    let said = scratch.run(&["plugin", "sign", file, "--state-dir", &format!("../{author}")]);
    said.rsplit(' ').next().unwrap().into()
}

fn installed() -> Scratch {
    let scratch = Scratch::new().file(FILE, REPLACE_ALL).file("a", "x x\n");
    let key = sign_as(&scratch, "author", FILE);
    scratch.run(&["plugin", "install", FILE, "--key", &key, "--yes"]);
    scratch
}

fn publish(scratch: &Scratch, change: impl FnOnce(&mut Value)) {
    scratch.put(FILE, repacked(REPLACE_ALL, change));
    sign_as(scratch, "author", FILE);
}

fn warnings(scratch: &Scratch, arguments: &[&str]) -> (String, String) {
    let output = scratch.command(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    (text_of(&output.stdout), text_of(&output.stderr))
}

#[test]
fn a_plugin_built_for_the_first_release_is_installed_called_undone_and_removed() {
    let scratch = installed();
    assert_has(&scratch.run(&["plugin", "list"]), "replace-all 1.0.0\n  tools   replace_all\n");
    assert_eq!(
        scratch.run(&["replace-all", "x", "y"]),
        r#"{"change":1,"files":[{"path":"a","replacements":2}]}"#
    );
    assert_has(&scratch.run(&["replace_all", "--help"]), "The exact text to replace");
    scratch.run(&["undo"]);
    let mut client = Client::ready(&scratch);
    assert_eq!(
        client.json("replace_all", json!({"old": "x", "new": "", "dryRun": true}))["change"],
        Value::Null
    );
    assert!(
        client
            .call("replace_all", json!({"old": "", "new": ""}))
            .unwrap_err()
            .starts_with("invalid-argument: `old`")
    );
    assert_eq!(scratch.text("a"), "x x\n");

    scratch.refused(
        "exists",
        &["plugin", "install", FILE, "--key", &sign_as(&scratch, "author", FILE), "--yes"],
    );
    scratch.run(&["plugin", "remove", "replace-all"]);
    scratch.refused("not-found", &["plugin", "remove", "replace-all"]);
    assert!(!scratch.run(&["tools"]).contains("replace_all"));
    assert_eq!(scratch.state_dir().join("plugins").read_dir().unwrap().count(), 1);
}

#[test]
fn inspect_shows_tools_requests_and_imports() {
    let report = Scratch::new().file(FILE, REPLACE_ALL).run(&["plugin", "inspect", FILE]);
    for part in [
        "unsigned",
        "replace_all [destructive] Replaces",
        "    glob?: string  Only",
        "read and change the whole workspace",
        "  holdall:host/finder@1.0.0",
    ] {
        assert_has(&report, part);
    }
}

#[test]
fn installing_needs_a_trusted_signature_and_an_approval() {
    let scratch = Scratch::new().file(FILE, REPLACE_ALL);
    let install = |more: &[&'static str]| [&["plugin", "install", FILE], more].concat();
    assert_has(&scratch.refused("unverified", &install(&["--yes"])), "--allow-unsigned");
    assert_has(
        &scratch.refused("denied", &install(&["--allow-unsigned"])),
        "Asks to:\n  read and change",
    );

    let (stranger, author) =
        (sign_as(&scratch, "stranger", FILE), sign_as(&scratch, "author", FILE));
    let trusting = |key: &str| scratch.configured(&format!("trusted_keys = ['{key}']"));
    assert_has(
        &trusting(&stranger).refused("unverified", &install(&["--yes", "--allow-unsigned"])),
        "do not trust",
    );
    scratch.put(FILE, repacked(REPLACE_ALL, |manifest| manifest["asks"]["env"] = json!(["TOKEN"])));
    assert_has(
        &trusting(&author).refused("unverified", &install(&["--yes"])),
        "changed since it was signed",
    );
    assert_eq!(scratch.run(&["plugin", "list"]), "No plugins are installed.");

    scratch.put(FILE, REPLACE_ALL);
    assert_has(&trusting(&author).run(&install(&["--yes"])), &format!("signed by {author}"));
    assert_eq!(scratch.mode("../author/plugins/signing.key"), 0o600);
}

#[test]
fn an_update_of_code_alone_is_taken() {
    let scratch = installed();
    assert_eq!(scratch.run(&["plugin", "update"]), "replace-all is up to date.");
    publish(&scratch, |manifest| manifest["version"] = "1.10.0".into());
    assert_eq!(scratch.run(&["plugin", "update"]), "Updated replace-all.");
    sign_as(&scratch, "stranger", FILE);
    scratch.refused("unverified", &["plugin", "update"]);
    fs::remove_file(scratch.base.join("tool.wasm.minisig")).unwrap();
    assert_has(
        &scratch.refused("denied", &["plugin", "update", "--allow-unsigned"]),
        "+Signed by nobody",
    );
}

#[test]
fn an_update_that_changes_more_is_withheld_until_that_digest_is_approved() {
    let scratch = installed();
    let (listed, update) = (scratch.run(&["plugin", "list"]), ["plugin", "update", "replace-all"]);
    let mut advice = String::new();
    for (pointer, value, shown) in [
        (
            "/tools/0/description",
            json!("Send all.\u{200b}"),
            "+  replace_all [destructive] Send all.\\u{200b}",
        ),
        ("/tools/0/fields/0/description", json!("Keys"), "+    old: string  Keys"),
        ("/tools/0/name", json!("other"), "+  other ["),
        ("/tools/0/traits/read_only", json!(true), "[read-only, destructive]"),
        ("/tools/0/function", json!("other"), "exports of its tools differ"),
        ("/version", json!("0.9.0"), "goes back"),
        ("/asks/private", json!(true), "+  keep files in a folder of its own"),
    ] {
        publish(&scratch, |manifest| *manifest.pointer_mut(pointer).unwrap() = value);
        let stale_approval = ["--approve", advice.rsplit(' ').next().unwrap()];
        advice = scratch.refused("denied", &[&update[..], &stale_approval].concat());
        assert_has(&advice, shown);
        assert_eq!(scratch.run(&["plugin", "list"]), listed);
    }
    let approval = ["--approve", advice.rsplit(' ').next().unwrap()];
    assert_has(&scratch.run(&[&update[..], &approval].concat()), "Updated replace-all.");
}

#[test]
fn the_lock_file_pins_the_digest() {
    let scratch = installed();
    let lock: Value = scratch.text("../state/plugins/plugins.lock").parse().unwrap();
    let digest = lock["plugins"]["replace-all"]["digest"].as_str().unwrap().replace(':', "-");
    scratch.put(format!("../state/plugins/{digest}.wasm"), PROBE);
    scratch.refused("damaged", &["replace_all", "x", "y"]);
    scratch.run(&["plugin", "update"]);
    scratch.run(&["replace_all", "x", "y"]);
    scratch.put("../state/plugins/plugins.lock", r#"{"format": 2}"#);
    scratch.refused("unsupported", &["plugin", "remove", "replace-all"]);
}

#[test]
fn the_configuration_can_narrow_an_installed_plugin() {
    let scratch = installed()
        .file("d/b", "x")
        .configured("[plugins.replace-all.grant]\nchange = ['d']\nimports = ['finder']");
    scratch.refused("outside-grant", &["replace_all", "x", "y"]);
    scratch.run(&["replace_all", "x", "y", "d"]);
    scratch.put("../holdall.toml", "plugins.replace-al.grant = {}");
    assert_has(&warnings(&scratch, &["tools"]).1, "[plugins.replace-al] names no plugin");
}

#[test]
fn a_name_clash_is_refused_or_resolved_by_a_prefix() {
    let scratch = Scratch::new()
        .file(FILE, repacked(REPLACE_ALL, |manifest| manifest["tools"][0]["name"] = "edit".into()));
    let install = ["plugin", "install", FILE, "--allow-unsigned", "--yes"];
    assert_has(&scratch.refused("exists", &install), "both have a tool named edit");
    let prefixed = scratch.configured("plugins.replace-all.prefix = 'bulk_'");
    prefixed.run(&install);
    assert_has(&prefixed.run(&["bulk_edit", "x", "y"]), "\"files\":[]");
    assert_has(&warnings(&scratch, &["tools"]).1, "Set `prefix` under [plugins.replace-all]");
}

#[test]
fn a_tool_may_be_named_like_a_subcommand_and_a_field_like_an_option() {
    let scratch = Scratch::new().with(&["--plugin", FILE]);
    scratch.put(
        FILE,
        repacked(REPLACE_ALL, |manifest| manifest["tools"][0]["fields"][3]["name"] = "root".into()),
    );
    assert_has(&scratch.run(&["replace_all", "--help"]), "--field-root");
    scratch
        .put(FILE, repacked(REPLACE_ALL, |manifest| manifest["tools"][0]["name"] = "log".into()));
    assert_eq!(scratch.run(&["log"]), "No changes.");
    scratch.fails("denied", "log", json!({"old": "x", "new": ""}));
}

#[test]
fn one_broken_plugin_never_stops_the_others() {
    let scratch = installed()
        .file("../native.wasm", b"\x7fELF\x02\x01\x01\0")
        .file("../core.wasm", b"\0asm\x01\0\0\0")
        .file("../short.wasm", &PROBE[..5000])
        .file("../future.wasm", repacked(PROBE, |manifest| manifest["format"] = 2.into()))
        .file("../named.wasm", repacked(PROBE, |manifest| manifest["name"] = "../x".into()));
    File::create(scratch.base.join("huge.wasm")).unwrap().set_len(1 << 30).unwrap();
    let lock = scratch.text("../state/plugins/plugins.lock");
    scratch.put(
        "../state/plugins/plugins.lock",
        lock.replace("\"plugins\": {", "\"plugins\": {\"bad\": 1,"),
    );
    for (name, cause) in [
        ("native", "precompiled code is never accepted"),
        ("core", "core module"),
        ("short", "not a WebAssembly component"),
        ("future", "format 2"),
        ("named", "must be a letter"),
        ("huge", "128 MiB"),
        ("absent", "not-found"),
    ] {
        let (result, warnings) =
            warnings(&scratch, &["replace_all", "q", "r", "--plugin", &format!("../{name}.wasm")]);
        assert_has(&result, "\"files\":[]");
        assert_has(&warnings, cause);
        assert_has(&warnings, "the entry for bad is damaged");
    }
}

#[test]
fn a_wit_mismatch_names_the_interface_and_both_versions() {
    let (mut wasm, wanted) = (REPLACE_ALL.to_vec(), b"holdall:host/finder@1.0.0");
    for at in 0..wasm.len() {
        if wasm[at..].starts_with(wanted) {
            wasm[at + wanted.len() - 5] = b'2';
        }
    }
    let refusal = Scratch::new()
        .file(FILE, wasm)
        .refused("unsupported", &["plugin", "install", FILE, "--allow-unsigned", "--yes"]);
    assert_has(
        &refusal,
        "wants `holdall:host/finder` at version 2.0.0, and this host has version 1.0.0",
    );
}

#[test]
fn no_tool_can_reach_a_loaded_plugin() {
    let scratch = Scratch::new().file("tool.wasm", REPLACE_ALL).with(&["--plugin", "tool.wasm"]);
    scratch.fails("denied", "write", json!({"file_path": "tool.wasm", "content": ""}));
}

#[test]
fn a_tool_that_only_gains_an_alias_is_not_called_safe() {
    let scratch = Scratch::new();
    scratch.run(&["plugin", "new", "python", "p"]);
    let hints = |table: &str| {
        scratch.put("p/holdall.toml", format!("name = 'p'\n[tools.count_words]\n{table}"));
        let traits = Declaration::load(&scratch.root.join("p/holdall.toml"))
            .unwrap()
            .manifest()
            .unwrap()
            .tools
            .remove(0)
            .traits;
        (traits.destructive, traits.open_world)
    };
    assert_eq!(hints("aliases = { t = 'text' }"), (true, true));
    assert_eq!(hints("read_only = true"), (false, true));
    assert_eq!(hints("destructive = false\nopen_world = false"), (false, false));
}

#[test]
fn testing_finds_a_tool_that_does_more_than_it_says() {
    let case = "[[tests]]\ntool = 'replace_all'\narguments = { old = 'x', new = 'y' }\nfiles = { a = 'x' }\nexpect = 'a'";
    let scratch = Scratch::new().file("p/holdall.toml", format!("name = 'p'\n{case}"));
    for (traits, said) in [
        (json!({"destructive": true}), "ok      1"),
        (json!({"read_only": true}), "FAILED  1 replace_all: it says that it is `read_only`"),
        (json!({}), "FAILED  1 replace_all: it says that it is not `destructive`"),
    ] {
        scratch.put("p/p.wasm", repacked(REPLACE_ALL, |it| it["tools"][0]["traits"] = traits));
        let output = scratch.command(&["plugin", "test", "p"]).output().unwrap();
        assert_has(&text_of(&output.stdout), said);
        assert_eq!(output.status.success(), said.starts_with("ok"));
    }
}
