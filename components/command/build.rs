//! Writes out the tools of the bundled families, from which the command line is made.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use holdall_manifest::Declaration;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../wit");
    let mut tools = Vec::new();
    for declaration in ["../files/holdall.toml", "../search/holdall.toml"] {
        println!("cargo::rerun-if-changed={declaration}");
        tools.extend(Declaration::load(declaration.as_ref())?.manifest()?.tools);
    }
    // Ranking needs the host's index.
    tools.retain(|tool| tool.name != "search");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("tools.json"), serde_json::to_vec(&tools)?)?)
}
