//! The little that the statements ask of a database.

use super::value::{Column, Parameter, Row};
use crate::error::{Error, Result};
use crate::records::Content;

pub(crate) type Parameters<'a> = &'a [&'a dyn Parameter];
pub(crate) type Visit<'a> = &'a mut dyn FnMut(&dyn Row) -> Result<()>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// It sees one state throughout.
    Read,
    /// No other write runs beside it. It survives a killed process.
    Write,
    /// It survives a power cut too.
    DurableWrite,
}

/// One workspace's tables.
pub(crate) trait Database: Send + Sync {
    /// Runs `work` in a transaction, which is rolled back if it fails.
    fn transact<T>(&self, mode: Mode, work: impl FnOnce(&dyn Db) -> Result<T>) -> Result<T>;

    /// Gets rid of the copies of what has been deleted.
    fn scrub(&self) -> Result<()>;
}

/// A transaction. Its statements number their parameters as `$1`.
pub(crate) trait Db {
    /// Gives the number of rows changed.
    fn execute(&self, sql: &'static str, parameters: Parameters<'_>) -> Result<u64>;

    fn each(&self, sql: &'static str, parameters: Parameters<'_>, visit: Visit<'_>) -> Result<()>;

    /// Its row in `versions` exists, and deleting that deletes the bytes.
    fn put_content(&self, content: Content<'_>) -> Result<()>;

    fn content(&self, version: &str) -> Result<Option<Vec<u8>>>;

    fn size(&self) -> Result<u64>;
}

impl dyn Db + '_ {
    pub(crate) fn all<T>(
        &self,
        sql: &'static str,
        parameters: Parameters<'_>,
        of: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, parameters, &mut |row| of(row).map(|it| all.push(it)))?;
        Ok(all)
    }

    /// The one value that a statement gives, if it gives a row.
    pub(crate) fn optional<T: for<'a> Column<'a>>(
        &self,
        sql: &'static str,
        parameters: Parameters<'_>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, parameters, |row| row.get(0))?.pop())
    }

    pub(crate) fn number(&self, sql: &'static str, parameters: Parameters<'_>) -> Result<u64> {
        self.optional(sql, parameters)?.ok_or_else(|| Error::Damaged("a row is missing".into()))
    }
}
