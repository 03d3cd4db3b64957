//! The API for programs, through the library.

use std::io::{self, ErrorKind, Read};
use std::sync::{Arc, Mutex};

use holdall::api::{Condition, EntryKind, Glob, Grep};
use holdall::tree::MemoryTree;
use holdall::{Access, Code, Policy, Session, Verdict};
use serde_json::json;

use crate::support::{Scratch, assert_has};

fn session_with(scratch: &Scratch, change: impl FnOnce(&mut Policy)) -> Session {
    let mut policy = scratch.policy();
    change(&mut policy);
    scratch.session(scratch.settings(), policy, Vec::new())
}

/// A member whose content starts with `->` is a link.
fn tar_of(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        // The usual way refuses `..`.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let (content, target) =
            content.strip_prefix("->").map_or((*content, None), |it| ("", Some(it)));
        if let Some(target) = target {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
        }
        header.set_size(content.len() as u64);
        header.set_mode(0o755);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn each_operation_is_one_change_that_undo_takes_back() {
    let scratch = Scratch::new()
        .file("d/run", "#!")
        .chmod("d/run", 0o750)
        .file("d/e/a", [0, 255])
        .link("d/l", "e");
    let session = session_with(&scratch, |_| {});
    let (api, mut trees) = (session.api(), vec![scratch.tree()]);
    let mut archive = Vec::new();
    api.pack("d", &mut archive).unwrap();
    for step in 0..7 {
        match step {
            0 => api.write_bytes("d/run", b"new"),
            1 => api.make_folder("x/y/"),
            2 => api.copy("d", "x/y/d"),
            3 => api.move_to("d/e", "moved/e"),
            4 => api.move_to("moved/e/a", "d/l"),
            5 => api.unpack("u", &mut &archive[..]),
            _ => api.remove("x"),
        }
        .unwrap();
        assert!(trees.last() != Some(&scratch.tree()), "step {step}");
        trees.push(scratch.tree());
    }
    assert_eq!([scratch.mode("d/run"), scratch.mode("u/run")], [0o750, 0o755]);
    assert_eq!([api.read_bytes("d/l").unwrap(), api.read_bytes("u/l/a").unwrap()], [[0, 255]; 2]);
    for earlier in trees.iter().rev().skip(1) {
        session.call("undo", json!({})).unwrap();
        assert_eq!(scratch.tree(), *earlier);
    }
}

#[test]
fn nothing_gets_past_the_policy() {
    let scratch = Scratch::new()
        .file("d/a.key", "k")
        .file("d/b", "")
        .file("repo/.git/config", "")
        .file("head", "ref: x")
        .link("out", "..")
        .link("hooks", "repo/.git");
    let session = session_with(&scratch, |it| it.deny = vec!["*.key".into()]);
    let (api, before) = (session.api(), scratch.tree());
    let unpack = |members: &[_]| {
        api.unpack(".", &mut &tar_of(&[&[("fine", "")], members].concat())[..]).map(drop)
    };
    let refusals = [
        (Code::Denied, api.read_bytes("d/a.key").map(drop)),
        (Code::Denied, api.stat("d/a.key").map(drop)),
        (Code::Denied, api.copy("d/a.key", "plain").map(drop)),
        (Code::Denied, api.move_to("d", "elsewhere").map(drop)),
        (Code::Denied, api.remove("d").map(drop)),
        (Code::Denied, api.remove("repo").map(drop)),
        (Code::Denied, api.copy("repo", "twin").map(drop)),
        (Code::Denied, api.copy("head", "d/HEAD").map(drop)),
        (Code::Denied, api.write_bytes("hooks/config", b"x").map(drop)),
        (Code::OutsideGrant, api.read_bytes("out/sentinel").map(drop)),
        (Code::OutsideGrant, api.write_bytes("../new", b"").map(drop)),
        (Code::InvalidArgument, api.remove(".").map(drop)),
        (Code::InvalidArgument, unpack(&[("../new", "")])),
        (Code::InvalidArgument, unpack(&[("/new", "")])),
        (Code::Denied, unpack(&[("d/a.key", "")])),
        (Code::Denied, unpack(&[("n/.git/hooks/pre-commit", "")])),
        (Code::Denied, unpack(&[("bare/HEAD", "ref: refs/heads/main")])),
        (Code::Denied, unpack(&[(".vscode", "->d")])),
        (Code::Conflict, unpack(&[("out/new", "")])),
        (Code::Conflict, unpack(&[("up", "->.."), ("up/new", "")])),
        (Code::Damaged, api.unpack(".", &mut &b"no archive"[..]).map(drop)),
    ];
    for (index, (code, result)) in refusals.into_iter().enumerate() {
        assert_eq!(result.map_err(|it| it.code), Err(code), "number {index}");
    }
    assert!(scratch.tree() == before && !scratch.base.join("new").exists());
    assert_eq!(api.copy("d", "copied").unwrap().paths, ["copied/b"]);
    assert_eq!(
        api.list("d").unwrap().len() + api.grep(&Grep::new("^k$")).unwrap().matches.len(),
        1
    );
    session.workspace().set_plan_mode(true);
    assert_eq!(api.make_folder("new").unwrap_err().code, Code::ReadOnly);
    let audit = std::fs::read_to_string(session.workspace().host().audit_log()).unwrap();
    assert_has(
        &audit,
        r#""tool":"api.read","paths":[{"path":"d/a.key","access":"read","outcome":"denied"}]"#,
    );
}

#[test]
fn a_file_over_the_limit_of_the_tools_is_written_moved_and_brought_back() {
    let scratch = Scratch::new();
    let session = session_with(&scratch, |it| it.max_file_bytes = 1000);
    let (api, kept) = (session.api(), || {
        crate::support::files_under(&session.workspace().state_dir().join("large-1")).len()
    });
    api.write("big", &mut io::repeat(1).take(600_000), Condition::Vacant).unwrap();
    assert_eq!(kept(), 0);
    session.checkpoint("one").unwrap();
    api.write("big", &mut io::repeat(2).take(700_000), Condition::Any).unwrap();
    api.move_to("big", "moved").unwrap();
    assert_has(&session.diff("one").unwrap_or_else(|it| it.message), "moved");
    session.rewind("one").unwrap();
    assert!(scratch.bytes("big") == vec![1; 600_000] && !scratch.root.join("moved").exists());
    session.workspace().purge().unwrap();
    assert_eq!(kept(), 0);
}

#[test]
fn an_upload_that_breaks_off_or_passes_a_quota_changes_nothing() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(ErrorKind::ConnectionReset.into())
        }
    }
    let scratch = Scratch::new().file("a", "old");
    let session = session_with(&scratch, |it| it.quotas.written_bytes_per_hour = Some(1000));
    let write = |content: &mut dyn Read| {
        session.api().write("a", content, Condition::Any).map(drop).map_err(|it| it.code)
    };
    assert_eq!(write(&mut b"part".chain(Broken)), Err(Code::Io));
    assert_eq!(write(&mut io::repeat(0)), Err(Code::TooLarge));
    assert_eq!(scratch.text("a"), "old");
    assert_eq!(
        [(); 2].map(|()| write(&mut io::repeat(fastrand::u8(..)).take(900))),
        [Ok(()), Err(Code::Busy)]
    );
}

#[test]
fn a_write_can_depend_on_a_tag_and_on_an_approver() {
    let scratch = Scratch::new().file("a", "one\n");
    let (session, asked) = (session_with(&scratch, |_| {}), Arc::new(Mutex::new(String::new())));
    let tag = session.api().stat("a").unwrap().tag;
    let write = |condition| {
        session.api().write("a", &mut &b"two\n"[..], condition).map(drop).map_err(|it| it.code)
    };
    let outcomes =
        [Condition::Vacant, Condition::Tagged(tag.clone()), Condition::Tagged(tag)].map(write);
    assert_eq!(outcomes, [Err(Code::Exists), Ok(()), Err(Code::Stale)]);

    let (heard, meddler) = (Arc::clone(&asked), scratch.clone());
    let watched = session.with_approver(move |proposal| {
        *heard.lock().unwrap() = proposal.diff();
        meddler.put("a", "theirs");
        Verdict::Approve
    });
    assert_eq!(watched.api().remove("a").unwrap_err().code, Code::Conflict);
    assert_has(&asked.lock().unwrap(), "+++ /dev/null\n@@ -1,1 +0,0 @@\n-two");
    assert_eq!(scratch.text("a"), "theirs");
}

#[test]
fn it_works_in_memory_and_behind_an_address() {
    let (scratch, files) = (Scratch::new(), MemoryTree::new());
    let policy = Policy::default().grant_tree("/workspace", files.clone(), Access::ReadWrite);
    let session = scratch.session(scratch.settings(), policy, Vec::new());
    let api = session.api();
    api.write_bytes("d/a.txt", b"one\r\ntwo\r\n").unwrap();
    api.move_to("d", "e").unwrap();
    assert_eq!((files.get("d/a.txt"), api.stat("e").unwrap().kind), (None, EntryKind::Folder));
    assert_eq!(api.glob(&Glob::new("*.txt")).unwrap().matches[0].path, "/workspace/e/a.txt");
    let found = api.grep(&Grep::new("o$")).unwrap().matches;
    assert_eq!((found.len(), found[0].line, &*found[0].text), (1, 2, "two"));

    let session = session_with(&scratch, |_| {});
    session.api().write_bytes("work://notes/a", b"kept").unwrap();
    assert_eq!(
        session.call("read", json!({"file_path": "work://notes/a"})).unwrap().text(),
        "1|kept"
    );
    assert_eq!(session.api().list("work://notes").unwrap()[0].path, "work://notes/a");
    session.call("undo", json!({})).unwrap();
    assert_eq!(session.api().stat("work://notes/a").unwrap_err().code, Code::NotFound);
    assert!(session.api().read_bytes("holdall://api.md").unwrap().starts_with(b"# The API"));
}
