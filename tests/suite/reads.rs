//! The `reads` and `changes` tools, for the agent.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has};

const GUIDE: &str = "# Guide\n\nThe first step is to open the\nbox with care.\n\nKeep the receipt for a year.\n\n\
    | Part | Count |\n|---|---|\n| bolt | 4 |\n| nut | 4 |\n\nCall us if anything is missing.\n";

struct Agent {
    scratch: Scratch,
    client: Client,
}

impl Agent {
    fn having_read(files: &[(&str, &str)]) -> Self {
        let scratch = files.iter().fold(Scratch::new(), |it, (path, text)| it.file(path, text));
        let mut agent = Self { client: Client::ready(&scratch), scratch };
        // Whether a named file is older than a reading is told by a clock that ticks.
        std::thread::sleep(std::time::Duration::from_millis(25));
        agent.read(json!({"file_path": files[0].0}));
        agent
    }

    fn read(&mut self, arguments: Value) {
        self.client.call("read", arguments).unwrap();
    }

    fn replace(&self, path: &str, old: &str, new: &str) {
        assert_has(&self.scratch.text(path), old);
        self.scratch.put(path, self.scratch.text(path).replace(old, new));
    }

    fn reads(&mut self, path: &str) -> Value {
        self.client.json("reads", json!({"path": path}))
    }

    /// One line for each mark and each removed block.
    fn news(&mut self, path: &str) -> Vec<String> {
        let answer = self.reads(path);
        let marks = list(&answer["marks"]).map(|it| {
            format!("{} {} > {}", text(&it["mark"]), text(&it["before"]), text(&it["after"]))
        });
        marks
            .chain(list(&answer["removed"]).map(|it| format!("removed {}", text(&it["text"]))))
            .collect()
    }

    fn changes(&mut self) -> Vec<String> {
        let answer = self.client.json("changes", json!({}));
        list(&answer["documents"])
            .map(|it| format!("{} {}", text(&it["path"]), it["blocks"]))
            .collect()
    }
}

pub(crate) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap_or_else(|| panic!("{value}")).iter()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("-")
}

fn read_flags(answer: &Value) -> String {
    list(&answer["blocks"]).map(|it| if it["read"].is_null() { '.' } else { 'r' }).collect()
}

#[test]
fn changed_new_and_removed_blocks_are_told_until_they_are_read() {
    let mut agent = Agent::having_read(&[("g.md", GUIDE)]);
    let before = agent.reads("g.md");
    assert_eq!((read_flags(&before), agent.changes()), ("rrrrr".into(), vec![]));
    assert_eq!(before["blocks"][1]["lines"], json!([3, 4]));

    agent.replace("g.md", "Keep the receipt for a year.\n\n", "");
    agent.replace("g.md", "nut | 4", "nut | 8");
    agent.replace("g.md", "missing.\n", "missing.\n\n## Warranty\n");
    let after = agent.reads("g.md");
    let (id, marks) = (|index: usize| before["blocks"][index]["id"].clone(), &after["marks"]);
    assert_eq!((&marks[0]["id"], &marks[0]["mark"]), (&id(3), &json!("changed")));
    assert_eq!(marks[0]["parts"], json!([{"before": "| nut | 4 |", "after": "| nut | 8 |"}]));
    assert_eq!(
        agent.news("g.md")[1..],
        ["new - > ## Warranty", "removed Keep the receipt for a year."]
    );
    assert_eq!((&after["removed"][0]["after"], &after["removed"][0]["before"]), (&id(1), &id(3)));
    assert!(text(&marks[0]["at"]).parse::<jiff::Timestamp>().is_ok());
    assert_eq!(agent.reads("g.md"), after);
    assert_eq!(agent.changes(), ["g.md 3"]);

    agent.read(json!({"file_path": "g.md", "offset": 3, "limit": 7}));
    assert_eq!(agent.news("g.md"), ["new - > ## Warranty"]);
    agent.read(json!({"file_path": "g.md"}));
    assert_eq!(agent.changes(), [""; 0]);
}

#[test]
fn layout_and_moves_are_no_change_but_code_is_exact() {
    let mut agent = Agent::having_read(&[
        ("g.md", GUIDE),
        ("a.py", "def f():\n    return 1\n\n\ndef g(a):\n    return a + 2\n"),
    ]);
    agent.replace("g.md", "open the\nbox", "open\nthe box");
    agent.replace("g.md", "| nut | 4 |", "| nut   |   4 |");
    agent.replace("g.md", "Keep the receipt for a year.\n\n", "");
    agent.replace("g.md", "missing.\n", "missing.\n\nKeep the receipt for a year.\n");
    agent.replace("g.md", "\n", "\r\n");
    assert_eq!((agent.news("g.md"), agent.changes()), (vec![], vec![]));

    agent.read(json!({"file_path": "a.py"}));
    agent.replace("a.py", "a + 2", "a  + 2");
    let parts = json!([{"before": "    return a + 2", "after": "    return a  + 2"}]);
    assert_eq!(agent.reads("a.py")["marks"][0]["parts"], parts);
}

#[test]
fn only_what_was_shown_whole_is_read_and_only_that_can_be_changed() {
    let mut agent = Agent::having_read(&[("other", ""), ("g.md", GUIDE)]);
    assert_eq!((read_flags(&agent.reads("g.md")), agent.news("g.md")), (".....".into(), vec![]));
    agent.read(json!({"file_path": "g.md", "limit": 3}));
    assert_eq!(read_flags(&agent.reads("g.md")), "r....");
    agent.read(json!({"file_path": "g.md", "offset": 4, "limit": 1}));
    assert_eq!(read_flags(&agent.reads("g.md")), "rr...");
    agent.replace("g.md", "a year", "two years");
    agent.replace("g.md", "\nCall us if anything is missing.\n", "");
    assert_eq!((agent.news("g.md"), agent.changes()), (vec![], vec![]));
    let elsewhere: Value = agent.scratch.run(&["reads"]).parse().unwrap();
    assert_eq!(elsewhere, json!({"documents": []}));
}

#[test]
fn what_the_agent_writes_it_has_read_and_no_more() {
    let mut agent = Agent::having_read(&[("g.md", GUIDE)]);
    agent.replace("g.md", "anything is", "a part is");
    for (old, new) in [("a year", "two years"), ("# Guide\n\n", "")] {
        agent
            .client
            .call("edit", json!({"file_path": "g.md", "old_string": old, "new_string": new}))
            .unwrap();
    }
    assert_eq!(
        agent.news("g.md"),
        ["changed Call us if anything is missing. > Call us if a part is missing."]
    );
    agent
        .client
        .call("write", json!({"file_path": "work://n.md", "content": "one\n\ntwo\n"}))
        .unwrap();
    assert_eq!(read_flags(&agent.reads("work://n.md")), "rr");
    let listed = agent.client.json("reads", json!({}));
    assert_eq!(
        list(&listed["documents"]).map(|it| text(&it["path"])).collect::<Vec<_>>(),
        ["work://n.md", "g.md"]
    );
}

#[test]
fn a_record_follows_a_renamed_file_or_folder() {
    let mut agent = Agent::having_read(&[("a/g.md", GUIDE), ("unrelated.md", "Something else.\n")]);
    let rename = |agent: &Agent, from, to| {
        fs::rename(agent.scratch.root.join(from), agent.scratch.root.join(to)).unwrap()
    };
    rename(&agent, "a/g.md", "a/h.md");
    assert_eq!(read_flags(&agent.reads("unrelated.md")), ".");
    assert_eq!(read_flags(&agent.reads("a/h.md")), "rrrrr");
    rename(&agent, "a", "b");
    assert_eq!(agent.reads("b/")["documents"][0]["path"], "b/h.md");
    rename(&agent, "b/h.md", "i.md");
    agent.replace("i.md", "a year", "two years");
    assert_eq!(agent.changes(), ["i.md 1"]);
    fs::remove_file(agent.scratch.root.join("i.md")).unwrap();
    assert_eq!(agent.changes(), [""; 0]);
}

#[test]
fn the_files_that_a_document_names_are_watched() {
    let report = "---\nsources:\n  - data.csv\n  - gone.csv\n  - same.csv\n---\n\n![Sales](chart%201.svg)\n\n\
        See [this](../notes.md#top), [that](old.md), [a site](https://example.com) and [a secret](../../sentinel).\n\n![[part]]\n";
    let named = [
        "r/data.csv",
        "gone.csv",
        "r/same.csv",
        "r/chart 1.svg",
        "notes.md",
        "r/old.md",
        "r/part.md",
    ]
    .map(|it| (it, "The first words.\n"));
    let mut agent = Agent::having_read(&[&[("r/report.md", report)], &named[..]].concat());
    agent.scratch.put("r/chart 1.svg", "<svg/>");
    assert_eq!(agent.changes(), ["r/report.md 1"]);

    agent.read(json!({"file_path": "r/part.md"}));
    for path in ["r/data.csv", "notes.md", "r/part.md"] {
        agent.replace(path, "first", "final");
    }
    agent.scratch.put("r/same.csv", "The first words.\n");
    agent.scratch.put("../sentinel", "changed");
    ["gone.csv", "r/old.md"]
        .iter()
        .for_each(|it| fs::remove_file(agent.scratch.root.join(it)).unwrap());
    let answer = agent.reads("r/report.md");
    let pairs = |key: &str, a: &str, b: &str| {
        list(&answer[key])
            .map(|it| format!("{} {}", text(&it[a]), text(&it[b])))
            .collect::<Vec<_>>()
    };
    assert_eq!(pairs("links", "url", "state"), ["../notes.md#top changed", "old.md gone"]);
    assert_eq!(pairs("upstream", "path", "how"), ["r/data.csv changed", "r/gone.csv missing"]);
    assert_eq!(pairs("marks", "source", "after"), ["r/report.md -", "r/part.md The final words."]);
    assert_eq!(answer["marks"][0]["data"], json!(["r/chart 1.svg"]));
    assert!(answer["marks"][0].get("before").is_none());

    agent.read(json!({"file_path": "r/report.md"}));
    agent.read(json!({"file_path": "r/part.md"}));
    assert_eq!(agent.reads("r/report.md")["links"].as_array().unwrap().len(), 1);
}

#[test]
fn a_converted_document_has_the_blocks_of_its_markdown() {
    let mut agent =
        Agent::having_read(&[("a.rtf", r"{\rtf1 The price is ten pounds.\par Thank you.\par}")]);
    agent.replace("a.rtf", "ten", "six");
    assert_eq!(
        agent.news("a.rtf"),
        ["changed The price is ten pounds. > The price is six pounds."]
    );
}

#[test]
fn a_denied_file_is_not_listed() {
    let scratch = Scratch::new().file("key.md", "one two three");
    scratch.run(&["read", "key.md"]);
    scratch.put("key.md", "one two four");
    assert_has(&scratch.run(&["changes"]), "key.md");
    let denied = scratch.with(&["--deny", "key.md"]);
    assert!(!(denied.run(&["changes"]) + &denied.run(&["reads"])).contains("key.md"));
    denied.fails("denied", "reads", json!({"path": "key.md"}));
    scratch.fails("not-found", "page", json!({"path": "key.md"}));
}

#[test]
fn a_long_answer_drops_unchanged_blocks_first_and_can_be_asked_for_in_parts() {
    let paragraphs = |word: &str| {
        (0..300)
            .map(|n| format!("Paragraph {n} has \"{word}\" in it, number{n}.\n\n"))
            .collect::<String>()
    };
    let scratch = Scratch::new().file("a.md", paragraphs("old"));
    scratch.run(&["read", "a.md"]);
    let small = scratch.with(&["--max-result-tokens", "2000"]);
    let ask = |path: &str| {
        let answer = small.run(&["reads", path]);
        assert!(answer.len() <= 6000, "{}", answer.len());
        answer.parse::<Value>().unwrap()
    };
    scratch.put("a.md", paragraphs("old").replace("Paragraph 299 has", "Paragraph 299 had"));
    let answer = ask("a.md");
    assert_eq!(list(&answer["blocks"]).last().unwrap()["id"], answer["marks"][0]["id"]);
    assert_eq!(answer["omitted"], json!({"blocks": 300 - list(&answer["blocks"]).count()}));

    scratch.put("a.md", paragraphs("new"));
    let (mut answer, mut marks) = (ask("a.md"), 0);
    while !answer["omitted"]["marks"].is_null() {
        marks += list(&answer["marks"]).count();
        answer = ask(text(&answer["narrow"]).rsplit('"').nth(1).unwrap());
    }
    assert_eq!(marks + list(&answer["marks"]).count(), 300);
}

#[test]
fn catching_up_on_a_long_file_costs_a_small_part_of_it() {
    let line = |n: usize| format!("value_{n} = compute({n})\n");
    let function = |n: usize| {
        if n.is_multiple_of(250) { format!("def f{n}():\n") } else { format!("    {}", line(n)) }
    };
    for (name, text) in [
        ("a.log", (0..5000).map(line).collect::<String>()),
        ("a.py", (0..5000).map(function).collect()),
    ] {
        let scratch = Scratch::new().file(name, &text);
        scratch.all_pages("read", json!({"file_path": name, "offset": 1}));
        scratch.put(
            name,
            [7, 2501, 4990]
                .iter()
                .fold(text.clone(), |text, n| text.replace(&format!("({n})"), "(edited)")),
        );
        let answer = scratch.run(&["changes"]) + &scratch.run(&["reads", name]);
        assert!(answer.len() < text.len() / 20, "{name}: {} of {}", answer.len(), text.len());
        assert!(["(7)", "(2501)", "(4990)"].iter().all(|it| answer.contains(it)), "{answer}");
    }
}

#[test]
fn an_own_edit_does_not_hide_what_someone_else_changed_in_that_block() {
    let code = format!("def f():\n    a = 1\n{}    b = 2\n", "    pass\n".repeat(20));
    let mut agent = Agent::having_read(&[("s.py", &code)]);
    agent.replace("s.py", "a = 1", "a = 6");
    let edit = |old, new| json!({"file_path": "s.py", "old_string": old, "new_string": new});
    agent.client.call("edit", edit("b = 2", "b = 3")).unwrap();
    assert_eq!(agent.changes(), ["s.py 1"]);

    agent.read(json!({"file_path": "s.py"}));
    agent.replace("s.py", "a = 6", "a = 7");
    agent.client.call("edit", edit("a = 7", "a = 8")).unwrap();
    assert_eq!(agent.changes(), [""; 0]);
}

#[test]
fn a_patch_that_moves_and_edits_is_no_news() {
    let mut agent =
        Agent::having_read(&[("m.py", "def a():\n    return 1\n\n\ndef b():\n    return 2\n")]);
    let patch = "*** Begin Patch\n*** Update File: m.py\n*** Move to: n.py\n@@\n-    return 1\n+    return 11\n*** End Patch\n";
    agent.client.call("apply_patch", json!({"patch": patch})).unwrap();
    assert_eq!(agent.news("n.py"), [""; 0]);
    agent.replace("n.py", "return 2", "return 3");
    assert_eq!(agent.changes(), ["n.py 1"]);
}

#[test]
fn a_long_line_is_read_with_its_last_piece() {
    let mut agent = Agent::having_read(&[("g.md", &format!("first {}", "word ".repeat(600)))]);
    assert!(agent.reads("g.md")["blocks"][0]["read"].is_null());
    agent.read(json!({"file_path": "g.md", "char_offset": 2000}));
    agent.replace("g.md", "first", "other");
    assert_eq!(agent.changes(), ["g.md 1"]);
}
