//! Advisory locks. One connection holds all of a process's, so that no holder waits for the pool.

use std::sync::{Arc, Mutex};

use holdall_base::locked;

use super::connection::Connection;
use super::pool::Pool;
use crate::backend::Lock;
use crate::error::{Error, Result};
use crate::sql::Value;

pub(super) struct Locks {
    pool: Arc<Pool>,
    connection: Mutex<Option<Arc<Connection>>>,
}

struct Held {
    connection: Arc<Connection>,
    id: Value<'static>,
}

impl Locks {
    pub(super) fn new(pool: Arc<Pool>) -> Self {
        Self { pool, connection: Mutex::default() }
    }

    pub(super) fn try_take(&self, id: i64) -> Result<Option<Box<dyn Lock>>> {
        let (connection, id) = (self.connection()?, Value::Integer(id));
        let rows = connection.query("SELECT 1 WHERE pg_try_advisory_lock($1)", &[&id])?;
        Ok((!rows.is_empty()).then(|| Box::new(Held { connection, id }) as _))
    }

    fn connection(&self) -> Result<Arc<Connection>> {
        let known = locked(&self.connection).clone();
        if let Some(open) = known.filter(|it| !it.is_closed()) {
            return Ok(open);
        }
        let new = Arc::new(self.pool.connect()?);
        Ok(Arc::clone(locked(&self.connection).insert(new)))
    }
}

impl Lock for Held {
    fn check(&self) -> Result<()> {
        let lost = |_| Error::Unavailable("database", "a lock was lost with its connection".into());
        self.connection.batch("SELECT 1").map_err(lost)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if self.connection.query("SELECT pg_advisory_unlock($1)", &[&self.id]).is_err() {
            self.connection.close();
        }
    }
}

/// The number by which the database knows the lock of that name.
pub(super) fn lock_id(name: &str) -> i64 {
    i64::from_le_bytes(blake3::hash(name.as_bytes()).as_bytes().as_chunks().0[0])
}
