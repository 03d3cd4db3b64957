//! What a guest finds in WASI at the start: its variables, its folders, and where its output goes.

use std::env;
use std::path::Path;

use holdall_workspace::{Follow, create_private_folder};
use wasmtime::component::Resource;
use wasmtime_wasi::WasiCtx;
use wasmtime_wasi::filesystem::{Descriptor, FsPerms, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;

use super::State;
use super::private::{GUEST_PATH, Quota};
use crate::call::Call;
use crate::{Code, Plugin, Result};

/// No plugin is given these variables, whatever was approved.
const OUR_SECRETS: [&str; 3] = ["AWR_API_KEY", "HOLDALL_TOKEN", "HOLDALL_DATABASE_URL"];

/// Past this, a guest's stdout and stderr are closed.
const MAX_PRINTED_BYTES: usize = 1 << 20;

pub(super) struct Wasi {
    pub(super) context: WasiCtx,
    /// Both stdout and stderr.
    pub(super) printed: MemoryOutputPipe,
    pub(super) quota: Quota,
}

impl Wasi {
    pub(super) fn new(call: &Call, plugin: &Plugin) -> Result<Self> {
        let (printed, mut quota) = (MemoryOutputPipe::new(MAX_PRINTED_BYTES), Quota::default());
        let mut builder = WasiCtx::builder();
        builder.allow_tcp(false).allow_udp(false).allow_blocking_current_thread(true);
        builder.stdout(printed.clone()).stderr(printed.clone());
        for name in plugin.allowed.env.iter().filter(|name| !OUR_SECRETS.contains(&name.as_str())) {
            if let Ok(value) = env::var(name) {
                builder.env(name, value);
            }
        }
        if plugin.allowed.private {
            let folder = call.session.workspace().state_dir().join("plugins").join(plugin.name());
            let opened = create_private_folder(&folder).map_err(wasmtime::Error::from);
            opened
                .and_then(|()| builder.preopened_dir(&folder, GUEST_PATH, FsPerms::ReadWrite))
                .map_err(|error| {
                    Code::Io.because(format!(
                        "cannot open the plugin's own folder: {error}. Check the state folder."
                    ))
                })?;
            quota = Quota::left_in(&folder);
        }
        Ok(Self { context: builder.build(), printed, quota })
    }
}

impl preopens::Host for State {
    /// Each granted folder, by its relative and its absolute name. One that does not exist is left out.
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        let mut opened = preopens::Host::get_directories(&mut self.filesystem())?;
        self.own.extend(opened.iter().map(|(descriptor, _)| descriptor.rep()));
        let roots: Vec<_> = self.call.grants().roots().map(|(root, _)| root.to_owned()).collect();
        for folder in self.allowed.read.clone() {
            let absolute = match &*folder {
                "." => roots.clone(),
                _ => roots.iter().take(1).map(|root| root.join(&folder)).collect(),
            };
            for name in absolute.iter().filter_map(|path| path.to_str()).chain([&*folder]) {
                let place = self.locate_to_read(Path::new(name), Follow::No);
                if let Ok(handle) = place.and_then(|place| self.call.grants().open_place(&place)) {
                    opened.push((self.lend(handle)?, name.into()));
                }
            }
        }
        Ok(opened)
    }
}
