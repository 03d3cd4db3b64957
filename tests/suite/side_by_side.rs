//! Servers that share a root and no state folder, and a root that is replaced under one.

use std::os::unix::fs::symlink;
use std::sync::Barrier;
use std::{fs, thread};

use serde_json::json;

use crate::support::{Client, Scratch, assert_has};

const SERVERS: usize = 3;
const ROUNDS: usize = 40;

/// Each server makes one call a round, and all start it together.
fn in_step(
    scratch: &Scratch,
    call: impl Fn(&mut Client, usize, usize) -> Result<String, String> + Sync,
) {
    let (barrier, call) = (&Barrier::new(SERVERS), &call);
    let failures: Vec<String> = thread::scope(|scope| {
        let server = |number| {
            let mut client =
                Client::ready(&scratch.with(&["--state-dir", &format!("../state{number}")]));
            scope.spawn(move || {
                let round = |round| {
                    barrier.wait();
                    call(&mut client, number, round).err()
                };
                (0..ROUNDS).filter_map(round).collect::<Vec<_>>()
            })
        };
        let servers: Vec<_> = (0..SERVERS).map(server).collect();
        servers.into_iter().flat_map(|it| it.join().unwrap()).collect()
    });
    assert_eq!(failures, [""; 0]);
}

#[test]
fn every_change_lands_in_its_own_file() {
    let scratch = Scratch::new();
    in_step(&scratch, |client, server, round| {
        let files: String = (0..3)
            .map(|it| format!("*** Add File: {server}-{round}-{it}\n+{server}-{round}-{it}\n"))
            .collect();
        client
            .call("apply_patch", json!({"patch": format!("*** Begin Patch\n{files}*** End Patch")}))
    });
    let tree = scratch.tree();
    assert_eq!(tree.len(), SERVERS * ROUNDS * 3);
    assert!(
        tree.iter()
            .all(|(name, (_, content))| format!("{}\n", name.display()).as_bytes() == content)
    );
}

#[test]
fn every_edit_that_succeeds_is_in_the_file() {
    let lines = |word| {
        (0..SERVERS * ROUNDS).map(|number| format!("{word} {number}.\n")).collect::<String>()
    };
    let scratch = Scratch::new().file("f", lines("old"));
    in_step(&scratch, |client, server, round| {
        let [old, new] = ["old", "new"].map(|word| format!("{word} {}.", round * SERVERS + server));
        client.call("edit", json!({"file_path": "f", "old_string": old, "new_string": new}))
    });
    assert_eq!(scratch.text("f"), lines("new"));
}

#[test]
fn a_folder_in_the_place_of_the_root_is_followed_and_a_link_there_is_refused() {
    let scratch = Scratch::new().file("f", "one\n");
    let mut client = Client::ready(&scratch);
    let edit = |old, new| json!({"file_path": "f", "old_string": old, "new_string": new});
    client.call("read", json!({"file_path": "f"})).unwrap();
    fs::rename(&scratch.root, scratch.base.join("old")).unwrap();
    assert_has(&client.call("edit", edit("one", "two")).unwrap_err(), "is gone");
    symlink("old", &scratch.root).unwrap();
    assert_has(&client.call("read", json!({"file_path": "f"})).unwrap_err(), "leads elsewhere");
    fs::remove_file(&scratch.root).unwrap();
    scratch.put("f", "one\n");
    client.call("edit", edit("one", "two")).unwrap();
    assert_eq!([scratch.text("f"), scratch.text("../old/f")], ["two\n", "one\n"]);
}
