//! Compiles the family `files` ahead of time, so that the first read after an install need not wait for that.
//!
//! The result is empty without the feature `precompiled`, and in a build for another machine.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET")?;
    let code = if target == env::var("HOST")? { compile(&target)? } else { Vec::new() };
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.cwasm"), code)?)
}

/// wasmtime loads the code only if these settings are the engine's, and the processor has all that the code uses.
#[cfg(feature = "precompiled")]
#[expect(unsafe_code)]
fn compile(target: &str) -> Result<Vec<u8>> {
    let mut config = wasmtime::Config::new();
    // With a target named, the code does not depend on the processor that builds it.
    config.epoch_interruption(true).target(target)?;
    if target.starts_with("x86_64") {
        // SAFETY: the flags only allow more instructions, which wasmtime checks for when it loads the code.
        unsafe { config.cranelift_flag_enable("x86-64-v3").cranelift_flag_enable("has_avx") };
    }
    Ok(wasmtime::Engine::new(&config)?.precompile_component(holdall_components::FILES)?)
}

#[cfg(not(feature = "precompiled"))]
fn compile(_: &str) -> Result<Vec<u8>> {
    Ok(Vec::new())
}
