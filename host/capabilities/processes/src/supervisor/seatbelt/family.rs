//! Finding the processes of one command, on a system where no process can adopt orphans.
//!
//! They are those of the session that its shell leads, and every child of one that has been found.

use std::collections::HashSet;
use std::process::{Command, Stdio};

use rustix::process::Pid;

use crate::supervisor::sandbox::described;

/// The start time is five words. The command line comes last, since it has any number.
const COLUMNS: [&str; 6] = ["pid=", "ppid=", "rss=", "state=", "lstart=", "command="];

pub(super) struct Family {
    /// None once the session is empty, since its number can then pass to another.
    session: Option<Pid>,
    /// With the time at which each started, which tells it from a later process with that id.
    members: HashSet<(Pid, String)>,
}

pub(super) struct Member {
    pub(super) pid: Pid,
    pub(super) parent: Option<Pid>,
    pub(super) resident_bytes: u64,
    /// Its id and the start of its command line.
    pub(super) description: String,
    started: String,
}

impl Family {
    pub(super) fn of(shell: Pid) -> Self {
        Self { session: Some(shell), members: HashSet::new() }
    }

    /// Those that are running now.
    pub(super) fn look(&mut self) -> Vec<Member> {
        let Some(all) = all_processes() else { return Vec::new() };
        let (mut found, mut others): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|it| self.session.is_some() && session_of(it.pid) == self.session);
        self.session = self.session.filter(|_| !found.is_empty());
        found.extend(
            others.extract_if(.., |it| self.members.contains(&(it.pid, it.started.clone()))),
        );
        let mut next = 0;
        while let Some(parent) = found.get(next).map(|it| it.pid) {
            found.extend(others.extract_if(.., |it| it.parent == Some(parent)));
            next += 1;
        }
        self.members = found.iter().map(|it| (it.pid, it.started.clone())).collect();
        found
    }
}

/// How many processes the machine has.
pub(super) fn count_all() -> u64 {
    all_processes().map_or(0, |it| it.len() as u64)
}

#[expect(
    unsafe_code,
    reason = "rustix assumes that every process has a session, and the kernel's own have none"
)]
fn session_of(pid: Pid) -> Option<Pid> {
    // SAFETY: the call takes only a number.
    Pid::from_raw(unsafe { libc::getsid(pid.as_raw_pid()) }.max(0))
}

fn all_processes() -> Option<Vec<Member>> {
    let mut ps = Command::new("/bin/ps");
    let output = ps
        .arg("-Aww")
        .args(COLUMNS.iter().flat_map(|it| ["-o", it]))
        .stdin(Stdio::null())
        .output()
        .ok()?;
    Some(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect())
}

/// None for a zombie.
fn parse(line: &str) -> Option<Member> {
    let words: Vec<_> = line.split_whitespace().collect();
    let ([id, parent, kib, state, started @ ..], command) = words.split_first_chunk::<9>()?;
    Some(Member {
        pid: Pid::from_raw(id.parse().ok()?).filter(|_| !state.starts_with('Z'))?,
        parent: Pid::from_raw(parent.parse().ok()?),
        resident_bytes: kib.parse::<u64>().ok()? << 10,
        description: described(id, &command.join(" ")),
        started: started.join(" "),
    })
}
