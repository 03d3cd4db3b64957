//! File content, and how long it is kept.

use std::time::{SystemTime, UNIX_EPOCH};

use super::Db;
use crate::{Content, Result, Retention};

pub(super) fn keep<'a>(db: &dyn Db, contents: impl Iterator<Item = Content<'a>>) -> Result<()> {
    for content in contents {
        let row: super::Parameters<'_> = &[&content.version, &SystemTime::now()];
        if db.execute("UPDATE versions SET used_at = ?2 WHERE version = ?1", row)? == 0 {
            db.execute("INSERT INTO versions VALUES (?1, ?2)", row)?;
            db.put_content(content)?;
        }
    }
    Ok(())
}

/// Drops what is too old; then, to fit the size, snapshots of reads before the history of changes.
pub(super) fn expire(db: &dyn Db, retention: Retention) -> Result<()> {
    let oldest = SystemTime::now().checked_sub(retention.max_age).unwrap_or(UNIX_EPOCH);
    for statement in [
        "DELETE FROM changes WHERE at < ?1 AND finished",
        "DELETE FROM sightings WHERE at < ?1",
        "DELETE FROM kept WHERE session IN (SELECT name FROM sessions WHERE active_at < ?1)",
        "DELETE FROM documents WHERE reader IN (SELECT name FROM sessions WHERE active_at < ?1)",
        "DELETE FROM sessions WHERE active_at < ?1",
        "DELETE FROM versions WHERE used_at < ?1 AND NOT EXISTS (
             SELECT 1 FROM file_states WHERE file_states.version = versions.version)",
    ] {
        db.execute(statement, &[&oldest])?;
    }
    if db.size()? <= retention.max_bytes {
        return Ok(());
    }

    let oldest_snapshot = "DELETE FROM versions WHERE version = (
        SELECT version FROM versions WHERE NOT EXISTS (
            SELECT 1 FROM file_states WHERE file_states.version = versions.version)
        ORDER BY used_at LIMIT 1)";
    let oldest_change = "DELETE FROM changes
        WHERE id = (SELECT min(id) FROM changes WHERE finished)
          AND id < (SELECT max(id) FROM changes WHERE finished)";
    let dropped = |statement| Result::Ok(db.execute(statement, &[])? > 0);
    // Going a tenth below the limit spares the next calls this search.
    while db.size()? > retention.max_bytes / 10 * 9
        && (dropped(oldest_snapshot)? || dropped(oldest_change)?)
    {}
    Ok(())
}

pub(crate) fn purge(db: &dyn Db) -> Result<()> {
    let statements = [
        "DELETE FROM changes WHERE finished",
        "DELETE FROM sightings",
        "DELETE FROM documents",
        "DELETE FROM kept",
        "DELETE FROM sessions",
        "DELETE FROM versions WHERE version NOT IN (SELECT version FROM file_states)",
    ];
    statements.into_iter().try_for_each(|statement| db.execute(statement, &[]).map(drop))
}
