//! Recording a program's two streams.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::process::{LOGS, MERGED, RECORD};
use crate::record::{Record, Status};

/// For both streams together.
const MAX_BYTES: u64 = 64 << 20;
/// Kept for each stream, so that a flood on one does not cost the other its error message.
const RESERVED_BYTES: u64 = 1 << 20;
/// More than it takes to empty the largest pipe.
const MAX_HELPINGS: usize = 64;

pub(super) struct Log<'a> {
    folder: &'a Path,
    streams: [Stream; 2],
    record: Record,
    record_file: Option<File>,
    merged: Option<File>,
    buffer: Vec<u8>,
}

#[derive(Default)]
struct Stream {
    /// None once it has ended.
    pipe: Option<File>,
    file: Option<File>,
    recorded: u64,
}

impl<'a> Log<'a> {
    pub(super) fn new(folder: &'a Path) -> Self {
        let record_file = File::create(folder.join(RECORD)).ok();
        let mut log = Self {
            folder,
            streams: Default::default(),
            record: Record::default(),
            record_file,
            merged: None,
            buffer: vec![0; 64 << 10],
        };
        // Written now, so that there is room for the outcome even if the output fills the disk.
        log.write_record();
        log
    }

    /// Records what comes from a pipe or a terminal, as stdout (0) or stderr (1).
    pub(super) fn follow(&mut self, index: usize, source: OwnedFd) -> io::Result<()> {
        Ok(rustix::io::ioctl_fionbio(self.streams[index].pipe.insert(source.into()), true)?)
    }

    pub(super) fn open_pipes(&self) -> impl Iterator<Item = &File> {
        self.streams.iter().filter_map(|stream| stream.pipe.as_ref())
    }

    /// Takes one helping from each pipe, and says whether there was any.
    pub(super) fn pump(&mut self) -> bool {
        let (mut buffer, mut any) = (std::mem::take(&mut self.buffer), false);
        for index in 0..2 {
            match self.streams[index].pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(length @ 1..)) => {
                    self.append(index, &buffer[..length]);
                    any = true;
                }
                Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
                _ => self.streams[index].pipe = None,
            }
        }
        self.buffer = buffer;
        any
    }

    pub(super) fn append(&mut self, index: usize, bytes: &[u8]) {
        let others = self.streams[1 - index].recorded.max(RESERVED_BYTES);
        if self.streams[index].file.is_none() && self.streams[1 - index].file.is_some() {
            self.merged = self.start_merged(1 - index).ok();
        }
        let stream = &mut self.streams[index];
        // A log has no holes: after the first byte that is dropped, all are.
        let has_dropped = self.record.dropped[index] > 0;
        let room = if has_dropped { 0 } else { MAX_BYTES.saturating_sub(others + stream.recorded) };
        let wanted = &bytes[..bytes.len().min(room as usize)];
        if stream.file.is_none() {
            stream.file = File::create(self.folder.join(LOGS[index])).ok();
        }
        let file = stream.file.as_mut().filter(|_| !wanted.is_empty());
        let kept = file.and_then(|file| file.write(wanted).ok()).unwrap_or(0);
        stream.recorded += kept as u64;
        let _ = self.merged.as_mut().map(|merged| merged.write_all(&wanted[..kept]));
        if kept < bytes.len() {
            self.record.dropped[index] += (bytes.len() - kept) as u64;
            self.write_record();
        }
    }

    /// Takes what has been written so far. A job may go on writing, so there is a limit.
    pub(super) fn drain(&mut self) {
        let _ = (0..MAX_HELPINGS).all(|_| self.pump());
    }

    pub(super) fn set_status(&mut self, status: Status) {
        self.record.status = status;
        self.write_record();
    }

    /// The end of one stream.
    pub(super) fn tail(&self, index: usize, bytes: u64) -> String {
        let recorded = self.streams[index].recorded;
        let mut tail = vec![0; recorded.min(bytes) as usize];
        if !tail.is_empty() {
            let _ = File::open(self.folder.join(LOGS[index]))
                .and_then(|it| it.read_exact_at(&mut tail, recorded.saturating_sub(bytes)));
        }
        String::from_utf8_lossy(&tail).into()
    }

    fn start_merged(&self, first: usize) -> io::Result<File> {
        let staged = self.folder.join("merging");
        fs::copy(self.folder.join(LOGS[first]), &staged)?;
        let file = File::options().append(true).open(&staged)?;
        fs::rename(staged, self.folder.join(MERGED)).map(|()| file)
    }

    fn write_record(&mut self) {
        // Without a record the command counts as cancelled, which is the most that can be said.
        let _ = self
            .record_file
            .as_ref()
            .map(|file| file.write_all_at(self.record.to_string().as_bytes(), 0));
    }
}
