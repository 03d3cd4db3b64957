//! What stands in for the `holdall` command when a scratch root is served by the bundle.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use serde_json::{Value, json};

use super::{Client, Scratch, succeeded};

/// With this set to a bundle's path, the file tools' tests for a disk run against that bundle.
pub(crate) const BUNDLE_UNDER_TEST: &str = "HOLDALL_TEST_BUNDLE";

pub(super) struct Bundled {
    pub(super) wasm: PathBuf,
    /// One for each set of options, which saves starting wasmtime for every call.
    servers: Mutex<HashMap<Vec<String>, Client>>,
}

/// The bundle with nothing added. It is made and compiled once.
pub(crate) fn plain_bundle() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let (scratch, path) =
            (Scratch::new(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("holdall.wasm"));
        scratch.run(&["bundle", "-o", path.to_str().unwrap()]);
        succeeded(wasmtime(&scratch).arg(&path).arg("--version").output().unwrap());
        path
    });
    &PATH
}

/// `wasmtime run`, with a cache that all tests share.
pub(crate) fn wasmtime(scratch: &Scratch) -> Command {
    let mut command = scratch.program("wasmtime");
    command
        .env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("wasmtime"))
        .arg("run");
    command
}

impl Bundled {
    pub(super) fn new(wasm: PathBuf) -> Self {
        Self { wasm, servers: Mutex::default() }
    }

    /// With the root and a state folder.
    pub(super) fn command(&self, scratch: &Scratch) -> Command {
        fs::create_dir_all(scratch.state_dir()).unwrap();
        let (mut command, state) =
            (wasmtime(scratch), format!("{}::/state", scratch.state_dir().display()));
        command
            .arg("--dir")
            .arg(&scratch.root)
            .args(["--dir", &state])
            .arg(&self.wasm)
            .args(["--state-dir", "/state"]);
        command
    }

    /// In the session that the command line would use.
    pub(super) fn call(
        &self,
        scratch: &Scratch,
        tool: &str,
        arguments: &Value,
    ) -> Result<String, String> {
        let start = || {
            let is_named = scratch.options.iter().any(|it| it == "--session");
            let mut client =
                Client::start(scratch, if is_named { &[] } else { &["--session", "cli"] });
            client.initialize("2025-11-25", json!({}));
            client
        };
        let mut servers = self.servers.lock().unwrap();
        let trimmed = |text: String| text.strip_suffix('\n').map(String::from).unwrap_or(text);
        servers
            .entry(scratch.options.clone())
            .or_insert_with(start)
            .call(tool, arguments.clone())
            .map(trimmed)
    }
}

impl Drop for Bundled {
    fn drop(&mut self) {
        self.servers
            .get_mut()
            .into_iter()
            .flat_map(HashMap::drain)
            .for_each(|(_, server)| server.kill());
    }
}
