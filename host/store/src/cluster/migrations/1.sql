-- The tables of version 3 of the SQLite store, whose migrations explain them. Columns are in the
-- same order, except in `contents`. Text that a plugin chooses may hold a NUL, and is BYTEA.

CREATE TABLE about (format BIGINT NOT NULL, used_bytes BIGINT NOT NULL, is_imported BOOLEAN NOT NULL);
INSERT INTO about VALUES (1, 0, FALSE);

CREATE TABLE sessions (name TEXT PRIMARY KEY, active_at BIGINT NOT NULL);
CREATE INDEX ON sessions (active_at);

CREATE TABLE versions (version TEXT PRIMARY KEY, used_at BIGINT NOT NULL);
CREATE INDEX ON versions (used_at);

-- `bytes` is null if they are in the bucket.
CREATE TABLE contents (
    version TEXT PRIMARY KEY REFERENCES versions ON DELETE CASCADE,
    size BIGINT NOT NULL,
    bytes BYTEA
);

-- Blobs that wait to be deleted from the bucket.
CREATE TABLE orphans (version TEXT PRIMARY KEY);

CREATE TABLE changes (
    id BIGSERIAL PRIMARY KEY,
    session TEXT NOT NULL,
    tool TEXT NOT NULL,
    at BIGINT NOT NULL,
    reverts BIGINT,
    reverted BOOLEAN NOT NULL DEFAULT FALSE,
    finished BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX ON changes (id) WHERE NOT finished;
CREATE INDEX ON changes (at);

CREATE TABLE file_states (
    id BIGSERIAL PRIMARY KEY,
    change BIGINT NOT NULL REFERENCES changes ON DELETE CASCADE,
    step BIGINT NOT NULL,
    is_after BOOLEAN NOT NULL,
    path BYTEA NOT NULL,
    version TEXT NOT NULL,
    is_link BOOLEAN NOT NULL,
    mode BIGINT,
    owner BIGINT,
    owning_group BIGINT
);
CREATE INDEX ON file_states (change);
CREATE INDEX ON file_states (version);

CREATE TABLE extended_attributes (
    file_state BIGINT NOT NULL REFERENCES file_states ON DELETE CASCADE,
    name BYTEA NOT NULL,
    value BYTEA NOT NULL,
    PRIMARY KEY (file_state, name)
);

CREATE TABLE new_folders (
    change BIGINT NOT NULL REFERENCES changes ON DELETE CASCADE,
    path BYTEA NOT NULL
);
CREATE INDEX ON new_folders (change);

CREATE TABLE sightings (
    id BIGSERIAL PRIMARY KEY,
    session TEXT NOT NULL,
    path BYTEA NOT NULL,
    version TEXT NOT NULL,
    encoding BYTEA,
    lines BYTEA NOT NULL,
    at BIGINT NOT NULL,
    UNIQUE (session, path, version)
);
CREATE INDEX ON sightings (at);

CREATE TABLE kept (
    session TEXT NOT NULL,
    component TEXT NOT NULL,
    key BYTEA NOT NULL,
    value BYTEA NOT NULL,
    size BIGINT GENERATED ALWAYS AS (length(key) + length(value)) STORED,
    PRIMARY KEY (session, component, key)
);

CREATE TABLE documents (
    reader TEXT NOT NULL,
    path BYTEA NOT NULL,
    read_at BIGINT NOT NULL,
    revision BIGINT NOT NULL DEFAULT 0,
    marked BIGINT,
    watched BYTEA NOT NULL DEFAULT '',
    PRIMARY KEY (reader, path)
);

CREATE TABLE records (
    reader TEXT NOT NULL,
    path BYTEA NOT NULL,
    bytes BYTEA NOT NULL,
    size BIGINT GENERATED ALWAYS AS (length(bytes)) STORED,
    PRIMARY KEY (reader, path),
    FOREIGN KEY (reader, path) REFERENCES documents ON DELETE CASCADE ON UPDATE CASCADE
);

CREATE TABLE readings (
    id BIGSERIAL PRIMARY KEY,
    reader TEXT NOT NULL,
    path BYTEA NOT NULL,
    version TEXT NOT NULL,
    encoding BYTEA,
    lines BYTEA NOT NULL,
    first_part BIGINT,
    replaced TEXT,
    at BIGINT NOT NULL,
    FOREIGN KEY (reader, path) REFERENCES documents ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX ON readings (reader, path, version);

CREATE TABLE switches (name TEXT PRIMARY KEY);

CREATE FUNCTION count_bytes() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE about SET used_bytes = used_bytes + coalesce(NEW.size, 0) - coalesce(OLD.size, 0);
    RETURN NULL;
END $$;
CREATE TRIGGER counted AFTER INSERT OR UPDATE OR DELETE ON contents
    FOR EACH ROW EXECUTE FUNCTION count_bytes();
CREATE TRIGGER counted AFTER INSERT OR UPDATE OR DELETE ON kept
    FOR EACH ROW EXECUTE FUNCTION count_bytes();
CREATE TRIGGER counted AFTER INSERT OR UPDATE OR DELETE ON records
    FOR EACH ROW EXECUTE FUNCTION count_bytes();

CREATE FUNCTION list_orphan() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO orphans VALUES (OLD.version) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER orphaned AFTER DELETE ON contents
    FOR EACH ROW WHEN (OLD.bytes IS NULL) EXECUTE FUNCTION list_orphan();

-- The other rows that a caller can add count as about what they take.
CREATE FUNCTION count_row() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE about SET used_bytes = used_bytes + CASE TG_OP WHEN 'INSERT' THEN 256 ELSE -256 END;
    RETURN NULL;
END $$;
CREATE TRIGGER counted AFTER INSERT OR DELETE ON sessions FOR EACH ROW EXECUTE FUNCTION count_row();
CREATE TRIGGER counted AFTER INSERT OR DELETE ON sightings FOR EACH ROW EXECUTE FUNCTION count_row();
CREATE TRIGGER counted AFTER INSERT OR DELETE ON documents FOR EACH ROW EXECUTE FUNCTION count_row();
CREATE TRIGGER counted AFTER INSERT OR DELETE ON readings FOR EACH ROW EXECUTE FUNCTION count_row();
CREATE TRIGGER counted AFTER INSERT OR DELETE ON file_states FOR EACH ROW EXECUTE FUNCTION count_row();
