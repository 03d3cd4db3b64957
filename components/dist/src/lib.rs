//! The built-in tool families, as built components.
//!
//! They are committed, so that building Holdall needs no WebAssembly target. `just components`
//! builds them again, and a test fails when they are older than their sources.

/// The family of `read`, `edit` and the other file tools.
pub static FILES: &[u8] = include_bytes!("../files.wasm");

/// Each family's name and component, in the order in which tools are listed.
pub static FAMILIES: &[(&str, &[u8])] = &[
    ("files", FILES),
    ("diff", include_bytes!("../diff.wasm")),
    ("search", include_bytes!("../search.wasm")),
    ("symbols", include_bytes!("../symbols.wasm")),
    ("segments", include_bytes!("../segments.wasm")),
    ("reads", include_bytes!("../reads.wasm")),
    ("shell", include_bytes!("../shell.wasm")),
    ("web", include_bytes!("../web.wasm")),
];

/// The bundle's own components, gzipped.
pub mod bundle {
    /// Supplies the host's imports from WASI alone.
    pub const PORTABLE: &[u8] = include_bytes!("../portable.wasm.gz");
    /// Reads and edits documents.
    pub const CONVERTER: &[u8] = include_bytes!("../converter.wasm.gz");
    /// The command line and the MCP server.
    pub const COMMAND: &[u8] = include_bytes!("../command.wasm.gz");
}

/// tree-sitter and the code that walks its trees, as a core module.
pub const PARSER: &[u8] = include_bytes!("../parser.wasm");

macro_rules! grammars {
    ($($name:literal)*) => {
        &[$(($name, include_bytes!(concat!("../grammars/", $name, ".wasm.gz")))),*]
    };
}

/// Each grammar's name, and its gzipped shared library for [`PARSER`].
pub static GRAMMARS: &[(&str, &[u8])] = grammars!(
    "bash" "c" "c_sharp" "cpp" "css" "go" "html" "java" "javascript" "json" "kotlin"
    "php" "python" "ruby" "rust" "swift" "toml" "tsx" "typescript" "yaml"
);
