//! The store as SQL that both SQLite and PostgreSQL speak, so that they cannot drift apart.

mod changes;
mod checkpoints;
mod component_state;
mod contents;
mod db;
mod documents;
mod paths;
mod seen_versions;
mod value;

use std::path::Path;

pub(crate) use self::contents::purge;
pub(crate) use self::db::{Database, Db, Mode, Parameters, Visit};
#[cfg(feature = "cluster")]
pub(crate) use self::value::Parameter;
pub(crate) use self::value::{Row, Value};
use crate::error::Result;
use crate::records::{
    Change, ChangeId, Content, Document, Dropped, Origin, Query, Read, Record, Retention,
    SeenVersion, SessionSummary, Slot, Standing, Version,
};
use crate::store::{PERSON, PERSONS_REWIND, Store};

pub(crate) struct SqlStore<D> {
    pub(crate) database: D,
    pub(crate) retention: Retention,
}

impl<D: Database> SqlStore<D> {
    fn read<T>(&self, work: impl FnOnce(&dyn Db) -> Result<T>) -> Result<T> {
        self.database.transact(Mode::Read, work)
    }

    fn write<T>(&self, work: impl FnOnce(&dyn Db) -> Result<T>) -> Result<T> {
        self.database.transact(Mode::Write, work)
    }
}

impl<D: Database> Store for SqlStore<D> {
    fn begin(&self, change: &Change, replaced: &[Content<'_>]) -> Result<ChangeId> {
        // A command has changed its files already, and its trace stays until this is finished.
        let mode =
            if let Origin::Command(_) = change.origin { Mode::Write } else { Mode::DurableWrite };
        self.database.transact(mode, |db| {
            contents::keep(db, replaced.iter().copied())?;
            changes::insert(db, change)
        })
    }

    fn keep_contents(&self, all: &[Content<'_>], is_durable: bool) -> Result<()> {
        let mode = if is_durable { Mode::DurableWrite } else { Mode::Write };
        self.database.transact(mode, |db| contents::keep(db, all.iter().copied()))
    }

    fn unfinished(&self) -> Result<Vec<Change>> {
        self.read(changes::unfinished)
    }

    fn finish(&self, change: &Change, written: &[Content<'_>]) -> Result<bool> {
        // If this is lost, recovery finds the change in the journal and finishes it again.
        self.write(|db| {
            changes::finish(db, change)?;
            contents::keep(db, written.iter().copied())?;
            seen_versions::touch_session(db, &change.session)?;
            // A session has not seen what its command wrote, nor what a person took back.
            if !matches!(change.origin, Origin::Command(_)) && change.tool != PERSONS_REWIND {
                seen_versions::follow(db, change)?;
            }
            for mut reading in change.readings().take_while(|_| change.origin == Origin::Commit) {
                let seen = seen_versions::last(db, &change.session, &reading.seen.path)?;
                reading.seen.encoding = seen.and_then(|it| it.encoding);
                documents::add_reading(db, &change.session, &reading, None)?;
            }
            contents::expire(db, self.retention)
        })
    }

    fn make_room(&self) -> Result<Dropped> {
        self.write(|db| contents::make_room(db, self.retention))
    }

    fn abandon(&self, id: ChangeId) -> Result<()> {
        self.write(|db| db.execute("DELETE FROM changes WHERE id = $1", &[&id]).map(drop))
    }

    fn changes(&self, query: &Query<'_>) -> Result<Vec<Change>> {
        self.read(|db| changes::select(db, query))
    }

    fn changes_of_command(&self, command: &str) -> Result<Vec<Change>> {
        self.read(|db| changes::of_command(db, command))
    }

    fn set_checkpoint(&self, session: &str, name: &str) -> Result<()> {
        self.write(|db| checkpoints::set(db, session, name))
    }

    fn checkpoints(&self, session: &str) -> Result<Vec<(String, ChangeId)>> {
        self.read(|db| checkpoints::all(db, session))
    }

    fn lost_through(&self, session: &str, session_prefix: &str) -> Result<ChangeId> {
        self.read(|db| checkpoints::lost_through(db, session, session_prefix))
    }

    fn content(&self, version: &Version) -> Result<Option<Vec<u8>>> {
        // A plugin may ask for anything, and only a hash can be a version.
        if !version.bytes().all(|it| it.is_ascii_alphanumeric()) {
            return Ok(None);
        }
        self.read(|db| db.content(version))
    }

    fn is_replaced(&self, version: &str) -> Result<bool> {
        let sql = "SELECT count(*) FROM file_states WHERE version = $1 AND NOT is_after";
        self.read(|db| Ok(db.number(sql, &[&version])? > 0))
    }

    fn record(&self, reader: &str, reads: &[Read<'_>]) -> Result<()> {
        self.write(|db| {
            if reader != PERSON {
                seen_versions::touch_session(db, reader)?;
            }
            for Read { reading, watched, catches_up, .. } in reads {
                seen_versions::insert(db, reader, &reading.seen, reading.first_part, *catches_up)?;
                documents::add_reading(db, reader, reading, watched.as_deref())?;
            }
            contents::keep(db, reads.iter().filter_map(|it| it.content))?;
            contents::expire(db, self.retention).map(drop)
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
        self.write(|db| documents::save(db, key, bytes, standing))
    }

    fn rename_record(&self, reader: &str, from: &Path, to: &Path) -> Result<()> {
        self.write(|db| documents::rename(db, reader, from, to))
    }

    fn is_on(&self, switch: &str) -> Result<bool> {
        self.read(|db| {
            Ok(db.number("SELECT count(*) FROM switches WHERE name = $1", &[&switch])? > 0)
        })
    }

    fn switch(&self, name: &str, is_on: bool) -> Result<()> {
        let statement = match is_on {
            true => "INSERT INTO switches VALUES ($1) ON CONFLICT DO NOTHING",
            false => "DELETE FROM switches WHERE name = $1",
        };
        self.database.transact(Mode::DurableWrite, |db| db.execute(statement, &[&name]).map(drop))
    }

    fn last_seen(&self, session: &str, path: &Path) -> Result<Option<SeenVersion>> {
        self.read(|db| seen_versions::last(db, session, path))
    }

    fn known_version(&self, session: &str, path: &Path) -> Result<Option<SeenVersion>> {
        self.read(|db| seen_versions::known(db, session, path))
    }

    fn kept(&self, slot: Slot<'_>) -> Result<Option<Vec<u8>>> {
        self.read(|db| component_state::get(db, slot))
    }

    fn keep(&self, slot: Slot<'_>, value: Option<&[u8]>, quota: u64) -> Result<bool> {
        self.write(|db| {
            seen_versions::touch_session(db, slot.session)?;
            match value {
                Some(value) => component_state::put(db, slot, value, quota),
                None => component_state::remove(db, slot).map(|()| true),
            }
        })
    }

    fn make_paths_relative(&self, root: &Path) -> Result<()> {
        match self.is_on(paths::ABSOLUTE_PATHS)? {
            true => self.write(|db| paths::make_relative(db, root)),
            false => Ok(()),
        }
    }

    fn forget_marks(&self) -> Result<()> {
        self.write(|db| db.execute("UPDATE documents SET marked = NULL", &[]).map(drop))
    }

    fn sessions(&self) -> Result<Vec<SessionSummary>> {
        self.read(seen_versions::sessions)
    }

    fn size(&self) -> Result<u64> {
        self.read(|db| db.size())
    }

    fn purge(&self) -> Result<()> {
        self.database.transact(Mode::DurableWrite, purge)?;
        self.database.scrub()
    }
}
