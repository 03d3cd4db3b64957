-- As version 4 of the SQLite store.

ALTER TABLE sightings
    ADD COLUMN is_caught_up BOOLEAN NOT NULL DEFAULT TRUE,
    ADD COLUMN markdown_lines BYTEA NOT NULL DEFAULT '';
CREATE INDEX ON sightings (path);

ALTER TABLE changes ADD COLUMN tag TEXT NOT NULL DEFAULT '';

ALTER TABLE file_states ADD COLUMN address TEXT;

INSERT INTO switches VALUES ('absolute-paths');
