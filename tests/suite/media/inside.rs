//! Mail, and the files that are inside a message or an archive.

use serde_json::json;

use super::{fixture, markdown, zipped};
use crate::support::{Scratch, assert_has};

fn mail() -> Scratch {
    Scratch::new()
        .file("a.eml", fixture("misread/mail.eml"))
        .file("b.msg", fixture("misread/mail.msg"))
}

#[test]
fn a_message_shows_its_headers_body_and_attachments() {
    assert_eq!(
        markdown(&mail(), json!("a.eml")),
        "- From: depot@example.com\n- To: office@example.org\n- Date: 2024-03-04T09:30:00Z\n- Subject: Zählung im März\n\
         - Attachment: terms.docx (1231 bytes)\nWir zählten 48 Kisten.\n<!-- Attachment: terms.docx -->\nThe fee is 240 euros a year."
    );
    assert_has(
        &markdown(&mail(), json!("b.msg")),
        "- Subject: Stock count\n- Attachment: count.csv (21 bytes)\nWe counted 48 crates.",
    );
    assert_has(
        &markdown(&mail(), json!({"file_path": "a.eml", "view": "raw"})),
        "Content-Transfer-Encoding",
    );
}

#[test]
fn an_attachment_is_read_and_searched_by_its_path() {
    let scratch = mail();
    assert_eq!(markdown(&scratch, json!("a.eml/terms.docx")), "The fee is 240 euros a year.");
    assert_eq!(scratch.run(&["grep", "crates", "b.msg/count.csv"]), "b.msg/count.csv:2:crates,48");
    assert_has(&scratch.run(&["grep", "240 euros", "a.eml"]), "a.eml:");
    assert_has(&scratch.ok("search", json!({"query": "fee euros"})), "1. a.eml:");
}

#[test]
fn a_file_in_an_archive_has_a_path_that_obeys_the_policy() {
    let (inner, mut tar, mut header) = (
        zipped(&[("d/a.txt", "one\n"), ("d/key.pem", "secret")]),
        tar::Builder::new(Vec::new()),
        tar::Header::new_gnu(),
    );
    header.set_size(inner.len() as u64);
    tar.append_data(&mut header, "./inner.zip", &*inner).unwrap();
    let scratch = Scratch::new().file("a.zip", &inner).file("b.tar", tar.into_inner().unwrap());
    assert_eq!(scratch.run(&["read", "a.zip/d/a.txt"]), "1|one");
    assert_eq!(scratch.run(&["read", "b.tar/inner.zip/d/a.txt"]), "1|one");
    assert_has(
        &scratch.refused("not-found", &["read", "a.zip/d/b.txt"]),
        "holds no file \"d/b.txt\"",
    );
    scratch.with(&["--deny", "*.pem"]).refused("denied", &["read", "a.zip/d/key.pem"]);
    scratch.with(&["--deny", "a.zip"]).refused("denied", &["read", "a.zip/d/a.txt"]);
    assert_has(&scratch.refused("read-only", &["edit", "a.zip/d/a.txt", "one", "two"]), "inside");
    assert_eq!(scratch.bytes("a.zip"), inner);
}
