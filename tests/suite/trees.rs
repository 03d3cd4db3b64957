//! Roots and addresses that are on no disk, roots that move, and tenants in the library.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, panic};

use holdall::resources::{Address, Context, Mount, Provider, Resource};
use holdall::tree::{Kind, MemoryTree, Metadata, Rename, Tree};
use holdall::{Access, Code, Confinement, Host, Policy, Session};
use serde_json::json;

use crate::support::{SECRET, Scratch, assert_has, files_under, text_of};

#[test]
fn a_root_in_memory_leaves_no_content_on_the_disk() {
    let scratch = Scratch::in_memory().file("a", SECRET);
    scratch.run(&["read", "a"]);
    scratch.run(&["write", "a", "gone"]);
    scratch.run(&["undo"]);
    assert_eq!(scratch.text("a"), SECRET);
    assert!(!scratch.root.exists());
    let stored = files_under(&scratch.state_dir());
    assert!(!stored.is_empty(), "the audit log is there");
    for file in stored {
        assert!(!text_of(&fs::read(&file).unwrap()).contains(SECRET), "{file:?}");
    }
}

#[test]
fn the_policy_holds_in_a_tree() {
    let (scratch, tree) = (Scratch::new(), MemoryTree::new());
    tree.put(".env", SECRET).unwrap();
    tree.put("a", "x").unwrap();
    let outside = scratch.base.join("sentinel");
    tree.create("out".as_ref(), Kind::Link, 0o777, outside.as_os_str().as_encoded_bytes()).unwrap();
    tree.create("alias".as_ref(), Kind::Link, 0o777, b".env").unwrap();
    let mut policy = Policy::default().grant_tree("/workspace", tree, Access::ReadWrite);
    policy.deny.push(".env".into());
    let session = scratch.session(scratch.settings(), policy, Vec::new());
    let read = |path| session.call("read", json!({"file_path": path})).unwrap_err().code;
    assert_eq!(
        [".env", "alias", "out"].map(read),
        [Code::Denied, Code::Denied, Code::OutsideGrant]
    );
    let hook = json!({"file_path": ".git/hooks/pre-commit", "content": ""});
    assert_eq!(session.call("write", hook).unwrap_err().code, Code::Denied);
    assert_eq!(session.call("grep", json!({"pattern": "."})).unwrap().text(), "a:1:x");
}

#[test]
fn one_patch_changes_a_folder_and_a_tree() {
    let (scratch, tree) = (Scratch::new().file("a", "1\n"), MemoryTree::new());
    let policy = scratch.policy().grant_tree("/drafts", tree.clone(), Access::ReadWrite);
    let session = scratch.session(scratch.settings(), policy, Vec::new());
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: /drafts/b\n*** End Patch";
    session.call("apply_patch", json!({"patch": patch})).unwrap();
    assert_eq!((scratch.tree().len(), tree.get("b")), (0, Some(b"1\n".into())));
    session.call("undo", json!({})).unwrap();
    assert_eq!((scratch.text("a"), tree.get("b")), ("1\n".into(), None));
}

/// A scheme whose files are in a folder or a tree.
struct Wiki(Mount);

impl Provider for Wiki {
    fn resolve(&self, address: &Address, _: &Context<'_>) -> holdall::Result<Resource> {
        Ok(Resource::within(self.0.clone().writable(), &address.parts()))
    }

    fn takes_changes(&self) -> bool {
        true
    }
}

/// In a new host, as after a restart.
fn session_with_wiki(scratch: &Scratch, mount: Mount) -> Session {
    let mut settings = scratch.settings();
    settings.providers.add("wiki", Wiki(mount));
    Host::new(settings).unwrap().open(scratch.policy()).unwrap().session("s").unwrap()
}

#[test]
fn a_change_at_an_embedders_address_is_undone_after_a_restart() {
    let scratch = Scratch::new().file("../wiki/home.md", "old\n");
    let session = || session_with_wiki(&scratch, Mount::new("wiki://", scratch.base.join("wiki")));
    session().call("write", json!({"file_path": "wiki://home.md", "content": "new\n"})).unwrap();
    assert_eq!(scratch.text("../wiki/home.md"), "new\n");
    assert_eq!(session().workspace().changes(None, 1).unwrap()[0].files[0].path, "wiki://home.md");
    assert_has(&session().call("undo", json!({})).unwrap().text(), "wiki://home.md");
    assert_eq!(scratch.text("../wiki/home.md"), "old\n");
}

/// A tree that takes so many steps of changes. The commit then stops dead, as if its process had.
struct Failing {
    tree: MemoryTree,
    steps_left: Arc<AtomicU32>,
}

impl Failing {
    fn step(&self) {
        if self.steps_left.fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1)).is_err() {
            panic::resume_unwind(Box::new("the power is cut"));
        }
    }
}

impl Tree for Failing {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.tree.metadata(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        self.tree.list(folder)
    }

    fn read(&self, path: &Path, into: &mut dyn Write) -> io::Result<()> {
        self.tree.read(path, into)
    }

    fn create(&self, path: &Path, kind: Kind, mode: u32, content: &[u8]) -> io::Result<()> {
        self.step();
        self.tree.create(path, kind, mode, content)
    }

    fn rename(&self, from: &Path, to: &Path, how: Rename) -> io::Result<()> {
        self.step();
        self.tree.rename(from, to, how)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.step();
        self.tree.remove(path)
    }
}

#[test]
fn a_change_at_an_embedders_address_is_recovered_wherever_it_was_cut_off() {
    let patch = "*** Begin Patch\n*** Update File: wiki://a\n@@\n-old\n+new\n\
        *** Update File: wiki://b\n@@\n-old\n+new\n*** End Patch";
    let mut found_torn = false;
    for steps in 0.. {
        let (scratch, tree) = (Scratch::new(), MemoryTree::new());
        ["a", "b"].iter().for_each(|name| tree.put(name, "old\n").unwrap());
        let session = |steps| {
            let failing = Failing { tree: tree.clone(), steps_left: AtomicU32::new(steps).into() };
            session_with_wiki(&scratch, Mount::of_tree("wiki://", failing))
        };
        let outcome = session(steps).call("apply_patch", json!({"patch": patch}));
        found_torn |= tree.get("a") != tree.get("b");
        session(u32::MAX).call("list", json!({})).unwrap();
        assert_eq!(tree.get("a"), tree.get("b"), "after {steps} steps");
        assert_eq!(tree.list("".as_ref()).unwrap().len(), 2, "after {steps} steps");
        if outcome.is_ok() {
            break;
        }
    }
    assert!(found_torn);
}

#[test]
fn a_root_that_has_moved_is_joined_to_its_history() {
    let scratch = Scratch::new().file("d/a", "1\n").file("b", "1\n");
    scratch.run(&["write", "d/a", "2\n"]);
    scratch.run(&["read", "b"]);
    scratch.run(&["write", "work://plan", "kept"]);
    let (earlier, mut moved) = (scratch.root.to_str().unwrap(), scratch.clone());
    moved.root = scratch.base.join("moved");
    fs::rename(&scratch.root, &moved.root).unwrap();
    assert_eq!(moved.run(&["log"]), "No changes.");
    moved.refused("not-found", &["rejoin", "/never/a/root"]);
    moved.run(&["rejoin", earlier]);

    moved.run(&["undo", "--change", "1"]);
    assert_eq!(moved.text("d/a"), "1\n");
    assert_eq!(moved.run(&["read", "work://plan"]), "1|kept");
    moved.put("b", "theirs\n");
    moved.fails("stale", "write", json!({"file_path": "b", "content": ""}));

    // A new folder at the earlier path starts afresh, and its history is not given up unasked.
    scratch.put("c", "");
    assert_eq!(scratch.run(&["log"]), "No changes.");
    scratch.run(&["write", "c", "x"]);
    scratch.refused("exists", &["rejoin", moved.root.to_str().unwrap()]);
}

#[test]
fn the_library_keeps_tenants_apart() {
    let scratch = Scratch::new().file("one/inner/a", "").file("two/a", "").file("common/a", "");
    let host = Host::new(scratch.settings()).unwrap();
    let open = |tenant: &str, policy| {
        let mut settings = scratch.settings();
        settings.tenant = Some(tenant.into());
        host.for_tenant(settings, []).unwrap().open(policy).map(drop).map_err(|it| it.message)
    };
    let path = |folder: &str| -> PathBuf { scratch.root.join(folder) };
    let own = |folder| {
        Policy::default()
            .grant(path(folder), Access::ReadWrite)
            .grant(path("common"), Access::ReadOnly)
    };
    assert_eq!([open("one", own("one")), open("two", own("two"))], [Ok(()), Ok(())]);
    for policy in [
        own("one"),
        own("one/inner"),
        own("."),
        own("two").grant(path("one"), Access::ReadOnly),
        own("two").grant(path("common"), Access::ReadWrite),
    ] {
        assert_has(&open("two", policy).unwrap_err(), "could both reach");
    }
    let mut unconfined = own("two");
    (unconfined.allow_shell, unconfined.programs.confinement) = (true, Confinement::None);
    assert_has(&open("two", unconfined).unwrap_err(), "would not be confined");
    let state = Policy::default().grant(scratch.state_dir().join("tenants"), Access::ReadOnly);
    assert_has(&open("two", state).unwrap_err(), "hold every tenant's data");
}
