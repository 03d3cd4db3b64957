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

INSERT INTO documents (reader, path, read_at)
    SELECT session, path, max(at) FROM sightings WHERE version != '' GROUP BY session, path;
INSERT INTO readings (reader, path, version, encoding, lines, at)
    SELECT session, path, version, encoding, lines, at FROM sightings WHERE version != '' ORDER BY id;
