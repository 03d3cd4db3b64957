//! How long a call waits before it reports.

use holdall_sdk::Result;
use holdall_sdk::host::processes::{self, State, Status};

const DEFAULT_MS: u32 = 5000;
const MAX_MS: u32 = 50_000;
/// A program that has answered and then printed nothing for this long is taken to be waiting for input.
const QUIET_MS: u32 = 250;

pub(crate) fn for_the_end(id: &str, asked: Option<u32>) -> Result<State> {
    processes::wait(id, asked.unwrap_or(DEFAULT_MS).min(MAX_MS))
}

/// Waits until a terminal has printed more than `echoed` bytes in all and has fallen quiet, or for the usual time.
pub(crate) fn for_a_prompt(id: &str, echoed: u64) -> Result<State> {
    let mut state = processes::wait(id, 0)?;
    for _ in 0..DEFAULT_MS / QUIET_MS {
        let before = state.stdout.bytes;
        state = processes::wait(id, QUIET_MS)?;
        if state.status != Status::Running || before > echoed && before == state.stdout.bytes {
            break;
        }
    }
    Ok(state)
}
