//! Opening the file, and bringing its schema up to date.

use std::path::Path;
use std::time::Duration;

use holdall_base::clock::{self, Instant};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

use crate::error::{Error, Result};

/// The first entry makes a new store of [`FIRST_VERSION`], and each later one leads to the next
/// version. A released entry never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/3.sql"), include_str!("migrations/4.sql")];
const FIRST_VERSION: u32 = 3;
const VERSION: u32 = FIRST_VERSION + MIGRATIONS.len() as u32 - 1;

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn open(path: &Path) -> Result<Connection> {
    // SQLite gives its side files the mode of this one.
    holdall_system::create_private_file(path).map_err(|error| Error::Io(error.to_string()))?;
    #[cfg(target_family = "wasm")]
    super::wasi_files::register()?;
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(64);
    // A one-shot command should not pay for a checkpoint, and its syncs, as it exits.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 16777216")?;
    // On macOS, a plain sync leaves the data in the drive's own cache.
    connection.execute_batch("PRAGMA fullfsync = ON")?;

    // The busy handler is not asked when two processes race to switch a new file to WAL.
    let started = Instant::now();
    loop {
        match migrate(&mut connection) {
            Err(Error::Busy) if started.elapsed() < PATIENCE => {
                clock::sleep(Duration::from_millis(5));
            }
            outcome => return outcome.map(|()| connection),
        }
    }
}

pub(super) fn open_in_memory() -> Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")?;
    migrate(&mut connection).map(|()| connection)
}

fn migrate(connection: &mut Connection) -> Result<()> {
    if outstanding(connection)?.is_empty() {
        return Ok(());
    }
    connection.execute_batch("PRAGMA journal_mode = WAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in outstanding(&transaction)? {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", VERSION)?;
    Ok(transaction.commit()?)
}

fn outstanding(connection: &Connection) -> Result<&'static [&'static str]> {
    let found: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    match found {
        0 => Ok(MIGRATIONS),
        FIRST_VERSION..=VERSION => Ok(&MIGRATIONS[(found - FIRST_VERSION) as usize + 1..]),
        1..FIRST_VERSION => Err(Error::Damaged(format!("no release has had its version, {found}"))),
        _ => Err(Error::TooNew { found, known: VERSION }),
    }
}
