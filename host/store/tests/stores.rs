//! One suite for every kind of store, and then what is special to each.
#![expect(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use holdall_store::*;
use holdall_store::{FileKind, Origin};
use tempfile::TempDir;

/// Opens the same store again each time.
type Open<'a> = &'a dyn Fn(Retention) -> Box<dyn Store>;

macro_rules! suite {
    ($($name:ident)*) => {
        mod sqlite {$(
            #[test]
            fn $name() {
                let folder = tempfile::tempdir().unwrap();
                super::$name(&|retention| super::open_file(&folder.path().join("db"), retention).unwrap());
            }
        )*}
        #[cfg(feature = "cluster")]
        mod postgresql {$(
            #[test]
            #[ignore = "needs the servers of `just with-servers`"]
            fn $name() {
                for has_bucket in [false, true] {
                    let tenant = super::cluster::Tenant::new(has_bucket);
                    super::$name(&|retention| tenant.open(retention));
                }
            }
        )*}
    };
}

suite! {
    the_oldest_history_goes_when_it_outgrows_its_size
    history_expires_with_age
    changes_are_selected_and_undone_in_chains
    lines_seen_of_one_version_add_up
    a_record_is_saved_at_its_revision_and_follows_a_rename
    values_are_kept_within_a_quota_under_any_key
    a_purge_leaves_the_journal_and_the_switches
    writers_take_turns
}

fn now() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(UNIX_EPOCH.elapsed().unwrap().as_secs())
}

fn state(version: &str) -> Option<FileState> {
    let extended = vec![(b"user.a".into(), b"\0".into())];
    let attributes = Some(Attributes { mode: 0o640, user: 7, group: u32::MAX, extended });
    Some(FileState { version: version.into(), kind: FileKind::File, attributes })
}

fn change(version: &str) -> Change {
    let step = |path: &str, before, after| Step {
        path: path.into(),
        address: Some(format!("notes:/{path}")),
        before,
        after,
    };
    Change {
        id: 0,
        session: "s".into(),
        tool: "edit".into(),
        origin: Origin::Commit,
        at: now(),
        reverts: None,
        reverted: false,
        tag: "-tag".into(),
        steps: vec![
            step("/gone", state(version), None),
            step("/d/new", None, state("n")),
            step(&format!("/{version}"), state(version), state("n")),
        ],
        new_folders: vec!["/d".into()],
    }
}

fn commit(store: &dyn Store, mut change: Change, bytes: &[u8]) -> Change {
    let version = &change.steps[0].before.clone().unwrap().version;
    change.id = store.begin(&change, &[Content { version, bytes }]).unwrap();
    assert!(store.unfinished().unwrap().contains(&change));
    if store.finish(&change, &[]).unwrap() {
        store.make_room().unwrap();
    }
    change
}

fn history(store: &dyn Store) -> Vec<Change> {
    store.changes(&Query::default()).unwrap()
}

fn read(store: &dyn Store, path: &str, lines: (u64, u64)) -> Reading {
    let (version, encoding) = (Some("v".into()), Some("\0".into()));
    let seen = SeenVersion { path: path.into(), version, encoding, lines: vec![lines] };
    let reading = Reading { seen, first_part: None, replaced: None, at: now() };
    let content = Some(Content { version: "v", bytes: b"" });
    store
        .record(
            "s",
            &[Read { reading: reading.clone(), content, watched: None, catches_up: false }],
        )
        .unwrap();
    reading
}

const SLOT: Slot<'_> = Slot { session: "s", component: "c", key: "k\0" };

fn the_oldest_history_goes_when_it_outgrows_its_size(open: Open<'_>) {
    let mut retention = Retention::default();
    retention.max_bytes = 1 << 20;
    let store = &*open(retention);
    let [_, second, third] = ["1", "2", "3"].map(|it| commit(store, change(it), &[0; 350 << 10]));
    assert_eq!(history(store), [third, second]);
    assert_eq!(store.content(&"1".into()).unwrap(), None);
    assert_eq!(store.content(&"2".into()).unwrap().unwrap(), [0; 350 << 10]);
    assert!((700 << 10..1 << 20).contains(&store.size().unwrap()));
}

fn history_expires_with_age(open: Open<'_>) {
    let store = &*open(Retention::default());
    commit(store, Change { at: now() - Retention::default().max_age * 2, ..change("1") }, b"old");
    let recent = commit(store, change("2"), b"new");
    assert_eq!(history(store), [recent]);
}

fn changes_are_selected_and_undone_in_chains(open: Open<'_>) {
    let store = &*open(Retention::default());
    let first = commit(store, change("1"), b"").id;
    let undo =
        commit(store, Change { reverts: Some(first), session: "t".into(), ..change("2") }, b"").id;
    let redo = commit(store, Change { reverts: Some(undo), ..change("3") }, b"").id;
    store.abandon(store.begin(&change("4"), &[]).unwrap()).unwrap();
    assert_eq!(
        history(store).iter().map(|it| it.reverted).collect::<Vec<_>>(),
        [false, true, false]
    );
    let all = Query::default();
    for (query, ids) in [
        (Query { id: Some(undo), ..all }, &[undo][..]),
        (Query { before: Some(redo), limit: Some(1), ..all }, &[undo]),
        (Query { session: Some("s"), ..all }, &[redo, first]),
        (Query { path: Some(Path::new("/1")), ..all }, &[first]),
    ] {
        assert_eq!(store.changes(&query).unwrap().iter().map(|it| it.id).collect::<Vec<_>>(), ids);
    }
    assert_eq!(store.sessions().unwrap().iter().map(|it| it.changes).sum::<u64>(), 3);
}

fn lines_seen_of_one_version_add_up(open: Open<'_>) {
    let store = &*open(Retention::default());
    for lines in [(10, 20), (1, 2), (21, 30)] {
        read(store, "/a", lines);
    }
    assert_eq!(store.last_seen("s", Path::new("/a")).unwrap().unwrap().lines, [(1, 2), (10, 30)]);
    assert_eq!(store.last_seen("t", Path::new("/a")).unwrap(), None);
    assert_eq!(store.content(&"v".into()).unwrap().unwrap(), b"");
    assert_eq!(store.content(&"\0/..".into()).unwrap(), None);
}

fn a_record_is_saved_at_its_revision_and_follows_a_rename(open: Open<'_>) {
    let (store, [a, b]) = (&*open(Retention::default()), ["/a", "/b"].map(Path::new));
    let [_, again] = [(), ()].map(|()| read(store, "/a", (1, 2)));
    let Record { revision, readings, .. } = store.read_record("s", a).unwrap().unwrap();
    assert_eq!(readings, [again]);
    let standing = Some(Standing { marked: 2, watched: b"w" });
    store.save_record(("s", a, revision), Some(b"first"), standing).unwrap();
    store.save_record(("s", a, revision), Some(b"too late"), None).unwrap();
    let mut listed = Vec::new();
    store
        .documents("s", &mut |it| {
            listed.push((it.path.to_owned(), it.standing.map(|it| it.marked)))
        })
        .unwrap();
    assert_eq!(listed, [(a.into(), Some(2))]);

    let later = read(store, "/b", (5, 6));
    store.rename_record("s", a, b).unwrap();
    let Record { bytes, readings, .. } = store.read_record("s", b).unwrap().unwrap();
    assert_eq!((bytes.unwrap(), readings), (b"first".into(), vec![later]));
    assert_eq!(store.read_record("s", a).unwrap(), None);
}

fn values_are_kept_within_a_quota_under_any_key(open: Open<'_>) {
    let store = open(Retention::default());
    assert!(
        store.keep(SLOT, Some(b"old"), 10).unwrap()
            && store.keep(SLOT, Some(b"value"), 10).unwrap()
    );
    assert!(!store.keep(SLOT, Some(b"a longer value"), 10).unwrap());
    assert!(!store.keep(Slot { key: "another", ..SLOT }, Some(b"x"), 10).unwrap());
    assert_eq!(open(Retention::default()).kept(SLOT).unwrap().unwrap(), b"value");
    store.keep(SLOT, None, 0).unwrap();
    assert_eq!(store.kept(SLOT).unwrap(), None);
}

fn a_purge_leaves_the_journal_and_the_switches(open: Open<'_>) {
    let store = &*open(Retention::default());
    commit(store, change("1"), b"one");
    store.begin(&change("2"), &[Content { version: "2", bytes: b"two" }]).unwrap();
    [true, true].into_iter().try_for_each(|is_on| store.switch("pause", is_on)).unwrap();
    store.purge().unwrap();
    assert_eq!(
        ["1", "2"].map(|it| store.content(&it.into()).unwrap()),
        [None, Some(b"two".into())]
    );
    assert_eq!((history(store).len(), store.unfinished().unwrap().len()), (0, 1));
    assert!(store.is_on("pause").unwrap() && !store.is_on("another").unwrap());
}

fn writers_take_turns(open: Open<'_>) {
    let stores = [0, 1, 2].map(|first| (first, open(Retention::default())));
    std::thread::scope(|scope| {
        for (first, store) in &stores {
            scope.spawn(move || {
                (0..10).for_each(|it| drop(read(&**store, "/a", (it * 3 + first, it * 3 + first))))
            });
        }
    });
    assert_eq!(stores[0].1.last_seen("s", Path::new("/a")).unwrap().unwrap().lines, [(0, 29)]);
}

#[test]
fn files_are_private_and_a_purge_leaves_no_trace_in_them() {
    let folder = TempDir::new().unwrap();
    let store = open_file(&folder.path().join("db"), Retention::default()).unwrap();
    commit(&*store, change("1"), b"hunter2");
    store.purge().unwrap();
    for entry in fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap()) {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0);
        assert!(!fs::read(entry.path()).unwrap().windows(7).any(|window| window == b"hunter2"));
    }
}

#[test]
fn a_file_of_a_newer_version_is_refused() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("db");
    let (open, alter) = (
        || open_file(&path, Retention::default()),
        |sql: &str| rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap(),
    );
    commit(&*open().unwrap(), change("1"), b"old");
    alter("PRAGMA user_version = 99");
    assert!(matches!(open(), Err(Error::TooNew { found: 99, .. })));
}

#[cfg(feature = "cluster")]
mod cluster {
    use super::*;

    pub(super) struct Tenant {
        name: String,
        cluster: Cluster,
    }

    impl Tenant {
        pub(super) fn new(has_bucket: bool) -> Self {
            #[expect(deprecated, reason = "it is the provider that Holdall builds")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            let (variable, mut bucket) =
                (|name| std::env::var(name).unwrap(), BucketOptions::default());
            (bucket.url, bucket.endpoint) =
                (variable("TEST_BUCKET"), Some(variable("TEST_S3_ENDPOINT")));
            let cluster =
                Cluster::new(&variable("TEST_DATABASE"), 2, has_bucket.then_some(&bucket));
            Self {
                name: format!("{:?} {:?}", std::thread::current().id(), SystemTime::now()),
                cluster: cluster.unwrap(),
            }
        }

        fn key(&self) -> Key<'_> {
            Key { tenant: &self.name, workspace: "w" }
        }

        pub(super) fn open(&self, retention: Retention) -> Box<dyn Store> {
            self.cluster.open(self.key(), retention).unwrap()
        }
    }

    #[test]
    #[ignore = "needs the servers of `just with-servers`"]
    fn a_file_is_imported_whole_and_once_and_a_tenant_is_erased_alone() {
        let (folder, [ours, theirs]) = (TempDir::new().unwrap(), [true, true].map(Tenant::new));
        let path = folder.path().join("db");
        let file = &*open_file(&path, Retention::default()).unwrap();
        let first = commit(file, change("1"), b"one");
        read(file, "/a", (1, 2));
        file.keep(SLOT, Some(b"value"), 10).unwrap();
        file.save_record(("s", Path::new("/1"), 0), Some(b"record"), None).unwrap();
        file.switch("pause", true).unwrap();
        let all = |it: &dyn Store| {
            let records = ["/a", "/1"].map(|path| {
                (
                    it.read_record("s", path.as_ref()).unwrap(),
                    it.last_seen("s", path.as_ref()).unwrap(),
                )
            });
            (
                history(it),
                records,
                it.kept(SLOT).unwrap(),
                it.content(&"1".into()).unwrap(),
                it.is_on("pause").unwrap(),
            )
        };
        for tenant in [&ours, &theirs] {
            assert_eq!(
                [(), ()].map(|()| tenant.cluster.import(tenant.key(), &path).unwrap()),
                [MigrationOutcome::Copied, MigrationOutcome::CopiedBefore]
            );
            assert_eq!(all(&*tenant.open(Retention::default())), all(file));
        }
        assert_eq!(commit(&*ours.open(Retention::default()), change("2"), b"").id, first.id + 1);

        let (blobs, name) = (ours.cluster.artifacts(ours.key()).unwrap(), "s/50% of #1 [é].txt");
        blobs.put(name, b"text").unwrap();
        assert_eq!(blobs.list("s").unwrap()[0].name, name);
        assert_eq!(blobs.get(name).unwrap().unwrap(), b"text");
        ours.cluster.erase(&ours.name).unwrap();
        assert!(
            blobs.get(name).unwrap().is_none()
                && history(&*ours.open(Retention::default())).is_empty()
        );
        assert_eq!(all(&*theirs.open(Retention::default())), all(file));
    }

    #[test]
    #[ignore = "needs the servers of `just with-servers`"]
    fn a_lock_has_one_holder() {
        let [one, other] = [false, false].map(Tenant::new);
        let held = one.cluster.try_lock(&one.name).unwrap().unwrap();
        held.check().unwrap();
        assert!(other.cluster.try_lock(&one.name).unwrap().is_none());
        drop(held);
        assert!(other.cluster.try_lock(&one.name).unwrap().is_some());
    }
}
