//! What holds for any text, encoding and line endings.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::support::{Client, Scratch};

/// A byte order mark, an encoding, and the characters to try in it.
const FORMATS: &[(&[u8], &str, &str)] = &[
    (b"", "utf-8", "[ab \t$\\\\é語😀]"),
    (b"\xEF\xBB\xBF", "utf-8", "[ab é語😀]"),
    (b"\xFF\xFE", "utf-16le", "[ab é語😀\u{a0d}]"),
    (b"\xFE\xFF", "utf-16be", "[ab é語😀\u{d0a}]"),
    (b"", "windows-1252", "[ab éü€]"),
    (b"", "shift_jis", "[ab \\\\表ソ語ｱ]"),
    (b"", "gbk", "[ab 中文丂]"),
];

fn encode(encoding: &str, text: &str) -> Vec<u8> {
    match encoding {
        "utf-16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf-16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => encoding_rs::Encoding::for_label(encoding.as_bytes()).unwrap().encode(text).0.into(),
    }
}

/// A format, then the text before a span, in it, after it, and to replace it.
fn edits() -> impl Strategy<Value = (&'static [u8], &'static str, Vec<String>)> {
    proptest::sample::select(FORMATS).prop_flat_map(|(mark, encoding, characters)| {
        let text = proptest::string::string_regex(&format!("({characters}|\n|\r\n){{0,24}}"));
        (Just(mark), Just(encoding), proptest::collection::vec(text.unwrap(), 4))
    })
}

#[test]
fn an_edit_changes_only_its_span_and_undo_restores_the_bytes() {
    let scratch = Scratch::new();
    let client = RefCell::new(Client::ready(&scratch));
    let call =
        |tool, arguments| client.borrow_mut().call(tool, arguments).map_err(TestCaseError::fail);
    let config = Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&edits(), |(mark, encoding, texts)| {
        // The brackets make the span unique.
        let (old, new) = (format!("<{}>", texts[1]), format!("({})", texts[3]));
        let (before, after) =
            ([mark, &encode(encoding, &texts[0])].concat(), encode(encoding, &texts[2]));
        let original = [&*before, &encode(encoding, &old), &after].concat();
        scratch.put("a", &original);
        call("read", json!({"file_path": "a", "encoding": mark.is_empty().then_some(encoding)}))?;
        call(
            "edit",
            json!({"file_path": "a", "old_string": old.replace('\r', ""), "new_string": new}),
        )?;

        let edited = scratch.bytes("a");
        let span = edited.strip_prefix(&*before).and_then(|rest| rest.strip_suffix(&*after));
        let span =
            span.ok_or_else(|| TestCaseError::fail(format!("the file became {edited:?}")))?;
        let decoder = encoding_rs::Encoding::for_label(encoding.as_bytes()).unwrap();
        let span = decoder.decode_without_bom_handling(span).0;
        prop_assert_eq!(span.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
        call("undo", json!({}))?;
        prop_assert_eq!(scratch.bytes("a"), original);
        Ok(())
    });
    outcome.unwrap();
}
