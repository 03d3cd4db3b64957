//! The web tools, against a stand-in for the research service.

use std::io::{Read, Write};
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::support::{Client, Scratch, StandIn, assert_has, respond, succeeded};

const KEY: &str = "awr_0123456789";

fn using(service: &StandIn) -> Scratch {
    Scratch::new().configured(&format!("awr_base_url = '{}/'\nawr_api_key = '{KEY}'", service.url))
}

fn event(kind: &str, payload: Value) -> String {
    format!("event: {kind}\ndata: {}\n\n", json!({"type": kind, "taskId": "t", "payload": payload}))
}

#[test]
fn they_are_listed_only_with_both_an_address_and_a_key() {
    let scratch = Scratch::new();
    let are_listed = |variables: &[(&str, &str)]| {
        succeeded(scratch.command(&["tools"]).envs(variables.iter().copied()).output().unwrap())
            .contains("web_")
    };
    let (url, key) = (("AWR_BASE_URL", "http://127.0.0.1:1"), ("AWR_API_KEY", KEY));
    assert_eq!([&[][..], &[url], &[key], &[url, key]].map(are_listed), [false, false, false, true]);
    assert_has(&scratch.fails("denied", "web_search", json!({"query": "x"})), "AWR_BASE_URL");
}

#[test]
fn a_search_is_one_authorised_post() {
    let results = json!([{"title": "One\n", "url": "https://a.example", "snippet": "a\n b"}, {"title": null, "url": "https://b.example"}]);
    let service = StandIn::answering("200 OK", &json!({"results": results}).to_string());
    let found = using(&service).run(&["web_search", "\"x\"\r\ny", "--limit", "2"]);
    assert_eq!(found, "1. One\nhttps://a.example\na b\n\n2. \nhttps://b.example");
    let request = service.requests.recv().unwrap();
    assert!(
        request.starts_with("POST /v1/search ")
            && request.ends_with(r#"{"query":"\"x\"\r\ny","limit":2}"#),
        "{request}"
    );
    assert_has(&request, &format!("authorization: Bearer {KEY}\r\n"));
}

#[test]
fn a_bad_request_is_never_sent() {
    let service = StandIn::answering("200 OK", "");
    let scratch = using(&service);
    scratch.fails("invalid-argument", "web_search", json!({"query": " "}));
    scratch.fails("invalid-argument", "web_search", json!({"query": "x", "limit": 11}));
    scratch.fails("invalid-argument", "web_research", json!({"query": "😀".repeat(1001)}));
    scratch.fails("invalid-argument", "web_fetch", json!({"url": "example.com"}));
    assert!(service.requests.try_recv().is_err());
}

#[test]
fn a_page_comes_with_its_address_and_links_even_if_cut_inside_a_character() {
    let page = r#"{"finalUrl":"https://a.example/b","title":"T","markdown":"text\ud83d","truncated":true,
        "links":[{"title":"L","url":"https://a.example/c"}]}"#;
    let fetched =
        using(&StandIn::answering("200 OK", page)).run(&["web_fetch", "https://a.example"]);
    let expected = "Title: T\nURL: https://a.example/b\n[The service kept only the start of this page.]\n\n\
        text\n\nLinks:\n- L <https://a.example/c>";
    assert_eq!(fetched, expected);
}

#[test]
fn a_long_page_is_continued() {
    let page = json!({"finalUrl": "https://a.example", "markdown": "語".repeat(40_000)});
    let scratch = using(&StandIn::answering("200 OK", &page.to_string()));
    let lines = scratch.all_pages("web_fetch", json!({"url": "https://a.example"}));
    assert_eq!((lines.len(), lines[3..].concat()), (6, "語".repeat(40_000)));
    scratch.fails(
        "invalid-argument",
        "web_fetch",
        json!({"url": "https://a.example", "offset": 50_000}),
    );
}

#[test]
fn each_refusal_has_its_code_and_next_step() {
    let elsewhere = StandIn::answering("200 OK", "");
    let redirect = format!("307 Temporary Redirect\r\nLocation: {}", elsewhere.url);
    for (head, body, code, advice) in [
        ("401 Unauthorized", "", "denied", "AWR_API_KEY"),
        ("429 Too Many Requests\r\nRetry-After: 7", "", "busy", "in 7 s"),
        (
            "422 Unprocessable",
            r#"{"error":"Gone","upstreamStatus":404}"#,
            "not-found",
            "HTTP 404 (Gone)",
        ),
        ("422 Unprocessable", r#"{"error":"Slow","upstreamStatus":null}"#, "io", "another source"),
        (
            "400 Bad Request",
            r#"{"error":"Private address"}"#,
            "invalid-argument",
            "Private address",
        ),
        ("502 Bad Gateway", "<html>", "io", "later"),
        ("200 OK", "<html>", "io", "AWR_BASE_URL"),
        ("200 OK\r\nContent-Length: 99", "{", "io", "connection"),
        ("200 OK", &" ".repeat(17 << 20), "too-large", "16 MiB"),
        (&redirect, "", "io", "HTTP 307"),
    ] {
        let scratch = using(&StandIn::answering(head, body));
        assert_has(&scratch.fails(code, "web_fetch", json!({"url": "https://a.example"})), advice);
    }
    assert!(elsewhere.requests.try_recv().is_err());
}

#[test]
fn the_key_reaches_no_result_and_no_log() {
    let service =
        StandIn::answering("400 Bad Request", &json!({"error": format!("bad {KEY}")}).to_string());
    let scratch = using(&service);
    let output =
        scratch.command(&["web_search", "x"]).env("HOLDALL_LOG", "debug").output().unwrap();
    let misspelt =
        Scratch::new().configured(&format!("awr_apikey = '{KEY}'")).command(&["tools"]).output();
    let all = format!("{output:?} {misspelt:?} {}", scratch.text("../state/audit/audit.jsonl"));
    assert!(all.contains("bad [key]") && all.contains("awr_apikey") && !all.contains(KEY), "{all}");
}

#[test]
fn research_relays_progress_and_outlives_an_error_about_one_page() {
    let (go_on, told) = mpsc::channel();
    let service = StandIn::start(move |_, stream| {
        respond(
            stream,
            "200 OK",
            &format!(": connected\n\n{}", event("page_fetch_started", json!({"url": "u"}))),
        );
        told.recv().unwrap();
        let sources = json!([{"url": "https://a.example", "title": "A", "used": true}]);
        let rest = event("error", json!({"url": "u", "message": "blocked"}))
            + ": keepalive\n\ndata: not JSON\n\n"
            + &event("final", json!({"answer": "Yes, é.", "sources": sources}))
                .replace('\n', "\r\n");
        rest.bytes().for_each(|byte| drop(stream.write_all(&[byte])));
    });
    let scratch = using(&service);
    let mut client = Client::ready(&scratch);
    let call =
        json!({"name": "web_research", "arguments": {"query": "q"}, "_meta": {"progressToken": 1}});
    client.send("tools/call", call);
    // The answer is held back until this has been relayed.
    while client.receive()["params"]["message"] != "Reading u" {}
    go_on.send(()).unwrap();
    let reply =
        std::iter::repeat_with(|| client.receive()).find(|it| it.get("id").is_some()).unwrap();
    assert_eq!(
        reply["result"]["content"][0]["text"],
        "Yes, é.\n\nSources:\n- A <https://a.example>"
    );
}

#[test]
fn research_fails_if_no_final_event_comes() {
    let service = StandIn::answering("200 OK", &event("error", json!({"message": "no model"})));
    assert_has(&using(&service).fails("io", "web_research", json!({"query": "q"})), "(no model)");
}

#[test]
fn cancelling_research_closes_the_connection() {
    let (closed, has_closed) = mpsc::channel();
    let service = StandIn::start(move |_, stream| {
        respond(stream, "200 OK", ": connected\n\n");
        closed.send(stream.read(&mut [0]).unwrap_or(0)).unwrap();
    });
    let scratch = using(&service);
    let mut client = Client::ready(&scratch);
    let id = client.send_call("web_research", json!({"query": "q"}));
    service.requests.recv().unwrap();
    client.notify("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(has_closed.recv().unwrap(), 0);
}
