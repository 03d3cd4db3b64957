//! Indexes of plugins, revoking, and changes that reach a running server.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use crate::plugins::sign_as;
use crate::support::{
    Client, REPLACE_ALL, Scratch, StandIn, assert_has, repacked, respond, succeeded,
};

const FILE: &str = "../tool.wasm";
const INDEX: &str = "../market/index.json";
pub(crate) const LISTED: &str = r#""name":"replace_all""#;
const NAME: &str = "replace-all";

/// An index that is kept on another machine.
pub(crate) struct Market {
    keeper: Scratch,
    pub(crate) key: String,
    pub(crate) author: String,
}

impl Market {
    pub(crate) fn new(scratch: &Scratch) -> Self {
        scratch.put("../market/.keep", "");
        let mut market = Self {
            keeper: scratch.with(&["--state-dir", "../keeper"]),
            key: String::new(),
            author: String::new(),
        };
        market.publish("1.0.0", |_| {});
        market
    }

    pub(crate) fn publish(&mut self, version: &str, change: impl FnOnce(&mut Value)) {
        self.pack(version, change);
        self.key = self.keeper.run(&self.publishing()).rsplit(' ').next().unwrap().into();
    }

    fn pack(&mut self, version: &str, change: impl FnOnce(&mut Value)) {
        let packed = repacked(REPLACE_ALL, |manifest| {
            manifest["version"] = version.into();
            change(manifest);
        });
        self.keeper.put(FILE, packed);
        self.author = sign_as(&self.keeper, "author", FILE);
    }

    fn publishing(&self) -> [&str; 7] {
        ["plugin", "publish", FILE, "--index", INDEX, "--key", &self.author]
    }

    pub(crate) fn setting(&self, source: &str) -> String {
        format!("plugin_indexes = [{{source = '{source}', key = '{}'}}]\n", self.key)
    }

    fn user(&self, scratch: &Scratch, more: &str) -> Scratch {
        scratch.configured(&(self.setting("market/index.json") + more))
    }
}

fn installed_digest(scratch: &Scratch) -> String {
    scratch
        .run(&["plugin", "list"])
        .split_whitespace()
        .find(|it| it.starts_with("sha256:"))
        .unwrap()
        .into()
}

fn is_offered(scratch: &Scratch) -> bool {
    scratch.run(&["tools"]).contains("replace_all")
}

#[test]
fn a_plugin_is_found_and_installed_by_name_from_a_web_server() {
    let scratch = Scratch::new().file("a", "x");
    let mut market = Market::new(&scratch);
    ["1.10.0", "1.9.0", "2.0.0-beta"].into_iter().for_each(|it| market.publish(it, |_| {}));
    let folder = scratch.base.join("market");
    let server = StandIn::start(move |request, stream| {
        match fs::read(folder.join(&request.split(' ').nth(1).unwrap()[1..])) {
            Ok(bytes) => {
                respond(stream, "200 OK", "");
                stream.write_all(&bytes).unwrap();
            }
            Err(_) => respond(stream, "404 Not Found", ""),
        }
    });
    let url = format!("{}/index.json", server.url);
    let at_index = |words: &[&'static str]| {
        [&["plugin"], words, &["--index", &url, "--key", &market.key]].concat()
    };

    let found = scratch.run(&at_index(&["search", "REPLACES", "text"]));
    assert!(
        found.starts_with("replace-all 1.10.0") && found.contains("Asks to read and change"),
        "{found}"
    );
    assert_eq!(scratch.run(&at_index(&["search", "weather"])), "No plugin matches.");
    scratch.refused("unverified", &["plugin", "search", "--index", &url, "--key", &market.author]);
    scratch.refused("not-found", &at_index(&["install", "weather"]));
    assert_has(&scratch.refused("not-found", &at_index(&["install", "replace-all@3"])), "1.9.0");

    assert_has(
        &scratch.run(&at_index(&["install", "replace-all@1.9.0", "--yes"])),
        "replace-all 1.9.0, signed by",
    );
    scratch.run(&["replace_all", "x", "y"]);
    assert_eq!(scratch.run(&["plugin", "update"]), "Updated replace-all.");
    assert_has(&scratch.run(&["plugin", "list"]), "replace-all 1.10.0");
    assert_has(
        &scratch.refused("denied", &["plugin", "update", NAME, "replace-all@1.0.0"]),
        "goes back",
    );
}

#[test]
fn nothing_older_or_other_passes_for_the_current_index_or_release() {
    let scratch = Scratch::new();
    let mut market = Market::new(&scratch);
    let (user, files) = (market.user(&scratch, ""), [INDEX, "../market/index.json.minisig"]);
    let edition = || files.map(|it| scratch.bytes(it));
    let serve = |edition: &[Vec<u8>; 2]| {
        files.iter().zip(edition).for_each(|(name, bytes)| scratch.put(name, bytes))
    };
    let first = edition();
    market.publish("1.1.0", |_| {});
    let second = edition();
    user.run(&["plugin", "search"]);
    let refusal = || user.refused("unverified", &["plugin", "install", NAME, "--yes"]);

    serve(&first);
    assert_has(&refusal(), "is older");
    serve(&[first[0].clone(), second[1].clone()]);
    assert_has(&refusal(), "is not signed by");
    files.iter().for_each(|it| scratch.remove(it));
    ["1.0.0", "1.0.1", "1.0.2"].into_iter().for_each(|it| market.publish(it, |_| {}));
    assert_has(&refusal(), "another index");
    serve(&second);
    market.keeper.run(&["plugin", "sign", INDEX, "--days", "0"]);
    assert_has(&refusal(), "expired");
    market.keeper.run(&["plugin", "sign", INDEX]);

    let index: Value = scratch.text(INDEX).parse().unwrap();
    let [old, new] =
        [0, 1].map(|it| format!("../market/{}", index["releases"][it]["source"].as_str().unwrap()));
    scratch.put(new, scratch.bytes(&old));
    assert_has(&refusal(), "not what the index lists");
}

#[test]
fn an_index_takes_no_hidden_text_and_no_other_code_under_a_listed_version() {
    let mut market = Market::new(&Scratch::new());
    let listed = market.keeper.bytes(INDEX);
    market.pack("1.0", |it| it["asks"]["private"] = true.into());
    market.keeper.refused("exists", &market.publishing());
    market.pack("2", |it| it["tools"][0]["fields"][0]["description"] = "Text.\u{e0041}".into());
    assert_has(&market.keeper.refused("denied", &market.publishing()), "cannot see, \\u{e0041}");
    market.pack("", |_| {});
    assert_has(&market.keeper.refused("invalid-argument", &market.publishing()), "no version");
    assert_eq!(market.keeper.bytes(INDEX), listed);

    market.pack("2", |it| it["asks"]["http"] = json!(["a.example"]));
    assert_has(
        &market.keeper.run(&market.publishing()),
        "note    it asks for `http`, and has no code",
    );
    market.keeper.put(INDEX, listed);
    assert_has(
        &market.keeper.refused("unverified", &market.publishing()),
        "not as this key signed it",
    );
}

#[test]
fn a_revoked_key_or_digest_neither_runs_nor_installs_nor_updates() {
    let scratch = Scratch::new();
    let market = Market::new(&scratch);
    let user = market.user(&scratch, "");
    user.run(&["plugin", "install", NAME, "--yes"]);
    let digest = installed_digest(&user);
    for what in [&market.author, &market.key, &digest] {
        assert_has(&user.run(&["plugin", "revoke", what]), "replace-all no longer runs.");
        assert!(!is_offered(&user));
        assert_has(&user.refused("unverified", &["plugin", "update", NAME]), "has been revoked");
        assert_has(&user.run(&["plugin", "list"]), "1.0.0 (revoked)");
        user.run(&["plugin", "revoke", what, "--lift"]);
        assert!(is_offered(&user));
    }
    user.run(&["plugin", "remove", NAME]);
    user.run(&["plugin", "revoke", &digest["sha256:".len()..].to_uppercase()]);
    user.refused("unverified", &["plugin", "install", FILE, "--key", &market.author, "--yes"]);
    assert!(!is_offered(&user.with(&["--plugin", FILE])));
    user.refused("invalid-argument", &["plugin", "revoke", NAME]);

    scratch.put("../state/plugins/trust.json", "{");
    assert!(!is_offered(&user.with(&["--plugin", FILE])));
}

#[test]
fn an_index_carries_revocations_and_an_update_moves_on_to_a_trusted_release() {
    let scratch = Scratch::new();
    let mut market = Market::new(&scratch);
    let user = market.user(&scratch, "");
    user.run(&["plugin", "install", NAME, "--yes"]);
    market.keeper.run(&["plugin", "revoke", &installed_digest(&user), "--index", INDEX]);
    user.refused("unverified", &["plugin", "update"]);
    assert!(!is_offered(&user) && user.run(&["plugin", "search"]) == "No plugin matches.");
    market.publish("1.0.1", |_| {});
    user.run(&["plugin", "update"]);
    assert!(is_offered(&user));
}

#[test]
fn a_host_can_be_confined_to_its_indexes() {
    let scratch = Scratch::new();
    let market = Market::new(&scratch);
    let from_file = ["plugin", "install", FILE, "--key", &market.author, "--yes"];
    scratch.run(&from_file);
    let user = market.user(&scratch, "only_indexed_plugins = true");
    assert!(!is_offered(&user) && !is_offered(&user.with(&["--plugin", FILE])));
    user.run(&["plugin", "remove", NAME]);
    assert_has(&user.refused("denied", &from_file), "only_indexed_plugins");
    user.refused(
        "denied",
        &["plugin", "install", NAME, "--index", "../other.json", "--key", &market.key],
    );
    user.run(&["plugin", "install", NAME, "--yes"]);
    assert!(is_offered(&user));
}

#[test]
fn a_running_server_follows_each_change_and_tells_its_client() {
    let scratch = Scratch::new().file("a", "x");
    let mut market = Market::new(&scratch);
    let user = market.user(&scratch, "");
    let mut client = Client::ready(&user);
    client.request("ping", json!({}));
    let mut after = |command: &[&str]| {
        user.run(&[&["plugin"], command].concat());
        assert_eq!(client.receive()["method"], "notifications/tools/list_changed");
        let listed = client.request("tools/list", json!({})).to_string();
        let called = client.request(
            "tools/call",
            json!({"name": "replace_all", "arguments": {"old": "x", "new": "xy"}}),
        );
        assert_eq!(listed.contains(LISTED), called["result"]["isError"] == false, "{called}");
        listed
    };
    assert_has(&after(&["install", NAME, "--yes"]), LISTED);

    market.publish("1.1.0", |it| it["tools"][0]["description"] = "Newer.".into());
    let advice = user.refused("denied", &["plugin", "update"]);
    assert_has(&after(&["update", "--approve", advice.rsplit(' ').next().unwrap()]), "Newer.");
    assert!(!after(&["revoke", &market.author]).contains(LISTED));
    after(&["revoke", &market.author, "--lift"]);
    assert!(!after(&["remove", NAME]).contains(LISTED));
    assert_eq!(scratch.text("a"), "xyyy");
}

#[test]
#[ignore = "needs minisign"]
fn the_keys_and_signatures_of_minisign_itself_are_taken() {
    let scratch = Scratch::new().file(FILE, REPLACE_ALL);
    let minisign =
        |words: &[&str]| succeeded(scratch.program("minisign").args(words).output().unwrap());
    let install_and_remove = || {
        scratch.run(&["plugin", "install", FILE, "--key", "../key.pub", "--yes"]);
        scratch.run(&["plugin", "remove", NAME]);
    };
    minisign(&["-G", "-W", "-p", "../key.pub", "-s", "../key"]);
    for form in ["-H", "-l"] {
        minisign(&["-S", form, "-s", "../key", "-m", FILE]);
        install_and_remove();
    }
    scratch.run(&["plugin", "sign", FILE, "--secret-key", "../key"]);
    minisign(&["-V", "-p", "../key.pub", "-m", FILE]);
    install_and_remove();
    scratch.run(&["plugin", "publish", FILE, "--index", "../index.json", "--secret-key", "../key"]);
    minisign(&["-V", "-p", "../key.pub", "-m", "../index.json"]);
}
