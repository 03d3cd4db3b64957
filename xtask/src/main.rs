//! Builds the committed components and their reference page. Run it through `just components`.

mod reference;
mod sources;
mod toolchain;

use std::error::Error;
use std::path::Path;
use std::{env, fs, process};

use holdall_manifest::{Declaration, encode, pack};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-unknown-unknown";

const DIST: &str = "components/dist";

const GUESTS: &[Guest] = &[
    Guest { package: "holdall-files", folder: "components/files", destination: DIST },
    Guest { package: "holdall-search-family", folder: "components/search", destination: DIST },
    Guest { package: "holdall-shell", folder: "components/shell", destination: DIST },
    Guest { package: "holdall-web-family", folder: "components/web", destination: DIST },
    Guest { package: "holdall-probe", folder: "tests/probe", destination: "tests/fixtures" },
];

/// The bundle's own components, by package and folder. They are not plugins, and have no manifest.
const PARTS: &[(&str, &str)] = &[("holdall-portable", "portable"), ("holdall-command", "command")];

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
    if let Err(error) = build() {
        eprintln!("error: {error}");
        process::exit(1);
    }
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn build() -> Result<()> {
    let target_dir = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    // Apart from the host's, since another rustc may build it.
    let target_dir = root().join(target_dir).join("guests");
    let mut cargo = toolchain::cargo()?;
    cargo.current_dir(root()).args([
        "build",
        "--locked",
        "--profile=component",
        "--target",
        TARGET,
    ]);
    cargo.arg("--target-dir").arg(&target_dir).env("CARGO_ENCODED_RUSTFLAGS", flags().join("\x1f"));
    cargo.args(packages().flat_map(|package| ["--package", package]));
    if !cargo.status()?.success() {
        return Err("the guests did not compile".into());
    }
    let module = |package: &str| {
        fs::read(target_dir.join(format!("{TARGET}/component/{}.wasm", package.replace('-', "_"))))
    };
    for guest in GUESTS {
        save(&guest.component()?, &pack(&module(guest.package)?, &guest.declaration()?)?)?;
    }
    for (package, name) in PARTS {
        save(&format!("{DIST}/{name}.wasm"), &encode(&module(package)?)?)?;
    }
    fs::write(root().join(reference::PAGE), reference::page()?)?;
    Ok(fs::write(root().join(sources::HASH_FILE), sources::hash()?)?)
}

fn packages() -> impl Iterator<Item = &'static str> {
    GUESTS.iter().map(|guest| guest.package).chain(PARTS.iter().map(|&(package, _)| package))
}

fn save(path: &str, component: &[u8]) -> Result<()> {
    println!("{path}: {} KiB", component.len() / 1024);
    Ok(fs::write(root().join(path), component)?)
}

fn flags() -> Vec<String> {
    let home = env::home_dir().unwrap_or_default().join(".cargo");
    let cargo_home = env::var_os("CARGO_HOME").map_or(home, Into::into);
    let registries = fs::read_dir(cargo_home.join("registry/src")).into_iter().flatten().flatten();
    // A panic's location would otherwise name the builder's folders.
    let anonymous =
        registries.map(|it| format!("--remap-path-prefix={}=crates", it.path().display()));
    // A small stack is less memory to clear between calls.
    let tuning = ["-Ctarget-feature=+simd128", "-Clink-arg=-zstack-size=262144"];
    tuning.map(String::from).into_iter().chain(anonymous).collect()
}
