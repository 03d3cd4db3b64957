//! Sessions, and what each has seen.

use std::path::Path;
use std::time::SystemTime;

use super::{Db, Row};
use crate::lines::{decode, encode};
use crate::{Change, Result, SessionSummary, Sighting};

pub(super) fn touch_session(db: &dyn Db, name: &str) -> Result<()> {
    let sql = "INSERT INTO sessions VALUES (?1, ?2)
               ON CONFLICT (name) DO UPDATE SET active_at = excluded.active_at";
    db.execute(sql, &[&name, &SystemTime::now()]).map(drop)
}

pub(super) fn sessions(db: &dyn Db) -> Result<Vec<SessionSummary>> {
    db.all(
        "SELECT name, active_at, coalesce(changes, 0) FROM sessions LEFT JOIN (
             SELECT session, count(*) AS changes FROM changes WHERE finished GROUP BY session
         ) AS counts ON session = name ORDER BY active_at DESC",
        &[],
        |row| {
            Ok(SessionSummary { name: row.get(0)?, last_active: row.get(1)?, changes: row.get(2)? })
        },
    )
}

/// Makes this the file's last sighting. Lines already seen of the same version stay seen.
pub(super) fn insert(db: &dyn Db, session: &str, sighting: &Sighting) -> Result<()> {
    let (path, version) = (&sighting.path, sighting.version.as_deref().unwrap_or_default());
    let earlier: Option<Vec<u8>> = db.optional(
        "DELETE FROM sightings WHERE session = ?1 AND path = ?2 AND version = ?3 RETURNING lines",
        &[&session, path, &version],
    )?;
    let mut lines = decode(&earlier.unwrap_or_default());
    lines.extend(&sighting.lines);
    db.execute(
        "INSERT INTO sightings (session, path, version, encoding, lines, at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        &[&session, path, &version, &sighting.encoding, &encode(lines), &SystemTime::now()],
    )
    .map(drop)
}

pub(super) fn last(db: &dyn Db, session: &str, path: &Path) -> Result<Option<Sighting>> {
    let sql = "SELECT nullif(version, ''), encoding, lines FROM sightings
               WHERE session = ?1 AND path = ?2 ORDER BY id DESC LIMIT 1";
    let sighting = |row: &dyn Row| {
        Ok(Sighting {
            path: path.into(),
            version: row.get(0)?,
            encoding: row.get(1)?,
            lines: decode(row.get(2)?),
        })
    };
    Ok(db.all(sql, &[&session, &path], sighting)?.pop())
}

/// A session knows what it wrote, unless it wrote on top of content that it had not caught up on.
pub(super) fn follow(db: &dyn Db, change: &Change) -> Result<()> {
    for step in &change.steps {
        let Some(after) = &step.after else {
            let sql = "DELETE FROM sightings WHERE session = ?1 AND path = ?2";
            db.execute(sql, &[&change.session, &step.path])?;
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
