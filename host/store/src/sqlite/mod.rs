//! The store as one SQLite file.

mod changes;
mod contents;
mod documents;
mod kept;
mod schema;
mod sightings;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::{
    Change, ChangeId, Content, Document, Error, PERSON, Query, Reading, Record, Result, Retention,
    SessionSummary, Sighting, Slot, Standing, Store, Version,
};

type Sql<T> = rusqlite::Result<T>;

pub struct SqliteStore {
    connection: Mutex<Connection>,
    retention: Retention,
}

impl SqliteStore {
    /// Opens the store, creating it for its owner's eyes only or migrating it as needed.
    pub fn open(path: &Path, retention: Retention) -> Result<Self> {
        Ok(Self { connection: Mutex::new(schema::open(path)?), retention })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        // A panic rolls its transaction back, so the connection stays sound.
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        let mut connection = self.connection();
        let snapshot = connection.transaction()?;
        Ok(work(&snapshot)?)
    }

    fn write<T>(&self, survives: Survives, work: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        let mut connection = self.connection();
        connection.execute_batch(match survives {
            Survives::Kill => "PRAGMA synchronous = NORMAL",
            Survives::PowerCut => "PRAGMA synchronous = FULL",
        })?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }
}

enum Survives {
    Kill,
    PowerCut,
}

impl Store for SqliteStore {
    fn begin(&self, change: &Change, replaced: &[Content<'_>]) -> Result<ChangeId> {
        self.write(Survives::PowerCut, |db| {
            contents::keep(db, replaced.iter().copied())?;
            changes::insert(db, change)
        })
    }

    fn unfinished(&self) -> Result<Vec<Change>> {
        self.read(changes::unfinished)
    }

    fn finish(&self, change: &Change, written: &[Content<'_>]) -> Result<()> {
        // If this is lost, recovery finds the change in the journal and finishes it again.
        self.write(Survives::Kill, |db| {
            changes::finish(db, change)?;
            contents::keep(db, written.iter().copied())?;
            sightings::touch_session(db, &change.session)?;
            sightings::follow(db, change)?;
            for mut reading in change.readings() {
                let seen = sightings::last(db, &change.session, &reading.sighting.path)?;
                reading.sighting.encoding = seen.and_then(|it| it.encoding);
                documents::add_reading(db, &change.session, &reading)?;
            }
            contents::expire(db, self.retention)
        })
    }

    fn abandon(&self, id: ChangeId) -> Result<()> {
        self.write(Survives::Kill, |db| changes::delete(db, id))
    }

    fn changes(&self, query: &Query<'_>) -> Result<Vec<Change>> {
        self.read(|db| changes::select(db, query))
    }

    fn content(&self, version: &Version) -> Result<Option<Vec<u8>>> {
        self.read(|db| contents::get(db, version))
    }

    fn record(&self, reader: &str, reads: &[(Reading, Option<Content<'_>>)]) -> Result<()> {
        self.write(Survives::Kill, |db| {
            if reader != PERSON {
                sightings::touch_session(db, reader)?;
            }
            for (reading, _) in reads {
                if reading.first_part.is_none() {
                    sightings::insert(db, reader, &reading.sighting)?;
                }
                documents::add_reading(db, reader, reading)?;
            }
            contents::keep(db, reads.iter().filter_map(|(_, content)| *content))?;
            contents::expire(db, self.retention)
        })
    }

    fn documents(&self, reader: &str, visit: &mut dyn FnMut(Document<'_>)) -> Result<()> {
        self.read(|db| documents::each(db, reader, visit))
    }

    fn read_record(&self, reader: &str, path: &Path) -> Result<Option<Record>> {
        self.read(|db| documents::get(db, reader, path))
    }

    fn save_record(
        &self,
        key: (&str, &Path, u64),
        bytes: Option<&[u8]>,
        standing: Option<Standing<'_>>,
    ) -> Result<()> {
        self.write(Survives::Kill, |db| documents::save(db, key, bytes, standing))
    }

    fn rename_record(&self, reader: &str, from: &Path, to: &Path) -> Result<()> {
        self.write(Survives::Kill, |db| documents::rename(db, reader, from, to))
    }

    fn is_on(&self, switch: &str) -> Result<bool> {
        self.read(|db| db.prepare_cached("SELECT 1 FROM switches WHERE name = ?")?.exists([switch]))
    }

    fn switch(&self, name: &str, is_on: bool) -> Result<()> {
        let statement = if is_on {
            "REPLACE INTO switches VALUES (?)"
        } else {
            "DELETE FROM switches WHERE name = ?"
        };
        self.write(Survives::PowerCut, |db| db.execute(statement, [name]).map(drop))
    }

    fn last_sighting(&self, session: &str, path: &Path) -> Result<Option<Sighting>> {
        self.read(|db| sightings::last(db, session, path))
    }

    fn kept(&self, slot: Slot<'_>) -> Result<Option<Vec<u8>>> {
        self.read(|db| kept::get(db, slot))
    }

    fn keep(&self, slot: Slot<'_>, value: Option<&[u8]>, quota: u64) -> Result<bool> {
        self.write(Survives::Kill, |db| {
            sightings::touch_session(db, slot.session)?;
            match value {
                Some(value) => kept::put(db, slot, value, quota),
                None => kept::remove(db, slot).map(|()| true),
            }
        })
    }

    fn sessions(&self) -> Result<Vec<SessionSummary>> {
        self.read(sightings::sessions)
    }

    fn size(&self) -> Result<u64> {
        self.read(contents::size)
    }

    fn purge(&self) -> Result<()> {
        self.write(Survives::PowerCut, |db| {
            db.execute_batch(
                "DELETE FROM changes WHERE finished;
                 DELETE FROM sightings;
                 DELETE FROM documents;
                 DELETE FROM kept;
                 DELETE FROM sessions;
                 DELETE FROM versions WHERE version NOT IN (SELECT version FROM file_states);",
            )
        })?;
        let connection = self.connection();
        connection.execute_batch("VACUUM")?;
        let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
        let blocked: bool = connection.query_row(checkpoint, [], |row| row.get(0))?;
        if blocked { Err(Error::Busy) } else { Ok(()) }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Io(error.to_string()),
        }
    }
}

/// SQLite's integers are signed. No id, count or time of ours comes near the limit.
fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn millis(time: SystemTime) -> i64 {
    let elapsed = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    elapsed.as_millis().try_into().unwrap_or(i64::MAX)
}

fn time_from(millis: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs())
}

fn now() -> i64 {
    millis(SystemTime::now())
}

fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn path_from(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}
