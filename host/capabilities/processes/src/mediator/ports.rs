//! The ports of the host's loopback on which a session's commands listen.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::sync::Mutex;

use holdall_base::locked;

/// The state of a listener in the kernel's tables.
const LISTENING: &str = "0A";

/// It holds the inode of each listener.
#[derive(Default)]
pub(crate) struct Ports(Mutex<HashSet<u64>>);

impl Ports {
    pub(crate) fn add(&self, listener: impl AsFd) -> io::Result<()> {
        locked(&self.0).insert(rustix::fs::fstat(listener)?.st_ino);
        Ok(())
    }

    /// Whether something listens on a port, and nothing but the session's own. The kernel is asked each time, since a
    /// port that a command has closed can pass to any program.
    pub(super) fn is_own(&self, port: u16) -> bool {
        let (end, mut listeners) = (format!(":{port:04X}"), Vec::new());
        for table in
            ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(|it| File::open(it).ok())
        {
            // Listeners come first.
            for line in BufReader::new(table).lines().skip(1).map_while(Result::ok) {
                let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] =
                    line.split_whitespace().collect::<Vec<_>>()[..]
                else {
                    break;
                };
                listeners.extend(local.ends_with(&end).then(|| inode.parse().unwrap_or(0)));
            }
        }
        !listeners.is_empty() && listeners.iter().all(|it| locked(&self.0).contains(it))
    }
}
