//! How much memory and time one request to a sandbox may take.

use std::time::{Duration, Instant};

use holdall_base::{Code, Error};
use rustix::time::{ClockId, clock_gettime};
use wasmtime::ResourceLimiter;

const BASE_MEMORY_BYTES: usize = 64 << 20;
/// The densest ordinary text, a long list of digits, takes about half of this.
const MEMORY_PER_BYTE: usize = 100;
const BASE_TIME: Duration = Duration::from_secs(1);
/// Ordinary code takes about a twenty-fifth of this.
const TIME_PER_BYTE: Duration = Duration::from_micros(5);

pub(crate) struct Allowance {
    memory_bytes: usize,
    grown_bytes: usize,
    /// Processor time, so that a busy machine gives the answer of an idle one.
    time: Duration,
    started: Duration,
    deadline: Instant,
}

impl Allowance {
    /// For a text of that many bytes, on this thread, from now.
    pub(crate) fn new(bytes: usize, deadline: Instant) -> Self {
        Self {
            memory_bytes: BASE_MEMORY_BYTES + MEMORY_PER_BYTE * bytes,
            grown_bytes: 0,
            time: BASE_TIME + TIME_PER_BYTE * bytes as u32,
            started: thread_time(),
            deadline,
        }
    }

    /// For linking a grammar or compiling its query, which no user's text has a part in.
    pub(crate) fn for_setting_up() -> Self {
        let ample = Duration::from_secs(3600);
        Self { time: ample, ..Self::new(0, Instant::now() + ample) }
    }

    pub(crate) fn check_time(&self) -> Result<(), Error> {
        if thread_time().saturating_sub(self.started) > self.time {
            Err(Code::Timeout.because(format!("it takes more than {:.1?}", self.time)))
        } else if Instant::now() >= self.deadline {
            Err(Code::Timeout.because("the call has no time left for it"))
        } else {
            Ok(())
        }
    }
}

impl ResourceLimiter for Allowance {
    fn memory_growing(
        &mut self,
        now: usize,
        wanted: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grown_bytes += wanted - now;
        if self.grown_bytes > self.memory_bytes {
            let cause = format!("it takes more than {} MiB", self.memory_bytes >> 20);
            return Err(Code::TooLarge.because(cause).into());
        }
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
