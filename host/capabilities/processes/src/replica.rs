//! Commands on a volume that several machines share.
//!
//! A FIFO means nothing on another machine. So the process that started a command renews a file in
//! its folder for as long as it runs, and passes on a file there that asks for it to be cancelled.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use crate::Process;

const HEARTBEAT: &str = "heartbeat";
const CANCEL: &str = "cancel";
const BEAT: Duration = Duration::from_millis(500);
/// After this much silence, its machine is taken for dead.
const SILENCE: Duration = Duration::from_secs(15);

/// The name of the FIFOs that this process can use.
pub(crate) static OWN_CONTROL: LazyLock<String> =
    LazyLock::new(|| format!("control-{:016x}", RandomState::new().hash_one(())));

impl Process {
    /// Returns when the command has ended.
    pub(crate) fn attend(&self) {
        while self.wait_here(BEAT, &|| Ok(())).is_ok_and(|is_running| is_running) {
            let _ = self.beat();
            if fs::read(self.folder.join(CANCEL)).is_ok_and(|it| !it.is_empty()) {
                self.abort();
            }
        }
        let _ = fs::remove_file(self.folder.join(HEARTBEAT));
    }

    /// Both files exist from the start and are only opened, which a network file system answers
    /// afresh. It may answer a look for a name or a time from its cache.
    pub(crate) fn announce(&self) -> io::Result<()> {
        File::create(self.folder.join(CANCEL)).and_then(|_| self.beat())
    }

    fn beat(&self) -> io::Result<()> {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.folder.join(HEARTBEAT))?;
        file.write_all_at(format!("{now:020}").as_bytes(), 0)
    }

    pub(crate) fn runs_elsewhere(&self) -> bool {
        let last = || fs::read_to_string(self.folder.join(HEARTBEAT)).ok()?.parse().ok();
        let is_recent = |seconds| {
            UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(Duration::from_secs(seconds))
                < SILENCE
        };
        self.is_shared && !self.control_path().exists() && last().is_some_and(is_recent)
    }

    pub(crate) fn ask_to_cancel(&self) {
        let _ = fs::write(self.folder.join(CANCEL), "x");
    }
}
