//! The clock and the random numbers that SQLite needs in WebAssembly. It links to them by name.
#![expect(unsafe_code, reason = "C calls these")]

use std::time::{Duration, UNIX_EPOCH};

use holdall_base::clock;
use sqlite_wasm_rs::vfs::{OsCallback, VfsResult};

pub(super) struct Services;

impl OsCallback for Services {
    fn sleep(&self, duration: Duration) {
        clock::sleep(duration);
    }

    fn random(&self, bytes: &mut [u8]) -> usize {
        holdall_system::fill_at_random(bytes).map_or(0, |()| bytes.len())
    }

    fn epoch_timestamp_in_ms(&self) -> VfsResult<i64> {
        Ok(milliseconds())
    }
}

fn milliseconds() -> i64 {
    clock::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

#[unsafe(no_mangle)]
extern "C" fn sqlite_wasm_sleep(microseconds: u32) {
    Services.sleep(Duration::from_micros(microseconds.into()));
}

#[unsafe(no_mangle)]
extern "C" fn sqlite_wasm_now_ms(now: &mut i64) -> i32 {
    *now = milliseconds();
    0
}

/// # Safety
///
/// `bytes` has room for `length`.
#[unsafe(no_mangle)]
unsafe extern "C" fn sqlite_wasm_random(bytes: *mut u8, length: usize) -> i32 {
    // SAFETY: the caller vouches for the room.
    i32::from(Services.random(unsafe { std::slice::from_raw_parts_mut(bytes, length) }) < length)
}

/// The store keeps no local time.
#[unsafe(no_mangle)]
extern "C" fn sqlite_wasm_tz_offset(_: i64, offset: &mut i32) -> i32 {
    *offset = 0;
    0
}
