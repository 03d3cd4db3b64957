//! The built-in tool families, as built components.
//!
//! They are committed, so that building Holdall needs no WebAssembly target. `just components`
//! builds them again, and a test fails when they are older than their sources.

/// Each family's name and component, in the order in which tools are listed.
pub const FAMILIES: &[(&str, &[u8])] = &[
    ("files", include_bytes!("../files.wasm")),
    ("search", include_bytes!("../search.wasm")),
    ("segments", include_bytes!("../segments.wasm")),
    ("reads", include_bytes!("../reads.wasm")),
    ("shell", include_bytes!("../shell.wasm")),
    ("web", include_bytes!("../web.wasm")),
];

/// Supplies the host's imports from WASI alone, for the bundle.
pub const PORTABLE: &[u8] = include_bytes!("../portable.wasm");

/// The bundle's command line.
pub const COMMAND: &[u8] = include_bytes!("../command.wasm");
