//! Connections that are used in turn.

use std::ops::Deref;
use std::time::Duration;

use deadpool::managed::{
    self, Manager, Metrics, Object, PoolError, QueueMode, RecycleError, RecycleResult,
};

use super::connection::Connection;
use super::tls::Address;
use super::waiting::wait;
use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) struct Pool(managed::Pool<Connector>);

pub(super) struct Borrowed(Object<Connector>);

struct Connector(Address);

impl Manager for Connector {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        Connection::open(&self.0)
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Error> {
        if connection.is_closed() { Err(RecycleError::message("it is closed")) } else { Ok(()) }
    }
}

impl Pool {
    pub(super) fn new(url: &str, size: usize) -> Result<Self> {
        let builder =
            managed::Pool::builder(Connector(Address::parse(url)?)).queue_mode(QueueMode::Lifo);
        builder.max_size(size.max(1)).build().map(Self).map_err(|it| Error::Io(it.to_string()))
    }

    /// One of its own, for the caller to keep.
    pub(super) fn connect(&self) -> Result<Connection> {
        Connection::open(&self.0.manager().0)
    }

    /// `opening` begins the transaction. It is rolled back if `work` fails.
    pub(super) fn transact<T>(
        &self,
        opening: &str,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let connection = self.take(opening)?;
        let outcome = work(&connection);
        let ended = connection.batch(if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" });
        outcome.and_then(|value| ended.map(|()| value))
    }

    /// A connection that has run `opening`. An old one that fails at that is dropped for another.
    pub(super) fn take(&self, opening: &str) -> Result<Borrowed> {
        loop {
            let connection = wait(async {
                match tokio::time::timeout(PATIENCE, self.0.get()).await {
                    Ok(Ok(connection)) => Ok(connection),
                    Ok(Err(PoolError::Backend(error))) => Err(error),
                    _ => Err(Error::Busy),
                }
            })?;
            let was_used_before = Object::metrics(&connection).recycled.is_some();
            match connection.batch(opening) {
                Ok(()) => return Ok(Borrowed(connection)),
                Err(error) => {
                    // It may be within a transaction that has failed.
                    drop(Object::take(connection));
                    if !(was_used_before && matches!(error, Error::Unavailable(..))) {
                        return Err(error);
                    }
                }
            }
        }
    }
}

impl Deref for Borrowed {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        // A panic may have left a transaction open.
        if std::thread::panicking() {
            self.0.close();
        }
    }
}
