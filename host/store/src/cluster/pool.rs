//! Connections that are used in turn.

use std::ops::Deref;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use holdall_base::locked;
use tokio_postgres::Config;

use super::connection::Connection;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) struct Pool {
    config: Config,
    /// A place for each connection that is not in use, open or not. The last is taken first.
    free: Mutex<Vec<Option<Arc<Connection>>>>,
    freed: Condvar,
}

pub(super) struct Borrowed<'a> {
    connection: Arc<Connection>,
    _place: Place<'a>,
}

struct Place<'a>(&'a Pool, Option<Arc<Connection>>);

impl Pool {
    pub(super) fn new(url: &str, size: usize) -> Result<Self> {
        // The error could quote a password.
        let wrong = |_| {
            Error::Misconfigured("the database's address must be like postgresql://USER:PASSWORD@HOST/NAME?sslmode=require".into())
        };
        // `require` checks the certificate and its name here.
        let url = url
            .replace("sslmode=verify-full", "sslmode=require")
            .replace("sslmode=verify-ca", "sslmode=require");
        let mut config: Config = url.parse().map_err(wrong)?;
        config.application_name("holdall");
        Ok(Self { config, free: Mutex::new(vec![None; size.max(1)]), freed: Condvar::new() })
    }

    /// One of its own, for the caller to keep.
    pub(super) fn connect(&self) -> Result<Connection> {
        Connection::open(&self.config)
    }

    /// A connection that has run `opening`. If an old one fails at that, a new one tries again.
    pub(super) fn take(&self, opening: &str) -> Result<Borrowed<'_>> {
        let waited =
            self.freed.wait_timeout_while(locked(&self.free), PATIENCE, |it| it.is_empty());
        let old = waited.unwrap_or_else(PoisonError::into_inner).0.pop().ok_or(Error::Busy)?;
        let mut place = Place(self, None);
        let opened = |it: Arc<Connection>| it.batch(opening).map(|()| it);
        let connection = match old.map(opened) {
            None | Some(Err(Error::Unavailable(..))) => opened(self.connect()?.into()),
            Some(outcome) => outcome,
        }?;
        place.1 = Some(Arc::clone(&connection));
        Ok(Borrowed { connection, _place: place })
    }
}

impl Deref for Borrowed<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        // A panic may have left a transaction open.
        locked(&self.0.free).push(self.1.take().filter(|_| !std::thread::panicking()));
        self.0.freed.notify_one();
    }
}
