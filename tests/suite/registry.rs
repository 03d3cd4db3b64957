//! Publishing to a real OCI registry on loopback, and installing from it.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::plugins::sign_as;
use crate::support::{REPLACE_ALL, Scratch, assert_has, eventually, repacked, succeeded};

const FILE: &str = "../tool.wasm";
/// The bcrypt hash of `password`.
const LOGIN: &str = "user:$2b$04$PHNF0yN.BaCrHvw.tXFHUuyQbC9oR/Gqqe7D75VbKG5og22Ht2vAC";

struct Registry {
    server: Child,
    address: String,
}

impl Registry {
    fn start(scratch: &Scratch, more: &str) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let storage = format!(
            "storage: {{filesystem: {{rootdirectory: {}/registry}}}}",
            scratch.base.display()
        );
        scratch.put(
            "../registry.yml",
            format!("version: 0.1\nhttp: {{addr: '{address}'}}\n{storage}\n{more}"),
        );
        let mut command = scratch.program("docker-registry");
        let server = command
            .args(["serve", "../registry.yml"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let registry = Self { server: server.unwrap(), address };
        eventually(|| TcpStream::connect(&registry.address).is_ok());
        registry
    }

    fn get(&self, path: &str) -> Value {
        let (mut stream, mut response) =
            (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(
            stream,
            "GET /v2/{path} HTTP/1.0\r\nAccept: application/vnd.oci.image.manifest.v1+json\r\n\r\n"
        )
        .unwrap();
        stream.read_to_string(&mut response).unwrap();
        response.split_once("\r\n\r\n").unwrap().1.parse().unwrap()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

#[test]
#[ignore = "needs docker-registry"]
fn a_plugin_is_pushed_installed_and_updated_but_never_widened_or_altered() {
    let scratch = Scratch::new().file(FILE, REPLACE_ALL).file("a", "x");
    let registry = Registry::start(&scratch, "");
    let reference = &format!("{}/team/tool:1", registry.address);
    let (wrong_key, key) = (sign_as(&scratch, "stranger", FILE), sign_as(&scratch, "author", FILE));
    scratch.refused("not-found", &["plugin", "inspect", reference]);
    scratch.run(&["plugin", "push", FILE, reference]);

    let image = registry.get("team/tool/manifests/1");
    let config =
        registry.get(&format!("team/tool/blobs/{}", image["config"]["digest"].as_str().unwrap()));
    let kinds = json!([
        image["config"]["mediaType"],
        image["layers"][0]["mediaType"],
        config["architecture"],
        config["os"]
    ]);
    assert_eq!(
        kinds,
        json!(["application/vnd.wasm.config.v0+json", "application/wasm", "wasm", "wasip2"])
    );
    assert_eq!(config["layerDigests"][0], image["layers"][0]["digest"]);

    scratch.refused("unverified", &["plugin", "install", reference, "--key", &wrong_key, "--yes"]);
    scratch.run(&["plugin", "install", reference, "--key", &key, "--yes"]);
    scratch.run(&["replace_all", "x", "y"]);
    assert_eq!(scratch.text("a"), "y");

    // One byte changed in the registry's own storage, and then by someone who can push.
    let mut altered = REPLACE_ALL.to_vec();
    altered[5000] ^= 1;
    let hash = &image["layers"][0]["digest"].as_str().unwrap()["sha256:".len()..];
    scratch.put(
        format!("../registry/docker/registry/v2/blobs/sha256/{}/{hash}/data", &hash[..2]),
        &altered,
    );
    scratch.refused("damaged", &["plugin", "update"]);
    scratch.put(FILE, altered);
    scratch.run(&["plugin", "push", FILE, reference]);
    scratch.refused("unverified", &["plugin", "update"]);

    scratch.put(
        FILE,
        repacked(REPLACE_ALL, |manifest| manifest["asks"]["http"] = json!(["a.example"])),
    );
    sign_as(&scratch, "author", FILE);
    scratch.run(&["plugin", "push", FILE, reference]);
    assert_has(
        &scratch.refused("denied", &["plugin", "update"]),
        "+  send HTTP requests to a.example",
    );
    scratch.run(&["replace_all", "y", "z"]);
}

#[test]
#[ignore = "needs docker-registry"]
fn a_login_is_sent_only_to_its_own_registry() {
    let scratch = Scratch::new().file(FILE, REPLACE_ALL).file("../logins", LOGIN);
    let registry = Registry::start(&scratch, "auth: {htpasswd: {realm: test, path: ../logins}}");
    let push = ["plugin", "push", FILE, &format!("{}/tool:1", registry.address)];
    let pushed = |host: &str| {
        scratch
            .command(&push)
            .env("HOLDALL_REGISTRY_LOGIN", format!("{host}=user:password"))
            .output()
            .unwrap()
    };
    assert_has(&scratch.refused("denied", &push), "HOLDALL_REGISTRY_LOGIN");
    assert!(!pushed("other.example").status.success());
    succeeded(pushed(&registry.address));
}

#[test]
fn a_reference_must_name_its_registry() {
    Scratch::new().refused("invalid-argument", &["plugin", "install", "team/tool:1"]);
}

#[test]
#[ignore = "needs docker-registry"]
fn a_registry_can_hold_an_index() {
    let scratch = Scratch::new().file(FILE, REPLACE_ALL);
    let registry = Registry::start(&scratch, "");
    let [plugin, index] =
        ["tool:1", "index:latest"].map(|it| format!("{}/team/{it}", registry.address));
    let keeper = scratch.with(&["--state-dir", "../author"]);
    let key = sign_as(&scratch, "author", FILE);
    keeper.run(&["plugin", "push", FILE, &plugin]);
    keeper.run(&["plugin", "publish", FILE, "--index", "../index.json", "--source", &plugin]);
    keeper.run(&["plugin", "push", "../index.json", &index]);
    scratch.refused("unsupported", &["plugin", "search", "--index", &plugin, "--key", &key]);
    assert_has(
        &scratch.run(&[
            "plugin",
            "install",
            "replace-all",
            "--index",
            &index,
            "--key",
            &key,
            "--yes",
        ]),
        "Installed",
    );
}
