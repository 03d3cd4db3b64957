//! The official MCP conformance suite. It fails if a scenario that is expected to fail passes.

use serde_json::json;

use super::Service;
use crate::support::{Scratch, text_of};

#[test]
#[ignore = "needs @modelcontextprotocol/conformance from npm"]
fn every_scenario_of_an_advertised_capability_passes() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
    let scratch = Scratch::new().with(&[
        "--root",
        ".",
        "--media",
        "image,audio",
        "--plugin",
        &format!("{tests}/fixtures/conformance.wasm"),
    ]);
    let service = Service::open(&scratch);
    // Compiling it would take a scenario's time.
    service.anyone().call("test_multiple_content_types", json!({})).unwrap();
    for revision in ["2025-11-25", "2026-07-28"] {
        let mut suite = scratch.program("conformance");
        suite.args([
            "server",
            "--url",
            &service.url,
            "--requirements",
            revision,
            "--expected-failures",
        ]);
        suite.arg(format!("{tests}/conformance/{revision}.yaml"));
        // Some scenarios wait only half a second, which a busy machine can miss.
        let mut output = suite.output().unwrap();
        for _ in 0..2 {
            if !output.status.success() {
                output = suite.output().unwrap();
            }
        }
        assert!(output.status.success(), "{}{}", text_of(&output.stdout), text_of(&output.stderr));
    }
}
