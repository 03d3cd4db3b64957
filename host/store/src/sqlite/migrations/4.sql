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
