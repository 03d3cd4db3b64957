//! Opens the module to the grammar that the host links in.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        for option in ["--export-table", "--growable-table", "--export=__stack_pointer"] {
            println!("cargo::rustc-link-arg-cdylib={option}");
        }
    }
}
