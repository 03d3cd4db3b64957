-- The tables of version 4 of the SQLite store, whose migrations explain them, for all workspaces at once. Columns are in the
-- same order, except in `contents`, and `workspace` comes last. Text that a plugin chooses may hold a NUL, and is BYTEA.
--
-- The statements name only the views at the end, which show the rows of the workspace that the transaction has chosen.

CREATE SCHEMA holdall_tables;
CREATE SCHEMA holdall_views;
SET LOCAL search_path = holdall_tables;

CREATE TABLE format (version BIGINT NOT NULL);
INSERT INTO format VALUES (3);

CREATE FUNCTION chosen() RETURNS BIGINT LANGUAGE sql STABLE
    AS $$ SELECT current_setting('holdall.workspace')::BIGINT $$;

-- One row for each workspace. `key` is the hash of its tenant's name, `_`, and the hash of its own.
CREATE TABLE about (
    key TEXT COLLATE "C" NOT NULL UNIQUE,
    used_bytes BIGINT NOT NULL DEFAULT 0,
    is_imported BOOLEAN NOT NULL DEFAULT FALSE,
    last_change BIGINT NOT NULL DEFAULT 0,
    workspace BIGSERIAL PRIMARY KEY
) WITH (fillfactor = 50);

-- Each workspace numbers its changes from 1, since users see those numbers.
CREATE FUNCTION next_change() RETURNS BIGINT LANGUAGE sql SET search_path FROM CURRENT
    AS $$ UPDATE about SET last_change = last_change + 1 WHERE workspace = chosen() RETURNING last_change $$;

-- Other rows need only be in order. This starts above any id that a row brings from elsewhere.
CREATE SEQUENCE ids START 1099511627776;

CREATE TABLE sessions (
    name TEXT,
    active_at BIGINT NOT NULL,
    lost_through BIGINT NOT NULL DEFAULT 0,
    workspace BIGINT NOT NULL DEFAULT chosen() REFERENCES about ON DELETE CASCADE,
    PRIMARY KEY (workspace, name)
);
CREATE INDEX ON sessions (workspace, active_at);

CREATE TABLE checkpoints (
    session TEXT,
    name TEXT,
    change BIGINT NOT NULL,
    workspace BIGINT NOT NULL DEFAULT chosen(),
    PRIMARY KEY (workspace, session, name),
    FOREIGN KEY (workspace, session) REFERENCES sessions ON DELETE CASCADE
);

CREATE TABLE versions (
    version TEXT,
    used_at BIGINT NOT NULL,
    workspace BIGINT NOT NULL DEFAULT chosen() REFERENCES about ON DELETE CASCADE,
    PRIMARY KEY (workspace, version)
);
CREATE INDEX ON versions (workspace, used_at);

-- `bytes` is null if they are in the bucket.
CREATE TABLE contents (
    version TEXT,
    size BIGINT NOT NULL,
    bytes BYTEA,
    workspace BIGINT NOT NULL DEFAULT chosen(),
    PRIMARY KEY (workspace, version),
    FOREIGN KEY (workspace, version) REFERENCES versions ON DELETE CASCADE
);

-- Blobs that wait to be deleted from the bucket.
CREATE TABLE orphans (
    version TEXT,
    workspace BIGINT NOT NULL DEFAULT chosen() REFERENCES about ON DELETE CASCADE,
    PRIMARY KEY (workspace, version)
);

CREATE TABLE changes (
    id BIGINT DEFAULT next_change(),
    session TEXT NOT NULL,
    tool TEXT NOT NULL,
    at BIGINT NOT NULL,
    reverts BIGINT,
    reverted BOOLEAN NOT NULL DEFAULT FALSE,
    finished BOOLEAN NOT NULL DEFAULT FALSE,
    tag TEXT NOT NULL DEFAULT '',
    is_restore BOOLEAN NOT NULL DEFAULT FALSE,
    command TEXT,
    workspace BIGINT NOT NULL DEFAULT chosen() REFERENCES about ON DELETE CASCADE,
    PRIMARY KEY (workspace, id)
);
CREATE INDEX ON changes (workspace, id) WHERE NOT finished;
CREATE INDEX ON changes (workspace, at);
CREATE INDEX ON changes (workspace, command) WHERE command IS NOT NULL;

CREATE TABLE file_states (
    id BIGINT DEFAULT nextval('ids'),
    change BIGINT NOT NULL,
    step BIGINT NOT NULL,
    is_after BOOLEAN NOT NULL,
    path BYTEA NOT NULL,
    version TEXT NOT NULL,
    is_link BOOLEAN NOT NULL,
    mode BIGINT,
    owner BIGINT,
    owning_group BIGINT,
    address TEXT,
    is_folder BOOLEAN NOT NULL DEFAULT FALSE,
    workspace BIGINT NOT NULL DEFAULT chosen(),
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, change) REFERENCES changes ON DELETE CASCADE
);
CREATE INDEX ON file_states (workspace, change);
CREATE INDEX ON file_states (workspace, version);

CREATE TABLE extended_attributes (
    file_state BIGINT,
    name BYTEA,
    value BYTEA NOT NULL,
    workspace BIGINT NOT NULL DEFAULT chosen(),
    PRIMARY KEY (workspace, file_state, name),
    FOREIGN KEY (workspace, file_state) REFERENCES file_states ON DELETE CASCADE
);

CREATE TABLE new_folders (
    change BIGINT NOT NULL,
    path BYTEA NOT NULL,
    workspace BIGINT NOT NULL DEFAULT chosen(),
    FOREIGN KEY (workspace, change) REFERENCES changes ON DELETE CASCADE
);
CREATE INDEX ON new_folders (workspace, change);

CREATE TABLE sightings (
    id BIGINT NOT NULL DEFAULT nextval('ids'),
    session TEXT,
    path BYTEA,
    version TEXT,
    encoding BYTEA,
    lines BYTEA NOT NULL,
    at BIGINT NOT NULL,
    is_caught_up BOOLEAN NOT NULL DEFAULT TRUE,
    markdown_lines BYTEA NOT NULL DEFAULT '',
    workspace BIGINT NOT NULL DEFAULT chosen() REFERENCES about ON DELETE CASCADE,
    PRIMARY KEY (workspace, session, path, version)
);
CREATE INDEX ON sightings (workspace, at);
CREATE INDEX ON sightings (workspace, path);

CREATE TABLE kept (
    session TEXT,
    component TEXT,
    key BYTEA,
    value BYTEA NOT NULL,
    size BIGINT GENERATED ALWAYS AS (length(key) + length(value)) STORED,
    workspace BIGINT NOT NULL DEFAULT chosen() REFERENCES about ON DELETE CASCADE,
    PRIMARY KEY (workspace, session, component, key)
);

CREATE TABLE documents (
    reader TEXT,
    path BYTEA,
    read_at BIGINT NOT NULL,
    revision BIGINT NOT NULL DEFAULT 0,
    marked BIGINT,
    watched BYTEA NOT NULL DEFAULT '',
    workspace BIGINT NOT NULL DEFAULT chosen() REFERENCES about ON DELETE CASCADE,
    PRIMARY KEY (workspace, reader, path)
);

CREATE TABLE records (
    reader TEXT,
    path BYTEA,
    bytes BYTEA NOT NULL,
    size BIGINT GENERATED ALWAYS AS (length(bytes)) STORED,
    workspace BIGINT NOT NULL DEFAULT chosen(),
    PRIMARY KEY (workspace, reader, path),
    FOREIGN KEY (workspace, reader, path) REFERENCES documents ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE readings (
    id BIGINT DEFAULT nextval('ids'),
    reader TEXT NOT NULL,
    path BYTEA NOT NULL,
    version TEXT NOT NULL,
    encoding BYTEA,
    lines BYTEA NOT NULL,
    first_part BIGINT,
    replaced TEXT,
    at BIGINT NOT NULL,
    workspace BIGINT NOT NULL DEFAULT chosen(),
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, reader, path) REFERENCES documents ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX ON readings (workspace, reader, path, version);

CREATE TABLE switches (
    name TEXT,
    workspace BIGINT NOT NULL DEFAULT chosen() REFERENCES about ON DELETE CASCADE,
    PRIMARY KEY (workspace, name)
);

CREATE FUNCTION count_bytes() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE about SET used_bytes = used_bytes + coalesce(NEW.size, 0) - coalesce(OLD.size, 0)
    WHERE workspace = coalesce(NEW.workspace, OLD.workspace);
    RETURN NULL;
END $$;

-- The other rows that a caller can add count as about what they take. They are counted once for a statement, which may
-- delete very many.
CREATE FUNCTION count_rows() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE about SET used_bytes = used_bytes + counted.rows * CASE TG_OP WHEN 'INSERT' THEN 256 ELSE -256 END
    FROM (SELECT workspace, count(*) AS rows FROM affected GROUP BY workspace) AS counted
    WHERE about.workspace = counted.workspace;
    RETURN NULL;
END $$;

-- A workspace that is being erased has no row in `about`, and its blobs go with their folder.
CREATE FUNCTION list_orphan() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO orphans SELECT OLD.version, workspace FROM about WHERE workspace = OLD.workspace ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER orphaned AFTER DELETE ON contents
    FOR EACH ROW WHEN (OLD.bytes IS NULL) EXECUTE FUNCTION list_orphan();

DO $$
DECLARE
    each_table TEXT;
BEGIN
    FOREACH each_table IN ARRAY ARRAY['contents', 'kept', 'records'] LOOP
        EXECUTE format('CREATE TRIGGER counted AFTER INSERT OR UPDATE OR DELETE ON %I
                        FOR EACH ROW EXECUTE FUNCTION count_bytes()', each_table);
    END LOOP;
    FOREACH each_table IN ARRAY ARRAY['sessions', 'sightings', 'documents', 'readings', 'file_states'] LOOP
        EXECUTE format('CREATE TRIGGER added AFTER INSERT ON %I REFERENCING NEW TABLE AS affected
                        FOR EACH STATEMENT EXECUTE FUNCTION count_rows()', each_table);
        EXECUTE format('CREATE TRIGGER removed AFTER DELETE ON %I REFERENCING OLD TABLE AS affected
                        FOR EACH STATEMENT EXECUTE FUNCTION count_rows()', each_table);
    END LOOP;
    FOR each_table IN SELECT tablename FROM pg_tables WHERE schemaname = 'holdall_tables' AND tablename != 'format' LOOP
        EXECUTE format('CREATE VIEW holdall_views.%I AS SELECT * FROM %I WHERE workspace = chosen()', each_table, each_table);
    END LOOP;
END $$;
