#![no_main]

use holdall_manifest::Manifest;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // As a whole component, and as the manifest section of an empty one.
    let section = [b"\x10holdall:manifest", bytes].concat();
    let length = [0, 7, 14, 21].map(|shift| (section.len() >> shift) as u8 | 0x80);
    let packed = [&b"\0asm\x0d\0\x01\0\0"[..], &length, &[0], &section].concat();
    for manifest in [bytes, &packed].into_iter().flat_map(|it| Manifest::of(it, "plugin")) {
        assert_eq!(manifest.asks.within(&manifest.asks).check(), Ok(()));
    }
});
