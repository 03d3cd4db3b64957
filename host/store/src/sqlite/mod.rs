//! A workspace's tables as one SQLite file, which several processes share.

mod schema;

use std::path::Path;
use std::sync::Mutex;

use holdall_base::locked;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params_from_iter};

use crate::sql::{Database, Db, Mode, Parameters, Row, SqlStore, Value, Visit};
use crate::{Content, Error, Result, Retention, Store};

/// Opens the store, creating it for its owner's eyes only or migrating it as needed.
pub fn open_file(path: &Path, retention: Retention) -> Result<Box<dyn Store>> {
    Ok(Box::new(SqlStore { database: Sqlite::open(path)?, retention }))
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
        Ok(self.prepare_cached(sql)?.execute(bound(parameters))? as u64)
    }

    fn each(&self, sql: &'static str, parameters: Parameters<'_>, visit: Visit<'_>) -> Result<()> {
        let mut statement = self.prepare_cached(sql)?;
        let mut rows = statement.query(bound(parameters))?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn put_content(&self, Content { version, bytes }: Content<'_>) -> Result<()> {
        Db::execute(self, "INSERT INTO contents VALUES (?1, ?2)", &[&version, &bytes]).map(drop)
    }

    fn content(&self, version: &str) -> Result<Option<Vec<u8>>> {
        <dyn Db>::optional(self, "SELECT bytes FROM contents WHERE version = ?1", &[&version])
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

fn bound(parameters: Parameters<'_>) -> impl rusqlite::Params {
    params_from_iter(parameters.iter().map(|parameter| match parameter.value() {
        Value::Null => ValueRef::Null,
        Value::Integer(number) => ValueRef::Integer(number),
        Value::Text(text) => ValueRef::Text(text.as_bytes()),
        Value::Bytes(bytes) => ValueRef::Blob(bytes),
    }))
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
