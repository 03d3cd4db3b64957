#![no_main]

use holdall_addresses::Address;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(Some(address)) = Address::parse(text) else { return };
    // Each part is joined to a folder.
    for part in address.parts() {
        assert!(!matches!(part, "" | "." | "..") && !part.contains(['/', '\0']), "{part:?}");
    }
    let again = Address::parse(&address.to_string()).unwrap().unwrap();
    assert_eq!(again.parts(), address.parts());
});
