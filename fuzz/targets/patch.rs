#![no_main]

#[path = "../../components/files/src/patch/syntax/mod.rs"]
mod syntax;

libfuzzer_sys::fuzz_target!(|patch: &str| {
    for section in syntax::parse(patch).unwrap_or_default() {
        let mut lines = section.hunks.iter().flat_map(|hunk| &hunk.lines);
        assert!(lines.all(|line| !line.text.contains('\n')));
    }
});
