use serde_json::json;

use super::new_scratch;
use crate::support::{assert_has, continuation, numbered};

fn read(content: impl AsRef<[u8]>) -> String {
    new_scratch().file("a", content).ok("read", json!({"file_path": "a"}))
}

#[test]
fn lines_are_numbered_from_one_and_lose_their_endings() {
    assert_eq!(read("one\r\n\ntwo"), "1|one\n2|\n3|two");
    assert_eq!(read("\u{feff}k=1\n"), "1|k=1");
    assert_eq!(read(""), "[The file is empty.]");
}

#[test]
fn a_page_ends_with_the_call_that_continues_it() {
    let scratch = new_scratch().file("a", numbered(2500));
    let page = scratch.ok("read", json!({"file_path": "a"}));
    assert!(page.ends_with(
        "2000|line 2000\n… Lines 1-2000 of 2500 shown. Continue with read {\"file_path\":\"a\",\"offset\":2001}"
    ));
    assert!(scratch.follow(&page).ends_with("2500|line 2500"));
}

#[test]
fn pages_rejoin_within_any_budget() {
    let lines: Vec<_> =
        (1..=300).map(|number| format!("{number}|{}", "語".repeat(number))).collect();
    let text: Vec<_> = lines.iter().map(|line| line.split_once('|').unwrap().1).collect();
    let scratch = new_scratch().file("a", text.join("\n"));
    assert_eq!(scratch.all_pages("read", json!({"file_path": "a"})), lines);
    let small = scratch.with(&["--max-result-tokens", "3000"]);
    assert_eq!(small.all_pages("read", json!({"file_path": "a"})), lines);
    assert!(small.ok("read", json!({"file_path": "a"})).len() <= 9000);
}

#[test]
fn a_result_has_at_most_50_ki_characters() {
    let scratch = new_scratch().file("a", format!("{}\n", "x".repeat(99)).repeat(2000));
    let page =
        scratch.with(&["--max-result-tokens", "25000"]).ok("read", json!({"file_path": "a"}));
    assert!((50_000..=50 * 1024).contains(&page.chars().count()));
}

#[test]
fn a_large_file_needs_a_range() {
    let scratch = new_scratch().file("a", numbered(60_000));
    let refusal = scratch.fails("too-large", "read", json!({"file_path": "a"}));
    assert_has(&refusal, "633.7 KiB");
    assert!(scratch.follow(&refusal).starts_with("1|line 1\n"));
    assert_eq!(scratch.ok("read", json!({"file_path": "a", "offset": 60_000})), "60000|line 60000");
}

#[test]
fn a_long_line_is_cut_between_characters_and_rejoins() {
    let line = format!("{}😀{}", "a".repeat(1999), "b".repeat(2050));
    let scratch = new_scratch().file("a", format!("{line}\n"));
    let first = scratch.ok("read", json!({"file_path": "./a"}));
    let expected = json!({"file_path": "./a", "offset": 1, "limit": 1, "char_offset": 2000});
    assert_eq!(continuation(&first), Some(("read", expected)));
    let pages = scratch.all_pages("read", json!({"file_path": "a"}));
    assert_eq!(pages.len(), 3);
    assert_eq!(pages.iter().map(|page| &page[2..]).collect::<String>(), line);
}

#[test]
fn a_place_past_the_end_gives_a_call_that_works() {
    let scratch = new_scratch().file("a", numbered(10));
    let wrong = |arguments| scratch.fails("invalid-argument", "read", arguments);
    let past = wrong(json!({"file_path": "a", "offset": 11, "limit": 2}));
    assert_has(&past, "lines 1 to 10");
    assert_eq!(scratch.follow(&past), "9|line 9\n10|line 10");
    let past = wrong(json!({"file_path": "a", "offset": 10, "char_offset": 7}));
    assert_eq!(scratch.follow(&past), "10|line 10");
    wrong(json!({"file_path": "a", "char_offset": 1, "limit": 2}));
    wrong(json!({"file_path": "a", "offset": u64::MAX, "limit": u64::MAX}));
    wrong(json!({"file_path": "a", "char_offset": u64::MAX}));
}

#[test]
fn encodings_are_detected_and_a_guess_is_named() {
    assert_eq!(read(b"\xFF\xFEo\0k\0\n\0"), "1|ok");
    assert_eq!(read(b"\xFE\xFF\0o\0k\0\n"), "1|ok");
    for (encoding, text) in [
        (encoding_rs::GBK, "这是一个用来测试编码检测的中文句子。"),
        (encoding_rs::SHIFT_JIS, "これは文字コードの判定を試すための文です。"),
        (encoding_rs::WINDOWS_1252, "Grüße aus Köln, schön war's."),
    ] {
        let page = read(encoding.encode(text).0);
        assert!(
            page.starts_with(&format!("[Read as {}, which is a guess.", encoding.name())),
            "{page}"
        );
        assert!(page.ends_with(&format!("1|{text}")), "{page}");
    }
}

#[test]
fn an_encoding_can_be_given() {
    let scratch = new_scratch().file("a", b"\xE4\xE0\n");
    assert_eq!(scratch.ok("read", json!({"file_path": "a", "encoding": "windows-1251"})), "1|да");
    scratch.fails("invalid-argument", "read", json!({"file_path": "a", "encoding": "klingon"}));
}

#[test]
fn utf8_is_text_wherever_the_sniffing_window_ends() {
    for (spaces, characters) in [0, 1, 2].into_iter().flat_map(|it| [(it, 9000), (it, 30_000)]) {
        let indent = " ".repeat(spaces);
        assert!(
            read(indent.clone() + &"語".repeat(characters)).starts_with(&format!("1|{indent}語"))
        );
    }
}

#[test]
fn what_is_not_text_is_named() {
    let scratch = new_scratch().file("a", b"SQLite format 3\0").file("d/b", "").fifo("pipe");
    let fails = |code, path| scratch.fails(code, "read", json!({"file_path": path}));
    assert_has(&fails("unsupported", "a"), "sqlite3, 16 B");
    assert_has(&fails("unsupported", "pipe"), "FIFO");
    assert_eq!(scratch.follow(&fails("invalid-argument", "d")), "d/b  0 B");
}

#[test]
fn the_exact_name_wins_and_else_its_one_look_alike() {
    let scratch =
        new_scratch().file("pic 9.00\u{202F}AM.txt", "narrow").file("cafe\u{301}/a", "nfd");
    let read = |path| scratch.ok("read", json!({"file_path": path}));
    assert_eq!(
        read("pic 9.00 AM.txt"),
        "[The name on disk is \"pic 9.00\\u202fAM.txt\"]\n1|narrow"
    );
    assert!(read("caf\u{e9}/a").ends_with("1|nfd"));
    scratch.put("pic 9.00 AM.txt", "plain");
    assert_eq!(read("pic 9.00 AM.txt"), "1|plain");
}

#[test]
fn a_misspelt_name_gets_the_nearest() {
    let scratch = new_scratch().file("src/main.rs", "");
    let miss = |path| scratch.fails("not-found", "read", json!({"file_path": path}));
    assert_has(&miss("src/mian.rs"), "\"src/main.rs\"");
    assert_has(&miss("scr/main.rs"), "\"src\"");
    miss("src/main.rs/deeper");
}

#[test]
fn a_path_is_literal() {
    let scratch = new_scratch().file("app/[id]/*.tsx", "x").file("app/i/a.tsx", "y");
    assert_eq!(scratch.ok("read", json!({"file_path": "app/[id]/*.tsx"})), "1|x");
}

#[test]
fn arguments_are_taken_as_models_send_them() {
    let scratch = new_scratch().file("a", numbered(2));
    let whole = "1|line 1\n2|line 2";
    assert_eq!(
        scratch.ok("read", json!({"file_path": "a", "pages": "", "offset": null, "limit": 0})),
        whole
    );
    assert_eq!(
        scratch.ok("read", json!({"filePath": "a", "offset": "2", "encoding": ""})),
        "2|line 2"
    );
    assert_eq!(scratch.ok("read", json!({"path": "a", "file_path": "a", "offset": 1.0})), whole);
    assert_eq!(scratch.ok("read", json!(r#"{"path": "a"}"#)), whole);
}

#[test]
fn a_wrong_argument_is_named() {
    let scratch = new_scratch().file("a", "");
    let wrong = |arguments| scratch.fails("invalid-argument", "read", arguments);
    assert_has(&wrong(json!({"file_path": "a", "ofset": 2})), "\"ofset\". The nearest is offset");
    assert_has(&wrong(json!({"file_path": "a", "offset": -1})), "offset must be a whole number");
    assert_has(&wrong(json!({"file_path": "a", "limit": 1.5})), "limit must be a whole number");
    assert_has(&wrong(json!({"file_path": ["a"]})), "file_path must be a string");
    assert_has(&wrong(json!({"file_path": "a", "path": "b"})), "given twice");
    assert_has(&wrong(json!({})), "file_path is required");
    assert_has(&wrong(json!({"file_path": "a\0b"})), "NUL");
    wrong(json!({"file_path": ""}));
    wrong(json!({"file_path": "a/".repeat(5000)}));
    wrong(json!([]));
}

#[test]
fn a_sign_that_stands_alone_does_not_change_the_guess() {
    let cases = [
        (encoding_rs::WINDOWS_1252, "Price: £5"),
        (encoding_rs::WINDOWS_1252, "Café au lait, £ 2.50; ½ price; ¥300 © 2020"),
        (encoding_rs::WINDOWS_1252, "item,cost\ntea,£3\nscone,£4"),
        (encoding_rs::WINDOWS_1250, "Ł. Kowalski mieszka w Łodzi, zażółć gęślą jaźń"),
        (encoding_rs::WINDOWS_1251, "Счёт № 5 за прошлый месяц оплачен"),
    ];
    for (encoding, text) in cases {
        let read = new_scratch().file("a", encoding.encode(text).0).run(&["read", "a"]);
        text.lines().for_each(|line| assert_has(&read, line));
    }
}
