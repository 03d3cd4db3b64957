use std::fs;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use super::*;
use crate::{Attributes, FileState, Step};

fn scratch(retention: Retention) -> (TempDir, SqliteStore) {
    let folder = TempDir::new().unwrap();
    let store = SqliteStore::open(&folder.path().join("db"), retention).unwrap();
    (folder, store)
}

fn state(version: &str) -> Option<FileState> {
    Some(FileState {
        version: version.into(),
        is_link: false,
        attributes: Some(Attributes {
            mode: 0o640,
            user: 7,
            group: 8,
            extended: vec![(b"user.a".into(), b"\0".into())],
        }),
    })
}

fn commit(store: &SqliteStore, version: &str, bytes: &[u8], at: SystemTime) -> Change {
    let step = |path: &str, before, after| Step { path: path.into(), before, after };
    let mut change = Change {
        id: 0,
        session: "s".into(),
        tool: "edit".into(),
        at: time_from(millis(at)),
        reverts: None,
        reverted: false,
        steps: vec![
            step("/gone", state(version), None),
            step("/d/new", None, state("n")),
            step("/changed", state(version), state("n")),
        ],
        new_folders: vec!["/d".into()],
    };
    change.id = store.begin(&change, &[Content { version, bytes }]).unwrap();
    assert_eq!(store.unfinished().unwrap(), [change.clone()]);
    store.finish(&change, &[]).unwrap();
    change
}

fn history(store: &SqliteStore) -> Vec<Change> {
    store.changes(&Query::default()).unwrap()
}

#[test]
fn the_oldest_history_goes_when_it_outgrows_its_size() {
    let retention = Retention { max_bytes: 1 << 20, ..Retention::default() };
    let (_folder, store) = scratch(retention);
    let write = |version| commit(&store, version, &[0; 400 << 10], SystemTime::now());
    let [_, second, third] = ["1", "2", "3"].map(write);
    assert_eq!(history(&store), [third, second]);
    assert_eq!(store.content(&"1".into()).unwrap(), None);
    assert!(store.content(&"2".into()).unwrap().is_some());
}

#[test]
fn history_expires_with_age() {
    let (_folder, store) = scratch(Retention::default());
    commit(&store, "1", b"old", SystemTime::now() - Retention::default().max_age * 2);
    let recent = commit(&store, "2", b"new", SystemTime::now());
    assert_eq!(history(&store), [recent]);
}

#[test]
fn lines_seen_of_one_version_add_up() {
    let (_folder, store) = scratch(Retention::default());
    for lines in [(10, 20), (1, 2), (21, 30)] {
        let sighting = Sighting {
            path: "/a".into(),
            version: Some("v".into()),
            encoding: None,
            lines: vec![lines],
        };
        let reading = Reading { sighting, first_part: None, replaced: None, at: SystemTime::now() };
        store.record("s", &[(reading, None)]).unwrap();
    }
    let seen = store.last_sighting("s", Path::new("/a")).unwrap().unwrap();
    assert_eq!(seen.lines, [(1, 2), (10, 30)]);
    assert_eq!(store.last_sighting("t", Path::new("/a")).unwrap(), None);
}

#[test]
fn files_are_private_and_a_purge_leaves_no_trace_in_them() {
    let (folder, store) = scratch(Retention::default());
    commit(&store, "1", b"hunter2", SystemTime::now());
    store.purge().unwrap();
    for entry in fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap()) {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0);
        let bytes = fs::read(entry.path()).unwrap();
        assert!(!bytes.windows(7).any(|window| window == b"hunter2"));
    }
}

#[test]
fn a_newer_format_is_refused() {
    let (folder, store) = scratch(Retention::default());
    store.connection().pragma_update(None, "user_version", 99).unwrap();
    let reopened = SqliteStore::open(&folder.path().join("db"), Retention::default());
    assert!(matches!(reopened, Err(Error::TooNew { found: 99, .. })));
}

#[test]
fn a_store_of_version_1_opens_with_its_history() {
    let (folder, store) = scratch(Retention::default());
    let change = commit(&store, "1", b"old", SystemTime::now());
    for table in ["kept", "readings", "records", "documents", "switches"] {
        store
            .connection()
            .execute_batch(&format!("DROP TABLE {table}; PRAGMA user_version = 1"))
            .unwrap();
    }
    let store = SqliteStore::open(&folder.path().join("db"), Retention::default()).unwrap();
    assert_eq!(history(&store), [change]);
    let slot = Slot { session: "s", component: "c", key: "k" };
    assert!(store.keep(slot, Some(b"value"), 10).unwrap());
    assert!(!store.keep(slot, Some(b"a longer value"), 10).unwrap());
    assert_eq!(store.kept(slot).unwrap().unwrap(), b"value");
}
