//! Finding a workspace's rows, making room for a new one's, and erasing them.

use super::connection::Connection;
use super::locks::lock_id;
use super::pool::Pool;
use crate::error::{Error, Result};

const FORMAT: u32 = 3;
/// In formats 1 and 2 each workspace had a schema, named by this and its key.
const SCHEMA_PREFIX: &str = "holdall_";

/// The number by which the tables know a workspace. `key` is two hashes with `_` between them.
pub(super) fn number_of(pool: &Pool, key: &str) -> Result<u64> {
    prepare_tables(pool)?;
    pool.transact(&begin_writing(key), |db| {
        if let Some(known) =
            db.number("SELECT workspace FROM holdall_tables.about WHERE key = $1", &[&key])?
        {
            return Ok(known);
        }
        let new = db
            .number(
                "INSERT INTO holdall_tables.about (key) VALUES ($1) RETURNING workspace",
                &[&key],
            )?
            .unwrap_or_default();
        let has_schema = db.number(
            "SELECT count(*) FROM pg_namespace WHERE nspname = $1::TEXT::NAME",
            &[&schema_of(key)],
        )? == Some(1);
        has_schema.then(|| take_in_schema(db, key, new)).transpose().map(|_| new)
    })
}

/// Moves every workspace that still has a schema of its own into the shared tables, one at a time.
pub(super) fn take_in_all_schemas(pool: &Pool) -> Result<()> {
    keys_with_schemas(pool, "")?.iter().try_for_each(|key| number_of(pool, key).map(drop))
}

/// Erases every workspace whose key starts so.
pub(super) fn erase(pool: &Pool, prefix: &str) -> Result<()> {
    prepare_tables(pool)?;
    for key in keys_with_schemas(pool, prefix)? {
        pool.take("")?.batch(&format!("DROP SCHEMA IF EXISTS {} CASCADE", schema_of(&key)))?;
    }
    // One at a time, since no statement may take long.
    let sql = "SELECT key FROM holdall_tables.about WHERE key >= $1 AND key < $1 || '~'";
    let rows = pool.take("")?.query(sql, &[&prefix])?;
    for row in rows {
        let key: String = row.try_get(0)?;
        pool.transact(&begin_writing(&key), |db| {
            db.execute("DELETE FROM holdall_tables.about WHERE key = $1", &[&key])
        })?;
    }
    Ok(())
}

/// No other write of that workspace runs beside this transaction.
pub(super) fn begin_writing(key: &str) -> String {
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({})",
        lock_id(&schema_of(key))
    )
}

fn prepare_tables(pool: &Pool) -> Result<()> {
    let has_tables = |db: &Connection| {
        Result::Ok(
            db.number("SELECT count(*) FROM pg_namespace WHERE nspname = 'holdall_tables'", &[])?
                == Some(1),
        )
    };
    if !has_tables(&*pool.take("")?)? {
        pool.transact(&begin_writing("tables"), |db| {
            if has_tables(db)? { Ok(()) } else { db.batch(include_str!("migrations/3.sql")) }
        })?;
    }
    match pool.take("")?.number("SELECT version FROM holdall_tables.format", &[])? {
        Some(found) if found == u64::from(FORMAT) => Ok(()),
        found => Err(too_new(found)),
    }
}

fn take_in_schema(db: &Connection, key: &str, number: u64) -> Result<()> {
    let schema = schema_of(key);
    db.batch(&format!("SET LOCAL search_path = {schema}; SET LOCAL holdall.workspace = {number}"))?;
    match db.number("SELECT format FROM about", &[])? {
        Some(1) => db.batch_of_any_length(include_str!("migrations/1-to-2.sql"))?,
        Some(2) => {}
        found => return Err(too_new(found)),
    }
    db.batch_of_any_length(include_str!("migrations/2-to-3.sql"))?;
    db.batch(&format!("DROP SCHEMA {schema} CASCADE"))
}

fn keys_with_schemas(pool: &Pool, prefix: &str) -> Result<Vec<String>> {
    let sql = "SELECT substr(nspname, 9) FROM pg_namespace
               WHERE nspname ~ '^holdall_[0-9a-f]{26}_[0-9a-f]{26}$' AND starts_with(nspname, $1)";
    pool.take("")?
        .query(sql, &[&schema_of(prefix)])?
        .iter()
        .map(|row| Ok(row.try_get(0)?))
        .collect()
}

fn schema_of(key: &str) -> String {
    format!("{SCHEMA_PREFIX}{key}")
}

fn too_new(found: Option<u64>) -> Error {
    Error::TooNew {
        found: found.and_then(|it| it.try_into().ok()).unwrap_or(u32::MAX),
        known: FORMAT,
    }
}
