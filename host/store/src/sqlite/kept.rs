//! What components keep between calls.

use rusqlite::{Connection, OptionalExtension, params};

use super::Sql;
use crate::Slot;

pub(super) fn get(db: &Connection, slot: Slot<'_>) -> Sql<Option<Vec<u8>>> {
    db.prepare_cached("SELECT value FROM kept WHERE session = ? AND component = ? AND key = ?")?
        .query_row([slot.session, slot.component, slot.key], |row| row.get(0))
        .optional()
}

/// False, with nothing changed, if the component would then keep more than `quota` in the session.
pub(super) fn put(db: &Connection, slot: Slot<'_>, value: &[u8], quota: u64) -> Sql<bool> {
    let Slot { session, component, key } = slot;
    let others: i64 = db
        .prepare_cached(
            "SELECT coalesce(sum(length(key) + length(value)), 0) FROM kept
             WHERE session = ? AND component = ? AND key != ?",
        )?
        .query_row([session, component, key], |row| row.get(0))?;
    let fits = others.unsigned_abs() + (key.len() + value.len()) as u64 <= quota;
    if fits {
        db.prepare_cached("REPLACE INTO kept VALUES (?, ?, ?, ?)")?
            .execute(params![session, component, key, value])?;
    }
    Ok(fits)
}

pub(super) fn remove(db: &Connection, slot: Slot<'_>) -> Sql<()> {
    db.prepare_cached("DELETE FROM kept WHERE session = ? AND component = ? AND key = ?")?
        .execute([slot.session, slot.component, slot.key])
        .map(drop)
}
