//! Plugins that come and go under replicas that are running.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::json;

use super::{Service, tenant};
use crate::marketplace::{LISTED, Market};
use crate::support::Scratch;

/// The lines of a subscription to changes of the tool list.
fn listen(service: &Service, token: &str) -> impl Iterator<Item = String> + use<> {
    let authority = service.url.split('/').nth(2).unwrap();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"_meta": meta, "notifications": {"toolsListChanged": true}});
    let body =
        json!({"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": params})
            .to_string();
    let mut stream = TcpStream::connect(authority).unwrap();
    write!(
        stream,
        "POST /mcp HTTP/1.0\r\nHost: {authority}\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2026-07-28\r\nMcp-Method: subscriptions/listen\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
    BufReader::new(stream).lines().map(Result::unwrap)
}

#[test]
fn every_replica_follows_a_tenants_plugins_and_the_hosts_revocations() {
    let scratch = Scratch::new().file("a/x", "").file("b/x", "");
    let market = Market::new(&scratch);
    let confined = market.setting("market/index.json") + "only_indexed_plugins = true";
    let scratch = scratch.configured(&(tenant("a", &confined) + &tenant("b", "")));
    let replicas = [Service::start(&scratch), Service::start(&scratch)];
    let offered =
        |token| replicas.each_ref().map(|it| it.bearer(token).list().body.contains(LISTED));
    let mut notices = listen(&replicas[1], "a");
    assert!(offered("a") == [false; 2] && notices.any(|it| it.contains("acknowledged")));

    scratch.run(&["plugin", "install", "replace-all", "--yes", "--tenant", "a"]);
    assert!(notices.any(|it| it.contains("notifications/tools/list_changed")));
    assert_eq!((offered("a"), offered("b")), ([true; 2], [false; 2]));
    replicas[0].bearer("a").call("replace_all", json!({"old": "x", "new": "y"})).unwrap();
    scratch.run(&["plugin", "revoke", &market.author]);
    assert_eq!(offered("a"), [false; 2]);
}
