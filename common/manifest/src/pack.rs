//! From a compiler's output to a component that a host can list.

use wasmparser::Parser;
use wit_component::ComponentEncoder;

use crate::{Declaration, Error, Result, reflect, section};

/// Adds a manifest to a component. A core module made with wit-bindgen becomes a component first.
pub fn pack(wasm: &[u8], declaration: &Declaration) -> Result<Vec<u8>> {
    let mut component = if Parser::is_core_wasm(wasm) { encode(wasm)? } else { wasm.to_vec() };
    let built = reflect::component(&component)?;
    let described = declaration.manifest()?;
    if let Some(name) = reflect::first_difference(&described.tools, &built) {
        return Err(Error::Source(format!(
            "the WIT and the component disagree about `{name}`. Build the component again."
        )));
    }
    section::append(&mut component, &described)?;
    Ok(component)
}

/// Makes a component of a core module that was built with wit-bindgen.
pub fn encode(module: &[u8]) -> Result<Vec<u8>> {
    let encoded = ComponentEncoder::default()
        .module(module)
        .and_then(|encoder| encoder.validate(true).encode());
    encoded.map_err(|error| Error::NotAComponent(format!("{error:#}")))
}
