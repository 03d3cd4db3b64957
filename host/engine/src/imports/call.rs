//! `holdall:host/call`.

use crate::state::{State, clip};
use crate::wit::call::Host;

impl Host for State {
    fn result_budget(&mut self) -> u32 {
        self.call.caller.result_bytes
    }

    fn progress(&mut self, done: u64, total: Option<u64>, message: String) {
        self.call.report(done, total, || clip(message));
    }

    fn log(&mut self, message: String) {
        self.write_log(message);
    }
}
