//! One input costs one call: it may fail, but it ends, stalls and exhausts nothing else.

use serde_json::json;

use crate::support::{Client, Scratch, assert_has};

/// Each of these aborts tree-sitter, or takes it far more than its share of memory.
fn breakers() -> [(&'static str, String); 4] {
    let name = "A".repeat(256);
    let nested: String = (0..511).map(|depth| format!("{}if x:\n", " ".repeat(depth))).collect();
    [
        ("a.yaml", "- ".repeat(254) + "x"),
        ("a.rb", format!("x = <<{name}\nbody\n{name}\n")),
        ("a.py", format!("{nested}{}y = 'a'\n", " ".repeat(511))),
        ("A.java", "a<".repeat(8000)),
    ]
}

#[test]
fn a_text_that_breaks_its_parser_is_written_and_costs_only_its_skeleton() {
    let scratch = Scratch::new().file("sound.py", "def one():\n    pass\n");
    let mut client = Client::ready(&scratch);
    for (name, text) in breakers() {
        let written = client.call("write", json!({"file_path": name, "content": text})).unwrap();
        assert_has(&written, &format!("[The syntax check of {name} was skipped: the "));
        assert_eq!(scratch.text(name), text);
        let refusal = client.call("read_segments", json!({"file_path": name})).unwrap_err();
        assert!(
            refusal.starts_with("too-large: ") || refusal.starts_with("timeout: "),
            "{refusal}"
        );
        assert_has(&refusal, "Use grep, read and edit.");
        let skeleton = client.call("read_segments", json!({"file_path": "sound.py"}));
        assert_has(&skeleton.unwrap(), "function one");
    }
    #[cfg(target_os = "linux")]
    assert!(client.peak_mib() < 512, "{} MiB", client.peak_mib());
}

#[test]
fn an_embedder_with_no_helper_is_as_safe() {
    let scratch =
        breakers().into_iter().fold(Scratch::new(), |it, (name, text)| it.file(name, text));
    let session = scratch.session(scratch.settings(), scratch.policy(), Vec::new());
    for (name, _) in breakers() {
        let error = session.call("read_segments", json!({"file_path": name})).unwrap_err();
        assert_has(&error.message, "parser gave up");
    }
}

#[test]
fn a_check_that_takes_quadratic_time_is_skipped_and_the_edit_lands() {
    let scratch =
        Scratch::new().file("a.html", format!("<h1>Old</h1>\n{}", "<p><font>x\n".repeat(25_000)));
    assert_has(
        &scratch.run(&["edit", "a.html", "Old", "New"]),
        "was skipped: the html parser gave up",
    );
    assert!(scratch.text("a.html").starts_with("<h1>New</h1>\n"));
}

#[test]
fn front_matter_that_hides_its_depth_is_skipped() {
    let scratch = Scratch::new()
        .file(".agents/skills/deep/SKILL.md", format!("---\n{}\n---\n", "[? ],".repeat(6500)))
        .file(".agents/skills/fine/SKILL.md", "---\nname: fine\ndescription: Works.\n---\n");
    assert_has(&scratch.run(&["read", "skill://"]), "fine");
}

#[test]
fn ignore_rules_past_the_limit_are_named_and_the_rest_hold() {
    let rules: String = (0..200_000).map(|number| format!("*.x{number}\n")).collect();
    let scratch =
        Scratch::new().file(".gitignore", rules).file("a.x1", "needle").file("b", "needle");
    let found = scratch.run(&["grep", "needle"]);
    assert!(found.starts_with("b:1:needle\n"), "{found}");
    assert_has(&found, "over 5000 rules with wildcards");
}

#[test]
fn a_pattern_that_could_not_be_interrupted_is_refused_or_bounded() {
    let scratch =
        Scratch::new().file("long", "a".repeat(400_000)).file("lines", "A\n".repeat(100_000));
    let wide = json!({"pattern": r"\p{Any}".repeat(9000), "ignore_case": true});
    assert_has(&scratch.fails("invalid-argument", "grep", wide), "200 Unicode classes");
    let found = scratch.ok("grep", json!({"pattern": "(?:[a-z]{1000}){50}[0-9]"}));
    assert_has(&found, "the most for so complex a pattern");
    let rescanning = json!({"pattern": ".*[^A-Z\\n]|A", "path": "lines", "multiline": true, "output_mode": "count"});
    assert_has(&scratch.configured("search_timeout_ms = 200").ok("grep", rescanning), "Partial");
}

#[test]
fn a_message_of_too_many_values_gets_a_reply() {
    let scratch = Scratch::new().file("a", "x");
    let mut client = Client::ready(&scratch);
    let id = client.send_call("read", json!({"file_path": vec![0; 500_001]}));
    let reply = client.receive();
    assert_eq!(reply["id"], id);
    assert_has(reply["error"]["message"].as_str().unwrap(), "500000 JSON values");
    assert_eq!(client.call("read", json!({"file_path": "a"})).unwrap(), "1|x");
}

#[test]
fn no_result_is_longer_than_common_clients_take() {
    let scratch = Scratch::new().file("a", format!("{}\n", "word ".repeat(20)).repeat(3000));
    let calls = [
        ("read", json!({"file_path": "a"})),
        ("grep", json!({"pattern": "word", "head_limit": 3000})),
        (
            "edit",
            json!({"file_path": "a", "old_string": "word", "new_string": "x", "replace_all": true, "dry_run": true}),
        ),
    ];
    for (tool, arguments) in calls {
        let page = scratch.ok(tool, arguments);
        assert!(
            (40_000..=45_000).contains(&page.len()) && !page.contains("artifact://"),
            "{tool}: {}",
            page.len()
        );
    }
}
