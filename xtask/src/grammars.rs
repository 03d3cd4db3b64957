//! Compiling each tree-sitter grammar into a shared library for the parser module.

use std::fs;
use std::path::{Path, PathBuf};

use crate::crates::Folders;
use crate::{DIST, Result, TARGET, root, save_packed, target_dir, toolchain};

/// Each grammar's name in C, its crate without `tree-sitter-`, and its folder in that crate.
const GRAMMARS: &[(&str, &str, &str)] = &[
    ("bash", "bash", "src"),
    ("c", "c", "src"),
    ("c_sharp", "c-sharp", "src"),
    ("cpp", "cpp", "src"),
    ("css", "css", "src"),
    ("go", "go", "src"),
    ("html", "html", "src"),
    ("java", "java", "src"),
    ("javascript", "javascript", "src"),
    ("json", "json", "src"),
    ("kotlin", "kotlin-ng", "src"),
    ("php", "php", "php/src"),
    ("python", "python", "src"),
    ("ruby", "ruby", "src"),
    ("rust", "rust", "src"),
    ("swift", "swift", "src"),
    ("toml", "toml-ng", "src"),
    ("tsx", "typescript", "tsx/src"),
    ("typescript", "typescript", "typescript/src"),
    ("yaml", "yaml", "src"),
];

const PRELUDE: &str = "components/parser/prelude.h";

/// Assertions stay on: a scanner that has overrun its buffer must stop, and not give a wrong tree.
const FLAGS: &[&str] = &[
    "-O2",
    "-w",
    "-fPIC",
    "-fvisibility=hidden",
    "-nostdlib",
    "-shared",
    "-Wl,--experimental-pic,--no-entry,--strip-all,--unresolved-symbols=import-dynamic",
];

pub(crate) fn build() -> Result<()> {
    let folders = Folders::list()?;
    let folder_of = |name: &str| folders.of(&format!("tree-sitter-{name}"));
    let c_library = folder_of("language")?.join("wasm/include");
    fs::create_dir_all(root().join(DIST).join("grammars"))?;
    for (name, package, sources) in GRAMMARS {
        let wasm = compile(name, &folder_of(package)?.join(sources), &c_library)?;
        save_packed(&format!("{DIST}/grammars/{name}.wasm.gz"), &fs::read(wasm)?)?;
    }
    Ok(())
}

/// A crate's folder has its version in its name, so an earlier result of the same command holds.
fn compile(name: &str, sources: &Path, c_library: &Path) -> Result<PathBuf> {
    let mut clang = toolchain::clang()?;
    clang.current_dir(sources).arg(format!("--target={TARGET}")).args(FLAGS);
    clang.arg(format!("-Wl,--export=tree_sitter_{name}")).args(["-I.", "-isystem"]).arg(c_library);
    clang.arg("-include").arg(root().join(PRELUDE));
    clang.args(["parser.c", "scanner.c"].into_iter().filter(|it| sources.join(it).exists()));

    let version = toolchain::clang()?.arg("--version").output()?.stdout;
    let mut key = blake3::Hasher::new();
    key.update(format!("{clang:?}").as_bytes())
        .update(&version)
        .update(&fs::read(root().join(PRELUDE))?);
    let output = target_dir().join(format!("{name}-{}.wasm", &key.finalize().to_hex()[..16]));
    if !output.exists() && !clang.arg("-o").arg(&output).status()?.success() {
        return Err(format!("clang failed on the grammar {name}").into());
    }
    Ok(output)
}
