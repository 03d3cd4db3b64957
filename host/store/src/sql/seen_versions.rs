//! Sessions, and what each has seen.

use std::path::Path;
use std::time::Duration;

use holdall_base::clock;

use super::db::{Db, Parameters};
use super::value::Row;
use crate::error::Result;
use crate::lines::{decode, encode};
use crate::records::{Change, Origin, SeenVersion, SessionSummary, Step};
use crate::store::PERSON;

/// For how long one session's seen version stands in for that of a session which has none.
const STANDS_IN_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const EVERY_LINE: [(u64, u64); 1] = [(1, u64::MAX)];

pub(super) fn touch_session(db: &dyn Db, name: &str) -> Result<()> {
    let sql = "INSERT INTO sessions (name, active_at) VALUES ($1, $2)
               ON CONFLICT (name) DO UPDATE SET active_at = excluded.active_at";
    db.execute(sql, &[&name, &clock::now()]).map(drop)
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

/// Makes this the file's last seen version. Lines already seen of the same version stay seen. With
/// `first_part`, its lines are those of the file's Markdown.
pub(super) fn insert(
    db: &dyn Db,
    session: &str,
    seen: &SeenVersion,
    first_part: Option<u32>,
    catches_up: bool,
) -> Result<()> {
    let (path, version) = (&seen.path, seen.version.as_deref().unwrap_or_default());
    let is_nothing_new =
        caught_up_on(db, session, path)?.is_none_or(|it| it.version == seen.version);
    let earlier = db.all(
        "DELETE FROM sightings WHERE session = $1 AND path = $2 AND version = $3
         RETURNING lines, markdown_lines",
        &[&session, path, &version],
        |row| Ok((decode(row.get(0)?), decode(row.get(1)?))),
    );
    let (mut lines, mut markdown_lines) = earlier?.pop().unwrap_or_default();
    match first_part {
        None => lines.extend(&seen.lines),
        Some(0) => markdown_lines.extend(&seen.lines),
        Some(_) => {}
    }
    let (lines, markdown_lines) = (encode(lines), encode(markdown_lines));
    let is_whole = [&lines, &markdown_lines].iter().any(|it| decode(it) == EVERY_LINE);
    let is_caught_up = catches_up || is_nothing_new || is_whole;
    let now = clock::now();
    db.execute(
        "INSERT INTO sightings
             (session, path, version, encoding, lines, at, is_caught_up, markdown_lines)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        &[&session, path, &version, &seen.encoding, &lines, &now, &is_caught_up, &markdown_lines],
    )
    .map(drop)
}

pub(super) fn last(db: &dyn Db, session: &str, path: &Path) -> Result<Option<SeenVersion>> {
    let sql = "SELECT nullif(version, ''), encoding, lines FROM sightings
               WHERE session = $1 AND path = $2 ORDER BY id DESC LIMIT 1";
    select(db, path, sql, &[&session, &path])
}

pub(super) fn known(db: &dyn Db, session: &str, path: &Path) -> Result<Option<SeenVersion>> {
    if let Some(own) = caught_up_on(db, session, path)? {
        return Ok(Some(own));
    }
    let sql = "SELECT nullif(version, ''), encoding, lines FROM sightings
               WHERE path = $1 AND is_caught_up AND at > $2 AND session != $3
               ORDER BY id DESC LIMIT 1";
    select(db, path, sql, &[&path, &(clock::now() - STANDS_IN_FOR), &PERSON])
}

fn caught_up_on(db: &dyn Db, session: &str, path: &Path) -> Result<Option<SeenVersion>> {
    let sql = "SELECT nullif(version, ''), encoding, lines FROM sightings
               WHERE session = $1 AND path = $2 AND is_caught_up ORDER BY id DESC LIMIT 1";
    select(db, path, sql, &[&session, &path])
}

fn select(
    db: &dyn Db,
    path: &Path,
    sql: &'static str,
    parameters: Parameters<'_>,
) -> Result<Option<SeenVersion>> {
    let seen = |row: &dyn Row| {
        Ok(SeenVersion {
            path: path.into(),
            version: row.get(0)?,
            encoding: row.get(1)?,
            lines: decode(row.get(2)?),
        })
    };
    Ok(db.all(sql, parameters, seen)?.pop())
}

/// A session knows what it wrote, unless it wrote on top of content that it had not caught up on.
pub(super) fn follow(db: &dyn Db, change: &Change) -> Result<()> {
    let session = &change.session;
    for Step { path, before, after, .. } in &change.steps {
        // A restore is not shown file by file, so it tells nothing of one that was never seen.
        if change.origin == Origin::Restore && last(db, session, path)?.is_none() {
            continue;
        }
        let Some(after) = after.as_ref().filter(|it| !it.is_folder()) else {
            db.execute("DELETE FROM sightings WHERE session = $1 AND path = $2", &[session, path])?;
            continue;
        };
        let mut encoding = None;
        if let Some(before) = before {
            if known(db, session, path)?
                .is_some_and(|it| it.version.as_ref() != Some(&before.version))
            {
                continue;
            }
            encoding = last(db, session, path)?.and_then(|it| it.encoding);
        }
        let version = Some(after.version.clone());
        insert(
            db,
            session,
            &SeenVersion { path: path.clone(), version, encoding, lines: Vec::new() },
            None,
            true,
        )?;
    }
    Ok(())
}
