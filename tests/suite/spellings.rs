//! Names that differ only in their case or Unicode form. Each test holds on any disk.
//!
//! `HOLDALL_TEST_DISK` names a folder for their roots, so that Linux can try a disk that ignores case.
//! `HOLDALL_TEST_MIXED_DISK` names an empty root that tells case, but for its folder `folded` on the same device.

use std::{env, fs};

use serde_json::json;
use tempfile::TempDir;

use crate::seatbelt::under_seatbelt;
use crate::support::{Scratch, assert_has};

fn on_the_disk(mut scratch: Scratch) -> (Scratch, TempDir) {
    let disk = env::var_os("HOLDALL_TEST_DISK").map_or_else(|| scratch.base.clone(), Into::into);
    let root = TempDir::new_in(disk).unwrap();
    scratch.root = fs::canonicalize(&root).unwrap();
    (scratch, root)
}

fn patch(scratch: &Scratch, sections: &str) -> Result<String, String> {
    scratch.call(
        "apply_patch",
        &json!({"patch": format!("*** Begin Patch\n{sections}\n*** End Patch")}),
    )
}

#[test]
fn two_spellings_are_one_file_exactly_where_the_disk_says_so() {
    for (stored, other) in [("Docs/README.md", "docs/readme.MD"), ("caf\u{e9}", "cafe\u{301}")] {
        let (scratch, _root) = on_the_disk(Scratch::new());
        scratch.put(stored, "old\n");
        let is_one_file = scratch.root.join(other).exists();
        scratch.run(&["read", stored]);
        scratch.put(stored, "theirs\n");
        let written = scratch.call("write", &json!({"file_path": other, "content": "new\n"}));
        assert_eq!(written.is_err_and(|it| it.starts_with("stale: ")), is_one_file);
        assert_eq!(scratch.text(stored), "theirs\n");
    }
}

#[test]
fn a_patch_with_two_spellings_is_refused_whole_or_can_be_undone() {
    let (scratch, _root) = on_the_disk(Scratch::new());
    scratch.put("Name", "x\n");
    let (before, ignores_case) = (scratch.tree(), scratch.root.join("name").exists());
    for sections in [
        "*** Update File: Name\n*** Move to: name",
        "*** Add File: New\n+1\n*** Add File: new\n+2",
        "*** Add File: Docs/a\n+1\n*** Add File: docs/b\n+2",
    ] {
        match ignores_case {
            true => assert_has(&patch(&scratch, sections).unwrap_err(), "on this disk"),
            false => _ = (patch(&scratch, sections).unwrap(), scratch.run(&["undo"])),
        }
        assert_eq!(scratch.tree(), before, "{sections}");
    }
}

#[test]
fn a_move_to_another_unicode_form_is_made_or_refused() {
    let (scratch, _root) = on_the_disk(Scratch::new());
    scratch.put("caf\u{e9}", "x\n");
    let is_one_file = scratch.root.join("cafe\u{301}").exists();
    let moved = patch(&scratch, "*** Update File: caf\u{e9}\n*** Move to: cafe\u{301}");
    assert_eq!(moved.is_err_and(|it| it.contains("on this disk")), is_one_file);
    assert_eq!(scratch.root.join("caf\u{e9}").exists(), is_one_file);
}

fn check_that_commands_are_undone(scratch: Scratch) {
    let (scratch, _root) = on_the_disk(scratch);
    let scratch = scratch.file("Name", "x\n").file("Docs/a", "a\n");
    let before = scratch.tree();
    for command in [
        "mv Name between && mv between name",
        "mv Docs between && mv between docs",
        "perl -e 'rename q(Name), q(name) or die'",
        "rm Name && echo y > NAME",
        "echo y >> name",
        "rm name || rm Name",
        "mkdir -p docs && echo b > docs/b",
    ] {
        scratch.run(&["shell", command]);
        // Some disks take a rename to another case for no change.
        if scratch.tree() != before {
            scratch.call("undo", &json!({})).unwrap_or_else(|it| panic!("{command}: {it}"));
        }
        assert_eq!(scratch.tree(), before, "{command}");
    }
}

#[test]
#[ignore = "needs perl"]
fn a_commands_other_spellings_are_undone_under_seatbelt() {
    check_that_commands_are_undone(under_seatbelt(""));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs bubblewrap and perl"]
fn a_commands_other_spellings_are_undone_under_bubblewrap() {
    check_that_commands_are_undone(Scratch::new().with(&["--allow-shell"]));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs bubblewrap and perl"]
fn one_folder_may_ignore_case_in_a_root_that_does_not() {
    let mut scratch = Scratch::new().with(&["--allow-shell"]);
    scratch.root = env::var_os("HOLDALL_TEST_MIXED_DISK").map_or(scratch.root.clone(), Into::into);
    let scratch = scratch.file("top", "").file("folded/Name", "x\n");
    let (before, is_one_file) = (scratch.tree(), scratch.root.join("folded/name").exists());
    for change in ["perl -e 'rename q(Name), q(name) or die'", "rm Name && echo y > NAME"] {
        scratch.run(&["shell", &format!("echo x >> top && cd folded && {change}")]);
        scratch.run(&["undo"]);
        assert_eq!(scratch.tree(), before, "{change}");
    }

    scratch.run(&["read", "folded/Name"]);
    scratch.put("folded/Name", "theirs\n");
    let written = scratch.call("write", &json!({"file_path": "folded/name", "content": "new\n"}));
    assert_eq!(written.is_err_and(|it| it.starts_with("stale: ")), is_one_file);
}
