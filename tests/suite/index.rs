//! The indexes on disk, and grep through a server that has one.

use std::fs;
use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has, eventually, files_under, succeeded};

fn many(count: usize) -> Scratch {
    let scratch = Scratch::new().configured("grep_index_min_files = 20");
    for number in 0..count {
        scratch.put(
            format!("d{}/f{number}.txt", number % 7),
            format!("common word{number}x\n").repeat(30),
        );
    }
    scratch
}

fn status(scratch: &Scratch) -> Value {
    scratch.run(&["index", "--status", "--json"]).parse().unwrap()
}

fn files_with(client: &mut Client, pattern: &str) -> String {
    let found = client
        .call("grep", json!({"pattern": pattern, "output_mode": "files_with_matches"}))
        .unwrap();
    found.lines().take_while(|line| !line.starts_with('[')).collect::<Vec<_>>().join(" ")
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_server_indexes_a_large_tree_by_itself_and_sees_every_change_at_once() {
    let (small, scratch) = (many(5), many(40));
    let (mut other, mut client) = (Client::ready(&small), Client::ready(&scratch));
    assert_eq!(files_with(&mut other, "word3x"), "d3/f3.txt");
    assert_eq!(files_with(&mut client, "word3x"), "d3/f3.txt");
    eventually(|| status(&scratch)["grep"]["files"] == 40);
    assert_eq!(status(&small)["grep"]["files"], 0);

    scratch.put("d4/f4.txt", "word3x");
    scratch.put("new/deep/file", "word3x");
    assert_eq!(files_with(&mut client, "word3x"), "d3/f3.txt d4/f4.txt new/deep/file");
    fs::rename(scratch.root.join("d3"), scratch.root.join("z")).unwrap();
    scratch.put(".gitignore", "d4/\n");
    assert_eq!(files_with(&mut client, "word3x"), "new/deep/file z/f3.txt");
    let by_name = client.call("glob", json!({"pattern": "f[34].txt"})).unwrap();
    assert_eq!(by_name, "z/f3.txt\n[Ignored files:]\nd4/f4.txt");
}

#[test]
#[ignore = "needs git and python3"]
fn a_branch_switch_and_a_write_through_a_memory_map_are_seen() {
    let scratch = many(40);
    let sh = |script| succeeded(scratch.program("sh").args(["-ec", script]).output().unwrap());
    sh("git init -qb one; git config user.name n; git config user.email n@example.com
        git add .; git commit -qm one; git switch -qc two; git mv d1 moved; echo needle > d2/f2.txt
        git commit -qam two; git switch -q one");
    let mut client = Client::ready(&scratch);
    assert_eq!(files_with(&mut client, "needle"), "No matches.");
    eventually(|| status(&scratch)["grep"]["files"] == 40);
    sh("git switch -q two");
    assert_eq!(files_with(&mut client, "needle|word1x"), "d2/f2.txt moved/f1.txt");
    sh(
        "python3 -c \"import mmap; f = open('d5/f5.txt', 'r+b'); mmap.mmap(f.fileno(), 0)[:6] = b'mapped'\"",
    );
    assert_eq!(files_with(&mut client, "mapped"), "d5/f5.txt");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_single_command_passes_over_files_by_a_stored_index() {
    let scratch = many(70).file("d6/z.rtf", r"{\rtf1 word\'369x}");
    scratch.run(&["index", "--only", "grep"]);
    let found = |more: &[&str]| {
        scratch.run(&[&["grep", "word69x", "--output-mode", "files_with_matches"], more].concat())
    };
    assert_eq!(found(&[]), "d6/f69.txt");
    assert_eq!(found(&["--glob", "*.{txt,rtf}"]), "d6/f69.txt\nd6/z.rtf");
    scratch.put("d6/f62.txt", "common word69x\n".repeat(30));
    assert_eq!(found(&[]), "d6/f62.txt\nd6/f69.txt");

    let stored = files_under(&scratch.cached("indexes"))
        .into_iter()
        .find(|it| it.ends_with("sieves"))
        .unwrap();
    let mut bytes = fs::read(&stored).unwrap();
    let mut at = 24;
    while at < bytes.len() - 32 {
        let words = u32::from_le_bytes(*bytes[at + 32..].first_chunk().unwrap()) as usize;
        bytes[at + 36..][..words * 8].fill(0);
        at += 36 + words * 8;
    }
    fs::write(&stored, &bytes).unwrap();
    assert_eq!(found(&[]), "d6/f62.txt\nd6/f69.txt", "its hash shows that it is damaged");
    // With every filter empty and the hash to match, only the files that are really searched can be found.
    let hash = blake3::hash(&bytes[..at]);
    fs::write(&stored, [&bytes[..at], hash.as_bytes()].concat()).unwrap();
    assert_eq!(found(&[]), "d6/f62.txt");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn damaged_indexes_are_built_again() {
    let scratch = many(30);
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().skip(60).step_by(7).take(40).for_each(|it| *it = 0),
        |bytes| *bytes = b"holdall-sieves 0".into(),
    ];
    let mut running = Client::ready(&scratch);
    for damage in damages {
        assert_has(&scratch.run(&["index"]), "grep:   30 files");
        assert_has(&running.call("search", json!({"query": "word7x"})).unwrap(), "1. d0/f7.txt:1");
        for path in files_under(&scratch.cached("indexes")) {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(
            scratch.run(&["index", "--status", "--only", "grep"]).split(' ').nth(3),
            Some("0")
        );
        assert_has(&running.call("search", json!({"query": "word8x"})).unwrap(), "1. d1/f8.txt:1");
        assert_eq!(files_with(&mut Client::ready(&scratch), "word7x"), "d0/f7.txt");
    }
}

#[test]
fn processes_may_index_together_and_be_killed_at_any_time() {
    let scratch = many(300);
    for round in 0..8 {
        (0..300).step_by(2).for_each(|it| {
            scratch.put(format!("d{}/f{it}.txt", it % 7), format!("round{round}n{it}x"))
        });
        let start = || scratch.command(&["index"]).stdout(Stdio::null()).spawn().unwrap();
        let (mut victim, mut rival) = (start(), start());
        std::thread::sleep(Duration::from_millis(30 << (round / 2)));
        victim.kill().unwrap();
        victim.wait().unwrap();
        let word = format!("round{round}n70x");
        assert_eq!(files_with(&mut Client::ready(&scratch), &word), "d0/f70.txt");
        let found = scratch.ok("search", json!({"query": format!("{word} word70x word71x")}));
        assert_eq!(found.matches("read {").count(), 2, "{found}");
        assert!(rival.wait().unwrap().success());
    }
    assert_eq!(status(&scratch)["search"]["passages"], 300);
}

#[test]
fn the_status_counts_what_has_changed_and_purge_erases_all() {
    let scratch = many(10).file("broken.docx", b"PK\x03\x04\0\0");
    assert_eq!(status(&scratch)["search"]["unindexed"], 11);
    assert_has(&scratch.run(&["index"]), "unreadable: broken.docx: ");
    scratch.put("d1/f1.txt", "changed");
    assert_eq!(status(&scratch)["search"]["unindexed"], 1);
    scratch.run(&["purge"]);
    let left = files_under(&scratch.cached("indexes"));
    assert!(left.iter().all(|it| it.metadata().unwrap().len() == 0), "{left:?}");
}

#[test]
#[ignore = "needs python3"]
fn writes_that_make_no_event_are_found_as_a_scan_finds_them() {
    let scratch = many(40).file(".gitignore", "nothing\n");
    let script = "
import mmap, sys
with open('d5/f5.txt', 'r+b') as file: page = mmap.mmap(file.fileno(), 0)
for word in sys.stdin:
    page[:6] = word[:6].encode()
    print(flush=True)";
    let mut writer = scratch.program("python3");
    let mut writer =
        writer.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut write_mapped = |word: &str| {
        writeln!(writer.stdin.as_mut().unwrap(), "{word}").unwrap();
        writer.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    };
    // The page is dirty before the index is made, so the kernel would hear of no further write.
    write_mapped("before");
    let mut client = Client::ready(&scratch);
    assert_eq!(files_with(&mut client, "before"), "d5/f5.txt");
    eventually(|| status(&scratch)["grep"]["files"] == 41);
    for word in ["mapped", "second"] {
        write_mapped(word);
        assert_eq!(files_with(&mut client, word), "d5/f5.txt");
    }
    for (path, content) in [("d1/f1.txt", "fresh\n"), (".gitignore", "d5/\n")] {
        fs::hard_link(scratch.root.join(path), scratch.base.join("link")).unwrap();
        scratch.put("../link", content);
        fs::remove_file(scratch.base.join("link")).unwrap();
    }
    assert_eq!(files_with(&mut client, "fresh|second"), "d1/f1.txt");
    drop(writer.stdin.take());
    writer.wait().unwrap();
}

#[test]
#[ignore = "needs bubblewrap and Linux 6.5"]
fn a_fork_has_an_index_that_sees_every_change_of_either_side_at_once() {
    let scratch = many(40).with(&["--allow-shell"]);
    scratch.run(&["fork", "create", "f"]);
    let fork = scratch.with(&["--fork", "f"]);
    let mut client = Client::ready(&fork);
    assert_eq!(files_with(&mut client, "word3x"), "d3/f3.txt");
    eventually(|| status(&fork)["grep"]["files"] == 40);
    for (round, path) in
        ["d1/f1.txt", "d1/f8.txt", "d2/f2.txt", "d1/f1.txt"].into_iter().enumerate()
    {
        let [by_tool, by_command, outside] =
            ["tool", "command", "outside"].map(|it| format!("{it}{round}"));
        client.call("read", json!({"file_path": path})).unwrap();
        client.call("write", json!({"file_path": path, "content": by_tool})).unwrap();
        assert_eq!(files_with(&mut client, &by_tool), path);
        // The index has then learnt the file, and must hear of a write in place.
        std::thread::sleep(Duration::from_millis(200));
        client.json(
            "shell",
            json!({"command": format!("echo {by_command} >> {path}"), "wait_ms": 50_000}),
        );
        assert_eq!(files_with(&mut client, &by_command), path);
        scratch.put("d1/f15.txt", &outside);
        assert_eq!(files_with(&mut client, &outside), "d1/f15.txt");
    }
    assert_eq!(files_with(&mut client, "word[128]x"), "No matches.");
}
