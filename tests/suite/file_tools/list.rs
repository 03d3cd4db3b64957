use serde_json::json;

use super::new_scratch;
use crate::support::{assert_has};

#[test]
fn folders_come_first_then_sizes_and_targets() {
    let scratch =
        new_scratch().file("a", "abc").file("z/deep/b", [b'x'; 2048]).link("l", "/etc").fifo("p");
    assert_eq!(scratch.ok("list", json!({})), "z/\na  3 B\nl -> /etc\np  (FIFO)");
    assert_eq!(
        scratch.ok("list", json!({"path": "z", "depth": u32::MAX})),
        "z/deep/\nz/deep/b  2.0 KiB"
    );
}

#[test]
fn version_control_is_shown_and_not_opened() {
    let scratch = new_scratch().file(".git/config", "");
    assert_eq!(scratch.ok("list", json!({"depth": 3})), ".git/  (not opened)");
}

#[test]
fn what_is_left_out_is_counted_and_can_be_had() {
    let scratch = new_scratch().file("small/kept", "");
    (0..1200).for_each(|number| scratch.put(format!("big/{number:04}"), ""));
    let listing = scratch.ok("list", json!({"depth": 2}));
    assert_has(&listing, "big/  (203 not shown)");
    assert_has(&listing, "small/kept");
    assert_has(&scratch.follow(&scratch.follow(&listing)), "big/1199");
}

#[test]
fn an_empty_folder_and_a_file_each_say_so() {
    let scratch = new_scratch();
    assert_eq!(scratch.ok("list", json!({})), "[The folder is empty.]");
    scratch.put("a", "x");
    assert_eq!(
        scratch.follow(&scratch.fails("invalid-argument", "list", json!({"path": "a"}))),
        "1|x"
    );
}
