//! The imports that every guest has.

mod call;
mod filesystem;
mod preopens;
mod to_wasi;
mod types;
