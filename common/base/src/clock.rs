//! The time. In WebAssembly the standard library has no clock, so there it comes from WASI.

#[cfg(target_family = "wasm")]
pub use self::wasi::{Instant, now, sleep};
#[cfg(not(target_family = "wasm"))]
pub use std::{thread::sleep, time::Instant};

#[cfg(not(target_family = "wasm"))]
pub fn now() -> std::time::SystemTime {
    std::time::SystemTime::now()
}

#[cfg(target_family = "wasm")]
mod wasi {
    use std::time::{Duration, SystemTime, UNIX_EPOCH};

    use wasip2::clocks::{monotonic_clock, wall_clock};

    /// In nanoseconds since some fixed moment.
    #[derive(Clone, Copy, PartialEq, PartialOrd)]
    pub struct Instant(u64);

    impl Instant {
        pub fn now() -> Self {
            Self(monotonic_clock::now())
        }

        pub fn elapsed(&self) -> Duration {
            Duration::from_nanos(monotonic_clock::now() - self.0)
        }
    }

    pub fn now() -> SystemTime {
        let now = wall_clock::now();
        UNIX_EPOCH + Duration::new(now.seconds, now.nanoseconds)
    }

    pub fn sleep(duration: Duration) {
        monotonic_clock::subscribe_duration(duration.as_nanos() as u64).block();
    }
}
