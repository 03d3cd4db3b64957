//! What a guest finds in WASI at the start: its variables, its folders, and where its output goes.

use std::env;

use holdall_base::{Code, Result};
use holdall_tree::create_private_folder;
use wasmtime_wasi::WasiCtx;
use wasmtime_wasi::filesystem::FsPerms;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;

use crate::call::Call;
use crate::plugin::Plugin;
use crate::private_folder::{GUEST_PATH, Quota};

/// No plugin is given these variables, whatever was approved.
const OUR_SECRETS: [&str; 3] = ["AWR_API_KEY", "HOLDALL_TOKEN", "HOLDALL_DATABASE_URL"];

/// Past this, a guest's stdout and stderr are closed.
const MAX_PRINTED_BYTES: usize = 1 << 20;

pub(crate) struct Wasi {
    pub(crate) context: WasiCtx,
    /// Both stdout and stderr.
    pub(crate) printed: MemoryOutputPipe,
    pub(crate) quota: Quota,
}

impl Wasi {
    pub(crate) fn new(call: &Call, plugin: &Plugin) -> Result<Self> {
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
            let folder = call.journal().own_dir().join("plugins").join(plugin.name());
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
