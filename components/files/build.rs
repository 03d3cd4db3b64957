//! Starts the component with room for a small call, since growing a memory takes system calls.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg-cdylib=--initial-memory=1048576");
    }
}
