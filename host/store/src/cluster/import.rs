//! Copying a workspace from SQLite, row by row.

use super::tables::Tables;
use crate::backend::MigrationOutcome;
use crate::error::Result;
use crate::records::Content;
use crate::sql::{Database, Db, Mode, Parameter, purge};
use crate::sqlite::Sqlite;

/// How a table is read and written, and its number of columns.
macro_rules! table {
    ($name:literal, $($column:literal)+) => {
        (
            concat!("SELECT * FROM ", $name),
            concat!("INSERT INTO ", $name, " VALUES ($1", $(", $", $column,)+ ")"),
            1 + [$($column),+].len(),
        )
    };
}

/// Each comes after those that it refers to.
const TABLES: &[(&str, &str, usize)] = &[
    table!("sessions", 2 3),
    table!("checkpoints", 2 3),
    table!("versions", 2),
    table!("changes", 2 3 4 5 6 7 8 9 10),
    table!("file_states", 2 3 4 5 6 7 8 9 10 11 12),
    table!("extended_attributes", 2 3),
    table!("new_folders", 2),
    table!("sightings", 2 3 4 5 6 7 8 9),
    table!("kept", 2 3 4),
    table!("documents", 2 3 4 5 6),
    table!("records", 2 3),
    table!("readings", 2 3 4 5 6 7 8 9),
    ("SELECT name FROM switches", "INSERT INTO switches VALUES ($1) ON CONFLICT DO NOTHING", 1),
];

pub(super) fn copy(source: &Sqlite, target: &Tables) -> Result<MigrationOutcome> {
    source.transact(Mode::Read, |from| {
        target.transact(Mode::DurableWrite, |to| unless_used(from, to))
    })
}

fn unless_used(from: &dyn Db, to: &dyn Db) -> Result<MigrationOutcome> {
    if to.execute("UPDATE about SET is_imported = TRUE WHERE NOT is_imported
         AND NOT EXISTS (SELECT FROM changes) AND NOT EXISTS (SELECT FROM kept WHERE length(value) > 0)", &[])? == 0 {
        let is_imported = to.optional("SELECT is_imported FROM about", &[])? == Some(true);
        return Ok(if is_imported { MigrationOutcome::CopiedBefore } else { MigrationOutcome::InTheWay });
    }
    // Trying the new configuration may have recorded some reads.
    purge(to)?;
    for &(select, insert, columns) in TABLES {
        from.each(select, &[], &mut |row| {
            let values = (0..columns).map(|index| row.value(index)).collect::<Result<Vec<_>>>()?;
            to.execute(insert, &values.iter().map(|it| it as &dyn Parameter).collect::<Vec<_>>())
                .map(drop)
        })?;
    }
    from.each("SELECT version, bytes FROM contents", &[], &mut |row| {
        to.put_content(Content { version: &row.get::<String>(0)?, bytes: row.get(1)? })
    })?;
    // The id of an expired change is never used again.
    let last =
        from.optional::<u64>("SELECT seq FROM sqlite_sequence WHERE name = 'changes'", &[])?;
    let sql = "UPDATE about SET last_change = greatest((SELECT max(id) FROM changes), $1)";
    to.execute(sql, &[&last.unwrap_or(0)]).map(|_| MigrationOutcome::Copied)
}
