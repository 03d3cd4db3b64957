//! Read records, and the readings that are not in them yet.

use std::path::Path;

use super::db::{Db, Parameters};
use super::value::Row;
use crate::error::Result;
use crate::lines::{decode, encode};
use crate::records::{Document, Reading, Record, SeenVersion, Standing};

pub(super) fn add_reading(
    db: &dyn Db,
    reader: &str,
    reading: &Reading,
    watched: Option<&[u8]>,
) -> Result<()> {
    let Reading { seen: SeenVersion { path, version, encoding, lines }, first_part, replaced, at } =
        reading;
    let Some(version) = version else { return Ok(()) };
    // Reading more of a file that has no marks, and has not changed, gives it none.
    db.execute(
        "INSERT INTO documents (reader, path, read_at, marked, watched) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (reader, path) DO UPDATE
         SET read_at = excluded.read_at, revision = documents.revision + 1, marked = CASE
             WHEN documents.marked = 0 AND documents.watched = excluded.watched THEN excluded.marked
         END",
        &[&reader, path, at, &watched.map(|_| 0_u32), &watched.unwrap_or_default()],
    )?;
    let row: Parameters<'_> =
        &[&reader, path, version, &encode(lines.clone()), first_part, replaced, encoding, at];
    // The same lines again take no more room.
    db.execute(
        "DELETE FROM readings WHERE reader = $1 AND path = $2 AND version = $3 AND lines = $4
           AND first_part IS NOT DISTINCT FROM $5 AND replaced IS NOT DISTINCT FROM $6",
        &row[..6],
    )?;
    db.execute(
        "INSERT INTO readings (reader, path, version, lines, first_part, replaced, encoding, at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        row,
    )
    .map(drop)
}

pub(super) fn each(db: &dyn Db, reader: &str, visit: &mut dyn FnMut(Document<'_>)) -> Result<()> {
    let sql =
        "SELECT path, read_at, marked, watched FROM documents WHERE reader = $1 ORDER BY path";
    db.each(sql, &[&reader], &mut |row| {
        let (marked, watched) = (row.get::<Option<u32>>(2)?, row.get(3)?);
        let standing = marked.map(|marked| Standing { marked, watched });
        visit(Document { path: row.get(0)?, read_at: row.get(1)?, standing });
        Ok(())
    })
}

pub(super) fn get(db: &dyn Db, reader: &str, path: &Path) -> Result<Option<Record>> {
    let key: Parameters<'_> = &[&reader, &path];
    let reading = |row: &dyn Row| {
        let seen = SeenVersion {
            path: path.into(),
            version: row.get(0)?,
            encoding: row.get(1)?,
            lines: decode(row.get(2)?),
        };
        Ok(Reading { seen, first_part: row.get(3)?, replaced: row.get(4)?, at: row.get(5)? })
    };
    let readings = "SELECT version, encoding, lines, first_part, replaced, at FROM readings
                    WHERE reader = $1 AND path = $2 ORDER BY id";
    let head = "SELECT revision, bytes FROM documents LEFT JOIN records USING (reader, path)
                WHERE reader = $1 AND path = $2";
    let record = |row: &dyn Row| {
        Ok(Record {
            revision: row.get(0)?,
            bytes: row.get(1)?,
            readings: db.all(readings, key, reading)?,
        })
    };
    Ok(db.all(head, key, record)?.pop())
}

pub(super) fn save(
    db: &dyn Db,
    (reader, path, revision): (&str, &Path, u64),
    bytes: Option<&[u8]>,
    standing: Option<Standing<'_>>,
) -> Result<()> {
    let (marked, watched) = standing.map(|it| (it.marked, it.watched)).unzip();
    let is_current = db.execute(
        "UPDATE documents SET revision = revision + 1, marked = $4, watched = $5
         WHERE reader = $1 AND path = $2 AND revision = $3",
        &[&reader, &path, &revision, &marked, &watched.unwrap_or_default()],
    )?;
    if let (1, Some(bytes)) = (is_current, bytes) {
        db.execute(
            "INSERT INTO records (reader, path, bytes) VALUES ($1, $2, $3)
             ON CONFLICT (reader, path) DO UPDATE SET bytes = excluded.bytes",
            &[&reader, &path, &bytes],
        )?;
        db.execute("DELETE FROM readings WHERE reader = $1 AND path = $2", &[&reader, &path])?;
    }
    Ok(())
}

pub(super) fn rename(db: &dyn Db, reader: &str, from: &Path, to: &Path) -> Result<()> {
    if from == to || get(db, reader, from)?.is_none() {
        return Ok(());
    }
    // What was read under the new name follows on the record of the old one.
    let later = get(db, reader, to)?.map(|it| it.readings).unwrap_or_default();
    db.execute("DELETE FROM documents WHERE reader = $1 AND path = $2", &[&reader, &to])?;
    db.execute(
        "UPDATE documents SET path = $3, revision = revision + 1, marked = NULL
         WHERE reader = $1 AND path = $2",
        &[&reader, &from, &to],
    )?;
    later.iter().try_for_each(|reading| add_reading(db, reader, reading, None))
}
