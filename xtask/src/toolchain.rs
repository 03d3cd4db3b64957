//! Finding a Rust and a clang that can build for WebAssembly.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, TARGET};

/// Names a folder with `bin/cargo`, such as a conda environment.
const OVERRIDE: &str = "HOLDALL_WASM_RUST";

pub(crate) fn cargo() -> Result<Command> {
    let Some(prefix) = env::var_os(OVERRIDE).map(PathBuf::from) else {
        return require_target(Path::new("rustc")).map(|()| Command::new("cargo"));
    };
    require_target(&prefix.join("bin/rustc"))?;
    let mut cargo = Command::new(prefix.join("bin/cargo"));
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([prefix.join("bin")].into_iter().chain(env::split_paths(&path)))?;
    // The path leads cargo to the clippy that belongs with it.
    cargo.env("PATH", path).env("RUSTC", prefix.join("bin/rustc")).env_remove("CARGO");
    Ok(cargo)
}

/// Names a folder with `bin/clang` and `bin/wasm-ld`.
const CLANG_OVERRIDE: &str = "HOLDALL_WASM_CLANG";

pub(crate) fn clang() -> Result<Command> {
    let in_prefix = |prefix| PathBuf::from(prefix).join("bin/clang");
    let program = env::var_os(CLANG_OVERRIDE).map_or("clang".into(), in_prefix);
    if Command::new(&program).arg("--version").output().is_ok() {
        return Ok(Command::new(program));
    }
    Err(format!(
        "{} does not run. Install clang and lld. Or run\n  \
         micromamba create -p DIR -c conda-forge clang=21 lld=21\n\
         and set {CLANG_OVERRIDE}=DIR.",
        program.display()
    )
    .into())
}

fn require_target(rustc: &Path) -> Result<()> {
    let asked = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
    if asked.is_ok_and(|it| Path::new(String::from_utf8_lossy(&it.stdout).trim()).is_dir()) {
        return Ok(());
    }
    Err(format!(
        "{} cannot build for {TARGET}. Run `rustup target add {TARGET}`. Or run\n  \
         micromamba create -p DIR -c conda-forge rust=1.96.0 rust-std-{TARGET}=1.96.0\n\
         and set {OVERRIDE}=DIR.",
        rustc.display()
    )
    .into())
}
