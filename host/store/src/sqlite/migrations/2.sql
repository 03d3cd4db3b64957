-- What components keep between calls. A session's rows go when it expires.
CREATE TABLE kept (
    session TEXT NOT NULL,
    component TEXT NOT NULL,
    key TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (session, component, key)
) STRICT;
