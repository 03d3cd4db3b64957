//! `holdall:host/state`.

use holdall_workspace::Kept;

use super::State;
use super::wit::state::{Failure, Host};
use crate::Code;

const MAX_HOLDS: usize = 8;

impl Host for State {
    fn get(&mut self, key: String) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.kept().get(&key)?)
    }

    fn put(&mut self, key: String, value: Option<Vec<u8>>) -> Result<(), Failure> {
        Ok(self.kept().put(&key, value.as_deref())?)
    }

    fn hold(&mut self, name: String) -> Result<(), Failure> {
        if self.holds.contains_key(&name) {
            return Ok(());
        } else if self.holds.len() == MAX_HOLDS {
            return Err(Code::TooLarge
                .because(format!("a call may hold {MAX_HOLDS} names."))
                .into());
        }
        let hold = self.kept().hold(&name, &self.call.interrupt())?;
        self.holds.insert(name, hold);
        Ok(())
    }
}

impl State {
    fn kept(&self) -> Kept<'_> {
        self.call.session.keeper.kept_by(&self.owner)
    }
}
