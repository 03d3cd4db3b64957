//! Builds the committed components and their reference page. Run it through `just`.

mod crates;
mod grammars;
#[cfg(test)]
mod layers;
mod parts;
mod reference;
mod sources;
mod toolchain;

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use flate2::Compression;
use flate2::write::GzEncoder;
use holdall_manifest::{Declaration, pack};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-unknown-unknown";

const DIST: &str = "components/dist";

const GUESTS: &[Guest] = &[
    Guest { package: "holdall-files", folder: "components/files", destination: DIST },
    Guest { package: "holdall-diff", folder: "components/diff", destination: DIST },
    Guest { package: "holdall-search-family", folder: "components/search", destination: DIST },
    Guest { package: "holdall-symbols", folder: "components/symbols", destination: DIST },
    Guest { package: "holdall-segments", folder: "components/segments", destination: DIST },
    Guest { package: "holdall-reads", folder: "components/reads", destination: DIST },
    Guest { package: "holdall-shell", folder: "components/shell", destination: DIST },
    Guest { package: "holdall-web-family", folder: "components/web", destination: DIST },
    Guest {
        package: "holdall-conformance",
        folder: "tests/conformance",
        destination: "tests/fixtures",
    },
    Guest {
        package: "sqlite-reader",
        folder: "examples/sqlite-reader",
        destination: "tests/fixtures",
    },
    Guest { package: "holdall-probe", folder: "tests/probe", destination: "tests/fixtures" },
];

/// The bundle's own components, by package and folder. They are not plugins, and have no manifest.
const PARTS: &[(&str, &str)] = &[
    ("holdall-portable", "portable"),
    ("holdall-converter", "converter"),
    ("holdall-command", "command"),
];

/// A core module, which the host runs by itself.
const PARSER: &str = "holdall-parser";

struct Guest {
    package: &'static str,
    folder: &'static str,
    /// The folder that its component goes to.
    destination: &'static str,
}

impl Guest {
    fn declaration(&self) -> Result<Declaration> {
        Ok(Declaration::load(&root().join(self.folder).join("holdall.toml"))?)
    }

    fn component(&self) -> Result<String> {
        Ok(format!("{}/{}.wasm", self.destination, self.declaration()?.name))
    }
}

fn main() {
    let is_lint = env::args().nth(1).is_some_and(|task| task == "lint");
    if let Err(error) = if is_lint { lint() } else { build() } {
        eprintln!("error: {error}");
        process::exit(1);
    }
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn target_dir() -> PathBuf {
    // Apart from the host's, since another rustc may build it.
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into())).join("guests")
}

/// Runs a cargo subcommand on every guest, for their own target.
fn cargo(subcommand: &str, more: &[&str]) -> Result<()> {
    let mut cargo = toolchain::cargo()?;
    cargo.current_dir(root()).args([subcommand, "--locked", "--target", TARGET]);
    cargo
        .arg("--target-dir")
        .arg(target_dir())
        .env("CARGO_ENCODED_RUSTFLAGS", flags().join("\x1f"));
    cargo.env(format!("CC_{TARGET}"), toolchain::clang()?.get_program());
    cargo.env(format!("CFLAGS_{TARGET}"), c_flags().join(" "));
    cargo.env("HOLDALL_WASIP2", crates::Folders::list()?.of("wasip2")?);
    cargo.args(packages().flat_map(|package| ["--package", package])).args(more);
    if cargo.status()?.success() {
        Ok(())
    } else {
        Err(format!("cargo {subcommand} failed on the guests").into())
    }
}

/// Some of their code is left out of a native build, where the usual clippy run would miss it.
fn lint() -> Result<()> {
    cargo("clippy", &["--profile=component", "--", "--deny", "warnings"])
}

fn build() -> Result<()> {
    cargo("build", &["--profile=component"])?;
    let module = |package: &str| {
        fs::read(
            target_dir().join(format!("{TARGET}/component/{}.wasm", package.replace('-', "_"))),
        )
    };
    for guest in GUESTS {
        save(&guest.component()?, &pack(&module(guest.package)?, &guest.declaration()?)?)?;
    }
    for (package, name) in PARTS {
        save_packed(&format!("{DIST}/{name}.wasm.gz"), &parts::encode(&module(package)?)?)?;
    }
    save(&format!("{DIST}/parser.wasm"), &module(PARSER)?)?;
    grammars::build()?;
    fs::write(root().join(reference::PAGE), reference::page()?)?;
    Ok(fs::write(root().join(sources::HASH_FILE), sources::hash()?)?)
}

fn packages() -> impl Iterator<Item = &'static str> {
    let parts = PARTS.iter().map(|&(package, _)| package);
    GUESTS.iter().map(|guest| guest.package).chain(parts).chain([PARSER])
}

fn save(path: &str, component: &[u8]) -> Result<()> {
    println!("{path}: {} KiB", component.len() / 1024);
    Ok(fs::write(root().join(path), component)?)
}

fn save_packed(path: &str, wasm: &[u8]) -> Result<()> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::best());
    packed.write_all(wasm)?;
    save(path, &packed.finish()?)
}

fn flags() -> Vec<String> {
    // A panic's location would otherwise name the builder's folders.
    let anonymous = registries().map(|it| format!("--remap-path-prefix={}=crates", it.display()));
    // A small stack is less memory to clear between calls.
    // With a heap from the start, which `holdall-allocator` uses, a small call need not grow its memory.
    let tuning = [
        "-Ctarget-feature=+simd128",
        "-Clink-arg=-zstack-size=262144",
        "-Clink-arg=--initial-heap=262144",
    ];
    tuning.map(String::from).into_iter().chain(anonymous).collect()
}

/// For tree-sitter and SQLite, which are the guests' only C.
fn c_flags() -> Vec<String> {
    let anonymous = registries().map(|it| format!("-ffile-prefix-map={}=crates", it.display()));
    ["-msimd128".into()].into_iter().chain(anonymous).collect()
}

/// The folders that cargo unpacks crates into.
fn registries() -> impl Iterator<Item = PathBuf> {
    let home = env::home_dir().unwrap_or_default().join(".cargo");
    let cargo_home = env::var_os("CARGO_HOME").map_or(home, Into::into);
    fs::read_dir(cargo_home.join("registry/src"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
}
