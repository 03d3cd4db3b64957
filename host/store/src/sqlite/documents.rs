//! Read records, and the readings that are not in them yet.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, params};

use super::{Sql, millis, path_bytes, signed, time_from};
use crate::lines::{decode, encode};
use crate::{Document, Reading, Record, Sighting, Standing};

pub(super) fn add_reading(db: &Connection, reader: &str, reading: &Reading) -> Sql<()> {
    let Reading { sighting, first_part, replaced, at } = reading;
    let Some(version) = &sighting.version else { return Ok(()) };
    let (path, lines) = (path_bytes(&sighting.path), encode(sighting.lines.clone()));
    db.prepare_cached(
        "INSERT INTO documents (reader, path, read_at) VALUES (?, ?, ?)
         ON CONFLICT DO UPDATE SET read_at = excluded.read_at, revision = revision + 1, marked = NULL",
    )?
    .execute(params![reader, path, millis(*at)])?;
    // The same lines again take no more room.
    db.prepare_cached(
        "DELETE FROM readings WHERE reader = ? AND path = ? AND version = ? AND lines = ?
           AND first_part IS ? AND replaced IS ?",
    )?
    .execute(params![reader, path, version, lines, first_part, replaced])?;
    db.prepare_cached("INSERT INTO readings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
        params![reader, path, version, sighting.encoding, lines, first_part, replaced, millis(*at)],
    )?;
    Ok(())
}

pub(super) fn each(db: &Connection, reader: &str, visit: &mut dyn FnMut(Document<'_>)) -> Sql<()> {
    let mut statement = db.prepare_cached(
        "SELECT path, read_at, marked, watched FROM documents WHERE reader = ? ORDER BY path",
    )?;
    let mut rows = statement.query([reader])?;
    while let Some(row) = rows.next()? {
        let (marked, watched) = (row.get::<_, Option<u32>>(2)?, row.get_ref(3)?.as_blob()?);
        visit(Document {
            path: crate::path_of(row.get_ref(0)?.as_blob()?),
            read_at: time_from(row.get(1)?),
            standing: marked.map(|marked| Standing { marked, watched }),
        });
    }
    Ok(())
}

pub(super) fn get(db: &Connection, reader: &str, path: &Path) -> Sql<Option<Record>> {
    let key = params![reader, path_bytes(path)];
    let head: Option<(i64, Option<Vec<u8>>)> = db
        .prepare_cached(
            "SELECT revision, bytes FROM documents LEFT JOIN records USING (reader, path)
             WHERE reader = ? AND path = ?",
        )?
        .query_row(key, |row| row.try_into())
        .optional()?;
    let Some((revision, bytes)) = head else { return Ok(None) };
    let readings = db
        .prepare_cached("SELECT * FROM readings WHERE reader = ? AND path = ? ORDER BY id")?
        .query_map(key, |row| {
            Ok(Reading {
                sighting: Sighting {
                    path: path.into(),
                    version: row.get("version")?,
                    encoding: row.get("encoding")?,
                    lines: decode(row.get_ref("lines")?.as_blob()?),
                },
                first_part: row.get("first_part")?,
                replaced: row.get("replaced")?,
                at: time_from(row.get("at")?),
            })
        })?
        .collect::<Sql<_>>()?;
    Ok(Some(Record { revision: revision.unsigned_abs(), bytes, readings }))
}

pub(super) fn save(
    db: &Connection,
    (reader, path, revision): (&str, &Path, u64),
    bytes: Option<&[u8]>,
    standing: Option<Standing<'_>>,
) -> Sql<()> {
    let (marked, watched) = standing.map(|it| (it.marked, it.watched)).unzip();
    let is_current = db
        .prepare_cached(
            "UPDATE documents SET revision = revision + 1, marked = ?, watched = ?
             WHERE reader = ? AND path = ? AND revision = ?",
        )?
        .execute(params![
            marked,
            watched.unwrap_or_default(),
            reader,
            path_bytes(path),
            signed(revision)
        ])?;
    if let (1, Some(bytes)) = (is_current, bytes) {
        db.prepare_cached("REPLACE INTO records VALUES (?, ?, ?)")?.execute(params![
            reader,
            path_bytes(path),
            bytes
        ])?;
        db.prepare_cached("DELETE FROM readings WHERE reader = ? AND path = ?")?
            .execute(params![reader, path_bytes(path)])?;
    }
    Ok(())
}

pub(super) fn rename(db: &Connection, reader: &str, from: &Path, to: &Path) -> Sql<()> {
    let names = params![reader, path_bytes(from), path_bytes(to)];
    let moved = db
        .prepare_cached("UPDATE OR IGNORE documents SET path = ?3 WHERE reader = ?1 AND path = ?2")?
        .execute(names)?;
    // What was read under the new name follows on the record of the old one.
    if moved == 0 && get(db, reader, from)?.is_some() {
        let later = get(db, reader, to)?.map(|it| it.readings).unwrap_or_default();
        db.execute("DELETE FROM documents WHERE reader = ?1 AND path = ?3", names)?;
        db.execute("UPDATE documents SET path = ?3 WHERE reader = ?1 AND path = ?2", names)?;
        later.iter().try_for_each(|reading| add_reading(db, reader, reading))?;
    }
    db.execute("UPDATE documents SET revision = revision + 1, marked = NULL WHERE reader = ?1 AND path = ?3", names)?;
    Ok(())
}
