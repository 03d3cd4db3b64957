//! The reader page's server, and the page itself in a browser.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{SECRET, Scratch, assert_has, exchange, text_of};

struct Reader {
    server: Child,
    url: String,
}

impl Reader {
    fn start(scratch: &Scratch) -> Self {
        let mut server = scratch.command(&["reader"]).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, url }
    }

    fn ask(&self, route: &str, headers: &[&str], body: Option<Value>) -> (u16, String) {
        let (base, token) = self.url.split_once("/?").unwrap();
        let url = format!("{base}/api/{}", route.replace("TOKEN", token));
        let reply = exchange(if body.is_some() { "POST" } else { "GET" }, &url, headers, body);
        (reply.status, reply.head + &reply.body)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

#[test]
fn only_its_own_page_with_the_token_is_answered_and_only_within_the_grants() {
    let scratch = Scratch::new()
        .file("a.md", "text")
        .file("key.md", SECRET)
        .file("x.html", "<script>")
        .link("out.md", "../sentinel");
    let reader = Reader::start(&scratch.with(&["--deny", "key.md"]));
    assert!(reader.ask("files?TOKEN", &[], None).1.ends_with(r#"[false,["a.md","x.html"]]"#));
    for (route, header, status) in [
        ("page?path=a.md", "Accept: */*", 401),
        ("page?path=a.md&token=0", "Accept: */*", 401),
        ("page?path=a.md&TOKEN", "Host: example.com", 403),
        ("page?path=a.md&TOKEN", "Origin: http://example.com", 403),
        ("page?path=a.md&TOKEN", "Origin: http://127.0.0.1:1", 403),
        ("page?path=key.md&TOKEN", "Accept: */*", 403),
        ("page?path=out.md&TOKEN", "Accept: */*", 403),
        ("picture?path=../sentinel&TOKEN", "Accept: */*", 403),
        ("picture?path=x.html&TOKEN", "Accept: */*", 422),
    ] {
        let (found, text) = reader.ask(route, &[header], None);
        assert!(found == status && !text.contains(SECRET), "{route} {header}: {text}");
    }
    assert_has(&reader.ask("page?path=a.md&TOKEN", &[], None).1, "script-src 'self'");
    let stale = json!({"path": "a.md", "version": "another", "lines": [[1, 1]]});
    assert_eq!(reader.ask("seen?TOKEN", &[], Some(stale)).0, 409);
}

#[test]
fn a_pause_hides_the_person_from_tools_until_it_is_lifted() {
    let scratch = Scratch::new().file("a.md", "text");
    let ask = |tool, reader| {
        scratch.ok(tool, json!({"path": "a.md", "reader": reader})).parse::<Value>().unwrap()
    };
    scratch.run(&["reader", "pause"]);
    scratch.run(&["purge"]);
    for tool in ["reads", "changes"] {
        let answer = ask(tool, "person");
        assert_eq!(answer.as_object().unwrap().keys().collect::<Vec<_>>(), ["paused", "message"]);
        assert!(ask(tool, "agent")["version"].is_string());
    }
    assert_eq!(Reader::start(&scratch).ask("page?path=a.md&TOKEN", &[], None).0, 200);
    scratch.run(&["reader", "resume"]);
    assert!(ask("reads", "person")["blocks"].is_array());
}

#[test]
#[ignore = "needs Chromium, and Python with playwright and pytest"]
fn a_person_reads_in_a_browser_and_an_agent_hears_of_it() {
    let scratch = Scratch::new();
    let mut pytest = scratch.program("python3");
    pytest.args([
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser"),
    ]);
    let output = pytest
        .env("HOLDALL_BINARY", env!("CARGO_BIN_EXE_holdall"))
        .env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", text_of(&output.stdout));
}
