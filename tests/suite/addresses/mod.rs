//! Addresses, and what feeds them.

mod artifacts;
mod conversation;
mod folders;
mod servers;
mod work;

use serde_json::json;

use crate::support::{Scratch, assert_has, piped, succeeded};

/// The output of a command that is given `input`, and succeeds.
#[track_caller]
fn fed(scratch: &Scratch, arguments: &[&str], input: &str) -> String {
    succeeded(piped(scratch.command(arguments), input.as_bytes()))
}

fn skill(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: >\n  Does the\n  {name} thing.\n---\n{body}\n")
}

/// Every scheme has a source with the word `needle` in it.
fn furnished() -> Scratch {
    let scratch = Scratch::new()
        .file(".agents/skills/sew/SKILL.md", skill("sew", "A needle."))
        .file(".holdall/memory/MEMORY.md", "needle\n")
        .file("../journal/2025-01-02.md", "---\ntitle: a\n---\nneedle\n")
        .file("../home/keep", "")
        .file("../boards/plan.md", "needle\n")
        .configured("journal_dir = 'journal'\nshared_dir = 'boards'");
    for path in ["work://a.md", "work://shared/a.md"] {
        scratch.run(&["write", path, "needle"]);
    }
    fed(&scratch, &["artifacts", "push", "-", "a.md"], "needle");
    scratch.run(&["agent", "settle", "scout", "needle"]);
    for agent in [&[][..], &["--agent", "scout"]] {
        fed(
            &scratch.with(agent),
            &["history", "append"],
            r#"{"role": "user", "content": "needle"}"#,
        );
    }
    scratch.run(&["history", "save"]);
    scratch
}

#[test]
fn every_scheme_takes_exactly_its_operations() {
    let scratch = furnished();
    let skills = scratch.run(&["read", "skill://"]);
    let keyed = skills.split_whitespace().find(|it| it.starts_with("skill://sew@")).unwrap();
    // What a read shows, and whether it takes glob, grep and a write of a file below it.
    let table = [
        ("work://", "a.md", [true, true, true]),
        ("work://shared", "a.md", [true, true, true]),
        ("artifact://", "/a.md", [true, true, false]),
        ("skill://", "Does the sew thing.", [false, false, false]),
        (keyed, "A needle.", [true, true, false]),
        ("skill://local-agents/sew", "A needle.", [true, true, false]),
        ("agent://", "agent://root/scout (idle)", [false, false, false]),
        ("agent://root/scout", "1|needle", [false, false, false]),
        ("history://", "history://saved/cli", [false, false, false]),
        ("history://root", "3|needle", [false, true, false]),
        ("history://root/scout", "3|needle", [false, true, false]),
        ("history://saved", "current.md", [true, true, false]),
        ("history://saved/cli", "agent-scout.md", [true, true, false]),
        ("memory://root", "needle", [true, true, false]),
        ("memory://local-holdall", "MEMORY.md", [true, true, true]),
        ("memory://journal/", "2025-01-02.md", [true, true, false]),
        ("shared://", "shared://plan.md", [false, false, false]),
        ("shared://plan", "1|needle", [false, true, false]),
        ("holdall://", "addresses.md", [true, true, false]),
        ("mcp://", "No other MCP server", [false, false, false]),
    ];
    let mut client = crate::support::Client::start(&scratch, &["--root", ".", "--session", "cli"]);
    client.initialize("2025-11-25", json!({}));
    let mut call = |tool, arguments| {
        let result = client.call(tool, arguments);
        let (Ok(text) | Err(text)) = &result;
        assert!(
            !text.contains(scratch.base.to_str().unwrap()) && !text.contains("/cache/"),
            "{text}"
        );
        result
    };
    for (address, shown, [glob, grep, write]) in table {
        assert_has(&call("read", json!({"file_path": address})).unwrap(), shown);
        let pattern = if address == "holdall://" { "^# Addresses" } else { "needle" };
        for (tool, pattern, works) in [("glob", "**/*.md", glob), ("grep", pattern, grep)] {
            let found = match call(tool, json!({"pattern": pattern, "path": address})) {
                Ok(found) if works => found,
                Err(refusal)
                    if !works
                        && refusal.starts_with("unsupported: ")
                        && refusal.contains("Use read") =>
                {
                    continue;
                }
                other => panic!("{tool} {address}: {other:?}"),
            };
            for line in found.lines() {
                let (scheme, rest) = line.split_once("://").expect(line);
                let mut fields = rest.splitn(3, ':');
                let (path, number) = (
                    format!("{scheme}://{}", fields.next().unwrap()),
                    fields.next().unwrap_or("1"),
                );
                let read = call(
                    "read",
                    json!({"file_path": path, "offset": number.parse::<u64>().unwrap()}),
                )
                .unwrap();
                assert!(
                    read.starts_with(&format!("{number}|{}", fields.next().unwrap_or_default())),
                    "{line}: {read}"
                );
            }
        }
        let below = format!("{address}{}new.txt", if address.ends_with('/') { "" } else { "/" });
        assert_eq!(
            call("write", json!({"file_path": below, "content": "x"})).is_ok(),
            write,
            "{below}"
        );
        assert!(call("write", json!({"file_path": address, "content": "x"})).is_err(), "{address}");
        assert!(
            call("read", json!({"file_path": below.replace("new", "absent")})).is_err(),
            "{below}"
        );
    }
}

#[test]
fn what_only_looks_like_a_path_is_refused() {
    let scratch = Scratch::new();
    let wrong = [
        "ftp://host/a",
        "https://example.com/a",
        "file:///etc/passwd",
        "[a](work://a)",
        "[a](a.md)",
        "work:/a",
        " work://a",
        "work://../a",
        "work://%2e%2e/a",
        "work://a%2Fb",
        "work://a%5cb",
        "work://a#b",
        "work://%ff",
    ];
    for path in wrong {
        scratch.fails("invalid-argument", "read", json!({"file_path": path}));
        scratch.fails("invalid-argument", "write", json!({"file_path": path, "content": "x"}));
    }
}

#[test]
fn a_part_is_decoded_once_and_shown_so_that_it_leads_back() {
    let scratch = Scratch::new();
    scratch.run(&["write", "work://d/%252e%252e %23.md", "x"]);
    for folder in ["work://", "work://d"] {
        assert_eq!(scratch.run(&["glob", "*.md", folder]), "work://d/%252e%252e %23.md");
    }
    assert_has(&scratch.run(&["read", "work://d"]), "work://d/%252e%252e %23.md");
}

#[test]
fn an_embedder_can_add_a_scheme_and_a_plugin_needs_the_grant() {
    use holdall::resources::{Address, Context, Provider, Resource};
    struct Tickets;
    impl Provider for Tickets {
        fn resolve(&self, address: &Address, context: &Context<'_>) -> holdall::Result<Resource> {
            Ok(Resource::of(format!("{}\n{}", context.session, address.parts().join("+")))
                .with_grep())
        }
    }
    let (scratch, probe) =
        (Scratch::new(), holdall::Plugin::new("probe", crate::support::PROBE).unwrap());
    let mut settings = scratch.settings();
    settings.providers.add("ticket", Tickets);
    let session = scratch.session(settings, scratch.policy(), vec![probe.approve()]);
    let found =
        session.call("grep", json!({"pattern": "a b", "path": "ticket://a%20b/7"})).unwrap();
    assert_eq!(found.text(), "ticket://a%20b/7:2:a b+7");
    assert_has(
        &session.call("commit", json!({"path": "work://a", "content": "x"})).unwrap_err().message,
        "only paths",
    );
}

#[test]
fn the_prompt_follows_the_set_up() {
    let scratch = Scratch::new()
        .file(".claude/skills/sew/SKILL.md", skill("sew", ""))
        .configured("product_name = 'Atelier'");
    let attended = scratch.run(&["prompt"]);
    assert!(
        attended.starts_with("# Working in Atelier")
            && attended.contains("- sew: Does the sew thing. (skill://sew@")
    );
    assert!(!attended.contains("artifacts push") && !attended.contains("OCR"), "{attended}");
    let unattended = scratch.run(&["prompt", "--unattended", "--allow-shell"]);
    assert!(
        !unattended.contains("skill")
            && unattended.contains("artifacts push")
            && unattended.contains("OCR"),
        "{unattended}"
    );
}

#[test]
fn repeat_reads_are_suppressed_only_when_asked() {
    let plain = Scratch::new().file("a", crate::support::numbered(50));
    let is_full = |scratch: &Scratch, more: &[&str]| {
        scratch.run(&[&["read", "a"], more].concat()).contains("50|line 50")
    };
    assert!(
        is_full(&plain, &[])
            && is_full(&plain, &[])
            && !plain.run(&["tools", "--json"]).contains("\"fresh\"")
    );
    let scratch = plain.configured("suppress_repeat_reads = true");
    assert_has(&scratch.run(&["tools", "--json"]), "\"fresh\"");
    assert_eq!(
        [&[][..], &[], &["--fresh"], &["--offset", "2"], &["--session", "b"]]
            .map(|it| is_full(&scratch, it)),
        [true, false, true, true, true]
    );
    scratch.put("a", crate::support::numbered(51));
    assert!(is_full(&scratch, &[]));
}
