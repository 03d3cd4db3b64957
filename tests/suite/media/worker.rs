//! The process that decodes.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::fixture;
use crate::support::{Client, Scratch, assert_has, eventually};

fn worker_of(client: &Client) -> Option<Pid> {
    let threads = fs::read_dir(format!("/proc/{}/task", client.id())).unwrap().flatten();
    let children: String =
        threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
    let is_worker = |pid: &&str| {
        fs::read_to_string(format!("/proc/{pid}/cmdline"))
            .is_ok_and(|it| it.contains("--holdall-render"))
    };
    Pid::from_raw(children.split_whitespace().find(is_worker)?.parse().unwrap())
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn it_is_sealed_stays_warm_and_is_replaced_when_it_dies() {
    let scratch = Scratch::new().file("a", fixture("cmyk.jpg")).file("b", b"\xFF\xD8\xFF\0");
    assert_has(&scratch.run(&["doctor"]), "sealed by seccomp");
    let mut client = Client::ready(&scratch);
    assert_eq!(worker_of(&client), None);
    client.call("read", json!({"file_path": "a"})).unwrap();
    let worker = worker_of(&client).unwrap();
    client.call("read", json!({"file_path": "b"})).unwrap_err();
    assert_eq!(worker_of(&client), Some(worker));
    kill_process(worker, Signal::KILL).unwrap();
    eventually(|| client.call("read", json!({"file_path": "a"})).is_ok());

    let status = format!("/proc/{}/status", worker_of(&client).unwrap().as_raw_nonzero());
    client.kill();
    eventually(|| !fs::read_to_string(&status).is_ok_and(|it| !it.contains("zombie")));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_file_that_takes_for_ever_costs_one_call() {
    let blur = "<feMorphology radius=\"700\"/>".repeat(500);
    let slow = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="1000" height="1000"><filter id="f">{blur}</filter><rect width="999" height="999" filter="url(#f)"/></svg>"#
    );
    let scratch = Scratch::new().file("slow.svg", slow).file("a", fixture("cmyk.jpg"));
    let mut client = Client::ready(&scratch.configured("call_timeout_ms = 1500"));
    let refusal =
        client.call("read", json!({"file_path": "slow.svg", "view": "image"})).unwrap_err();
    assert!(refusal.starts_with("timeout: ") && worker_of(&client).is_none(), "{refusal}");
    eventually(|| client.call("read", json!({"file_path": "a"})).is_ok());
}

#[test]
fn a_library_needs_a_helper_and_gets_typed_content() {
    let scratch = Scratch::new().file("a", fixture("cmyk.jpg"));
    let read = |settings| {
        scratch
            .session(settings, scratch.policy(), Vec::new())
            .call("read", json!({"file_path": "a"}))
    };
    assert_has(&read(scratch.settings()).unwrap_err().message, "Settings::helper");
    let mut settings = scratch.settings();
    settings.helper = Some(env!("CARGO_BIN_EXE_holdall").into());
    assert!(
        matches!(&read(settings).unwrap().content[1], holdall::Content::Image { mime_type, .. } if mime_type == "image/jpeg")
    );
}
