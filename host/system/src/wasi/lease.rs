//! Taking turns among processes, where there are no file locks.
//!
//! The lease is a file, which its holder creates and removes. Nothing removes it for a holder that
//! is killed. So a holder touches it as it works, and one that has lain untouched may be taken
//! over. A holder that was only slow finds that out before its next write, and fails.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use holdall_base::clock::{self, Instant};
use holdall_base::locked;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, NewTimestamp, OpenFlags, PathFlags};

use super::errors::io_error;
use super::paths::{at, remove_file, stamp_at};

const RENEWED_EVERY: Duration = Duration::from_millis(500);
const ABANDONED_AFTER: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(3);

static PATH: OnceLock<PathBuf> = OnceLock::new();
static HELD: Mutex<Option<Held>> = Mutex::new(None);

/// A share in this process's lease. It is given up when the last share is dropped.
pub struct Lease(());

struct Held {
    /// While it is open, no other file can get its identity.
    file: Descriptor,
    identity: (u64, u64),
    shares: usize,
    renewed: Instant,
}

impl Lease {
    /// Until this is called, nothing is shared with other processes, and a lease costs nothing.
    pub fn keep_at(path: PathBuf) {
        let _ = PATH.set(path);
    }

    /// Fails with [`ErrorKind::ResourceBusy`] if others keep it for 30 s.
    pub fn take() -> io::Result<Self> {
        let mut held = locked(&HELD);
        match (&mut *held, PATH.get()) {
            (Some(held), _) => held.shares += 1,
            (None, Some(path)) => *held = Some(Held::wait_for(path)?),
            (None, None) => {}
        }
        Ok(Self(()))
    }

    /// Shows that this process is alive, if it has the lease. Fails if another has taken that over.
    pub fn renew() -> io::Result<()> {
        let mut held = locked(&HELD);
        let Some(held) = &mut *held else { return Ok(()) };
        if held.renewed.elapsed() > RENEWED_EVERY {
            held.file.set_times(NewTimestamp::Now, NewTimestamp::Now).map_err(io_error)?;
            if !held.is_ours() {
                return Err(io::Error::new(
                    ErrorKind::ResourceBusy,
                    "another process has taken the state over",
                ));
            }
            held.renewed = Instant::now();
        }
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let last = locked(&HELD).take_if(|held| {
            held.shares -= 1;
            held.shares == 0
        });
        if last.is_some_and(|it| it.is_ours()) {
            let _ = PATH.get().map(remove_file);
        }
    }
}

impl Held {
    fn wait_for(path: &Path) -> io::Result<Self> {
        let (started, mut unchanged) = (Instant::now(), (None, Instant::now()));
        while started.elapsed() < PATIENCE {
            match Self::create(path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return created,
            }
            // It goes by our own clock, since the file's may be another machine's.
            let stamp = stamp_at(path).ok();
            if stamp != unchanged.0 {
                unchanged = (stamp, Instant::now());
            } else if unchanged.1.elapsed() > ABANDONED_AFTER {
                let _ = remove_file(path);
                // Another process may be removing the same one.
                clock::sleep(RENEWED_EVERY);
            }
            clock::sleep(PAUSE);
        }
        Err(io::Error::new(ErrorKind::ResourceBusy, "another process is holding the state"))
    }

    fn create(path: &Path) -> io::Result<Self> {
        at(path, |folder, within| {
            let how = OpenFlags::CREATE | OpenFlags::EXCLUSIVE;
            let file = folder.open_at(PathFlags::empty(), within, how, DescriptorFlags::WRITE)?;
            let hash = file.metadata_hash()?;
            Ok(Self {
                file,
                identity: (hash.lower, hash.upper),
                shares: 1,
                renewed: Instant::now(),
            })
        })
    }

    fn is_ours(&self) -> bool {
        PATH.get().is_some_and(|path| stamp_at(path).is_ok_and(|it| it.identity == self.identity))
    }
}
