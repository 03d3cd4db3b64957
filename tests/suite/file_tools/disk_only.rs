//! What the file tools do that needs a disk, a store on one, or a second process.

use std::fmt::Debug;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, chown};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::time::SystemTime;

use rustix::fs::XattrFlags;
use serde_json::{Value, json};

use crate::support::{Client, SECRET, Scratch, assert_has, numbered, text_of};

#[test]
fn a_range_of_a_file_larger_than_any_guest_memory_can_be_read() {
    let scratch = Scratch::new().file("a", numbered(20_000));
    let file = File::options().write(true).open(scratch.root.join("a")).unwrap();
    file.write_all_at(b"\nlast", 5 << 30).unwrap();
    let page = scratch.ok("read", json!({"file_path": "a", "offset": 20_000, "limit": 1}));
    assert!(page.starts_with("20000|line 20000\n…"), "{page}");
}

#[test]
fn a_socket_and_a_device_are_named_and_not_read() {
    let scratch = Scratch::new();
    let _socket = UnixListener::bind(scratch.root.join("socket")).unwrap();
    assert_has(&scratch.fails("unsupported", "read", json!({"file_path": "socket"})), "socket");
    let devices = scratch.with(&["--root-ro", "/dev"]);
    assert_has(&devices.fails("unsupported", "read", json!({"file_path": "zero"})), "device");
}

#[test]
fn staleness_goes_by_content_and_by_session() {
    let scratch = Scratch::new().file("a", "v1\n");
    let mut client = Client::ready(&scratch);
    client.call("read", json!({"file_path": "a"})).unwrap();
    File::open(scratch.root.join("a")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    client.call("write", json!({"file_path": "a", "content": "v2\n"})).unwrap();
    // This session has read nothing, and the workspace knows the file as it is.
    scratch.run(&["write", "a", "v3\n"]);
    let stale = client.call("write", json!({"file_path": "a", "content": "v4\n"})).unwrap_err();
    assert!(stale.starts_with("stale: "), "{stale}");
}

#[test]
fn another_hard_link_keeps_the_old_content_and_the_result_says_so() {
    let scratch = Scratch::new().file("a", "x");
    fs::hard_link(scratch.root.join("a"), scratch.root.join("twin")).unwrap();
    assert_has(&scratch.run(&["write", "a", "y"]), "[a had other hard links");
    assert_eq!(["a", "twin"].map(|path| scratch.text(path)), ["y", "x"]);
}

/// Checks that something about the file `a` outlasts a write, and the undoing of its deletion.
fn assert_kept<T: Debug + PartialEq>(scratch: &Scratch, expected: T, now: impl Fn() -> T) {
    assert_eq!(now(), expected);
    scratch.run(&["write", "a", "y"]);
    assert_eq!(now(), expected);
    scratch.run(&["apply_patch", "*** Begin Patch\n*** Delete File: a\n*** End Patch"]);
    scratch.run(&["undo"]);
    assert_eq!(now(), expected);
}

#[test]
#[ignore = "needs root, to give a file away"]
fn the_owner_is_kept() {
    let scratch = Scratch::new().file("a", "x");
    let path = scratch.root.join("a");
    chown(&path, Some(1234), Some(5678)).unwrap();
    assert_kept(&scratch, (1234, 5678), || {
        fs::metadata(&path).map(|it| (it.uid(), it.gid())).unwrap()
    });
}

#[test]
#[ignore = "needs a temporary folder on a file system with extended attributes"]
fn extended_attributes_are_kept() {
    let scratch = Scratch::new().file("a", "x");
    let path = scratch.root.join("a");
    rustix::fs::setxattr(&path, "user.note", b"kept", XattrFlags::empty()).unwrap();
    assert_kept(&scratch, *b"kept", || {
        let mut note = [0; 4];
        rustix::fs::getxattr(&path, "user.note", &mut note).unwrap();
        note
    });
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs bubblewrap, and a temporary folder on a file system with extended attributes"]
fn undo_gives_back_the_attributes_that_a_command_dropped_and_keeps_later_ones() {
    let scratch = Scratch::new().with(&["--allow-shell"]).file("a", "x");
    let path = scratch.root.join("a");
    let set = |name| rustix::fs::setxattr(&path, name, b"1", XattrFlags::empty()).unwrap();
    let has = |name| rustix::fs::getxattr(&path, name, &mut [0; 1]).is_ok();
    set("user.earlier");
    scratch.run(&["shell", "echo y > new && chmod --reference=a new && mv new a"]);
    assert!(!has("user.earlier"));
    set("user.later");
    scratch.run(&["undo"]);
    assert_eq!((&*scratch.text("a"), has("user.earlier"), has("user.later")), ("x", true, true));
}

#[test]
#[ignore = "needs a temporary folder on a file system with flags, and chattr on Linux"]
fn flags_are_kept() {
    let scratch = Scratch::new().file("a", "x");
    let (set, show, sign) = match cfg!(target_os = "macos") {
        true => ("chflags hidden a", "stat -f %Sf a", "hidden"),
        false => ("chattr +d a", "lsattr -l a", "No_Dump"),
    };
    let run = |script| {
        let output = scratch.program("sh").args(["-c", script]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    run(set);
    assert_kept(&scratch, true, || run(show).contains(sign));
}

#[test]
fn a_file_over_64_mib_is_not_edited() {
    let scratch = Scratch::new();
    File::create(scratch.root.join("huge")).unwrap().set_len((64 << 20) + 1).unwrap();
    let refusal =
        scratch.call("edit", &json!({"file_path": "huge", "old_string": "a", "new_string": ""}));
    assert_has(&refusal.unwrap_err(), "up to 64.0 MiB");
}

#[test]
fn twenty_edits_sent_to_one_server_at_once_all_land() {
    let scratch = Scratch::new().file("a", numbered(20));
    let mut client = Client::ready(&scratch);
    for number in 1..=20 {
        let [old, new] = ["line", "done"].map(|word| format!("{word} {number}\n"));
        client.send_call("edit", json!({"file_path": "a", "old_string": old, "new_string": new}));
    }
    (1..=20).for_each(|_| drop(client.receive_result().unwrap()));
    assert_eq!(scratch.text("a"), numbered(20).replace("line", "done"));
}

#[test]
fn the_log_lists_changes() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["log"]), "No changes.");
    scratch.with(&["--session", "other"]).run(&["write", "a", "1"]);
    scratch.run(&["undo", "--change", "1"]);
    let log = scratch.run(&["log"]);
    assert_has(&log, "Z  cli  undo of 1\n    deleted   a\n1  ");
    assert!(log.ends_with("Z  other  write  (undone)\n    created   a"), "{log}");
    assert_has(&scratch.run(&["log", "--limit", "1"]), "older changes");
    let own: Value =
        serde_json::from_str(&scratch.run(&["log", "--json", "--session", "other"])).unwrap();
    assert_eq!(own.as_array().unwrap().len(), 1);
    assert_eq!(own[0]["files"], json!([{"path": "a", "effect": "created"}]));
}

fn store_folder(scratch: &Scratch) -> PathBuf {
    let status: Value = serde_json::from_str(&scratch.run(&["status", "--json"])).unwrap();
    status["state_dir"].as_str().unwrap().into()
}

#[test]
fn the_store_is_private_and_purge_leaves_no_copy() {
    let scratch = Scratch::new().file("a", SECRET);
    scratch.run(&["write", "a", "gone"]);
    let folder = store_folder(&scratch);
    let files = || fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let holds_it = || files().any(|path| text_of(&fs::read(path).unwrap()).contains(SECRET));
    for path in files().chain([folder.clone(), scratch.state_dir()]) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert!(holds_it());
    scratch.run(&["purge"]);
    assert!(!holds_it());
    scratch.fails("not-found", "undo", json!({}));
}

#[test]
fn a_damaged_store_stops_changes_and_not_reads() {
    let scratch = Scratch::new().file("a", "x");
    let folder = store_folder(&scratch);
    for file in fs::read_dir(&folder).unwrap() {
        fs::write(file.unwrap().path(), "junk".repeat(2000)).unwrap();
    }
    assert_eq!(scratch.run(&["read", "a"]), "1|x");
    let output = scratch.command(&["write", "a", "y"]).output().unwrap();
    assert_has(&text_of(&output.stderr), "damaged: cannot use the store");
    assert_has(&text_of(&scratch.command(&["status"]).output().unwrap().stdout), "state    /");
    fs::remove_dir_all(folder).unwrap();
    scratch.run(&["write", "a", "y"]);
}

#[test]
#[ignore = "needs git"]
fn a_linked_worktree_has_the_excludes_of_its_repository() {
    let mut scratch = Scratch::new().file("kept", "x");
    let script = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a && git worktree add -q ../linked
        echo '*.log' > .git/info/exclude && echo x > ../linked/a.log";
    crate::support::succeeded(scratch.program("sh").args(["-ec", script]).output().unwrap());
    scratch.root = scratch.base.join("linked");
    let search = || scratch.ok("grep", json!({"pattern": "^x$"}));
    assert!(search().contains("kept") && !search().contains("a.log"), "{}", search());
    // A `.git` file alone opens no folder.
    scratch.put("../root/.git/worktrees/linked/gitdir", "/elsewhere/.git");
    assert!(search().contains("a.log"));
}

#[test]
#[cfg(target_os = "macos")]
fn an_edit_keeps_the_access_control_list() {
    let scratch = Scratch::new().file("a", "old\n");
    let run = |script| {
        crate::support::succeeded(scratch.program("sh").args(["-ec", script]).output().unwrap())
    };
    run("chmod +a 'nobody deny read' a");
    scratch.run(&["edit", "a", "old", "new"]);
    assert!(run("ls -le a").contains("nobody deny read"));
}
