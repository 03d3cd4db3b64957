//! Plugins to test with.

use holdall_manifest::Manifest;
use serde_json::{Value, json};

pub(crate) const PROBE: &[u8] = include_bytes!("../../fixtures/probe.wasm");

/// Built once from `examples/replace-all`, and never again: every later host must still run it.
pub(crate) const REPLACE_ALL: &[u8] =
    include_bytes!("../../fixtures/frozen/replace-all-1.0.0.wasm");

/// The same code with another manifest.
pub(crate) fn repacked(component: &[u8], change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut manifest = json!(Manifest::of(component, "").unwrap());
    manifest["format"] = 1.into();
    change(&mut manifest);
    let section = format!("\x10holdall:manifest{manifest}");
    let length = [0, 7, 14, 21].map(|shift| (section.len() >> shift) as u8 | 0x80);
    [component, &[0], &length, &[0], section.as_bytes()].concat()
}
