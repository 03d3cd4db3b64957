#![no_main]

use std::sync::LazyLock;

use holdall_base::Code;
use holdall_json as json;
use holdall_manifest::{Manifest, Tool};

/// The probe has a parameter of every kind.
static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let built_in = holdall_components::FAMILIES.iter().map(|it| it.1);
    let all = built_in.chain([&include_bytes!("../../tests/fixtures/probe.wasm")[..]]);
    all.flat_map(|wasm| Manifest::of(wasm, "").unwrap().tools).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(arguments) = serde_json::from_slice::<serde_json::Value>(bytes) else { return };
    for tool in TOOLS.iter() {
        match json::parameters(tool, arguments.clone()) {
            Ok(values) => values.into_iter().for_each(|value| drop(json::of(value))),
            Err(error) => assert_eq!(error.code, Code::InvalidArgument),
        }
    }
});
