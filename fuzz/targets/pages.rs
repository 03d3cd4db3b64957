#![no_main]

#[path = "../../components/files/src/read/range.rs"]
mod range;

use range::PageRange;

libfuzzer_sys::fuzz_target!(|input: (u32, &str)| {
    let (count, text) = input;
    let Ok(range) = PageRange::parse(text) else { return };
    let again = PageRange::parse(&range.to_string()).unwrap();
    assert_eq!((again.first, again.last), (range.first, range.last));
    assert!(range.within(count, "page").iter().all(|it| !it.is_empty() && it.end <= count));
});
