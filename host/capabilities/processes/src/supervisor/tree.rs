//! Signalling everything below this process.

use std::fs;
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, wait};

pub(super) fn terminate_all(spared: Option<Pid>) {
    let mut all = children(getpid());
    let mut next = 0;
    while let Some(&parent) = all.get(next) {
        all.extend(children(parent));
        next += 1;
    }
    for pid in all.into_iter().filter(|&pid| Some(pid) != spared) {
        let _ = kill_process(pid, Signal::TERM);
    }
}

/// Returns once there is nothing left. The children of each one killed become this process's own.
pub(super) fn kill_all() {
    while !matches!(wait(WaitOptions::NOHANG), Err(Errno::CHILD)) {
        let children = children(getpid());
        // By group too, since a fork bomb could outrun one kill at a time.
        let kill = |&pid: &Pid| {
            kill_process_group(pid, Signal::KILL).or(kill_process(pid, Signal::KILL)).is_ok()
        };
        match children.iter().filter(|pid| kill(pid)).count() {
            // Only an unconfined command can leave something that we may not signal, as by sudo.
            0 if !children.is_empty() => return,
            0 => std::thread::yield_now(),
            _ => drop(wait(WaitOptions::empty())),
        }
    }
}

fn children(parent: Pid) -> Vec<Pid> {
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
