//! `holdall:host/state`.

use std::collections::HashMap;

use holdall_base::Code;
use holdall_engine::CallState;
use holdall_journal::{ComponentState, Hold};

use crate::wit::state::{Failure, Host};
use holdall_engine::State;

const MAX_HOLDS: usize = 8;

/// The names that this call holds.
#[derive(Default)]
struct Holds(HashMap<String, Hold>);

impl CallState for Holds {}

impl Host for State {
    fn get(&mut self, key: String) -> Result<Option<Vec<u8>>, Failure> {
        Ok(stored(self).get(&key)?)
    }

    fn put(&mut self, key: String, value: Option<Vec<u8>>) -> Result<(), Failure> {
        Ok(stored(self).put(&key, value.as_deref())?)
    }

    fn hold(&mut self, name: String) -> Result<(), Failure> {
        if self.states.of::<Holds>().0.contains_key(&name) {
            return Ok(());
        } else if self.states.of::<Holds>().0.len() == MAX_HOLDS {
            return Err(Code::TooLarge
                .because(format!("a call may hold {MAX_HOLDS} names."))
                .into());
        }
        let hold = stored(self).hold(&name, &self.call.interrupt())?;
        self.states.of::<Holds>().0.insert(name, hold);
        Ok(())
    }
}

fn stored(state: &State) -> ComponentState<'_> {
    state.call.keeper().state_of(&state.owner)
}
