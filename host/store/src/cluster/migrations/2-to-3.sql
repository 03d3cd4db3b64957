-- Copies a workspace from a schema of its own, which is on the search path, into the shared tables.

INSERT INTO holdall_views.sessions SELECT * FROM sessions;
INSERT INTO holdall_views.checkpoints SELECT * FROM checkpoints;
INSERT INTO holdall_views.versions SELECT * FROM versions;
INSERT INTO holdall_views.contents SELECT * FROM contents;
INSERT INTO holdall_views.orphans SELECT * FROM orphans;
INSERT INTO holdall_views.changes SELECT * FROM changes;
INSERT INTO holdall_views.file_states SELECT * FROM file_states;
INSERT INTO holdall_views.extended_attributes SELECT * FROM extended_attributes;
INSERT INTO holdall_views.new_folders SELECT * FROM new_folders;
INSERT INTO holdall_views.sightings SELECT * FROM sightings;
INSERT INTO holdall_views.documents SELECT * FROM documents;
INSERT INTO holdall_views.readings SELECT * FROM readings;
INSERT INTO holdall_views.switches SELECT * FROM switches;
INSERT INTO holdall_views.kept SELECT session, component, key, value FROM kept;
INSERT INTO holdall_views.records SELECT reader, path, bytes FROM records;

UPDATE holdall_views.about SET
    is_imported = (SELECT is_imported FROM about),
    last_change = (SELECT last_value - (NOT is_called)::INT FROM changes_id_seq);
