//! The host's imports, from WASI alone, so that the same families run under any WASI runtime.
//!
//! The policy, the commit and the history are the host's own crates, built for WebAssembly. What is
//! here joins them to the imports, as the host's engine and capabilities do. It gives the families
//! `wasi:filesystem` too, so none of them holds a handle of the runtime's.
#![cfg(target_family = "wasm")]

mod absent;
mod call;
mod changes;
mod errors;
mod filesystem;
mod history;
mod opening;
mod render;
mod roots;
mod search;
mod seen;
mod syntax;
mod to_wasi;
mod workspace;

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));

use self::exports::holdall::host;

/// Implements every exported interface.
pub struct Portable;

#[allow(unsafe_code, reason = "generated glue")]
const _: () = {
    export!(Portable);
};
