//! The built-in tool families, as built components.
//!
//! They are committed, so that building Holdall needs no WebAssembly target. `just components`
//! builds them again, and a test fails when they are older than their sources.

/// Each family's name and component, in the order in which tools are listed.
pub const FAMILIES: &[(&str, &[u8])] = &[
    ("files", include_bytes!("../files.wasm")),
    ("diff", include_bytes!("../diff.wasm")),
    ("search", include_bytes!("../search.wasm")),
    ("symbols", include_bytes!("../symbols.wasm")),
    ("segments", include_bytes!("../segments.wasm")),
    ("reads", include_bytes!("../reads.wasm")),
    ("shell", include_bytes!("../shell.wasm")),
    ("web", include_bytes!("../web.wasm")),
];

/// Supplies the host's imports from WASI alone, for the bundle.
pub const PORTABLE: &[u8] = include_bytes!("../portable.wasm");

/// The bundle's command line.
pub const COMMAND: &[u8] = include_bytes!("../command.wasm");

/// tree-sitter and the code that walks its trees, as a core module.
pub const PARSER: &[u8] = include_bytes!("../parser.wasm");

/// Each grammar, as a gzipped shared library for [`PARSER`].
pub mod grammars {
    pub const BASH: &[u8] = include_bytes!("../grammars/bash.wasm.gz");
    pub const C: &[u8] = include_bytes!("../grammars/c.wasm.gz");
    pub const C_SHARP: &[u8] = include_bytes!("../grammars/c_sharp.wasm.gz");
    pub const CPP: &[u8] = include_bytes!("../grammars/cpp.wasm.gz");
    pub const CSS: &[u8] = include_bytes!("../grammars/css.wasm.gz");
    pub const GO: &[u8] = include_bytes!("../grammars/go.wasm.gz");
    pub const HTML: &[u8] = include_bytes!("../grammars/html.wasm.gz");
    pub const JAVA: &[u8] = include_bytes!("../grammars/java.wasm.gz");
    pub const JAVASCRIPT: &[u8] = include_bytes!("../grammars/javascript.wasm.gz");
    pub const JSON: &[u8] = include_bytes!("../grammars/json.wasm.gz");
    pub const KOTLIN: &[u8] = include_bytes!("../grammars/kotlin.wasm.gz");
    pub const PHP: &[u8] = include_bytes!("../grammars/php.wasm.gz");
    pub const PYTHON: &[u8] = include_bytes!("../grammars/python.wasm.gz");
    pub const RUBY: &[u8] = include_bytes!("../grammars/ruby.wasm.gz");
    pub const RUST: &[u8] = include_bytes!("../grammars/rust.wasm.gz");
    pub const SWIFT: &[u8] = include_bytes!("../grammars/swift.wasm.gz");
    pub const TOML: &[u8] = include_bytes!("../grammars/toml.wasm.gz");
    pub const TSX: &[u8] = include_bytes!("../grammars/tsx.wasm.gz");
    pub const TYPESCRIPT: &[u8] = include_bytes!("../grammars/typescript.wasm.gz");
    pub const YAML: &[u8] = include_bytes!("../grammars/yaml.wasm.gz");
}
