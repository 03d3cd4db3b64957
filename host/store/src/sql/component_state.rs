//! What components keep between calls.

use super::db::Db;
use crate::error::Result;
use crate::records::Slot;

pub(super) fn get(
    db: &dyn Db,
    Slot { session, component, key }: Slot<'_>,
) -> Result<Option<Vec<u8>>> {
    let sql = "SELECT value FROM kept WHERE session = $1 AND component = $2 AND key = $3";
    db.optional(sql, &[&session, &component, &key])
}

/// False, with nothing changed, if the component would then keep more than `quota` in the session.
pub(super) fn put(db: &dyn Db, slot: Slot<'_>, value: &[u8], quota: u64) -> Result<bool> {
    let Slot { session, component, key } = slot;
    let others = db.number(
        "SELECT coalesce(sum(length(key) + length(value)), 0) FROM kept
         WHERE session = $1 AND component = $2 AND key != $3",
        &[&session, &component, &key],
    )?;
    let fits = others + (key.len() + value.len()) as u64 <= quota;
    if fits {
        db.execute(
            "INSERT INTO kept (session, component, key, value) VALUES ($1, $2, $3, $4)
             ON CONFLICT (session, component, key) DO UPDATE SET value = excluded.value",
            &[&session, &component, &key, &value],
        )?;
    }
    Ok(fits)
}

pub(super) fn remove(db: &dyn Db, Slot { session, component, key }: Slot<'_>) -> Result<()> {
    let sql = "DELETE FROM kept WHERE session = $1 AND component = $2 AND key = $3";
    db.execute(sql, &[&session, &component, &key]).map(drop)
}
