//! What SQLite asks of its host in WebAssembly. Reading needs no clock and no randomness, so each of
//! these says that there is none.

const UNAVAILABLE: i32 = 1;

#[unsafe(no_mangle)]
extern "C" fn sqlite_wasm_sleep(_microseconds: u32) {}

#[unsafe(no_mangle)]
extern "C" fn sqlite_wasm_now_ms(_now: *mut i64) -> i32 {
    UNAVAILABLE
}

#[unsafe(no_mangle)]
extern "C" fn sqlite_wasm_random(_bytes: *mut u8, _length: usize) -> i32 {
    UNAVAILABLE
}

#[unsafe(no_mangle)]
extern "C" fn sqlite_wasm_tz_offset(_time: i64, _offset: *mut i32) -> i32 {
    UNAVAILABLE
}
