//! Sessions, and what each has seen.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, params};

use super::{Sql, now, path_bytes, time_from};
use crate::lines::{decode, encode};
use crate::{Change, SessionSummary, Sighting};

pub(super) fn touch_session(db: &Connection, name: &str) -> Sql<()> {
    db.prepare_cached("REPLACE INTO sessions VALUES (?, ?)")?.execute(params![name, now()])?;
    Ok(())
}

pub(super) fn sessions(db: &Connection) -> Sql<Vec<SessionSummary>> {
    db.prepare(
        "SELECT name, active_at, (SELECT count(*) FROM changes WHERE session = name AND finished)
         FROM sessions ORDER BY active_at DESC",
    )?
    .query_map([], |row| {
        Ok(SessionSummary {
            name: row.get(0)?,
            last_active: time_from(row.get(1)?),
            changes: row.get::<_, u32>(2)?.into(),
        })
    })?
    .collect()
}

/// Makes this the file's last sighting. Lines already seen of the same version stay seen.
pub(super) fn insert(db: &Connection, session: &str, sighting: &Sighting) -> Sql<()> {
    let path = path_bytes(&sighting.path);
    let version = sighting.version.as_deref().unwrap_or_default();
    let earlier: Option<Vec<u8>> = db
        .prepare_cached(
            "SELECT lines FROM sightings WHERE session = ? AND path = ? AND version = ?",
        )?
        .query_row(params![session, path, version], |row| row.get(0))
        .optional()?;
    let mut lines = decode(&earlier.unwrap_or_default());
    lines.extend(&sighting.lines);
    db.prepare_cached("REPLACE INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?)")?
        .execute(params![session, path, version, sighting.encoding, encode(lines), now()])?;
    Ok(())
}

pub(super) fn last(db: &Connection, session: &str, path: &Path) -> Sql<Option<Sighting>> {
    db.prepare_cached(
        "SELECT nullif(version, ''), encoding, lines FROM sightings
         WHERE session = ? AND path = ? ORDER BY id DESC LIMIT 1",
    )?
    .query_row(params![session, path_bytes(path)], |row| {
        Ok(Sighting {
            path: path.to_owned(),
            version: row.get(0)?,
            encoding: row.get(1)?,
            lines: decode(&row.get::<_, Vec<u8>>(2)?),
        })
    })
    .optional()
}

/// A session knows what it wrote, unless it wrote on top of content that it had not caught up on.
pub(super) fn follow(db: &Connection, change: &Change) -> Sql<()> {
    for step in &change.steps {
        let Some(after) = &step.after else {
            db.prepare_cached("DELETE FROM sightings WHERE session = ? AND path = ?")?
                .execute(params![change.session, path_bytes(&step.path)])?;
            continue;
        };
        let encoding = match (last(db, &change.session, &step.path)?, &step.before) {
            (Some(seen), Some(before)) if seen.version.as_ref() != Some(&before.version) => {
                continue;
            }
            (Some(seen), Some(_)) => seen.encoding,
            _ => None,
        };
        let sighting = Sighting {
            path: step.path.clone(),
            version: Some(after.version.clone()),
            encoding,
            lines: Vec::new(),
        };
        insert(db, &change.session, &sighting)?;
    }
    Ok(())
}
