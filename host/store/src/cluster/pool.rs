//! Connections that are used in turn.

use std::ops::Deref;
use std::time::Duration;

use deadpool::managed::{
    self, Manager, Metrics, Object, PoolError, QueueMode, RecycleError, RecycleResult,
};
use tokio_postgres::Config;

use super::connection::Connection;
use super::waiting::wait;
use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) struct Pool(managed::Pool<Connector>);

pub(super) struct Borrowed(Object<Connector>);

struct Connector(Config);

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
        let builder = managed::Pool::builder(Connector(config)).queue_mode(QueueMode::Lifo);
        builder.max_size(size.max(1)).build().map(Self).map_err(|it| Error::Io(it.to_string()))
    }

    /// One of its own, for the caller to keep.
    pub(super) fn connect(&self) -> Result<Connection> {
        Connection::open(&self.0.manager().0)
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
