//! Commands on a volume that several machines share.
//!
//! A FIFO means nothing on another machine. So the process that started a command renews a file in
//! its folder for as long as it runs, and passes on a file there that asks for it to be cancelled.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

const HEARTBEAT: &str = "heartbeat";
const CANCEL: &str = "cancel";
pub(crate) const BEAT: Duration = Duration::from_millis(500);
/// After this much silence, its machine is taken for dead.
const SILENCE: Duration = Duration::from_secs(15);

/// The name of the FIFOs that this process can use.
pub(crate) static OWN_CONTROL: LazyLock<String> =
    LazyLock::new(|| format!("control-{:016x}", RandomState::new().hash_one(())));

/// Both files exist from the start and are only opened, which a network file system answers
/// afresh. It may answer a look for a name or a time from its cache.
pub(crate) fn announce(folder: &Path) -> io::Result<()> {
    File::create(folder.join(CANCEL)).and_then(|_| beat(folder))
}

pub(crate) fn beat(folder: &Path) -> io::Result<()> {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let file =
        File::options().write(true).create(true).truncate(false).open(folder.join(HEARTBEAT))?;
    file.write_all_at(format!("{now:020}").as_bytes(), 0)
}

pub(crate) fn stop_beating(folder: &Path) {
    let _ = fs::remove_file(folder.join(HEARTBEAT));
}

pub(crate) fn is_beating(folder: &Path) -> bool {
    let last = fs::read_to_string(folder.join(HEARTBEAT)).ok().and_then(|it| it.parse().ok());
    let age = |seconds| {
        UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(Duration::from_secs(seconds))
    };
    last.is_some_and(|it| age(it) < SILENCE)
}

pub(crate) fn ask_to_cancel(folder: &Path) {
    let _ = fs::write(folder.join(CANCEL), "x");
}

pub(crate) fn is_asked_to_cancel(folder: &Path) -> bool {
    fs::read(folder.join(CANCEL)).is_ok_and(|it| !it.is_empty())
}
