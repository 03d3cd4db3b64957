-- A session is caught up on a version once it has been shown how that differs from the one that it
-- knew. `markdown_lines` is as `lines`, for a document that was read as Markdown from its start.
ALTER TABLE sightings ADD COLUMN is_caught_up INTEGER NOT NULL DEFAULT 1;
ALTER TABLE sightings ADD COLUMN markdown_lines BLOB NOT NULL DEFAULT x'';
CREATE INDEX sightings_by_path ON sightings (path);

-- Random, and part of the names of the change's temporary files.
ALTER TABLE changes ADD COLUMN tag TEXT NOT NULL DEFAULT '';
