//! File content, and how long it is kept.

use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, OptionalExtension, params};

use super::{Sql, millis, now};
use crate::{Content, Retention};

pub(super) fn keep<'a>(db: &Connection, contents: impl Iterator<Item = Content<'a>>) -> Sql<()> {
    for Content { version, bytes } in contents {
        let renewed = db
            .prepare_cached("UPDATE versions SET used_at = ? WHERE version = ?")?
            .execute(params![now(), version])?;
        if renewed == 0 {
            db.prepare_cached("INSERT INTO versions VALUES (?, ?)")?
                .execute(params![version, now()])?;
            db.prepare_cached("INSERT INTO contents VALUES (?, ?)")?
                .execute(params![version, bytes])?;
        }
    }
    Ok(())
}

pub(super) fn get(db: &Connection, version: &str) -> Sql<Option<Vec<u8>>> {
    db.prepare_cached("SELECT bytes FROM contents WHERE version = ?")?
        .query_row([version], |row| row.get(0))
        .optional()
}

pub(super) fn size(db: &Connection) -> Sql<u64> {
    let pragma =
        |name| db.pragma_query_value(None, name, |row| row.get::<_, u32>(0).map(u64::from));
    Ok((pragma("page_count")? - pragma("freelist_count")?) * pragma("page_size")?)
}

/// Drops what is too old; then, to fit the size, snapshots of reads before the history of changes.
pub(super) fn expire(db: &Connection, retention: Retention) -> Sql<()> {
    let oldest = SystemTime::now().checked_sub(retention.max_age);
    for statement in [
        "DELETE FROM changes WHERE at < ? AND finished",
        "DELETE FROM sightings WHERE at < ?",
        "DELETE FROM kept WHERE session IN (SELECT name FROM sessions WHERE active_at < ?)",
        "DELETE FROM documents WHERE reader IN (SELECT name FROM sessions WHERE active_at < ?)",
        "DELETE FROM sessions WHERE active_at < ?",
        "DELETE FROM versions WHERE used_at < ? AND NOT EXISTS (
             SELECT 1 FROM file_states WHERE file_states.version = versions.version)",
    ] {
        db.prepare_cached(statement)?.execute([millis(oldest.unwrap_or(UNIX_EPOCH))])?;
    }
    if size(db)? <= retention.max_bytes {
        return Ok(());
    }

    let oldest_snapshot = "DELETE FROM versions WHERE version = (
        SELECT version FROM versions WHERE NOT EXISTS (
            SELECT 1 FROM file_states WHERE file_states.version = versions.version)
        ORDER BY used_at LIMIT 1)";
    let oldest_change = "DELETE FROM changes
        WHERE id = (SELECT min(id) FROM changes WHERE finished)
          AND id < (SELECT max(id) FROM changes WHERE finished)";
    let dropped = |statement| Sql::Ok(db.prepare_cached(statement)?.execute([])? > 0);
    // Going a tenth below the limit spares the next calls this search.
    while size(db)? > retention.max_bytes / 10 * 9
        && (dropped(oldest_snapshot)? || dropped(oldest_change)?)
    {}
    Ok(())
}
