//! `holdall:host/call`.

use super::State;
use super::wit::call::Host;

const MAX_MESSAGE_BYTES: usize = 1024;
/// What one call may add to the host's log.
const MAX_LOGGED_BYTES: usize = 64 * 1024;

impl Host for State {
    fn result_budget(&mut self) -> u32 {
        if self.call.options.is_for_the_person {
            u32::MAX
        } else {
            self.call.settings().result_bytes()
        }
    }

    fn progress(&mut self, done: u64, total: Option<u64>, message: String) {
        self.call.report(done, total, || clip(message));
    }

    fn log(&mut self, message: String) {
        let message = clip(message);
        if self.logged_bytes < MAX_LOGGED_BYTES {
            self.logged_bytes += message.len() + 1;
            tracing::info!("{}: {message:?}", self.call.tool);
        }
        self.last_logged = Some(message);
    }
}

pub(super) fn clip(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
    message
}
