-- Version 3, the first that was released.
-- Times are milliseconds since 1970. Paths are the bytes of real, absolute paths.

CREATE TABLE sessions (
    name TEXT PRIMARY KEY,
    active_at INTEGER NOT NULL
) STRICT;

-- Apart from `contents`, so that renewing a version does not rewrite its bytes.
CREATE TABLE versions (
    version TEXT PRIMARY KEY,
    used_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX versions_by_use ON versions (used_at);

CREATE TABLE contents (
    version TEXT PRIMARY KEY REFERENCES versions ON DELETE CASCADE,
    bytes BLOB NOT NULL
) STRICT;

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    tool TEXT NOT NULL,
    at INTEGER NOT NULL,
    reverts INTEGER,
    reverted INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX unfinished_changes ON changes (id) WHERE NOT finished;
CREATE INDEX changes_by_time ON changes (at);

-- A step has a row for each side on which something is at its path.
CREATE TABLE file_states (
    id INTEGER PRIMARY KEY,
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    step INTEGER NOT NULL,
    is_after INTEGER NOT NULL,
    path BLOB NOT NULL,
    version TEXT NOT NULL,
    is_link INTEGER NOT NULL,
    mode INTEGER,
    owner INTEGER,
    owning_group INTEGER
) STRICT;
CREATE INDEX file_states_by_change ON file_states (change);
CREATE INDEX file_states_by_version ON file_states (version);

CREATE TABLE extended_attributes (
    file_state INTEGER NOT NULL REFERENCES file_states ON DELETE CASCADE,
    name BLOB NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (file_state, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE new_folders (
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    path BLOB NOT NULL,
    PRIMARY KEY (change, path)
) STRICT, WITHOUT ROWID;

-- The row with the highest id is a file's last sighting. An empty version means that the file was
-- changing. `lines` is pairs of little-endian 64-bit line numbers.
CREATE TABLE sightings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    path BLOB NOT NULL,
    version TEXT NOT NULL,
    encoding TEXT,
    lines BLOB NOT NULL,
    at INTEGER NOT NULL,
    UNIQUE (session, path, version)
) STRICT;
CREATE INDEX sightings_by_time ON sightings (at);

-- What components keep between calls. A session's rows go when it expires.
CREATE TABLE kept (
    session TEXT NOT NULL,
    component TEXT NOT NULL,
    key TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (session, component, key)
) STRICT;

-- Read records. A reader is a session, or with an empty name the person.

-- `revision` grows with every reading and every save. `marked` holds for as long as the files in
-- `watched` are unchanged, and is null if it is not known.
CREATE TABLE documents (
    reader TEXT NOT NULL,
    path BLOB NOT NULL,
    read_at INTEGER NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    marked INTEGER,
    watched BLOB NOT NULL DEFAULT x'',
    PRIMARY KEY (reader, path)
) STRICT, WITHOUT ROWID;

-- Apart from `documents`, which is read whole.
CREATE TABLE records (
    reader TEXT NOT NULL,
    path BLOB NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (reader, path),
    FOREIGN KEY (reader, path) REFERENCES documents ON DELETE CASCADE ON UPDATE CASCADE
) STRICT;

-- What is not yet in a record, in order.
CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    reader TEXT NOT NULL,
    path BLOB NOT NULL,
    version TEXT NOT NULL,
    encoding TEXT,
    lines BLOB NOT NULL,
    first_part INTEGER,
    replaced TEXT,
    at INTEGER NOT NULL,
    FOREIGN KEY (reader, path) REFERENCES documents ON DELETE CASCADE ON UPDATE CASCADE
) STRICT;
CREATE INDEX readings_by_document ON readings (reader, path, version);

-- A switch is on while it has a row.
CREATE TABLE switches (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
