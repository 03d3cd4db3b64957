//! Storing each path by its place in the first root, so that the root can move.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::records::{
    Change, ChangeId, Content, Document, Dropped, Query, Read, Record, SeenVersion, SessionSummary,
    Slot, Standing, Version,
};
use crate::store::Store;

/// Wraps a store, so that it takes and gives absolute paths, and keeps those under `root` relative.
pub fn rooted(store: Box<dyn Store>, root: &Path) -> Result<Box<dyn Store>> {
    if root.has_root() {
        store.make_paths_relative(root)?;
    }
    Ok(Box::new(Rooted { store, root: root.into() }))
}

struct Rooted {
    store: Box<dyn Store>,
    root: PathBuf,
}

impl Rooted {
    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    fn to_store(&self, change: &Change) -> Change {
        with_paths(change.clone(), |path| self.relative(path).into())
    }

    fn loaded(&self, changes: Vec<Change>) -> Vec<Change> {
        changes.into_iter().map(|it| with_paths(it, |path| self.root.join(path))).collect()
    }
}

fn with_paths(mut change: Change, convert: impl Fn(&Path) -> PathBuf) -> Change {
    let paths = change.steps.iter_mut().map(|step| &mut step.path).chain(&mut change.new_folders);
    paths.for_each(|path| *path = convert(path));
    change
}

impl Store for Rooted {
    fn begin(&self, change: &Change, replaced: &[Content<'_>]) -> Result<ChangeId> {
        self.store.begin(&self.to_store(change), replaced)
    }

    fn unfinished(&self) -> Result<Vec<Change>> {
        Ok(self.loaded(self.store.unfinished()?))
    }

    fn finish(&self, change: &Change, written: &[Content<'_>]) -> Result<bool> {
        self.store.finish(&self.to_store(change), written)
    }

    fn changes(&self, query: &Query<'_>) -> Result<Vec<Change>> {
        let path = query.path.map(|path| self.relative(path));
        Ok(self.loaded(self.store.changes(&Query { path, ..*query })?))
    }

    fn changes_of_command(&self, command: &str) -> Result<Vec<Change>> {
        Ok(self.loaded(self.store.changes_of_command(command)?))
    }

    fn is_replaced(&self, version: &str) -> Result<bool> {
        self.store.is_replaced(version)
    }

    fn record(&self, reader: &str, reads: &[Read<'_>]) -> Result<()> {
        let mut reads = reads.to_vec();
        for seen in reads.iter_mut().map(|it| &mut it.reading.seen) {
            seen.path = self.relative(&seen.path).into();
        }
        self.store.record(reader, &reads)
    }

    fn documents(&self, reader: &str, visit: &mut dyn FnMut(Document<'_>)) -> Result<()> {
        self.store
            .documents(reader, &mut |it| visit(Document { path: &self.root.join(it.path), ..it }))
    }

    fn read_record(&self, reader: &str, path: &Path) -> Result<Option<Record>> {
        let mut record = self.store.read_record(reader, self.relative(path))?;
        for reading in record.iter_mut().flat_map(|it| &mut it.readings) {
            reading.seen.path = path.into();
        }
        Ok(record)
    }

    fn save_record(
        &self,
        (reader, path, revision): (&str, &Path, u64),
        bytes: Option<&[u8]>,
        standing: Option<Standing<'_>>,
    ) -> Result<()> {
        self.store.save_record((reader, self.relative(path), revision), bytes, standing)
    }

    fn rename_record(&self, reader: &str, from: &Path, to: &Path) -> Result<()> {
        self.store.rename_record(reader, self.relative(from), self.relative(to))
    }

    fn last_seen(&self, session: &str, path: &Path) -> Result<Option<SeenVersion>> {
        let last = self.store.last_seen(session, self.relative(path))?;
        Ok(last.map(|it| SeenVersion { path: path.into(), ..it }))
    }

    fn known_version(&self, session: &str, path: &Path) -> Result<Option<SeenVersion>> {
        let known = self.store.known_version(session, self.relative(path))?;
        Ok(known.map(|it| SeenVersion { path: path.into(), ..it }))
    }

    // The rest name no path.

    fn keep_contents(&self, contents: &[Content<'_>], is_durable: bool) -> Result<()> {
        self.store.keep_contents(contents, is_durable)
    }

    fn set_checkpoint(&self, session: &str, name: &str) -> Result<()> {
        self.store.set_checkpoint(session, name)
    }

    fn checkpoints(&self, session: &str) -> Result<Vec<(String, ChangeId)>> {
        self.store.checkpoints(session)
    }

    fn lost_through(&self, session: &str, session_prefix: &str) -> Result<ChangeId> {
        self.store.lost_through(session, session_prefix)
    }

    fn make_room(&self) -> Result<Dropped> {
        self.store.make_room()
    }

    fn abandon(&self, id: ChangeId) -> Result<()> {
        self.store.abandon(id)
    }

    fn content(&self, version: &Version) -> Result<Option<Vec<u8>>> {
        self.store.content(version)
    }

    fn is_on(&self, switch: &str) -> Result<bool> {
        self.store.is_on(switch)
    }

    fn switch(&self, name: &str, is_on: bool) -> Result<()> {
        self.store.switch(name, is_on)
    }

    fn kept(&self, slot: Slot<'_>) -> Result<Option<Vec<u8>>> {
        self.store.kept(slot)
    }

    fn keep(&self, slot: Slot<'_>, value: Option<&[u8]>, quota: u64) -> Result<bool> {
        self.store.keep(slot, value, quota)
    }

    fn make_paths_relative(&self, root: &Path) -> Result<()> {
        self.store.make_paths_relative(root)
    }

    fn forget_marks(&self) -> Result<()> {
        self.store.forget_marks()
    }

    fn sessions(&self) -> Result<Vec<SessionSummary>> {
        self.store.sessions()
    }

    fn size(&self) -> Result<u64> {
        self.store.size()
    }

    fn purge(&self) -> Result<()> {
        self.store.purge()
    }
}
