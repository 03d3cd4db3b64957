-- A session is caught up on a version once it has been shown how that differs from the one that it
-- knew. `markdown_lines` is as `lines`, for a document that was read as Markdown from its start.
ALTER TABLE sightings ADD COLUMN is_caught_up INTEGER NOT NULL DEFAULT 1;
ALTER TABLE sightings ADD COLUMN markdown_lines BLOB NOT NULL DEFAULT x'';
CREATE INDEX sightings_by_path ON sightings (path);

-- Random, and part of the names of the change's temporary files.
ALTER TABLE changes ADD COLUMN tag TEXT NOT NULL DEFAULT '';

-- Set for a file behind an address, so that its mount can be asked for again.
ALTER TABLE file_states ADD COLUMN address TEXT;

-- From here on, a path in the first root is relative to it. Only the store's user knows that root, so
-- this switch asks it to convert the earlier paths.
INSERT INTO switches VALUES ('absolute-paths');

-- `command` is the id of the command that made the change. It is null for a commit and for a restore.
ALTER TABLE changes ADD COLUMN is_restore INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN command TEXT;
CREATE INDEX changes_by_command ON changes (command) WHERE command IS NOT NULL;
ALTER TABLE file_states ADD COLUMN is_folder INTEGER NOT NULL DEFAULT 0;

-- The id of the session's latest change that has left history. No rewind can go back past it.
ALTER TABLE sessions ADD COLUMN lost_through INTEGER NOT NULL DEFAULT 0;

-- `change` is the id of the workspace's latest change at the time.
CREATE TABLE checkpoints (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    name TEXT NOT NULL,
    change INTEGER NOT NULL,
    PRIMARY KEY (session, name)
) STRICT, WITHOUT ROWID;
