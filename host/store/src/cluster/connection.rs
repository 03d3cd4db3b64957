//! One connection to PostgreSQL, used without async.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::BytesMut;
use holdall_base::locked;
use tokio::task::AbortHandle;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Statement};

use super::tls::Address;
use super::waiting::{unavailable, wait};
use crate::error::{Error, Result};
use crate::sql::{Parameters, Row, Value};

const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(60);
/// The server then frees the locks of a machine that has vanished within about 25 s.
const SET_UP: &str = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5;
                      SET tcp_keepalives_count = 3; SET lock_timeout = '20s'";

pub(super) struct Connection {
    client: Client,
    driver: AbortHandle,
    /// The driver takes a moment to end.
    was_closed: AtomicBool,
    statements: Mutex<HashMap<&'static str, Statement>>,
}

impl Connection {
    pub(super) fn open(address: &Address) -> Result<Self> {
        let (client, driver) = within(CONNECT_PATIENCE, async {
            let (client, driver) = match address.config.connect(address.tls()?).await {
                // As libpq does: the handshake may have failed, or the server may admit this user only without TLS.
                Err(error) if address.config.get_ssl_mode() == SslMode::Prefer => {
                    let plain = address
                        .config
                        .clone()
                        .ssl_mode(SslMode::Disable)
                        .connect(address.tls()?)
                        .await;
                    plain.map_err(|_| error)?
                }
                connected => connected?,
            };
            Ok((client, tokio::spawn(driver).abort_handle()))
        })?;
        let connection =
            Self { client, driver, was_closed: false.into(), statements: Mutex::default() };
        connection.batch(SET_UP).map(|()| connection)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.was_closed.load(Relaxed) || self.client.is_closed()
    }

    /// The server then rolls back its transaction, and releases its locks.
    pub(super) fn close(&self) {
        self.was_closed.store(true, Relaxed);
        self.driver.abort();
    }

    pub(super) fn batch(&self, sql: &str) -> Result<()> {
        self.run(self.client.batch_execute(sql))
    }

    /// For a migration, which takes as long as there is data.
    pub(super) fn batch_of_any_length(&self, sql: &str) -> Result<()> {
        wait(async { Ok(self.client.batch_execute(sql).await?) })
    }

    /// The first value of the first row.
    pub(super) fn number(
        &self,
        sql: &'static str,
        parameters: Parameters<'_>,
    ) -> Result<Option<u64>> {
        let first =
            self.query(sql, parameters)?.first().map(|it| it.try_get::<_, i64>(0)).transpose()?;
        Ok(first.map(i64::cast_unsigned))
    }

    pub(super) fn execute(&self, sql: &'static str, parameters: Parameters<'_>) -> Result<u64> {
        let values = parameters.iter().map(|it| it.value());
        self.run(self.client.execute_raw(&self.prepared(sql)?, values))
    }

    pub(super) fn query(
        &self,
        sql: &'static str,
        parameters: Parameters<'_>,
    ) -> Result<Vec<tokio_postgres::Row>> {
        let values: Vec<_> = parameters.iter().map(|it| it.value()).collect();
        let values: Vec<_> = values.iter().map(|it| it as _).collect();
        self.run(self.client.query(&self.prepared(sql)?, &values))
    }

    fn prepared(&self, sql: &'static str) -> Result<Statement> {
        let mut statements = locked(&self.statements);
        if let Some(known) = statements.get(sql) {
            return Ok(known.clone());
        }
        // Every unique key has the workspace in it, which SQLite's statements know nothing of.
        let statement = self
            .run(self.client.prepare(&sql.replace("ON CONFLICT (", "ON CONFLICT (workspace, ")))?;
        Ok(statements.entry(sql).or_insert(statement).clone())
    }

    fn run<T>(
        &self,
        request: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        // After silence, nobody knows what state it is in.
        Ok(within(PATIENCE, async { Ok(request.await) }).inspect_err(|_| self.close())??)
    }
}

fn within<T>(patience: Duration, future: impl Future<Output = Result<T>>) -> Result<T> {
    let silent =
        |_| Error::Unavailable("database", format!("no answer in {} s", patience.as_secs()));
    wait(async { tokio::time::timeout(patience, future).await.map_err(silent)? })
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.as_db_error() {
            Some(it) if *it.code() == SqlState::LOCK_NOT_AVAILABLE => Self::Busy,
            Some(it) => Self::Unavailable("database", it.message().into()),
            None => unavailable("database", &error),
        }
    }
}

/// A value takes the type of its column. Text that may hold a NUL is kept as `BYTEA`.
impl ToSql for Value<'_> {
    fn to_sql(
        &self,
        column: &Type,
        out: &mut BytesMut,
    ) -> std::result::Result<IsNull, Box<dyn std::error::Error + Send + Sync>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) if *column == Type::BOOL => (*number != 0).to_sql(column, out),
            Self::Integer(number) => number.to_sql_checked(column, out),
            Self::Text(text) => text.as_bytes().to_sql(column, out),
            Self::Bytes(bytes) => bytes.to_sql(column, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl Row for tokio_postgres::Row {
    fn value(&self, index: usize) -> Result<Value<'_>> {
        let value = match self.columns().get(index).map(|it| it.type_()) {
            Some(&Type::BOOL) => {
                self.try_get::<_, Option<bool>>(index)?.map(|it| Value::Integer(it.into()))
            }
            Some(&Type::INT8) => self.try_get::<_, Option<_>>(index)?.map(Value::Integer),
            Some(&Type::TEXT) => self.try_get::<_, Option<_>>(index)?.map(Value::Text),
            _ => self.try_get::<_, Option<_>>(index)?.map(Value::Bytes),
        };
        Ok(value.unwrap_or(Value::Null))
    }
}
