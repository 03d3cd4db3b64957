//! Skills, memory, the journal and shared boards.

use std::process::Command;

use serde_json::json;

use super::skill;
use crate::support::{SECRET, Scratch, assert_has, succeeded};

#[test]
fn an_alias_is_kept_as_typed_and_never_falls_back() {
    let scratch = Scratch::new()
        .file("../home/.claude/skills/sew/SKILL.md", skill("sew", "global"))
        .file("../home/.claude/skills/sew/notes/a.md", "thread")
        .file(".agents/skills/one/SKILL.md", skill("knit", ""))
        .file(".agents/skills/two/SKILL.md", skill("knit", ""))
        .file(".agents/skills/bad/SKILL.md", "no front matter")
        .file("../managed/darn/SKILL.md", skill("darn", "managed"))
        .configured("managed_skills_dir = 'managed'");
    assert_eq!(
        scratch.run(&["grep", "thread", "skill://global-claude/sew"]),
        "skill://global-claude/sew/notes/a.md:1:thread"
    );
    assert_has(&scratch.run(&["list", "skill://global-claude/sew"]), "/sew/notes/");
    assert_has(&scratch.run(&["read", "skill://managed/darn"]), "|managed");
    let read = |address: &str| json!({"file_path": address});
    scratch.fails("not-found", "read", read("skill://local-claude/sew"));
    scratch.fails("not-found", "read", read(&format!("skill://sew@{}", "0".repeat(64))));
    scratch.fails("ambiguous", "read", read("skill://local-agents/knit"));
    scratch.fails("damaged", "read", read("skill://local-agents/bad"));

    let listing = scratch.run(&["read", "skill://"]);
    assert_has(&listing, "Warning: skill://local-agents/bad is skipped");
    let mut checksum = Command::new("sha256sum");
    checksum.current_dir(&scratch.base);
    let key = succeeded(crate::support::piped(
        checksum,
        scratch.base.join("managed/darn").to_str().unwrap().as_bytes(),
    ));
    assert_has(&listing, &format!("skill://darn@{} ", &key[..64]));

    // The library grants no home folder.
    let session = scratch.session(scratch.settings(), scratch.policy(), Vec::new());
    assert!(session.call("read", read("skill://global-claude/sew")).is_err());
}

#[test]
fn no_link_leads_from_a_skill_or_from_memory_out_of_the_grants() {
    let scratch = Scratch::new()
        .file(".agents/skills/sew/SKILL.md", skill("sew", ""))
        .file(".agents/skills/sew/.env", SECRET)
        .file("../root-sibling/SKILL.md", skill("out", SECRET))
        .file(".git/hooks/a", "")
        .file(".holdall/keep", "")
        .file("../home/keep", "")
        .link(".agents/skills/sew/leak", "../../../../sentinel")
        .link(".agents/skills/out", "../../../root-sibling")
        .link(".agents/memory", "../../root-sibling")
        .link(".holdall/memory", "../.git/hooks")
        .with(&["--deny", ".env"]);
    for (code, path) in [
        ("outside-grant", "skill://local-agents/sew/leak"),
        ("denied", "skill://local-agents/sew/.env"),
        ("damaged", "skill://local-agents/out"),
        ("outside-grant", "memory://local-agents/sentinel"),
    ] {
        scratch.fails(code, "read", json!({"file_path": path}));
    }
    scratch.fails(
        "denied",
        "write",
        json!({"file_path": "memory://local-holdall/pre-commit", "content": "x"}),
    );
    assert_eq!(scratch.run(&["grep", "secret", "memory://root"]), "No matches.");
}

#[test]
fn a_plugins_skills_are_packed_in_it() {
    let scratch = Scratch::new().file("../p/skills/sew/SKILL.md", skill("sew", "packed"));
    let wit = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/probe/wit");
    scratch.put("../p/holdall.toml", format!("name = 'probe'\nwit = '{wit}'"));
    let manifest = holdall_manifest::Declaration::load(&scratch.base.join("p/holdall.toml"))
        .unwrap()
        .manifest()
        .unwrap();
    let plugin = holdall::Plugin::lazy(manifest, || unreachable!("a skill needs no code"));
    let session = scratch.session(scratch.settings(), scratch.policy(), vec![plugin]);
    assert_has(
        &session.call("read", json!({"file_path": "skill://plugin/probe/sew"})).unwrap().text(),
        "|packed",
    );
}

#[test]
#[ignore = "needs python-docx, XlsxWriter and python-pptx"]
fn the_bundled_skills_make_their_files() {
    let cases = [
        ("word-documents", "report.docx", "| North | 120 |"),
        ("spreadsheets", "sales.xlsx", "215.50 (=SUM(B2:B3))"),
        ("slides", "sales.pptx", "| North | 120"),
    ];
    for (name, file, shown) in cases {
        let scratch = Scratch::new();
        let lines =
            scratch.all_pages("read", json!({"file_path": format!("skill://bundled/{name}")}));
        let text: String =
            lines.iter().map(|line| format!("{}\n", line.split_once('|').unwrap().1)).collect();
        let code = text.split("```").nth(1).unwrap().strip_prefix("python").unwrap();
        succeeded(scratch.program("python3").args(["-c", code]).output().unwrap());
        assert_has(&scratch.run(&["read", file]), shown);
    }
}

#[test]
fn memory_is_a_union_of_folders_that_take_only_text() {
    let scratch = Scratch::new().file("../home/.agents/memory/MEMORY.md", "- likes tea\n");
    assert!(
        scratch.run(&["read", "memory://root"]).contains("likes tea")
            && !scratch.root.join(".holdall").exists()
    );
    scratch.run(&["write", "memory://local-holdall/a/tea.md", "green tea"]);
    scratch.run(&["edit", "memory://global-agents/MEMORY.md", "likes", "loves"]);
    assert_eq!(scratch.text(".holdall/memory/a/tea.md"), "green tea");
    assert_eq!(
        scratch.run(&["grep", "tea", "memory://root"]),
        "memory://local-holdall/a/tea.md:1:green tea\nmemory://global-agents/MEMORY.md:1:- loves tea"
    );
    scratch.run(&["undo"]);
    assert_eq!(scratch.text("../home/.agents/memory/MEMORY.md"), "- likes tea\n");
    scratch.fails(
        "unsupported",
        "write",
        json!({"file_path": "memory://local-holdall/b", "content": "a\0b"}),
    );
    scratch.put(".holdall/memory/c.png", b"\x89PNG\0");
    scratch.fails("unsupported", "read", json!({"file_path": "memory://local-holdall/c.png"}));
    scratch.with(&["--root-ro", "."]).fails(
        "read-only",
        "write",
        json!({"file_path": "memory://local-holdall/d", "content": "x"}),
    );
}

#[test]
fn the_journal_has_only_valid_published_records() {
    let record = "---\nmood: fine\n---\nword\n";
    let unseen = [
        ("pending/2025-01-03.md", record),
        ("2025/pending/2025-01-03.md", record),
        ("2025-02-30.md", record),
        ("notes.md", record),
        ("2025-01-04.md", "word"),
        ("2025-01-05.md", "---\na: [\n---\nword"),
    ];
    let scratch = unseen.iter().fold(Scratch::new(), |scratch, (path, text)| {
        scratch.file(format!("../journal/{path}"), text)
    });
    scratch.fails("not-found", "read", json!({"file_path": "memory://journal/"}));
    let scratch = scratch
        .file("../journal/2025/2025-01-02-walk.md", record)
        .configured("journal_dir = 'journal'");
    assert_eq!(
        scratch.run(&["grep", "word", "memory://journal/"]),
        "memory://journal/2025/2025-01-02-walk.md:4:word"
    );
    assert!(!scratch.run(&["read", "memory://journal/"]).contains("pending"));
    for (path, _) in unseen {
        scratch.fails(
            "not-found",
            "read",
            json!({"file_path": format!("memory://journal/{path}")}),
        );
    }
}

#[test]
fn a_whiteboard_reads_as_its_cards_and_arrows() {
    let nodes = json!([
        {"id": "b", "type": "link", "url": "https://example.com", "x": 0, "y": 500, "width": 9, "height": 9},
        {"id": "a", "type": "text", "text": "Idea", "x": 10, "y": 10, "width": 9, "height": 9},
        {"id": "g", "type": "group", "label": "Now", "x": 0, "y": 0, "width": 99, "height": 99},
    ]);
    let canvas =
        json!({"nodes": nodes, "edges": [{"fromNode": "a", "toNode": "b", "label": "see"}]});
    let scratch = Scratch::new()
        .file("../boards/map.canvas", canvas.to_string())
        .file("../boards/bad.canvas", "{")
        .configured("shared_dir = 'boards'");
    assert_eq!(
        scratch.run(&["grep", "^## a|Idea|→", "shared://map"]),
        "shared://map:5:## a (text at 10,10, in g)\nshared://map:7:Idea\nshared://map:15:- a → b: see"
    );
    scratch.fails("damaged", "read", json!({"file_path": "shared://bad"}));
}

#[test]
fn a_skill_with_small_faults_is_loaded_with_a_warning() {
    let long = format!("---\nname: long\ndescription: {}\n---\n", "word ".repeat(300));
    let scratch = Scratch::new()
        .file(
            ".agents/skills/colon/SKILL.md",
            "---\nname: colon\ndescription: Use when: it's late\n---\n",
        )
        .file(".agents/skills/No Name/SKILL.md", "---\ndescription: Nameless\n---\n")
        .file(".agents/skills/long/SKILL.md", long);
    let listed = scratch.run(&["read", "skill://local-agents"]);
    for part in ["colon: Use when: it's late", "no-name: Nameless", "long: word word"] {
        assert_has(&listed, part);
    }
    assert_eq!(listed.matches("is loaded, although").count(), 3, "{listed}");
}
