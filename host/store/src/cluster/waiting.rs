//! Using async clients from threads that block.

use std::sync::OnceLock;

use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, Result};

/// Runs a future on this thread, which may be anyone's. A thread of ours does the I/O.
pub(super) fn wait<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let start = || {
        Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("holdall-store")
            .enable_all()
            .build()
    };
    let runtime =
        RUNTIME.get_or_init(start).as_ref().map_err(|error| Error::Io(error.to_string()))?;
    let _entered = runtime.enter();
    pollster::block_on(tokio::task::coop::unconstrained(future))
}

/// The innermost cause says what went wrong, and names no address.
pub(super) fn unavailable(
    server: &'static str,
    error: &(dyn std::error::Error + 'static),
) -> Error {
    let innermost = std::iter::successors(Some(error), |&it| it.source()).last();
    Error::Unavailable(server, innermost.unwrap_or(error).to_string())
}
