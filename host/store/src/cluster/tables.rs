//! One workspace's rows, and its part of the bucket.

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use holdall_base::locked;

use super::bucket::Bucket;
use super::connection::Connection;
use super::pool::Pool;
use super::workspaces;
use crate::backend::Blobs;
use crate::error::{Error, Result};
use crate::records::Content;
use crate::sql::{Database, Db, Mode, Parameters, Visit};

pub(super) struct Tables {
    pool: Arc<Pool>,
    key: String,
    number: u64,
    bucket: Option<Bucket>,
    /// A workspace takes one connection at a time, so it cannot drain the pool.
    turn: Mutex<()>,
}

struct Transaction<'a> {
    connection: &'a Connection,
    bucket: Option<&'a Bucket>,
    has_dropped_content: Cell<bool>,
}

impl Tables {
    pub(super) fn open(pool: Arc<Pool>, key: String, bucket: Option<Bucket>) -> Result<Self> {
        Ok(Self {
            number: workspaces::number_of(&pool, &key)?,
            pool,
            key,
            bucket,
            turn: Mutex::default(),
        })
    }

    fn run<T>(&self, mode: Mode, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let begin = match mode {
            Mode::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".into(),
            _ => workspaces::begin_writing(&self.key),
        };
        let opening = format!(
            "{begin}; SET LOCAL search_path = holdall_views; SET LOCAL holdall.workspace = {}",
            self.number
        );
        let _turn = locked(&self.turn);
        self.pool.transact(&opening, |connection| {
            work(&Transaction {
                connection,
                bucket: self.bucket.as_ref(),
                has_dropped_content: Cell::new(false),
            })
        })
    }
}

impl Database for Tables {
    fn transact<T>(&self, mode: Mode, work: impl FnOnce(&dyn Db) -> Result<T>) -> Result<T> {
        let (value, is_due) = self.run(mode, |it| Ok((work(it)?, it.has_dropped_content.get())))?;
        if is_due {
            // What fails here stays listed for the next time.
            let _ = self.scrub();
        }
        Ok(value)
    }

    /// Blobs go only once the deletion of their rows is committed, and under the same lock.
    fn scrub(&self) -> Result<()> {
        let Some(bucket) = &self.bucket else { return Ok(()) };
        self.run(Mode::Write, |it| {
            bucket.remove(<dyn Db>::all(it, "DELETE FROM orphans RETURNING version", &[], |row| {
                row.get(0)
            })?)
        })
    }
}

impl Db for Transaction<'_> {
    fn execute(&self, sql: &'static str, parameters: Parameters<'_>) -> Result<u64> {
        let changed = self.connection.execute(sql, parameters)?;
        self.has_dropped_content
            .update(|it| it || changed > 0 && sql.starts_with("DELETE FROM versions"));
        Ok(changed)
    }

    fn each(&self, sql: &'static str, parameters: Parameters<'_>, visit: Visit<'_>) -> Result<()> {
        self.connection.query(sql, parameters)?.iter().try_for_each(|row| visit(row))
    }

    fn put_content(&self, Content { version, bytes }: Content<'_>) -> Result<()> {
        if let Some(bucket) = self.bucket {
            self.execute("DELETE FROM orphans WHERE version = $1", &[&version])?;
            bucket.put(version, bytes)?;
        }
        let (size, inline) = (bytes.len() as u64, self.bucket.is_none().then_some(bytes));
        self.execute("INSERT INTO contents VALUES ($1, $2, $3)", &[&version, &size, &inline])
            .map(drop)
    }

    fn content(&self, version: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM contents WHERE version = $1";
        match (<dyn Db>::optional(self, sql, &[&version])?, self.bucket) {
            (Some(None), Some(bucket)) => bucket.get(version),
            (Some(None), None) => Err(Error::Misconfigured(
                "its content is in a bucket, and none is configured".into(),
            )),
            (found, _) => Ok(found.flatten()),
        }
    }

    fn size(&self) -> Result<u64> {
        <dyn Db>::number(self, "SELECT used_bytes FROM about", &[])
    }
}
