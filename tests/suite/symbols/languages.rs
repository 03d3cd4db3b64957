//! Each language's scopes, imports and types.

use serde_json::json;

use crate::support::Scratch;

/// A case starts with `=== OLD_NAME [PATH]`, and a file with `--- PATH`. A `§` stands for the name where it must be renamed.
const CASES: &str = include_str!("cases.txt");

#[test]
fn just_the_places_that_mean_the_definition_are_renamed() {
    let mut wrong = Vec::new();
    for (heading, files) in CASES.split("=== ").skip(1).map(|it| it.split_once('\n').unwrap()) {
        let (old, path) = heading.split_once(' ').unwrap_or((heading, "."));
        let (scratch, word) = (Scratch::new(), old.rsplit('.').next().unwrap());
        let (files, new): (Vec<_>, _) = (
            files.split("--- ").skip(1).map(|it| it.split_once('\n').unwrap()).collect(),
            format!("{word}2"),
        );
        files.iter().for_each(|(name, text)| scratch.put(name, text.replace('§', word)));
        let result =
            scratch.call("rename", &json!({"old_name": old, "new_name": new, "path": path}));
        for (name, text) in files {
            let now = scratch.text(name);
            if now != text.replace('§', &new) {
                wrong.push(format!(
                    "{heading}: {name} is now\n{now}{}",
                    format!("{result:?}").split("Updated").next().unwrap()
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
