//! A workspace's tables as one SQLite file, which several processes share.

mod schema;
#[cfg(target_family = "wasm")]
mod wasi_files;
#[cfg(target_family = "wasm")]
mod wasi_hooks;

use std::path::Path;
use std::sync::Mutex;

use holdall_base::locked;
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, Connection, ErrorCode, TransactionBehavior};

use crate::error::{Error, Result};
use crate::records::{Content, Retention};
use crate::sql::{Database, Db, Mode, Parameters, Row, SqlStore, Value, Visit};
use crate::store::Store;

/// Opens the store, creating it for its owner's eyes only or migrating it as needed.
pub fn open_file(path: &Path, retention: Retention) -> Result<Box<dyn Store>> {
    Ok(Box::new(SqlStore { database: Sqlite::open(path)?, retention }))
}

/// A store that ends with its owner, for files that do too.
pub fn open_in_memory(retention: Retention) -> Result<Box<dyn Store>> {
    Ok(Box::new(SqlStore { database: Sqlite(Mutex::new(schema::open_in_memory()?)), retention }))
}

pub(crate) struct Sqlite(Mutex<Connection>);

impl Sqlite {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Ok(Self(Mutex::new(schema::open(path)?)))
    }
}

impl Database for Sqlite {
    fn transact<T>(&self, mode: Mode, work: impl FnOnce(&dyn Db) -> Result<T>) -> Result<T> {
        let mut connection = locked(&self.0);
        let (setting, behavior) = match mode {
            Mode::Read => ("", TransactionBehavior::Deferred),
            Mode::Write => ("PRAGMA synchronous = NORMAL", TransactionBehavior::Immediate),
            Mode::DurableWrite => ("PRAGMA synchronous = FULL", TransactionBehavior::Immediate),
        };
        connection.execute_batch(setting)?;
        let transaction = connection.transaction_with_behavior(behavior)?;
        let value = work(&*transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    fn scrub(&self) -> Result<()> {
        let connection = locked(&self.0);
        connection.execute_batch("VACUUM")?;
        let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
        let blocked: bool = connection.query_row(checkpoint, [], |row| row.get(0))?;
        if blocked { Err(Error::Busy) } else { Ok(()) }
    }
}

impl Db for Connection {
    fn execute(&self, sql: &'static str, parameters: Parameters<'_>) -> Result<u64> {
        Ok(bound(self, sql, parameters)?.raw_execute()? as u64)
    }

    fn each(&self, sql: &'static str, parameters: Parameters<'_>, visit: Visit<'_>) -> Result<()> {
        let mut statement = bound(self, sql, parameters)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn put_content(&self, Content { version, bytes }: Content<'_>) -> Result<()> {
        Db::execute(self, "INSERT INTO contents VALUES ($1, $2)", &[&version, &bytes]).map(drop)
    }

    fn content(&self, version: &str) -> Result<Option<Vec<u8>>> {
        <dyn Db>::optional(self, "SELECT bytes FROM contents WHERE version = $1", &[&version])
    }

    fn size(&self) -> Result<u64> {
        let pragma = |sql| <dyn Db>::number(self, sql, &[]);
        Ok((pragma("PRAGMA page_count")? - pragma("PRAGMA freelist_count")?)
            * pragma("PRAGMA page_size")?)
    }
}

impl Row for rusqlite::Row<'_> {
    fn value(&self, index: usize) -> Result<Value<'_>> {
        match self.get_ref(index)? {
            ValueRef::Null => Some(Value::Null),
            ValueRef::Integer(number) => Some(Value::Integer(number)),
            ValueRef::Text(bytes) => str::from_utf8(bytes).ok().map(Value::Text),
            ValueRef::Blob(bytes) => Some(Value::Bytes(bytes)),
            ValueRef::Real(_) => None,
        }
        .ok_or_else(|| Error::Damaged(format!("column {index} cannot be read")))
    }
}

/// SQLite takes `$2` for a name, and numbers the names in the order in which they first appear.
fn bound<'a>(
    connection: &'a Connection,
    sql: &'static str,
    parameters: Parameters<'_>,
) -> Result<CachedStatement<'a>> {
    let mut statement = connection.prepare_cached(sql)?;
    for index in 1..=statement.parameter_count() {
        let number = statement.parameter_name(index).and_then(|it| it[1..].parse::<usize>().ok());
        let parameter = number.and_then(|it| parameters.get(it.checked_sub(1)?));
        let value = match parameter.ok_or(rusqlite::Error::InvalidQuery)?.value() {
            Value::Null => ValueRef::Null,
            Value::Integer(number) => ValueRef::Integer(number),
            Value::Text(text) => ValueRef::Text(text.as_bytes()),
            Value::Bytes(bytes) => ValueRef::Blob(bytes),
        };
        statement.raw_bind_parameter(index, value)?;
    }
    Ok(statement)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Io(error.to_string()),
        }
    }
}
