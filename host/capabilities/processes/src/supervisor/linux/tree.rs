//! The processes below another, by their ids on the host.

use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::supervisor::sandbox::described;

pub(super) fn descendants(ancestor: Pid) -> Vec<Pid> {
    let mut all = children(ancestor);
    let mut next = 0;
    while let Some(&parent) = all.get(next) {
        all.extend(children(parent));
        next += 1;
    }
    all
}

/// Kills all that is below a process which adopts orphans, except for what is below the `spared`.
pub(super) fn kill_children(parent: Pid, spared: impl Fn(Pid) -> bool) {
    loop {
        // A process whose first thread has ended is shown as a zombie too.
        let is_alive = |pid: &Pid| {
            field(*pid, "State:").is_some_and(|it| {
                !it.starts_with('Z') || field(*pid, "Threads:").is_some_and(|it| it != "1")
            })
        };
        let listed = children(parent);
        let doomed = listed.iter().copied().filter(|it| !spared(*it)).filter(is_alive);
        // By group too, since a fork bomb could outrun one kill at a time.
        let kill = |&pid: &Pid| {
            kill_process_group(pid, Signal::KILL).or(kill_process(pid, Signal::KILL)).is_ok()
        };
        // Only an unconfined command can leave something that we may not signal, as by sudo.
        // One that has died since the listing may have left orphans.
        if doomed.filter(kill).count() == 0 && children(parent).iter().all(|it| listed.contains(it))
        {
            return;
        }
        std::thread::yield_now();
    }
}

/// The id that the process of a pidfd has here.
pub(super) fn pid_of(pidfd: &OwnedFd) -> Option<Pid> {
    let about = fs::read_to_string(format!("/proc/self/fdinfo/{}", pidfd.as_raw_fd())).ok()?;
    Pid::from_raw(
        about.lines().find_map(|it| it.strip_prefix("Pid:"))?.trim().parse::<i32>().ok()?.max(0),
    )
}

/// Its id as commands know it, and the start of its command line.
pub(super) fn describe(pid: Pid) -> Option<String> {
    let words = fs::read(format!("/proc/{pid}/cmdline")).ok().filter(|it| !it.is_empty())?;
    Some(described(
        field(pid, "NSpid:")?.split_whitespace().last()?,
        &String::from_utf8_lossy(&words),
    ))
}

/// The memory that it alone uses.
pub(super) fn resident_bytes(pid: Pid) -> Option<u64> {
    Some(field(pid, "RssAnon:")?.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

fn field(pid: Pid, name: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    String::from_utf8_lossy(&status)
        .lines()
        .find_map(|it| Some(it.strip_prefix(name)?.trim().into()))
}

pub(super) fn children(parent: Pid) -> Vec<Pid> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok()?);
    let read_all = |folder: String, file: &'static str| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(move |entry| fs::read_to_string(entry.path().join(file)).ok())
    };
    if Path::new("/proc/thread-self/children").exists() {
        let lists: String = read_all(format!("/proc/{parent}/task"), "children").collect();
        return lists.split_whitespace().filter_map(pid).collect();
    }
    // Not every kernel keeps those lists. A line here is `PID (NAME) STATE PARENT …`.
    let child = |stat: String| {
        let its_parent = pid(stat.rsplit_once(") ")?.1.split(' ').nth(1)?)?;
        pid(stat.split(' ').next()?).filter(|_| its_parent == parent)
    };
    read_all("/proc".into(), "stat").filter_map(child).collect()
}
