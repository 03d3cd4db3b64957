-- As version 4 of the SQLite store.

ALTER TABLE sightings
    ADD COLUMN is_caught_up BOOLEAN NOT NULL DEFAULT TRUE,
    ADD COLUMN markdown_lines BYTEA NOT NULL DEFAULT '';
CREATE INDEX ON sightings (path);

ALTER TABLE changes ADD COLUMN tag TEXT NOT NULL DEFAULT '';

ALTER TABLE file_states ADD COLUMN address TEXT;

INSERT INTO switches VALUES ('absolute-paths');

ALTER TABLE changes ADD COLUMN is_restore BOOLEAN NOT NULL DEFAULT FALSE, ADD COLUMN command TEXT;
CREATE INDEX ON changes (command) WHERE command IS NOT NULL;
ALTER TABLE file_states ADD COLUMN is_folder BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE sessions ADD COLUMN lost_through BIGINT NOT NULL DEFAULT 0;

CREATE TABLE checkpoints (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    name TEXT NOT NULL,
    change BIGINT NOT NULL,
    PRIMARY KEY (session, name)
);
