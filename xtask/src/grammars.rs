//! Compiling each tree-sitter grammar into a shared library for the parser module.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;

use crate::{DIST, Result, TARGET, root, save, target_dir, toolchain};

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
    let packages = packages()?;
    let folder_of = |name: &str| {
        let package = packages.iter().find(|it| it["name"] == format!("tree-sitter-{name}"));
        let manifest = package.and_then(|it| Path::new(it["manifest_path"].as_str()?).parent());
        manifest.ok_or_else(|| format!("components/parser does not depend on tree-sitter-{name}"))
    };
    let c_library = folder_of("language")?.join("wasm/include");
    fs::create_dir_all(root().join(DIST).join("grammars"))?;
    for (name, package, sources) in GRAMMARS {
        let wasm = compile(name, &folder_of(package)?.join(sources), &c_library)?;
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(&fs::read(wasm)?)?;
        save(&format!("{DIST}/grammars/{name}.wasm.gz"), &packed.finish()?)?;
    }
    Ok(())
}

fn packages() -> Result<Vec<Value>> {
    let mut cargo = Command::new(env!("CARGO"));
    let listed =
        cargo.current_dir(root()).args(["metadata", "--locked", "--format-version=1"]).output()?;
    let mut metadata: Value = serde_json::from_slice(&listed.stdout).map_err(|_| {
        format!("cargo metadata failed: {}", String::from_utf8_lossy(&listed.stderr))
    })?;
    Ok(serde_json::from_value(metadata["packages"].take())?)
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
