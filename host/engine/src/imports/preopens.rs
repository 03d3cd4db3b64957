//! `wasi:filesystem/preopens`.

use std::path::Path;

use holdall_tree::Follow;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;

use crate::state::State;

impl preopens::Host for State {
    /// Each granted folder, by its relative and its absolute name. One that does not exist is left out.
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        let mut opened = preopens::Host::get_directories(&mut self.filesystem())?;
        self.private_descriptors.extend(opened.iter().map(|(descriptor, _)| descriptor.rep()));
        for name in self.scope().readable_names() {
            let place = self.scope().locate_to_read(Path::new(&name), Follow::No);
            if let Ok(handle) = place.and_then(|place| self.call.grants().open_place(&place)) {
                opened.push((self.lend(handle)?, name));
            }
        }
        Ok(opened)
    }
}
