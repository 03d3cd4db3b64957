//! Writes the call that generates the bindings. They need all of WASI's WIT, which comes with the
//! `wasip2` crate. `xtask` names that crate's folder.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

/// Each uses only those before it.
const WASI_PACKAGES: [&str; 6] = ["io", "clocks", "filesystem", "random", "sockets", "cli"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=HOLDALL_WASIP2");
    if env::var("CARGO_CFG_TARGET_FAMILY")? != "wasm" {
        return Ok(());
    }
    // Compiling a regular expression recurses, and so does SQLite.
    println!("cargo::rustc-link-arg-cdylib=-zstack-size=2097152");
    let wasip2 = env::var("HOLDALL_WASIP2").map_err(|_| "build this with `just components`")?;
    let wasi = WASI_PACKAGES.map(|name| format!("{wasip2}/wit/deps/{name}.wit"));
    let paths = [
        &wasi[..],
        &["../../wit/deps/host", "../../wit/bundle.wit", "portable.wit"].map(String::from),
    ]
    .concat();
    let call = format!(
        r#"wit_bindgen::generate!({{
            path: {paths:?},
            world: "holdall:portable/portable",
            generate_all,
            with: {{
                "wasi:io/error@0.2.12": wasip2::io::error,
                "wasi:io/poll@0.2.12": wasip2::io::poll,
                "wasi:io/streams@0.2.12": wasip2::io::streams,
                "wasi:clocks/wall-clock@0.2.12": wasip2::clocks::wall_clock,
            }},
        }});"#
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("bindings.rs"), call)?)
}
