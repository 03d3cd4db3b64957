//! The `search` tool.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Client, Scratch, StandIn, assert_has, eventually, numbered, succeeded, text_of,
};

fn paths(result: &str) -> Vec<&str> {
    let heads = result.lines().filter(|line| line.starts_with(|it: char| it.is_ascii_digit()));
    heads.map(|line| line.split_once(". ").unwrap().1.rsplit_once(':').unwrap().0).collect()
}

#[track_caller]
fn finds(scratch: &Scratch, arguments: impl Into<Value>, expected: &[&str]) {
    let arguments = arguments.into();
    let result = scratch
        .ok("search", if arguments.is_string() { json!({"query": arguments}) } else { arguments });
    assert_eq!(paths(&result), expected, "{result}");
}

#[test]
fn a_hit_has_a_snippet_and_the_call_that_opens_it() {
    let text = format!("{}Refunds are paid within\ta week.\n{}", numbered(900), numbered(3));
    let scratch =
        Scratch::new().file("terms.txt", text.replace('\n', "\r\n")).file("other.txt", "a week");
    let result = scratch.ok("search", json!({"query": "When is a refund paid?"}));
    let expected = "1. terms.txt:901\n   Refunds are paid within a week. line 1 line 2 line 3\n   \
        read {\"file_path\":\"terms.txt\",\"offset\":901,\"limit\":24}\n[Ranked by words. ";
    assert!(result.starts_with(expected), "{result}");
    assert!(!scratch.ok("search", json!({"query": "refund"})).contains("Ranked by words"));
    assert_has(
        &scratch.with(&["--session", "other"]).ok("search", json!({"query": "refund"})),
        "Ranked by words",
    );
}

#[test]
fn words_are_found_in_any_form_and_encoding() {
    let scratch = Scratch::new()
        .file("a.js", "function parseHTTPHeader() {}")
        .file("b.txt", b"Le caf\xE9 est ferm\xE9 pour la journ\xE9e.")
        .file("c.txt", "東京都の天気は晴れです")
        .file("d.txt", "京都の東にある天井")
        .file(
            "e.txt",
            "\u{FEFF}She was running late"
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        );
    for query in ["http headers", "parse_http_header", "parsehttpheader"] {
        finds(&scratch, query, &["a.js"]);
    }
    finds(&scratch, "CAFE", &["b.txt"]);
    finds(&scratch, "東京の天気", &["c.txt", "d.txt"]);
    assert_eq!(paths(&scratch.ok("search", json!({"query": "\"天井\""})))[0], "d.txt");
    finds(&scratch, "runs", &["e.txt"]);
}

#[test]
fn titles_names_and_phrases_count() {
    let scratch = Scratch::new()
        .file("a.md", "# Notes\n\nthe budget of the state\n")
        .file("b.md", "# Budget\n\nthe notes of the state\n")
        .file("state.md", "# Notes\n\nthe state of the budget\n");
    finds(&scratch, "budget", &["b.md", "a.md", "state.md"]);
    finds(&scratch, "state", &["state.md", "a.md", "b.md"]);
    finds(&scratch, "“budget of the state”", &["a.md", "b.md", "state.md"]);
    let absent = scratch.ok("search", json!({"query": "\"state of the notes\""}));
    assert_eq!(paths(&absent).len(), 3);
    assert_has(&absent, "No file has the quoted words");
}

#[test]
fn no_question_is_a_syntax_error() {
    let scratch = Scratch::new().file("a", "what is this thing");
    for query in [
        "thing AND (",
        "\"thing",
        "title:thing^2 -x ~ [a TO",
        "\"\" thing\0",
        "what is this",
        "*thing*\\",
    ] {
        finds(&scratch, query, &["a"]);
    }
    scratch.fails("invalid-argument", "search", json!({"query": "?!"}));
    scratch.fails("invalid-argument", "search", json!({"query": "word ".repeat(14_000)}));
    assert_has(&scratch.ok("search", json!({"query": "absent"})), "Nothing matches in 1 file.");
}

#[test]
fn pages_hold_ten_files_each_once() {
    let scratch =
        (0..25).fold(Scratch::new(), |it, n| it.file(format!("{n:02}"), "topic\n\n".repeat(500)));
    let first = scratch.ok("search", json!({"query": "topic"}));
    assert_eq!(paths(&first).len(), 10);
    let all = scratch.all_pages("search", json!({"query": "topic"})).join("\n");
    assert_eq!(paths(&all), (0..25).map(|n| format!("{n:02}")).collect::<Vec<_>>());
    scratch.fails("invalid-argument", "search", json!({"query": "topic", "offset": u64::MAX}));
}

#[test]
fn an_answer_is_of_the_files_and_the_rules_as_they_are_now() {
    let scratch = ["a.md", "keys/b.md", "c.txt", "out/d.md"]
        .iter()
        .fold(Scratch::new(), |it, name| it.file(name, "topic"));
    finds(&scratch, "topic", &["a.md", "c.txt", "keys/b.md", "out/d.md"]);
    finds(&scratch.with(&["--deny", "keys"]), "topic", &["a.md", "c.txt", "out/d.md"]);
    scratch.put(".gitignore", "out/");
    scratch.put("a.md", "other");
    fs::rename(scratch.root.join("c.txt"), scratch.root.join("e.txt")).unwrap();
    finds(&scratch, "topic", &["e.txt", "keys/b.md"]);
    finds(&scratch, json!({"query": "topic", "glob": "*.md"}), &["keys/b.md"]);
    finds(&scratch, json!({"query": "topic", "path": "out"}), &["out/d.md"]);
    finds(&scratch, json!({"query": "topic", "path": "e.txt"}), &["e.txt"]);
    scratch.fails("outside-grant", "search", json!({"query": "secret", "path": ".."}));
}

#[test]
fn addresses_are_searched_within_their_session() {
    let scratch = Scratch::new();
    for address in ["work://mine.md", "work://shared/ours.md"] {
        scratch.ok("write", json!({"file_path": address, "content": "topic"}));
    }
    let everywhere = json!({"query": "topic", "path": "work://"});
    assert_eq!(paths(&scratch.ok("search", everywhere.clone())).len(), 2);
    finds(&scratch.with(&["--session", "other"]), everywhere, &["work://shared/ours.md"]);
    let manual =
        scratch.ok("search", json!({"query": "bubblewrap landlock", "path": "holdall://"}));
    assert_has(paths(&manual)[0], "holdall://");
}

#[test]
fn an_answer_without_time_is_partial_and_a_server_goes_on_by_itself() {
    let scratch = Scratch::new().file("a", "topic");
    let another_writer =
        holdall_tree::lock_file(&scratch.cached("indexes").join("search/lock"), &|| Ok(()))
            .unwrap();
    let mut client = Client::ready(&scratch.configured("search_timeout_ms = 1000"));
    eventually(|| {
        client
            .call("search", json!({"query": "topic"}))
            .unwrap()
            .contains("1 of 1 files are not indexed yet")
    });
    drop(another_writer);
    eventually(|| scratch.run(&["index", "--status"]).contains("1 of 1 file"));
    finds(&scratch, "topic", &["a"]);
}

#[test]
fn a_bad_model_is_refused_or_reported() {
    let (scratch, hub) =
        (Scratch::new().file("a", "topic"), StandIn::answering("200 OK", "not a model"));
    let pulled = scratch
        .command(&["model", "pull", "some/one"])
        .env("HF_ENDPOINT", &hub.url)
        .output()
        .unwrap();
    assert_has(&text_of(&pulled.stderr), "is not a usable sentence-embedding model");
    assert_has(&hub.requests.recv().unwrap(), "GET /some/one/resolve/main/tokenizer.json");
    assert!(!scratch.state_dir().join("model").exists());
    scratch.refused("invalid-argument", &["model", "pull", "../x?y"]);

    let result =
        scratch.configured("embedding_model = 'absent'").ok("search", json!({"query": "topic"}));
    assert_eq!(paths(&result), ["a"]);
    assert_has(&result, "absent is not a usable sentence-embedding model");
}

#[test]
#[ignore = "needs the Hugging Face hub"]
fn a_model_finds_what_shares_no_word() {
    let scratch = Scratch::new()
        .file("a", "The physician prescribed antibiotics.")
        .file("b", "Our car has a flat tyre.");
    finds(&scratch, "doctor gave medicine", &[]);
    succeeded(scratch.command(&["model", "pull"]).output().unwrap());
    finds(&scratch, "doctor gave medicine", &["a"]);
    finds(&scratch, "doctor gave medicine \"flat tyre\"", &["b", "a"]);
    assert_has(&scratch.run(&["index", "--status"]), "2 of them by meaning too");
    // Each is several tokens, and once ended the model's thread.
    let mut client = Client::ready(&scratch);
    for query in ["nginx", "kubernetes", &"ǆ語x".repeat(33), "doctor gave medicine"] {
        assert!(!client.call("search", json!({"query": query})).unwrap().contains("model failed"));
    }
    scratch.run(&["model", "remove"]);
    finds(&scratch, "doctor gave medicine", &[]);
}

#[test]
fn a_phrase_is_found_wherever_it_lies_and_inches_are_no_quotes() {
    let words: Vec<_> = (0..900).map(|it| format!("w{it}")).collect();
    let scratch = Scratch::new().file("a.md", words.join(" ")).file("tv.md", "A 27 inch screen.");
    let mut client = Client::ready(&scratch);
    for phrase in words[380..460].windows(3).map(|it| it.join(" ")) {
        assert_eq!(
            paths(&client.call("search", json!({"query": format!("\"{phrase}\"")})).unwrap()),
            ["a.md"],
            "{phrase}"
        );
    }
    finds(&scratch, r#"a 27" or 32" screen"#, &["tv.md"]);
}

#[test]
fn in_code_a_definition_comes_first_and_tests_last_unless_they_are_asked_for() {
    let scratch = Scratch::new()
        .file("app/billing.py", "class Invoice:\n    def settle_debt(self):\n        return 0\n")
        .file("app/jobs.py", "def nightly(it):\n    it.settle_debt()\n    it.settle_debt()\n")
        .file(
            "tests/test_a.py",
            "def test_settle_debt(it):\n    it.settle_debt(it.settle_debt())\n",
        );
    finds(&scratch, "settle_debt", &["app/billing.py", "app/jobs.py", "tests/test_a.py"]);
    assert_has(&scratch.ok("search", json!({"query": "settle_debt"})), "Invoice");
    let asked = scratch.ok("search", json!({"query": "tests of settle_debt"}));
    assert_eq!(paths(&asked)[0], "tests/test_a.py");
}

#[test]
fn a_report_leads_to_the_files_of_its_frames_or_of_its_message() {
    let scratch = Scratch::new()
        .file("lib/cli.py", "def main(order):\n    return run(order)\n")
        .file(
            "lib/stock.py",
            "def take(order):\n    raise ValueError('no shelf holds that item')\n",
        )
        .file(
            "lib/orders.py",
            "def run(order):\n    # An order, an order, an order.\n    return order\n",
        );
    let first = |report: &str| paths(&scratch.ok("search", json!({"query": report})))[0].to_owned();
    let trace = "It crashes, \"as ever\"\nTraceback:\n  File \"/x/lib/cli.py\", line 2, in main\n  File \"/x/lib/stock.py\", line 2, in take\n";
    let found = scratch.ok("search", json!({"query": trace}));
    let mut framed = paths(&found)[..2].to_vec();
    framed.sort_unstable();
    assert_eq!(framed, ["lib/cli.py", "lib/stock.py"]);
    assert_eq!(
        first("It crashes\nMy order gives ValueError: no shelf holds that item"),
        "lib/stock.py"
    );
}
