//! Named points in a session's history, and how far back that history is whole.

use super::db::Db;
use super::seen_versions::touch_session;
use crate::error::Result;
use crate::records::ChangeId;

pub(super) fn set(db: &dyn Db, session: &str, name: &str) -> Result<()> {
    touch_session(db, session)?;
    let kept = db.number("SELECT coalesce(max(id), 0) FROM changes WHERE finished", &[])?;
    let lost = db.number("SELECT coalesce(max(lost_through), 0) FROM sessions", &[])?;
    let sql = "INSERT INTO checkpoints VALUES ($1, $2, $3)
               ON CONFLICT (session, name) DO UPDATE SET change = excluded.change";
    db.execute(sql, &[&session, &name, &kept.max(lost)]).map(drop)
}

pub(super) fn all(db: &dyn Db, session: &str) -> Result<Vec<(String, ChangeId)>> {
    let sql = "SELECT name, change FROM checkpoints WHERE session = $1 ORDER BY change DESC, name";
    db.all(sql, &[&session], |row| Ok((row.get(0)?, row.get(1)?)))
}

pub(super) fn lost_through(db: &dyn Db, session: &str, prefix: &str) -> Result<ChangeId> {
    let sql = "SELECT coalesce(max(lost_through), 0) FROM sessions
               WHERE name = $1 OR substr(name, 1, length($2)) = $2";
    db.number(sql, &[&session, &prefix])
}

/// Notes that these changes, each with its session, have been deleted.
pub(super) fn note_lost(db: &dyn Db, changes: &[(ChangeId, String)]) -> Result<()> {
    let sql = "UPDATE sessions SET lost_through = $1 WHERE name = $2 AND lost_through < $1";
    changes.iter().try_for_each(|(id, session)| db.execute(sql, &[id, session]).map(drop))
}
