//! File content, and how long it is kept.

use std::time::UNIX_EPOCH;

use super::checkpoints;
use holdall_base::clock;

use super::db::{Db, Parameters};
use crate::error::Result;
use crate::records::{ChangeId, Content, Dropped, Retention};

pub(super) fn keep<'a>(db: &dyn Db, contents: impl Iterator<Item = Content<'a>>) -> Result<()> {
    for content in contents {
        let row: Parameters<'_> = &[&content.version, &clock::now()];
        if db.execute("UPDATE versions SET used_at = $2 WHERE version = $1", row)? == 0 {
            db.execute("INSERT INTO versions VALUES ($1, $2)", row)?;
            db.put_content(content)?;
        }
    }
    Ok(())
}

/// Drops what is too old, and then snapshots of reads to fit the size. True if that is not enough.
pub(super) fn expire(db: &dyn Db, retention: Retention) -> Result<bool> {
    let oldest = clock::now().checked_sub(retention.max_age).unwrap_or(UNIX_EPOCH);
    drop_changes(
        db,
        "DELETE FROM changes WHERE at < $1 AND finished RETURNING id, session",
        &[&oldest],
    )?;
    for statement in [
        "DELETE FROM sightings WHERE at < $1",
        "DELETE FROM kept WHERE session IN (SELECT name FROM sessions WHERE active_at < $1)",
        "DELETE FROM documents WHERE reader IN (SELECT name FROM sessions WHERE active_at < $1)",
        "DELETE FROM sessions WHERE active_at < $1",
        "DELETE FROM versions WHERE used_at < $1 AND NOT EXISTS (
             SELECT 1 FROM file_states WHERE file_states.version = versions.version)",
    ] {
        db.execute(statement, &[&oldest])?;
    }
    if db.size()? <= retention.max_bytes {
        return Ok(false);
    }
    let room = Room::of(db, retention)?;
    if db.size()? > room.limit {
        while db.size()? > room.target && drop_oldest_snapshot(db)? {}
    }
    Ok(db.size()? > room.limit)
}

pub(super) fn make_room(db: &dyn Db, retention: Retention) -> Result<Dropped> {
    let oldest_change = "DELETE FROM changes
        WHERE id = (SELECT min(id) FROM changes WHERE finished)
          AND id < (SELECT max(id) FROM changes WHERE finished) RETURNING id, session";
    let (room, mut changes) = (Room::of(db, retention)?, None);
    while db.size()? > room.target {
        if !drop_oldest_snapshot(db)? {
            let Some(id) = drop_changes(db, oldest_change, &[])? else { break };
            changes = Some((changes.map_or(1, |(count, _)| count + 1), id));
        }
    }
    Ok(Dropped { changes, is_still_full: db.size()? > room.limit })
}

/// Runs a statement that deletes changes, and gives the id of one of them.
fn drop_changes(
    db: &dyn Db,
    sql: &'static str,
    parameters: Parameters<'_>,
) -> Result<Option<ChangeId>> {
    let dropped = db.all(sql, parameters, |row| Ok((row.get(0)?, row.get(1)?)))?;
    checkpoints::note_lost(db, &dropped)?;
    Ok(dropped.first().map(|(id, _)| *id))
}

/// Sizes of the whole store. What components keep has a quota of its own, and does not count.
struct Room {
    limit: u64,
    /// A tenth lower, which spares the next calls the search for what to drop.
    target: u64,
}

impl Room {
    fn of(db: &dyn Db, Retention { max_bytes, .. }: Retention) -> Result<Self> {
        let kept = db.number("SELECT coalesce(sum(length(value)), 0) FROM kept", &[])?;
        Ok(Self { limit: max_bytes.saturating_add(kept), target: max_bytes / 10 * 9 + kept })
    }
}

fn drop_oldest_snapshot(db: &dyn Db) -> Result<bool> {
    let sql = "DELETE FROM versions WHERE version = (
        SELECT version FROM versions WHERE NOT EXISTS (
            SELECT 1 FROM file_states WHERE file_states.version = versions.version)
        ORDER BY used_at LIMIT 1)";
    Ok(db.execute(sql, &[])? > 0)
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
